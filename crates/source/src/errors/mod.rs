//! Relates a toolchain's errors to the code's origin.

mod diagnostics;
mod filter;
mod line_numbers;
mod map;
mod patterns;
mod rewrite;
pub mod tally;

pub use diagnostics::{Diagnostic, Severity};
pub use filter::ErrorFilter;
pub use map::OutputReader;
pub use map::{ErrorMap, Reading};
pub use rewrite::{Rewrite, RewriteRules};
