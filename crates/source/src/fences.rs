//! The fenced code blocks of a Markdown, Quarto or R Markdown document.

use serde::Serialize;

use crate::prompts::Prompt;

/// The labels of a fence that shows commands with their output, and the language of those commands.
const TRANSCRIPTS: [(&str, &str, Prompt); 2] = [
    ("console shell-session shellsession sh-session terminal", "bash", Prompt::Shell),
    ("pycon python-console python-repl doctest", "python", Prompt::Python),
];

/// One block. Its rows count from 1.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fence {
    /// The row of the opening marker.
    pub open: usize,
    /// The row of the closing marker, or the block's last row if it has none.
    pub close: usize,
    /// The last row of its code.
    pub last: usize,
    pub marker: String,
    /// What a quote or a list puts before each line.
    pub prefix: String,
    /// The language that it names, in lower case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// Set if its label says that only the lines after a prompt are code.
    #[serde(skip)]
    pub transcript: Option<Prompt>,
    /// It runs with the rest of the document: nothing says `eval: false` of it.
    pub evaluates: bool,
    /// Quarto and knitr would only show it: other fences have their language in braces, and it has not.
    pub is_only_shown: bool,
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_+#-".contains(character)
}

/// The language in `python`, `rust,ignore`, `{r label, echo=FALSE}`, `{#id .python}` or
/// `{code-cell} python`.
fn label(info: &str) -> Option<String> {
    let name = |text: &str| {
        let length = text.find(|character| !is_name_character(character)).unwrap_or(text.len());
        text.starts_with(|first: char| first.is_ascii_alphanumeric())
            .then(|| text[..length].to_lowercase())
    };
    let directive = info.strip_prefix("{code").and_then(|rest| rest.split_once('}'));
    let bare = info.trim_start_matches('{').trim_start();
    directive
        .and_then(|(_, rest)| name(rest.trim_start()))
        .or_else(|| name(bare.strip_prefix('.').unwrap_or(bare)))
        .or_else(|| info.split_whitespace().skip(1).find_map(|word| name(word.strip_prefix('.')?)))
}

/// What a setting such as `eval: false` or `eval=F` in the text says. An expression counts as false.
fn eval_setting(text: &str) -> Option<bool> {
    text.match_indices("eval").find_map(|(at, word)| {
        let is_whole = !text[..at].ends_with(|before| is_name_character(before) || before == '.');
        let value =
            text[at + word.len()..].trim_start().strip_prefix([':', '=']).filter(|_| is_whole)?;
        let value = value.trim_start().split([',', '}', ' ', ')']).next().unwrap_or_default();
        Some(["true", "True", "TRUE", "T", "yes"].contains(&value))
    })
}

/// What the option lines at the start of some code, such as `#| eval: false`, say of running it.
pub(crate) fn eval_option<'a>(lines: impl Iterator<Item = &'a str>) -> Option<bool> {
    let option = |line: &'a str| {
        let (comment, option) = line.trim_start().split_once('|')?;
        ["#", "//", "--", "%%"].contains(&comment.trim_end()).then_some(option)
    };
    let options = lines.skip_while(|line| line.trim().is_empty()).map_while(option);
    options
        .filter(|option| option.trim_start().starts_with("eval") || option.contains(", eval"))
        .find_map(eval_setting)
}

/// What the document's front matter says of running its chunks.
fn eval_default(lines: &[&str]) -> Option<bool> {
    let matter = lines.split_first().filter(|(first, _)| first.trim_end() == "---")?.1;
    let matter = matter.iter().take_while(|line| line.trim_end() != "---");
    let execute = matter.skip_while(|line| line.trim_end() != "execute:").skip(1);
    execute.take_while(|line| line.starts_with(' ')).find_map(|line| eval_setting(line))
}

impl Fence {
    /// The fence that a line opens, and what its options there say of running it.
    fn opened_by(line: &str, row: usize) -> Option<(Self, Option<bool>)> {
        let is_prefix = |character: char| {
            character.is_ascii_whitespace()
                || character.is_ascii_digit()
                || ">.)*+-".contains(character)
        };
        let rest = line.trim_start_matches(is_prefix);
        let mark = rest.chars().next().filter(|mark| ['`', '~'].contains(mark))?;
        let (prefix, info) = (&line[..line.len() - rest.len()], rest.trim_start_matches(mark));
        let marker = &rest[..rest.len() - info.len()];
        let is_kept = |character: char| character.is_ascii_whitespace() || character == '>';
        let is_inline_code = mark == '`' && info.contains('`');
        if marker.len() < 3 || is_inline_code || prefix.ends_with(|last| !is_kept(last)) {
            return None;
        }
        let (info, label) = (info.trim(), label(info.trim()));
        let is_labelled = |labels| crate::lex::listed(labels, label.as_deref().unwrap_or_default());
        let transcript = TRANSCRIPTS.iter().find(|(labels, ..)| is_labelled(labels));
        let is_example = info.starts_with("{{")
            || info
                .split([',', ' '])
                .skip(1)
                .any(|word| ["ignore", "no_run", "compile_fail"].contains(&word));
        let fence = Self {
            open: row,
            close: row,
            last: row,
            marker: marker.to_owned(),
            prefix: prefix.replace(|character| !is_kept(character), " "),
            language: transcript.map(|(_, language, _)| (*language).to_owned()).or(label),
            transcript: transcript.map(|(.., prompt)| *prompt),
            evaluates: true,
            is_only_shown: !info
                .strip_prefix('{')
                .is_some_and(|rest| rest.starts_with(char::is_alphabetic)),
        };
        Some((fence, if is_example { Some(false) } else { eval_setting(info) }))
    }

    /// A line of the block without the prefix, or nothing if the quote that holds the block has ended.
    pub fn strip<'a>(&self, mut line: &'a str) -> Option<&'a str> {
        let quotes = self.prefix.trim_end();
        for _ in quotes.matches('>') {
            line = line.trim_ascii_start().strip_prefix('>')?;
        }
        let indent = line.len() - line.trim_ascii_start().len();
        Some(&line[indent.min(self.prefix.len() - quotes.len())..])
    }

    fn is_closed_by(&self, inner: &str) -> bool {
        let marker = inner.trim_start_matches(' ');
        let is_all_marks =
            marker.trim_ascii_end().bytes().all(|mark| self.marker.as_bytes()[0] == mark);
        inner.len() - marker.len() <= 3 && marker.starts_with(&self.marker) && is_all_marks
    }

    /// The lines between its markers, without the prefix.
    pub fn lines<'a>(&self, document: &[&'a str]) -> Vec<&'a str> {
        let inside = document.get(self.open..self.last).unwrap_or_default();
        inside.iter().map(|line| self.strip(line).unwrap_or_default()).collect()
    }
}

/// The fences in a document's lines.
pub fn find(lines: &[&str]) -> Vec<Fence> {
    let default = eval_default(lines);
    let (mut fences, mut index) = (Vec::new(), 0);
    while let Some(line) = lines.get(index) {
        index += 1;
        let Some((mut fence, eval)) = Fence::opened_by(line, index) else { continue };
        while let Some(inner) = lines.get(index).and_then(|line| fence.strip(line)) {
            index += 1;
            fence.close = index;
            if fence.is_closed_by(inner) {
                break;
            }
            fence.last = index;
        }
        let inside = lines[fence.open..fence.last].iter().filter_map(|line| fence.strip(line));
        fence.evaluates = eval_option(inside).or(eval).or(default).unwrap_or(true);
        fences.push(fence);
    }
    if fences.iter().all(|fence| fence.is_only_shown) {
        fences.iter_mut().for_each(|fence| fence.is_only_shown = false);
    }
    fences
}
