//! Relates a toolchain's errors to the code's origin.

mod diagnostics;
mod filter;
pub(crate) mod tally;

use std::ops::Range;
use std::sync::Arc;

pub use diagnostics::{Diagnostic, Severity};
pub use filter::ErrorFilter;

use crate::source::LineMap;

/// What toolchains put between a file's name and a line number.
const BEFORE_LINE: &[&str] = &[
    ":",
    ":(",
    "\", line ",
    "\", lines ",
    "\" line ",
    ": line ",
    ": -c: line ",
    ": ",
    " line ",
    " on line ",
    " (line ",
    " near line ",
    "(",
];

/// How a program's errors relate to the code's origin. The default changes and finds nothing.
#[derive(Clone, Debug, Default)]
pub struct ErrorMap(Arc<Rules>, Option<Arc<dyn Reader>>);

/// Understands the report of one tool, such as a test runner.
pub(crate) trait Reader: std::fmt::Debug + Send + Sync + std::panic::RefUnwindSafe {
    fn read(&self, stdout: &str, stderr: &str) -> Reading;
}

/// What a program's output says about its run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// The errors that lie in the origin.
    pub diagnostics: Vec<Diagnostic>,
    /// Why the run failed, even if it exited with 0: such as "2 tests failed" or "no test ran".
    pub failure: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Rules {
    /// What errors should call the code.
    pub name: String,
    /// What the toolchain may write instead, and what each calls for.
    pub marks: Vec<(String, Mark)>,
    pub lines: LineMap,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// A temporary name of the code's file.
    Temporary,
    /// A name of the code's file that is left alone unless a line number follows.
    Lasting,
    /// The same for a copy of the whole buffer, whose lines are true already.
    Whole,
    /// Something that only a wrapper's line holds. The line goes.
    Wrapper,
    /// Text to replace. `{name}` stands for the code's name.
    Becomes(&'static str),
}

impl ErrorMap {
    pub(crate) fn new(rules: Rules) -> Self {
        Self(Arc::new(rules), None)
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.0
    }

    /// The same filter, with `reader` to find the errors.
    pub(crate) fn read_by(self, reader: impl Reader + 'static) -> Self {
        Self(self.0, Some(Arc::new(reader)))
    }

    /// What filtered and cleaned output says. A terminal's is all given as `stderr`.
    pub fn read(&self, stdout: &str, stderr: &str) -> Reading {
        match &self.1 {
            Some(reader) => reader.read(stdout, stderr),
            None => Reading { diagnostics: self.diagnostics(stderr), failure: None },
        }
    }

    /// A filter for one stream.
    pub fn filter(&self) -> ErrorFilter {
        ErrorFilter::new(Arc::clone(&self.0))
    }

    /// The errors in filtered and cleaned output that lie in the origin.
    /// Of a stack trace, that is its innermost line there.
    pub fn diagnostics(&self, cleaned_stderr: &str) -> Vec<Diagnostic> {
        diagnostics::find(&self.0.name, cleaned_stderr)
    }
}

/// The line number at the start of the text that follows a file's name, and where its digits are.
fn line_number(after_name: &[u8]) -> Option<(u32, Range<usize>)> {
    BEFORE_LINE.iter().find_map(|before| {
        let rest = after_name.strip_prefix(before.as_bytes())?;
        let (line, length) = leading_number(rest)?;
        // Only dash writes `name: 3:`, so `name: 3 errors` has no line.
        let is_line = *before != ": " || rest.get(length) == Some(&b':');
        is_line.then_some((line, before.len()..before.len() + length))
    })
}

/// A number and how many digits it has.
fn leading_number(text: &[u8]) -> Option<(u32, usize)> {
    let length = text.iter().take(10).take_while(|byte| byte.is_ascii_digit()).count();
    Some((std::str::from_utf8(&text[..length]).ok()?.parse().ok()?, length))
}

/// Whether a name that follows this text is a whole path, and not the end of another.
fn starts_name(before: &[u8]) -> bool {
    let ends_in_colour = || {
        let parameters = before[..before.len() - 1].iter().rev();
        parameters.take(24).find(|byte| !b"0123456789;[".contains(byte)) == Some(&0x1b)
    };
    before.last().is_none_or(|byte| {
        b" \t\r\n\"'`([<@".contains(byte) || byte.is_ascii_alphabetic() && ends_in_colour()
    })
}
