//! The request to plan a piece of code.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::program::Origin;

/// What a selection takes from the buffer around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Include {
    /// Only the imports that it uses.
    Imports,
    /// The imports, and the functions, types and constants that it uses.
    #[default]
    Definitions,
    /// The imports and definitions, and the work that sets or changes the variables that it uses.
    All,
}

/// A piece of code, and how it is to be run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Input<'a> {
    /// The code.
    pub code: &'a str,
    /// Where in a buffer it is.
    pub origin: Option<&'a Origin>,
    /// What it takes from that buffer.
    pub include: Include,
    /// The program's arguments.
    pub args: &'a [String],
    /// Whether the tests in the code run through the project's runner. By default they do if the
    /// code does nothing but define them.
    pub test: Option<bool>,
    /// Set when the code is a function to be called: the arguments, in the language's own syntax.
    pub call: Option<&'a str>,
    /// Expressions for the parameters that the code uses, by name. With `call`, `self` is the
    /// method's receiver.
    pub values: BTreeMap<String, String>,
    /// The names that a live interpreter has already. They are neither taken nor missing.
    pub present: BTreeSet<String>,
    /// The interpreter that will run the fragment has none of the drivers, as a kernel's.
    pub foreign_interpreter: bool,
    /// The language's own interpreter must run it, even in a project for another, such as Deno.
    pub needs_driver: bool,
}

impl<'a> Input<'a> {
    /// The code, with every choice at its default.
    pub fn new(code: &'a str, origin: Option<&'a Origin>) -> Self {
        Self { code, origin, ..Self::default() }
    }
}
