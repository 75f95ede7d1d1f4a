//! SQL, on an empty SQLite database in memory.

use crate::errors::Mark;
use crate::spec::{LanguageSpec, OTHER};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "sql",
    aliases: &["sqlite", "sqlite3"],
    extensions: &["sql"],
    run: &["sqlite3", "-batch", "-bail", ":memory:", ".read '{file}'"],
    // sqlite3 would run them as more SQL.
    takes_arguments: false,
    marks: &[
        ("Parse error near", Mark::Becomes("Parse error in {name} near")),
        ("Runtime error near", Mark::Becomes("Runtime error in {name} near")),
    ],
    ..OTHER
};
