//! Tests of the crate through its public API, with each language's real toolchain.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod cases;
mod filter;
mod project;
mod properties;
mod scenarios;
mod support;
mod table;
