//! What a language's test runner is given, and what it makes of that.

use crate::program::Program;

/// A test, or a group of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Test {
    /// The names of the classes, modules or suites around it, and then its own. A name that is a
    /// string keeps its quotes.
    pub path: Vec<String>,
    pub is_group: bool,
    /// Its first and last line, from 1.
    pub lines: (u32, u32),
}

/// The tests that are to run.
#[derive(Debug)]
pub(crate) struct Tests<'a> {
    /// What errors should call the buffer.
    pub name: &'a str,
    /// The whole buffer as it is now.
    pub text: &'a str,
    /// The tests that the selection touches, and the groups that it covers whole.
    pub chosen: Vec<Test>,
    /// The selection is the whole buffer, so the runner may know of more tests than `chosen`.
    pub whole_file: bool,
    /// Tests were asked for. Otherwise the code only looks as if it defines them.
    pub asked: bool,
    /// The words before `{file}` in the language's command, if that names the usual interpreter.
    pub interpreter: Option<&'a [String]>,
}

/// A run of a test runner.
#[derive(Debug)]
pub(crate) struct TestRun {
    /// Its name, such as "pytest".
    pub runner: String,
    /// Its `source` is filled in afterwards, and the arguments are added to its `run`.
    pub program: Program,
    /// It reads the buffer's file, and not [`Tests::text`].
    pub reads_saved_file: bool,
}
