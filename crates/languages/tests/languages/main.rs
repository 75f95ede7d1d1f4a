//! Tests of the crate through its public API, with each language's real toolchain.
#![cfg(unix)]
#![allow(dead_code, clippy::unwrap_used, clippy::expect_used)]

mod scenarios;
mod support;
