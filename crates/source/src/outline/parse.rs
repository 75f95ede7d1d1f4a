//! Parses a text within limits, and keeps a syntax error from swallowing the statements below it.

use std::collections::BTreeSet;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use tree_sitter::{InputEdit, Node, ParseOptions, ParseState, Parser, Point, Tree};

use super::grammar::{Dialect, Grammar};
use super::limits::{MAX_BYTES, MAX_NESTING, MAX_TIME, ParseError};
use crate::lex::{is_word, listed};

/// Repairs get less time, as a tree with errors is still usable.
const MAX_REPAIR_TIME: Duration = Duration::from_millis(500);
const MAX_REPAIRS: usize = 8;
/// How much is parsed again to find the one line of a paragraph that is wrong.
const MAX_SEARCH_BYTES: usize = 16 << 10;

/// A parsed text.
#[derive(Debug)]
pub struct Parsed {
    pub tree: Tree,
    /// What had to be left out for the rest to parse.
    pub left_out: Vec<Range<usize>>,
}

/// Fails if a text must not be given to the parser.
pub fn check_limits(grammar: &Grammar, text: &str) -> Result<(), ParseError> {
    if text.len() > MAX_BYTES {
        Err(ParseError::TooLarge)
    } else if nesting(text) > MAX_NESTING {
        Err(ParseError::TooNested)
    } else {
        (grammar.check_limits)(text)
    }
}

/// An upper estimate of how deep a text is nested. It does not lex, so a bracket in a string may
/// never close. Therefore the count of brackets restarts at each unindented word below a blank
/// line. Each distinct width of indentation counts as a level.
fn nesting(text: &str) -> usize {
    let mut deepest = 0;
    let mut open = 0_usize;
    let mut widths = BTreeSet::new();
    let mut after_blank = false;
    for line in text.split(['\n', '\r', '\x0c']) {
        let code = line.trim_start();
        let indent = line[..line.len() - code.len()].chars().map(|c| if c == '\t' { 8 } else { 1 });
        if after_blank && line.starts_with(is_word) {
            open = 0;
        }
        after_blank = code.is_empty();
        widths.insert(indent.sum::<usize>());
        for byte in code.bytes() {
            match byte {
                b'(' | b'[' | b'{' => open += 1,
                b')' | b']' | b'}' => open = open.saturating_sub(1),
                _ => continue,
            }
            deepest = deepest.max(open);
        }
    }
    deepest.max(widths.len())
}

struct TimedParser {
    parser: Parser,
    deadline: Instant,
}

impl TimedParser {
    fn parse(&mut self, text: &[u8]) -> Option<Tree> {
        self.parse_again(text, None)
    }

    fn parse_again(&mut self, text: &[u8], old: Option<&Tree>) -> Option<Tree> {
        // The parser calls `progress` only between tokens. A scanner that reads far ahead is
        // stopped through `read` instead, which gives small portions and ends the input once time
        // is up.
        const PORTION: usize = 4096;
        let is_late = || Instant::now() > self.deadline;
        let mut progress = |_: &ParseState| {
            if is_late() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut read = |at: usize, _| match text.get(at..) {
            Some(rest) if !is_late() => &rest[..rest.len().min(PORTION)],
            _ => &[],
        };
        self.parser.reset();
        let options = ParseOptions::new().progress_callback(&mut progress);
        self.parser.parse_with_options(&mut read, old, Some(options)).filter(|_| !is_late())
    }

    fn is_sound(&mut self, text: &[u8]) -> bool {
        self.parse(text).is_some_and(|tree| !tree.root_node().has_error())
    }
}

/// Parses a text that has passed [`check_limits`]. With `repairs`, it blanks out lines whose syntax
/// errors would swallow the statements below them.
pub fn parse(
    grammar: &Grammar,
    dialect: &Dialect,
    text: &str,
    repairs: bool,
) -> Result<Parsed, ParseError> {
    let mut timed = TimedParser { parser: Parser::new(), deadline: Instant::now() + MAX_TIME };
    timed.parser.set_language(&(dialect.language)())?;
    let mut tree = timed.parse(text.as_bytes()).ok_or(ParseError::TimedOut)?;
    let masked = tree.root_node().has_error().then(|| (grammar.mask)(text)).flatten();
    if let Some(masked) = &masked {
        tree = timed.parse(masked.as_bytes()).ok_or(ParseError::TimedOut)?;
    }
    let text = masked.as_deref().unwrap_or(text);
    let mut parsed = Parsed { tree, left_out: Vec::new() };
    if !repairs || !parsed.tree.root_node().has_error() {
        return Ok(parsed);
    }
    timed.deadline = timed.deadline.min(Instant::now() + MAX_REPAIR_TIME);
    let mut bytes = text.as_bytes().to_vec();
    let starts = paragraph_starts(text, grammar.scoping.has_main);
    for _ in 0..MAX_REPAIRS {
        let Some(broken) = spreading_error(&mut timed, grammar, &parsed.tree, &bytes, &starts)
        else {
            break;
        };
        blank(&mut bytes[broken.clone()]);
        let mut old = parsed.tree.clone();
        old.edit(&edit_in_place(&bytes, &broken));
        let Some(tree) = timed.parse_again(&bytes, Some(&old)) else { break };
        parsed.tree = tree;
        parsed.left_out.push(broken);
    }
    Ok(parsed)
}

/// The tree of a text that is within the limits and has no syntax error.
pub fn sound_tree(grammar: &Grammar, text: &str) -> Option<Tree> {
    check_limits(grammar, text).ok()?;
    let Parsed { tree, .. } = parse(grammar, (grammar.dialect)(text), text, false).ok()?;
    (!tree.root_node().has_error()).then_some(tree)
}

/// Describes to tree-sitter a change to whole lines that keeps their lengths.
fn edit_in_place(bytes: &[u8], lines: &Range<usize>) -> InputEdit {
    let point = |at: usize| Point::new(memchr::memchr_iter(b'\n', &bytes[..at]).count(), 0);
    let end = point(lines.end);
    InputEdit {
        start_byte: lines.start,
        old_end_byte: lines.end,
        new_end_byte: lines.end,
        start_position: point(lines.start),
        old_end_position: end,
        new_end_position: end,
    }
}

fn blank(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// The offsets of the lines that look like the start of an outermost statement, and of the end.
fn paragraph_starts(text: &str, has_braces: bool) -> Vec<usize> {
    const CONTINUATION_WORDS: &str = "else elif elsif elseif except finally catch rescue ensure when case default end fi \
        done esac then do until where public private protected";
    let mut starts = vec![0];
    let mut at = 0;
    let mut previous = "";
    for line in text.split_inclusive('\n') {
        let word = line.split(|c| !is_word(c)).next().unwrap_or_default();
        let begins = line.starts_with(['@', '#'])
            || !word.is_empty() && (!listed(CONTINUATION_WORDS, word) || line.contains(" class "));
        // In a language with braces, a function's name, a label or a preprocessor line may be
        // unindented too.
        let follows_end = previous.trim().is_empty()
            || previous.starts_with('}')
            || previous.starts_with(is_word) && previous.trim_end().ends_with([';', '}']);
        let is_inner =
            line.trim_end().ends_with(':') || line.starts_with('#') && !line.starts_with("#[");
        if at > 0
            && begins
            && !previous.starts_with('@')
            && (!has_braces || follows_end && !is_inner)
        {
            starts.push(at);
        }
        at += line.len();
        previous = line;
    }
    starts.push(text.len());
    starts
}

/// The line or paragraph with a syntax error that has spread to the statements after it.
fn spreading_error(
    timed: &mut TimedParser,
    grammar: &Grammar,
    tree: &Tree,
    bytes: &[u8],
    starts: &[usize],
) -> Option<Range<usize>> {
    let root = tree.root_node();
    let paragraph_at =
        |offset: usize| starts.partition_point(|&start| start <= offset).saturating_sub(1);
    let mut cursor = root.walk();
    let is_broken = |child: &Node| child.has_error() || root.is_error() && !child.is_named();
    for child in root.children(&mut cursor).filter(is_broken) {
        let end = if root.is_error() { bytes.len() } else { child.end_byte() };
        let first = paragraph_at(child.start_byte());
        let last = paragraph_at(end.saturating_sub(1));
        // An error that stays within one statement may only be a gap in the grammar, and harms
        // nothing else.
        if first == last && is_balanced(&bytes[child.byte_range()])
            || listed(grammar.kinds.see_through, child.kind())
        {
            continue;
        }
        let mut index = first;
        while index <= last && index + 1 < starts.len() {
            // A function's head or a string may have several lines at the margin.
            let mut ends =
                (index + 1..starts.len()).take(if grammar.scoping.has_main { 1 } else { 4 });
            match ends.find(|&end| timed.is_sound(&bytes[starts[index]..starts[end]])) {
                Some(end) => index = end,
                None if index == last && is_balanced(&bytes[starts[index]..starts[index + 1]]) => {
                    break;
                }
                None => return Some(narrow(timed, bytes, starts[index]..starts[index + 1])),
            }
        }
    }
    None
}

fn is_balanced(text: &[u8]) -> bool {
    let count = |marks: &[u8]| text.iter().filter(|byte| marks.contains(byte)).count();
    count(b"([") == count(b")]") && count(b"\"") % 2 == 0
}

/// The one line without which a paragraph parses, or else all of it.
fn narrow(timed: &mut TimedParser, bytes: &[u8], paragraph: Range<usize>) -> Range<usize> {
    let text = &bytes[paragraph.clone()];
    let mut at = 0;
    let lines = text.split_inclusive(|&byte| byte == b'\n').map(|line| {
        at += line.len();
        at - line.len()..at
    });

    let mut suspects: Vec<_> =
        lines.filter(|line| !text[line.clone()].trim_ascii().is_empty()).collect();
    suspects.sort_by_key(|line| is_balanced(&text[line.clone()]));
    let cures = |line: &Range<usize>| {
        let mut without = text.to_vec();
        blank(&mut without[line.clone()]);
        line.start > 0 && timed.is_sound(&without)
    };
    let line = suspects.into_iter().take(MAX_SEARCH_BYTES / text.len().max(1)).find(cures);
    line.map_or(paragraph.clone(), |line| paragraph.start + line.start..paragraph.start + line.end)
}
