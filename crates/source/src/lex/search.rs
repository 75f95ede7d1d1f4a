//! Finds lines that have a meaning of their own, such as markers and prompts.

use super::lexer::lex;
use super::syntax::Syntax;
use super::token::{Kind, Token};

/// The offsets of the lines that have `needle`, pass the test, and do not begin inside a string.
pub fn lines_outside_strings(
    syntax: &'static Syntax,
    text: &str,
    needle: &str,
    test: fn(&str) -> bool,
) -> Vec<usize> {
    let mut found = Vec::new();
    let mut searched = 0;
    for at in memchr::memmem::find_iter(text.as_bytes(), needle) {
        if at >= searched {
            let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
            searched = text[at..].find('\n').map_or(text.len(), |newline| at + newline);
            found.extend(test(&text[start..searched]).then_some(start));
        }
    }
    if found.iter().all(|start| *start == 0) {
        return found;
    }
    let tokens = lex(syntax, text).tokens;
    // A string that is never closed is a mistake, or no string, so it hides nothing.
    let is_string = |token: &&Token| {
        let is_heredoc = token.text.starts_with('\n');
        let is_closed = token.end() < text.len() || token.text.ends_with(['"', '\'', '`']);
        token.kind == Kind::Text && (is_closed || is_heredoc)
    };
    let strings: Vec<_> = tokens.iter().filter(is_string).collect();
    found.retain(|start| {
        let before = strings.partition_point(|string| string.start < *start);
        strings[..before].last().is_none_or(|string| string.end() <= *start)
    });
    found
}
