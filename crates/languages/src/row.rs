//! What can be said about a built-in language.
//!
//! Besides `{file}` and `{output}`, the texts of a row may hold `{dir}` (the run's own folder), `{cwd}`,
//! `{root}`, `{folder}` (the buffer's), `{itself}` (the buffer's file, else `{file}`), `{name}` (what errors
//! call the code), `{lines}` (a copy of the code at its true lines) and `{file_name}`.
//! Its `shape` may add more (see [`Shaped`]).

use crate::errors::Mark;
use crate::lex::{Syntax, syntaxes};
use crate::shape::{self, Job, Shaped};
use crate::source::Numbering;
use crate::{Program, Shell, imports};

type Pairs = &'static [(&'static str, &'static str)];

/// A built-in language.
#[derive(Debug)]
pub(crate) struct Row {
    pub name: &'static str,
    /// Other filetypes, fence labels, and programs that a `#!` line may name.
    pub aliases: &'static [&'static str],
    /// The first is the one that source files get.
    pub extensions: &'static [&'static str],
    pub compile: &'static [&'static str],
    pub run: &'static [&'static str],
    /// What the word `{file}` becomes in a command that names one of the space-separated `programs`.
    pub launch: &'static [&'static str],
    pub programs: &'static str,
    /// The drivers that `launch` names. With them comes `runcode_job`, which tells them about the code.
    pub files: Pairs,
    pub env: Pairs,
    /// Caches, for when the home folder is read-only.
    pub sandboxed_env: Pairs,
    pub shell: Option<Shell>,
    pub syntax: &'static Syntax,
    /// A `#!` line is only a comment to it.
    pub keeps_shebang: bool,
    pub imports: Option<&'static imports::Rules>,
    pub shape: fn(&Job) -> Shaped,
    pub numbering: Numbering,
    /// The path in the directives of `numbering`.
    pub called: &'static str,
    /// What else to change in its errors.
    pub marks: &'static [(&'static str, Mark)],
    /// Fits the commands to the project.
    pub adapt: fn(&Job, &mut Program),
}

/// What a row has unless it says otherwise, and all that a language from the options has.
pub(crate) const OTHER: Row = Row {
    name: "",
    aliases: &[],
    extensions: &[],
    compile: &[],
    run: &["{output}"],
    launch: &["{file}"],
    programs: "",
    files: &[],
    env: &[],
    sandboxed_env: &[],
    shell: None,
    syntax: &syntaxes::UNKNOWN,
    keeps_shebang: false,
    imports: None,
    shape: shape::plain,
    numbering: Numbering::Padding,
    called: "",
    marks: &[],
    adapt: |_, _| {},
};
