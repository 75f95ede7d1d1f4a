//! What the prompt shows, and what then runs.

use std::collections::BTreeMap;

use runcode_languages::{Include, Report};
use serde::{Deserialize, Serialize};

use crate::model::caller::Caller;
use crate::model::inspect::Inspection;
use crate::model::permissions::Permissions;
use crate::model::request::{Kind, Stdin};

/// What the prompt shows, and what then runs.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    /// Who asks.
    pub caller: Caller,
    /// What sort of text it is.
    pub kind: Kind,
    /// The language's own name, or the shell's.
    pub language: String,
    /// The text as it was asked for.
    pub code: String,
    /// The text that runs, with any imports and scaffolding.
    pub source: String,
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// The command that must succeed first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compile: Option<Vec<String>>,
    /// The working folder.
    pub cwd: String,
    /// The variables that the request adds.
    pub env: BTreeMap<String, String>,
    /// The input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<Stdin>,
    /// 0 is none.
    pub timeout_ms: u64,
    /// It runs in the sandbox.
    #[serde(default)]
    pub sandbox: bool,
    /// It should run in the sandbox, and will not.
    #[serde(default)]
    pub leaves_sandbox: bool,
    /// What it gets beyond the sandbox's usual bounds. The paths are real ones.
    #[serde(default, skip_serializing_if = "Permissions::is_empty")]
    pub permissions: Permissions,
    /// The caller's own words on why. Nobody has checked them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// It is the person's, and enters a sandboxed interpreter that an agent started.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub enters_agents_sandbox: bool,
    /// It can be undone.
    #[serde(default)]
    pub snapshot: bool,
    /// The live interpreter that it enters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// That interpreter is running already.
    #[serde(default)]
    pub session_live: bool,
    /// The Jupyter kernel that it enters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    /// The machine that it runs on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The command that connects to that machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connection: Option<Vec<String>>,
    /// Set when `source` is input, to be typed into this run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_for: Option<u64>,
    /// What the code takes from the buffer around it.
    #[serde(default)]
    pub include: Include,
    /// Where the source's lines come from, what is missing, and which test runner is used.
    #[serde(default)]
    pub report: Report,
    /// A sentence for each name that the report has as missing.
    #[serde(default)]
    pub missing_sentences: Vec<String>,
    /// Set if it looks at a session's variables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inspection: Option<Inspection>,
    /// Set if it stands for several plans at one prompt. Its source then has all of theirs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch: Option<BatchSummary>,
    /// Each line's values are recorded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub trace: bool,
    /// It stands for every later text of its buffer too, each in a sealed sandbox.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub watch: bool,
    /// Set if the editor is to run it in itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_editor: Option<EditorCode>,
    /// How many of the last words of `argv` are the request's own `args`.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub argument_count: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// A plan's source, as the editor runs it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EditorCode {
    /// With blank lines that put the code at its true lines.
    pub text: String,
    /// The same, changed to return its last expression, if it ends in one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub valued: Option<String>,
    /// What its errors call it.
    pub name: String,
}

/// The plans that one prompt asks about.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BatchSummary {
    /// How many there are.
    pub count: usize,
    /// Each way in which some of them run, as a plan with no code.
    pub setups: Vec<Plan>,
}

impl Plan {
    /// The name of the session or kernel that it enters, or nothing.
    pub(crate) fn resident_name(&self) -> &str {
        self.kernel.as_ref().or(self.session.as_ref()).map_or("", String::as_str)
    }
}
