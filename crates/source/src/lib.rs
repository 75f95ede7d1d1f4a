//! Reads source code, in no language in particular: tokens, outlines, and what a selection needs from
//! its buffer. `runcode-languages` describes each language in these terms, and re-exports what is
//! public API.
//!
//! The code is lexed (`lex`), and `gather` finds what it needs from its buffer: `outline` parses that
//! with tree-sitter, and `resolve` decides what is taken. Without a grammar, or past the parser's
//! limits, only `imports` are. The pieces remember their true lines (`source`), and are made a whole
//! program (`shape`), which `listing` describes for the prompt. Where a toolchain can't be told those
//! lines, `errors` corrects what it prints. Code that only defines tests (`purpose`) goes to a test
//! runner instead.
#![allow(missing_docs)]

pub mod cells;
pub mod draft;
pub mod error;
pub mod errors;
pub mod fences;
pub mod gather;
pub mod imports;
pub mod input;
pub mod lex;
pub mod listing;
pub mod locate;
pub mod outline;
pub mod program;
pub mod project;
pub mod prompts;
pub mod purpose;
pub mod report;
mod resolve;
pub mod shape;
pub mod snippet;
pub mod source;
pub mod testing;
pub mod words;
