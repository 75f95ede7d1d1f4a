//! What several languages share in making a whole program of a fragment.

pub(crate) mod braces;
pub(crate) mod clauses;
pub(crate) mod jumps;

use crate::lex::{Kind, Token};
use crate::snippet::Snippet;

/// Splits the code before each line at its margin, unless that begins with one of `continuations`.
pub fn blocks<'t, 'a>(snippet: &'t Snippet<'a>, continuations: &str) -> Vec<&'t [Token<'a>]> {
    let margin = snippet.margin();
    let starts = |token: &Token| {
        let at_margin = token.first && token.depth == 0 && snippet.column_of(token) <= margin;
        at_margin && token.kind != Kind::Close && !token.among(continuations)
    };
    snippet.tokens.chunk_by(|_, next| !starts(next)).collect()
}

/// The indices of the tokens outside every function, given which `{` begins a function's body.
pub(crate) fn outside_functions(
    tokens: &[Token],
    opens_body: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let (mut outside, mut within) = (Vec::new(), 0_usize);
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            "{" if within > 0 || opens_body(index) => within += 1,
            "}" if within > 0 => within -= 1,
            _ if within == 0 => outside.push(index),
            _ => {}
        }
    }
    outside
}

/// Whether a command of a shell, or a statement of Ruby, may begin at `index`.
pub(crate) fn starts_command(tokens: &[Token], index: usize) -> bool {
    tokens[index].first || tokens[index - 1].among("; & && | || = ! then do else { ( )")
}

/// The tokens of a statement or an argument that come before the one at `index` and are as deep as it.
///
/// With `by_line`, a line break ends a statement.
pub(crate) fn head_of<'a>(tokens: &[Token<'a>], index: usize, by_line: bool) -> Vec<Token<'a>> {
    /// No head is longer, and a long list must not be read again for each of its items.
    const REACH: usize = 400;
    let (depth, mut head) = (tokens[index].depth, Vec::new());
    for at in (0..index).rev().take(REACH).filter(|&at| tokens[at].depth <= depth) {
        let token = tokens[at];
        let ends_block = token.text == "}" && !tokens[at - at.min(2)].among("interface struct");
        if token.depth < depth || token.text == ";" || ends_block {
            break;
        }
        head.push(token);
        if by_line && token.first && token.kind != Kind::Close {
            break;
        }
    }
    head.reverse();
    head
}
