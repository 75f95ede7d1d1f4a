//! The input and the output of a language's `shape` function.

use std::collections::BTreeSet;

use crate::project::Project;
use crate::snippet::Snippet;
use crate::source::{Numbering, Source};

/// The code and all that was taken for it, before they are shaped into a program.
#[derive(Debug)]
pub struct Draft<'a> {
    /// The code. In a language that has a `main`, the statements that were taken from the function
    /// around it come first, at their true lines.
    pub snippet: Snippet<'a>,
    /// The buffer around the code, if the request has one. It is not lexed, as a long one takes
    /// milliseconds.
    pub context: Option<&'a str>,
    /// The lines of the buffer that the person selected, from 1.
    pub selected: (u32, u32),
    /// The head of the innermost function around the selection, as written.
    pub function_head: Option<String>,
    /// The imports that the code needs from the buffer.
    pub imports: Source,
    /// All else that the code needs from the buffer, at true lines. In a language that has a
    /// `main`, this is only what stands outside every function.
    pub definitions: Source,
    /// `imports` and `definitions` together, in the buffer's order.
    pub outer: Source,
    /// The types and namespaces that the code is in, from the outermost in.
    pub containers: Vec<Container>,
    /// In a language with no `main`, what was taken from the functions around the code.
    pub inner: Source,
    /// The variables of those functions whose names mean something else in `outer`.
    pub shadowed: BTreeSet<String>,
    /// The code is a call of the selected function, and stands in for it.
    pub is_call: bool,
    /// The code will be run by the language's driver.
    pub has_driver: bool,
    /// The names that the code and what was taken use or give, outside their own scopes.
    pub names: BTreeSet<String>,
    pub project: Project<'a>,
}

impl Draft<'_> {
    /// All that was taken, and then `code`.
    pub fn after_taken(&self, code: Source) -> Source {
        [self.outer.clone(), self.inner.clone(), code].into_iter().collect()
    }

    /// A file that has the code and what was taken at their true lines, for a compiler to quote.
    pub fn lines_as_written(&self) -> String {
        let mut lines: Vec<_> = self.context.unwrap_or_default().lines().collect();
        let own = self.snippet.whole(&[]).shown();
        let first = self.snippet.line as usize - 1;
        lines.resize(lines.len().max(first + own.lines().count()), "");
        for (line, own) in
            lines[first..].iter_mut().zip(own.lines()).filter(|(_, own)| !own.is_empty())
        {
            *line = own;
        }
        lines.join("\n") + "\n"
    }

    /// The program for code that needs no scaffolding.
    pub fn plain(&self) -> Shaped {
        self.after_taken(self.snippet.verbatim()).into()
    }
}

/// A type or a namespace around the code.
#[derive(Debug)]
pub struct Container {
    /// Its text up to its first member.
    pub head: String,
    pub line: u32,
    /// Its members that were taken, unless they are in [`Draft::outer`].
    pub members: Source,
    /// The code uses it by its name.
    pub is_named: bool,
}

/// A whole program.
#[derive(Debug, Default)]
pub struct Shaped {
    pub source: Source,
    /// `source`, changed to report the value of its last expression.
    pub valued: Option<Source>,
    /// Overrides the language's usual numbering.
    pub numbering: Option<Numbering>,
    /// It is an ES module.
    pub module: bool,
    /// The source file's name without its extension, if the toolchain cares.
    pub stem: Option<String>,
    /// The words that `{more}` stands for in a command.
    pub more: Vec<String>,
    /// The values of the placeholders that only this language has.
    pub values: Vec<(&'static str, String)>,
    /// More files for the run's folder.
    pub files: Vec<(String, String)>,
    /// In a language with no grammar, what the code defines, if that is all that it does.
    pub only_defines: Vec<String>,
}

impl From<Source> for Shaped {
    fn from(source: Source) -> Self {
        Self { source, ..Self::default() }
    }
}
