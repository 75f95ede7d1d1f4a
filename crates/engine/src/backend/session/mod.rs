//! Live interpreters of our own.
//!
//! An interpreter runs a driver ([`runcode_languages::session`]), which takes requests on a
//! `channel` of its own. Each run is an `exchange` with its own pipes for input and output, so what
//! it leaves running can't write into a later run. That is not so where the interpreter can't
//! replace its outputs, or is `far` away. A script without a session uses the same parts for a shell that
//! ends with it.

pub(super) mod backend;
mod channel;
pub(super) mod driver;
pub(super) mod exchange;
mod far;
pub(super) mod interpreter;
mod link;
mod marked_replies;
mod pipes;
pub(super) mod program;
mod reply;
mod sending;
pub(super) mod shell;
mod sql;
pub(super) mod start;
pub(super) mod steps;
