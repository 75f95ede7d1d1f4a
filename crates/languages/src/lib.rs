//! Languages as data, and the work that turns a fragment into a program.
//!
//! A [`Table`] finds a [`Language`], and [`plan()`] says which files to write and what to run, with
//! a [`Report`] of what was taken from the buffer and what is missing. Nothing here starts a process
//! or writes a file.
//!
//! `runcode-source` has the steps that all languages share, and `languages` says which of them each
//! language uses, and how.

mod commands;
pub mod documents;
pub mod drivers;
mod file_cache;
mod fragment;
mod languages;
mod locations;
pub mod look;
mod placeholders;
mod plan;
mod probes;
#[cfg(test)]
mod query_tests;
pub mod session;
mod spec;
mod table;
pub mod trace;
mod wrapping;

pub use runcode_source::error::{Error, Refusal};
pub use runcode_source::errors::{Diagnostic, ErrorFilter, ErrorMap, Reading, Severity};
pub use runcode_source::input::{Include, Input};
pub use runcode_source::locate::{Callable, Located, Span};
pub use runcode_source::program::{
    CACHE_VARIABLE, IMAGES_DIR, Origin, Program, Site, VALUE_FILE, quote,
};
pub use runcode_source::report::{Cause, Missing, Part, Report, Role};

pub use fragment::Fragment;
pub use languages::python::python_environment;
pub use plan::{fragment, locate, plan, plan_fragment, prepare};
pub use spec::Shell;
pub use table::{Language, Override, Table};
