//! The entry point for filtering and reading a program's errors.

use std::sync::Arc;

use super::diagnostics::{self, Diagnostic};
use super::filter::ErrorFilter;
use super::patterns;
use super::rewrite::RewriteRules;

/// How a program's errors relate to the code's origin. The default changes and finds nothing.
#[derive(Clone, Debug, Default)]
pub struct ErrorMap {
    rules: Arc<RewriteRules>,
    reader: Option<Arc<dyn OutputReader>>,
    /// What finds errors in place of the layouts that most toolchains share.
    patterns: &'static [&'static str],
}

/// Understands the report of one tool, such as a test runner.
pub trait OutputReader: std::fmt::Debug + Send + Sync + std::panic::RefUnwindSafe {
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

impl Reading {
    #[doc(hidden)]
    pub fn new(diagnostics: Vec<Diagnostic>, failure: Option<String>) -> Self {
        Self { diagnostics, failure }
    }
}

impl ErrorMap {
    #[doc(hidden)]
    pub fn new(rules: RewriteRules) -> Self {
        Self { rules: Arc::new(rules), ..Self::default() }
    }

    #[doc(hidden)]
    pub fn rules(&self) -> &RewriteRules {
        &self.rules
    }

    /// This map, with regular expressions that find the errors. `patterns.rs` has their form.
    #[doc(hidden)]
    pub fn with_patterns(self, patterns: &'static [&'static str]) -> Self {
        Self { patterns, ..self }
    }

    /// This map, with `reader` to find the errors in the output.
    #[doc(hidden)]
    pub fn read_by(self, reader: impl OutputReader + 'static) -> Self {
        Self { reader: Some(Arc::new(reader)), ..self }
    }

    /// Finds the errors and the failure in filtered and cleaned output. For a terminal, pass all of
    /// the output as `stderr`.
    pub fn read(&self, stdout: &str, stderr: &str) -> Reading {
        match &self.reader {
            Some(reader) => reader.read(stdout, stderr),
            None => Reading { diagnostics: self.diagnostics(stderr), failure: None },
        }
    }

    /// A filter for one stream.
    pub fn filter(&self) -> ErrorFilter {
        ErrorFilter::new(Arc::clone(&self.rules))
    }

    /// The errors in filtered and cleaned output that lie in the origin. For a stack trace, that is
    /// its innermost line there.
    pub fn diagnostics(&self, cleaned_stderr: &str) -> Vec<Diagnostic> {
        match self.patterns {
            [] => diagnostics::find(&self.rules.name, cleaned_stderr),
            own => patterns::find(own, &self.rules.name, cleaned_stderr),
        }
    }
}
