//! The description of a built-in language.
//!
//! Besides `{file}` and `{output}`, the texts of a spec may hold `{dir}` (the run's own folder), `{cwd}`,
//! `{root}`, `{folder}` (the buffer's), `{itself}` (the buffer's file, else `{file}`), `{name}` (what errors
//! call the code), `{lines}` (a copy of the code at its true lines), `{file_name}` and `{relative}` (the
//! way from `{cwd}` to `{file}`).
//! Its `shape` may add more (see [`Shaped`]).

use std::borrow::Cow;
use std::collections::BTreeSet;

use runcode_source::draft::{Draft, Shaped};
use runcode_source::errors::Rewrite;
use runcode_source::gather::{GatherSpec, NeighboursNeed};
use runcode_source::imports;
use runcode_source::lex::syntax::{NONE, Syntax};
use runcode_source::outline::grammar::Grammar;
use runcode_source::program::Program;
use runcode_source::project::Project;
use runcode_source::prompts::Prompt;
use runcode_source::source::Numbering;
use runcode_source::testing::{TestError, TestRun, Tests};

use crate::probes::Tracing;

type Pairs = &'static [(&'static str, &'static str)];

/// Plans a run of the project's test runner. Unless [`Tests::asked`], it may return `None`, and the
/// code then runs as ordinary code.
type TestRunner = fn(&Project, &Tests) -> Result<Option<TestRun>, TestError>;

/// A built-in language.
#[derive(Debug)]
pub(crate) struct LanguageSpec {
    pub name: &'static str,
    /// Other filetypes, fence labels, and programs that a `#!` line may name.
    pub aliases: &'static [&'static str],
    /// Its file extensions. Generated source files get the first.
    pub extensions: &'static [&'static str],
    /// The command that makes `{output}`. It is empty for an interpreted language.
    pub compile: &'static [&'static str],
    pub run: &'static [&'static str],
    /// What the word `{file}` becomes in a command that names one of the space-separated `programs`.
    pub launch: &'static [&'static str],
    pub programs: &'static str,
    /// The drivers that `launch` names. With them comes `runcode_job`, which tells them about the code.
    pub files: Pairs,
    pub env: Pairs,
    /// More variables for a sandboxed run, which move caches out of the read-only home folder.
    pub sandboxed_env: Pairs,
    /// Whether `run` hands further words to the program, as its arguments.
    pub takes_arguments: bool,
    /// Whether the value of its last expression is in its output too.
    pub prints_value: bool,
    pub shell: Option<Shell>,
    /// What keeps an interpreter alive between runs.
    pub session: Option<&'static SessionSpec>,
    pub syntax: &'static Syntax,
    /// What precedes its code in a transcript.
    pub prompt: Option<Prompt>,
    /// The language reads a `#!` line as a comment, so the line need not be removed.
    pub keeps_shebang: bool,
    /// For scopes, definitions, statements and tests.
    pub grammar: Option<&'static Grammar>,
    pub imports: Option<&'static imports::ImportRules>,
    /// Makes a whole program of the code and what was taken for it.
    pub shape: fn(&Draft) -> Shaped,
    pub numbering: Numbering,
    /// The path in the directives of `numbering`.
    pub directive_path: &'static str,
    /// More texts to change in the toolchain's errors.
    pub rewrites: &'static [(&'static str, Rewrite)],
    /// Regular expressions for its errors, if those are not in one of the usual layouts. The source
    /// crate's `errors/patterns.rs` has their form.
    pub error_patterns: &'static [&'static str],
    pub neighbours_need: NeighboursNeed,
    pub run_tests: Option<TestRunner>,
    pub tracing: Option<Tracing>,
    /// Fits the commands to the project.
    pub adapt: fn(&Draft, &mut Program),
    /// Another spec that a project asks for in place of this one.
    pub for_project: fn(&Project) -> Option<&'static LanguageSpec>,
    /// Its shape suits only its own commands, so an entry of the `languages` option that gives more
    /// than aliases starts from nothing.
    pub is_replaceable: bool,
}

impl LanguageSpec {
    pub fn for_gathering(&self) -> GatherSpec {
        let Self { syntax, grammar, imports, neighbours_need, .. } = *self;
        GatherSpec { syntax, grammar, imports, neighbours_need }
    }
}

/// The defaults for a spec. A language from the `languages` option has only these.
pub(crate) const DEFAULTS: LanguageSpec = LanguageSpec {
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
    takes_arguments: true,
    prints_value: false,
    shell: None,
    session: None,
    syntax: &NONE,
    prompt: None,
    keeps_shebang: false,
    grammar: None,
    imports: None,
    shape: |draft| draft.plain(),
    numbering: Numbering::Padding,
    directive_path: "",
    rewrites: &[],
    error_patterns: &[],
    neighbours_need: |_, _, _| BTreeSet::new(),
    run_tests: None,
    tracing: None,
    adapt: |_, _| {},
    for_project: |_| None,
    is_replaceable: false,
};

pub(crate) const REPLACEABLE: LanguageSpec = LanguageSpec { is_replaceable: true, ..DEFAULTS };

/// The pattern for an exception that ends a program of the JVM.
pub(crate) const JVM_EXCEPTION: &str =
    r#"^Exception in thread "[^"]*" (?<message>.*)(?:\n.*)*?\n\tat .*{name}:(?<line>\d+)\)"#;

/// The family of a language whose code is shell commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    /// sh, bash and zsh.
    Posix,
    /// A shell with a syntax of its own, such as fish.
    Other,
}

/// How the engine talks to a live interpreter. [`crate::session`] has the details.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Protocol {
    /// Where it reads requests.
    pub channel: Channel,
    /// What those are written in.
    pub speech: Speech,
    /// It can't replace its own outputs, so all of its runs write to those.
    pub shares_outputs: bool,
    /// It can't act on a signal while it is busy, and is told of an interrupt on a pipe too.
    pub has_interrupt_pipe: bool,
    /// For how many milliseconds its code may go on after each interrupt. After the last it is killed.
    pub interrupt_waits_ms: &'static [u64],
    /// It can be on another machine.
    pub runs_on_targets: bool,
}

/// Where a live interpreter reads requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Channel {
    /// A socket, as its standard input.
    Socket,
    /// A pipe, as its standard input.
    Input,
    /// A named pipe.
    NamedPipe,
}

/// What a live interpreter's requests are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Speech {
    /// Lists of fields, for a driver.
    Fields,
    /// Lines of a POSIX shell.
    Shell,
    /// Lines of sqlite3's shell.
    Sql,
}

/// The protocol of a driver that can open named pipes and replace its outputs.
pub(crate) const PIPED_FIELDS: Protocol = Protocol {
    channel: Channel::NamedPipe,
    speech: Speech::Fields,
    shares_outputs: false,
    has_interrupt_pipe: false,
    interrupt_waits_ms: &[1000, 1000],
    runs_on_targets: false,
};

pub(crate) const SHELL_LINES: Protocol =
    Protocol { speech: Speech::Shell, runs_on_targets: true, ..PIPED_FIELDS };

/// How a language's interpreter is kept alive.
#[derive(Debug)]
pub(crate) struct SessionSpec {
    pub protocol: Protocol,
    pub start: Start,
    /// The files that it needs, besides those of a one-off run.
    pub files: Pairs,
    /// Changes each run's code before it is sent.
    pub rewrite: fn(&str) -> Cow<'_, str>,
}

/// How the command for a one-off run becomes that for a live interpreter.
#[derive(Debug)]
pub(crate) enum Start {
    /// The session's first file takes the place of this one-off driver.
    Replacing(&'static str),
    /// The pipe of requests takes the place of the code's file.
    ReadingRequests,
    /// This gives it, if there can be one.
    With(fn(&[String]) -> Option<Vec<String>>),
}

/// The name and the text of a file beside the caller's own.
macro_rules! driver {
    ($name:literal) => {
        ($name, include_str!($name))
    };
}
pub(crate) use driver;

pub(crate) const UTF8_LOCALE: &str =
    if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };

/// Sets a UTF-8 locale if the run has none, for toolchains that take their encoding from the
/// locale.
pub fn utf8_locale(draft: &Draft, program: &mut Program) {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].iter().find_map(|name| draft.project.var(name));
    let locale = locale.unwrap_or_default().to_string_lossy().to_lowercase();
    if !locale.contains("utf") {
        program.env.push(("LC_ALL".to_owned(), UTF8_LOCALE.into()));
    }
}

/// Runs a command that begins with `nvim` with the editor's own binary.
pub fn editors_binary(draft: &Draft, program: &mut Program) {
    let site = draft.project.site;
    let nvim = site.nvim.filter(|_| !site.remote).and_then(|nvim| nvim.to_str());
    if let (Some(nvim), Some(command)) =
        (nvim, program.run.first_mut().filter(|word| *word == "nvim"))
    {
        nvim.clone_into(command);
    }
}

/// For toolchains that colour even what they write to a pipe, and so break up a file's name and its line.
pub fn without_colour(draft: &Draft, program: &mut Program) {
    if !draft.project.site.terminal {
        program.env.push(("NO_COLOR".to_owned(), "1".into()));
    }
}
