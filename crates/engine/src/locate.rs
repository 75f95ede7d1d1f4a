//! Finds what is at a cursor, on a thread that nothing else waits for.

use std::panic::AssertUnwindSafe;

use runcode_languages::{Language, Located, Refusal, Span};

use crate::Engine;

impl Engine {
    /// Finds the statement, function and test at a line of `text`, from 1, and a byte of that
    /// line, from 0. It returns at once, and `done` is called on another thread.
    pub fn locate(
        &self,
        language: Option<String>,
        text: String,
        (line, column): (u32, u32),
        done: impl FnOnce(Result<Located, Refusal>) + Send + 'static,
    ) {
        let settings = self.settings();
        self.runtime.spawn_blocking(move || {
            let find = || {
                let language = settings.languages.resolve(language.as_deref(), &text)?;
                at_cursor(language, &text, line, column)
            };
            let found = std::panic::catch_unwind(AssertUnwindSafe(find));
            done(found.unwrap_or_else(|_| Err(Refusal::Unparsed("could not be parsed".into()))));
        });
    }
}

/// A cursor in a line's indentation, or in a comment at its end, means the code on that line.
fn at_cursor(language: &Language, text: &str, line: u32, column: u32) -> Result<Located, Refusal> {
    let row = text.split('\n').nth(line.saturating_sub(1) as usize).unwrap_or_default();
    let indent = (row.len() - row.trim_ascii_start().len()) as u32;
    let mut found = runcode_languages::locate(language, text, line, indent)?;
    if column <= indent {
        return Ok(found);
    }
    let exact = runcode_languages::locate(language, text, line, column)?;
    let starts_here = |span: &Span| span.first == line;
    found.statement = exact.statement.filter(starts_here).or(found.statement);
    found.test = exact.test.filter(starts_here).or(found.test);
    found.function = exact.function.filter(|it| starts_here(&it.span)).or(found.function);
    Ok(found)
}
