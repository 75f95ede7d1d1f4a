//! The `runcode` binary on its own engine. `tests/spec/remote_spec.lua` has it with an editor.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod direct;
mod documents;
mod files;
mod flags;
mod http;
mod mcp;
mod messages;
mod support;
mod terminal;
