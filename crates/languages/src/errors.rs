//! Relates a toolchain's errors to the code's origin.

use serde::{Deserialize, Serialize};

/// How bad a diagnostic is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The program failed here.
    Error,
    /// The program went on.
    Warning,
    /// More about another diagnostic.
    Note,
}

/// An error at a line of the origin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// A line of the origin, from 1.
    pub line: u32,
    /// From 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// What went wrong.
    pub message: String,
    /// How bad it is.
    pub severity: Severity,
}

/// How a program's errors relate to the code's origin. The default changes and finds nothing.
#[derive(Clone, Debug, Default)]
pub struct ErrorMap {}

impl ErrorMap {
    /// A filter for one stream.
    pub fn filter(&self) -> ErrorFilter {
        ErrorFilter {}
    }

    /// The errors in filtered and cleaned output that lie in the origin.
    pub fn diagnostics(&self, _cleaned_stderr: &str) -> Vec<Diagnostic> {
        vec![]
    }
}

/// Rewrites a stream of errors.
#[derive(Debug)]
pub struct ErrorFilter {}

impl ErrorFilter {
    /// Appends to `out` as much of the stream as is settled.
    pub fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(bytes);
    }

    /// Whether anything is held back.
    pub fn is_holding(&self) -> bool {
        false
    }

    /// Appends to `out` what is held back.
    pub fn flush(&mut self, _out: &mut Vec<u8>) {}
}
