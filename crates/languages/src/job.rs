//! What a language's own code is given, and what it makes of that.

use std::collections::BTreeSet;

use crate::project::Project;
use crate::snippet::Snippet;
use crate::source::Source;

/// What there is to make a program from.
#[derive(Debug)]
pub(crate) struct Job<'a> {
    /// The code. In a language that has a `main`, the statements that were taken from the function
    /// around it come first, at their true lines.
    pub snippet: Snippet<'a>,
    /// The buffer around it, unless the code is all of it. Lexing a long one takes milliseconds.
    pub context: Option<&'a str>,
    /// The lines of the buffer that the person selected, from 1.
    pub selected: (u32, u32),
    /// The head of the innermost function around them, as written.
    pub function_head: Option<String>,
    /// The imports that it needs from there.
    pub imports: Source,
    /// All else that it needs from there, at true lines. In a language that has a `main`, this is
    /// only what stands outside every function.
    pub definitions: Source,
    /// The names that the code and what was taken use or give, outside their own scopes.
    pub names: BTreeSet<String>,
    pub project: Project<'a>,
}

impl Job<'_> {
    /// The imports, and then `code`.
    pub fn after_imports(&self, code: Source) -> Source {
        let mut source = self.imports.clone();
        source.append(code);
        source
    }

    /// For code that runs as it is.
    pub fn plain(&self) -> Shaped {
        self.after_imports(self.snippet.verbatim()).into()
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
