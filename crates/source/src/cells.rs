//! The `# %%` cells of a file.

use crate::lex::syntax::{NONE, Syntax};
use crate::lex::{lex, lines_outside_strings};

/// What follows the `%%` of a line such as `# %%`, `// %% Title` or `-- %%[markdown]`.
fn after_marker(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let comment = line.trim_start_matches(['#', '/', ';', '(', '*', '-']);
    let rest = comment.trim_start().strip_prefix("%%").filter(|_| comment.len() < line.len())?;
    rest.chars()
        .next()
        .is_none_or(|next| next.is_whitespace() || "%[".contains(next))
        .then_some(rest)
}

/// The offsets of the lines that begin a cell. A foreign text is not in this syntax.
pub fn marker_offsets(syntax: &'static Syntax, text: &str, is_foreign: bool) -> Vec<usize> {
    let syntax = if is_foreign { &NONE } else { syntax };
    lines_outside_strings(syntax, text, "%%", |line| after_marker(line).is_some())
}

/// Whether the text is more than blanks and comments.
pub fn has_code(syntax: &'static Syntax, text: &str) -> bool {
    !lex(syntax, text).tokens.is_empty()
}

/// The lines of a cell, from 1, without its marker.
#[derive(Debug, PartialEq, Eq, serde::Serialize)]
pub struct Cell {
    pub first: usize,
    /// Less than `first` if the cell is empty.
    pub last: usize,
    /// It has code, and is not marked as Markdown, as raw text or with `eval: false`.
    pub evaluates: bool,
    /// It is marked as Markdown or as raw text, or is only the comments above the first marker.
    pub is_prose: bool,
}

/// All cells. The text above the first marker is one too, even if there is none.
pub fn find(syntax: &'static Syntax, text: &str) -> Vec<Cell> {
    let markers = marker_offsets(syntax, text, false);
    let starts = [None].into_iter().chain(markers.iter().copied().map(Some));
    let ends = markers.iter().copied().chain([text.len()]);
    let mut lines_above = 0;
    let cell = |(marker, end): (Option<usize>, usize)| {
        let whole = &text[marker.unwrap_or(0)..end];
        let (head, body) = match marker {
            Some(_) => whole.split_once('\n').unwrap_or((whole, "")),
            None => ("", whole),
        };
        let first = lines_above + 1 + usize::from(marker.is_some());
        lines_above += whole.lines().count();
        let is_text = ["[markdown]", "[md]", "[raw]"].iter().any(|kind| head.contains(kind));
        let is_off = crate::fences::eval_option(body.lines()) == Some(false);
        let has_code = has_code(syntax, body);
        let is_prose = is_text || (marker.is_none() && !has_code);
        Cell { first, last: lines_above, evaluates: has_code && !is_text && !is_off, is_prose }
    };
    starts.zip(ends).map(cell).collect()
}
