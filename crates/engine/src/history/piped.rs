//! Finds the secrets that a text gives a program as its input, where no name stands beside them.
//!
//! The text may be a shell's, a shell's within quotes, or code that starts programs, so it is not
//! parsed. If any program in it reads a secret, all input that it spells out is taken for one.

use std::ops::Range;

use runcode_sandbox::secrets::{MASK, is_secret_name};

/// Programs whose input is a password or a key.
const READERS: &str = "chpasswd chgpasswd newusers passwd gpasswd smbpasswd htpasswd vncpasswd \
    kpasswd mkpasswd kinit cryptsetup sshpass ssh-add su secret-tool keyring ansible-vault";
/// Likewise, a word and one of those that may follow it.
const SUBCOMMANDS: &[(&str, &str)] = &[
    ("secret secrets", "set create put add versions"),
    ("pass gopass", "insert add"),
    ("credential credential-store credential-cache", "approve store"),
    ("vault op bw docker podman npm auth", "login signin unlock"),
];
/// The ways to name the standard input as an option's value.
const STDIN: &str = "- @- 0 stdin /dev/stdin /dev/fd/0 fd:0 file:/dev/stdin";
/// Commands that print their arguments.
const PRINTERS: &str = "echo printf print yes";
/// What comes before a program's input in code.
const INPUT_ARGUMENTS: &[&str] =
    &["input=", "input =", "input:", "stdin_data:", ".communicate(", "stdin.write(", "stdin.end("];
/// With one of these, a command that has no pipe of its own may still write into one.
const GROUPS: &[&str] = &["<(", "$(", "`", ") |", ")|", "} |", "}|", "done |", "done|", "fi |"];

fn among(word: &str, words: &str) -> bool {
    words.as_bytes().split(|byte| *byte == b' ').any(|known| known == word.as_bytes())
}

/// Whether some program in the text reads a secret from its input.
pub fn reads_secret(text: &str) -> bool {
    text.replace("\\\n", " ").split(['\n', ';', '|', '&']).any(|command| {
        let words = command.split(|c: char| c.is_whitespace() || "\"'`,=()[]<>\\".contains(c));
        // `/usr/bin/passwd` is the program, and `/etc/passwd` is not.
        let words = words.map(|word| word.rsplit_once("bin/").map_or(word, |(_, name)| name));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let is_sudo = words.contains(&"sudo");
        words.iter().enumerate().any(|(index, word)| {
            let next = words.get(index + 1).copied().unwrap_or_default();
            let flags = word.strip_prefix('-').filter(|flags| !flags.starts_with('-'));
            let names_input = word.starts_with('-') && word.contains("stdin")
                || word.starts_with("--with-")
                || among(next, STDIN) && (next != "0" || word.ends_with("-fd"));
            among(word, READERS)
                || SUBCOMMANDS.iter().any(|row| among(word, row.0) && among(next, row.1))
                || is_sudo && (*word == "--stdin" || flags.is_some_and(|flags| flags.contains('S')))
                || names_input && (is_secret_name(word) || among(word, "-passin -passout"))
        })
    })
}

/// `text` with the input that it spells out replaced by [`MASK`], if there is any. That includes
/// the value of a variable which is set in the text, and used in such input.
pub fn mask_input(text: &str) -> Option<String> {
    let mut found = Found { text, secrets: Vec::new(), variables: Vec::new() };
    found.printed();
    found.redirected();
    found.passed_in_code();
    found.assigned();
    found.secrets.sort_by_key(|secret| secret.start);
    let (mut masked, mut copied) = (String::new(), 0);
    for secret in found.secrets {
        if secret.start >= copied {
            masked.extend([&text[copied..secret.start], MASK]);
        }
        copied = copied.max(secret.end);
    }
    (copied > 0).then(|| masked + &text[copied..])
}

struct Found<'a> {
    text: &'a str,
    secrets: Vec<Range<usize>>,
    /// The names of those that go into some input.
    variables: Vec<&'a str>,
}

impl<'a> Found<'a> {
    /// The arguments of `echo` and its like, unless they go straight to the screen.
    fn printed(&mut self) {
        let text = self.text;
        let has_groups = GROUPS.iter().any(|group| text.contains(group));
        let mut taken_to = 0;
        for name in names(text).filter(|name| among(&text[name.clone()], PRINTERS)) {
            if name.start < taken_to {
                continue;
            }
            let (mut words, mut at) = (Vec::new(), name.end);
            while let Some(word) = word_at(text, at) {
                at = word.end;
                words.push(word);
            }
            let rest = text[skip_blanks(text, at)..].trim_start_matches('&');
            let is_piped = rest.starts_with(['|', '>']) && !rest.starts_with("||");
            if is_piped || has_groups {
                let is_flag =
                    |word: &Range<usize>| among(&text[word.clone()], "-n -e -E -ne -en -r --");
                words.into_iter().skip_while(is_flag).for_each(|word| self.take(word));
                taken_to = at;
            }
        }
    }

    /// Here-strings and heredocs.
    fn redirected(&mut self) {
        let (text, mut at) = (self.text, 0);
        while let Some(gap) = text[at..].find("<<") {
            at += gap + 2;
            let is_string = text[at..].starts_with('<');
            at += usize::from(text[at..].starts_with(['<', '-', '~']));
            let Some(word) = word_at(text, at) else { continue };
            if is_string {
                self.take(word);
                continue;
            }
            let marker = text[word.clone()].trim_matches(['"', '\'', '\\']);
            // Within a string in code, its lines may be written with `\n`.
            if marker.contains("\\n") {
                self.secrets.push(word.start..line_end(text, word.start));
                continue;
            }
            let start = (line_end(text, word.end) + 1).min(text.len());
            let lines = text[start..].split_inclusive('\n');
            let length: usize = lines.take_while(|line| line.trim() != marker).map(str::len).sum();
            let body = start..start + text[start..start + length].trim_end().len();
            if marker.len() == word.len() {
                self.take(body);
            } else if !body.is_empty() {
                self.secrets.push(body);
            }
        }
    }

    /// As in `subprocess.run(words, input="...")`.
    fn passed_in_code(&mut self) {
        let text = self.text;
        for (at, before) in INPUT_ARGUMENTS.iter().flat_map(|before| text.match_indices(before)) {
            let Some(word) = word_at(text, at + before.len()) else { continue };
            let argument = text[word.clone()].trim_end_matches(',');
            self.variables.extend(names(argument).map(|name| &argument[name]));
            if argument.contains(['"', '\'']) {
                self.take(word.start..word.start + argument.len());
            }
        }
    }

    /// The values of [`Self::variables`], and of those that they are made from.
    fn assigned(&mut self) {
        let text = self.text;
        let value_of = |name: &Range<usize>| {
            let (sign, is_fish) =
                (skip_blanks(text, name.end), text[..name.start].ends_with("set "));
            let start = text[sign..].starts_with('=').then_some(sign + 1);
            word_at(text, start.or(is_fish.then_some(sign))?)
        };
        let mut assignments: Vec<_> =
            names(text).filter_map(|name| Some((&text[name.clone()], value_of(&name)?))).collect();
        while let Some(variable) = self.variables.pop() {
            let own: Vec<_> = assignments.extract_if(.., |(name, _)| *name == variable).collect();
            for (_, value) in own {
                // In code, `input()` or `os.environ["A"]` only says where to get it.
                let is_lookup =
                    text[value.clone()].split(['"', '\'']).next().is_some_and(|start| {
                        start.contains(['(', '[']) && text[..value.start].ends_with(' ')
                    });
                if !is_lookup {
                    self.take(value);
                }
            }
        }
    }

    /// Notes a piece of input: as a secret if it has text of its own, and the variables in it.
    fn take(&mut self, piece: Range<usize>) {
        let whole: &'a str = &self.text[piece.clone()];
        let expands = !whole.starts_with('\'') && !whole.starts_with("$'");
        let (mut rest, mut has_text) = (whole, false);
        while let Some(first) = rest.chars().next() {
            let length = match rest.as_bytes() {
                [b'%', b's' | b'b', ..] | [b'\\', b'n' | b'r', ..] => 2,
                [b'$', b'(' | b'{', ..] if expands => {
                    let inner = &rest[..closed_length(rest)];
                    let words = || names(inner).map(|name| &inner[name]);
                    self.variables.extend(words());
                    has_text |= words().any(|word| among(word, PRINTERS))
                        || inner.contains("<<")
                        || inner.contains(":-") && !inner.ends_with(":-}");
                    inner.len()
                }
                [b'$', b'A'..=b'Z' | b'a'..=b'z' | b'_', ..] if expands => {
                    let name = names(rest).next().unwrap_or(1..1);
                    self.variables.push(&rest[name.clone()]);
                    name.end
                }
                _ => {
                    has_text |= !first.is_whitespace() && !"\"'\\:".contains(first);
                    first.len_utf8()
                }
            };
            rest = &rest[length..];
        }
        if has_text {
            self.secrets.push(piece);
        }
    }
}

/// Each run of letters, digits and underscores.
fn names(text: &str) -> impl Iterator<Item = Range<usize>> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].find(in_name)?;
        at = text[start..].find(|c| !in_name(c)).map_or(text.len(), |length| start + length);
        Some(start..at)
    })
}

fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |length| at + length)
}

fn skip_blanks(text: &str, at: usize) -> usize {
    let mut rest = &text[at..];
    while let Some(after) = [" ", "\t", "\\\n"].iter().find_map(|blank| rest.strip_prefix(blank)) {
        rest = after;
    }
    text.len() - rest.len()
}

/// The next word of the same command, as a shell would split it.
fn word_at(text: &str, at: usize) -> Option<Range<usize>> {
    let start = skip_blanks(text, at);
    let mut rest = &text[start..];
    while let Some(first) = rest.chars().next().filter(|c| !" \t\n;|&<>)".contains(*c)) {
        let quote = ["\\\"", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote));
        let length = match (quote, first) {
            (Some(quote), _) => {
                let inside = &rest[quote.len()..];
                let closes = |(at, _): &(usize, _)| quote != "\"" || !inside[..*at].ends_with('\\');
                // One that is never closed ends the string that the command is in.
                let Some((length, _)) = inside.match_indices(quote).find(closes) else { break };
                length + 2 * quote.len()
            }
            (None, '(') => closed_length(rest),
            (None, '\\') => rest.chars().take(2).map(char::len_utf8).sum(),
            _ => first.len_utf8(),
        };
        rest = &rest[length..];
    }
    Some(start..text.len() - rest.len()).filter(|word| !word.is_empty())
}

/// The bytes up to and with the bracket that closes the first one.
fn closed_length(text: &str) -> usize {
    let mut depth = 0;
    let closes = |byte| {
        depth += i32::from(matches!(byte, b'(' | b'{')) - i32::from(matches!(byte, b')' | b'}'));
        depth == 0 && matches!(byte, b')' | b'}')
    };
    text.bytes().position(closes).map_or(text.len(), |at| at + 1)
}
