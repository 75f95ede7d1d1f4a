//! Languages as data, and the work that turns a fragment into a program.
//!
//! A [`Table`] finds a [`Language`], and [`prepare`] says which files to write and what to run.
//! Nothing here starts a process or writes a file.
//!
//! The code is lexed (`lex`), given the imports that it needs from its buffer (`imports`), and made a
//! whole program (`shape`) from pieces that remember their true lines (`source`). Where a toolchain
//! can't be told those lines, an [`ErrorMap`] corrects what it prints. `builtin` says which of these
//! parts each language uses.

mod builtin;
mod command;
pub mod drivers;
mod errors;
mod imports;
mod lex;
mod prepare;
mod program;
mod project;
mod row;
pub mod session;
mod shape;
mod snippet;
mod source;
mod table;

pub use errors::{Diagnostic, ErrorFilter, ErrorMap, Severity};
pub use prepare::{fragment, prepare};
pub use program::{Fragment, IMAGES_DIR, Origin, Program, Site, VALUE_FILE};
pub use shape::shell::quote;
pub use table::{Language, Override, Shell, Table};

/// Why a language can't be configured, found or prepared.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An entry of the `languages` option is wrong.
    #[error("{path}: {problem}")]
    Option {
        /// The option's whole path, such as `languages.zig.run`.
        path: String,
        /// What is wrong with it.
        problem: String,
    },
    /// No language has this name.
    #[error("unknown language {name:?}; add it to the `languages` option, or use one of: {known}")]
    Unknown {
        /// The name as it was asked for.
        name: String,
        /// The names that exist.
        known: String,
    },
    /// A path that has to go into a command line is not text.
    #[error("the path {0:?} is not valid UTF-8")]
    Path(std::path::PathBuf),
    /// The origin's line is past any real buffer's end.
    #[error("origin.line is {0}, and the limit is {limit}", limit = prepare::MAX_LINE)]
    Line(u32),
}
