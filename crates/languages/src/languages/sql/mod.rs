//! SQL, on an empty SQLite database in memory.

pub mod look;
pub mod session;

use crate::spec::{DEFAULTS, LanguageSpec};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "sql",
    aliases: &["sqlite", "sqlite3"],
    extensions: &["sql"],
    run: &["sqlite3", "-batch", "-bail", ":memory:", ".read '{file}'"],
    // sqlite3 would run arguments as more SQL.
    takes_arguments: false,
    prints_value: true,
    session: Some(&session::SESSION),
    rewrites: session::REWRITES,
    ..DEFAULTS
};
