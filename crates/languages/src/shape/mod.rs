//! Turns a fragment into a whole program, in each language that needs more than its imports.

pub(crate) mod braces;
pub(crate) mod c;
pub(crate) mod clauses;
pub(crate) mod functional;
pub(crate) mod go;
pub(crate) mod java;
pub(crate) mod javascript;
mod jumps;
pub(crate) mod lua;
pub(crate) mod python;
pub(crate) mod rust;
pub(crate) mod scripts;
pub(crate) mod shell;

use crate::lex::{Kind, Token};
use crate::project::Project;
use crate::snippet::Snippet;
use crate::source::Source;

/// What there is to make a program from.
#[derive(Debug)]
pub(crate) struct Job<'a> {
    pub snippet: Snippet<'a>,
    /// The buffer around it.
    pub context: Option<Snippet<'a>>,
    /// The imports that it needs from there.
    pub imports: Source,
    pub project: Project<'a>,
}

impl Job<'_> {
    /// The imports, and then `code`.
    pub fn after_imports(&self, code: Source) -> Source {
        let mut source = self.imports.clone();
        source.append(code);
        source
    }
}

/// A whole program.
#[derive(Debug, Default)]
pub(crate) struct Shaped {
    pub source: Source,
    /// The same, changed to give the value of its last expression.
    pub valued: Option<Source>,
    /// It is an ES module.
    pub module: bool,
    /// The source file's name without its extension, if the toolchain cares.
    pub stem: Option<String>,
    /// The words that `{more}` stands for in a command.
    pub more: Vec<String>,
    /// The row's own placeholders.
    pub values: Vec<(&'static str, String)>,
    /// More files for the run's folder.
    pub files: Vec<(String, String)>,
}

impl From<Source> for Shaped {
    fn from(source: Source) -> Self {
        Self { source, ..Self::default() }
    }
}

/// For code that runs as it is.
pub(crate) fn plain(job: &Job) -> Shaped {
    job.after_imports(job.snippet.verbatim()).into()
}

/// Splits tokens at each `;` and line break that is outside all brackets.
pub(crate) fn lines<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    tokens
        .chunk_by(|last, next| {
            next.depth > 0 || next.kind == Kind::Close || !(next.first || last.text == ";")
        })
        .collect()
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
