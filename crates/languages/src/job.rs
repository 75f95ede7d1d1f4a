//! What a language's own code is given, and what it makes of that.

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
