//! How a run ended.

use std::path::PathBuf;
use std::sync::Arc;

use runcode_languages::look::{Inspected, TablePage, Variable};
use runcode_languages::trace::TracedLine;
use runcode_languages::{Diagnostic, Missing};
use runcode_policy::Verdict;
use serde::{Deserialize, Serialize};

use crate::model::plan::Plan;

/// How a run ended, in a word.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The program exited with 0.
    #[default]
    Ok,
    /// It exited otherwise, was killed, or could not be started.
    Failed,
    /// It was stopped at its timeout.
    Timeout,
    /// It was stopped, or withdrawn before it began.
    Cancelled,
    /// A rule or the person refused it, or it could not be confined.
    Denied,
    /// Only the plan was asked for.
    DryRun,
}

/// A name that the code uses, and that only work outside it or a parameter would give.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MissingName {
    /// The name.
    pub name: String,
    /// The first line that gives or changes it.
    pub line: u32,
}

impl From<&Missing> for MissingName {
    fn from(missing: &Missing) -> Self {
        Self { name: missing.name.clone(), line: missing.line() }
    }
}

/// All that is known of a run that has ended.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunResult {
    /// The run's id.
    pub id: u64,
    /// How it ended.
    pub status: Status,
    /// The program's exit code, if it exited by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// The name of the signal that ended it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    /// From its start to its end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// Its output, as a terminal would leave it.
    pub stdout: String,
    /// Its errors, likewise.
    pub stderr: String,
    /// One line for a person, whenever the status is not `Ok` or does not say it all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// A stream has only its head and tail here.
    pub truncated: bool,
    /// The raw output of a truncated run. It goes when the engine does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_path: Option<PathBuf>,
    /// What the rules said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// Why they said danger or deny.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<String>,
    /// What a dry run would have run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Arc<Plan>>,
    /// What ran, if the person changed it at the prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edited: Option<String>,
    /// The value of the code's last expression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// The output shows the value already.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub value_is_printed: bool,
    /// The pictures that it made. They go when the engine does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<PathBuf>,
    /// Its errors that lie in the code's origin.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
    /// The names that the code was run without.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<MissingName>,
    /// Nothing ran, as the test runner reads the saved file and that differs from the buffer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsaved: bool,
    /// Things to tell the person whatever the status.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// For a script, one result for each statement that ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<Vec<RunResult>>,
    /// For such a step, its text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
    /// With a snapshot, the files that changed, relative to the root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_files: Option<Vec<String>>,
    /// For a traced run whose code began: what each line did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Vec<TracedLine>>,
    /// After an uncaught error in Python or Lua: the variables of the code's innermost frame.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub locals: Vec<Variable>,
    /// For an inspection: a session's variables, or a value's parts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variables: Option<Vec<Variable>>,
    /// Or a page of a table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<TablePage>,
    /// With either, the value that they are of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inspected: Option<Inspected>,
    #[serde(skip)]
    pub(crate) blames_sandbox: bool,
    /// Something that it started is still running in its session.
    #[serde(skip)]
    pub(crate) left_in_session: bool,
}

impl RunResult {
    /// A result that has only a status and the reason for it.
    pub fn new(status: Status, message: impl AsRef<str>) -> Self {
        let mut result = Self { status, ..Self::default() };
        result.set_message(message.as_ref());
        result
    }

    /// Whether the message says that the sandbox probably caused the failure. The JSON form of a
    /// result does not have this.
    pub fn blames_sandbox(&self) -> bool {
        self.blames_sandbox
    }

    pub(crate) fn set_message(&mut self, message: &str) {
        self.message = Some(message.replace(char::is_control, " "));
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(Status::Cancelled, "cancelled")
    }
}

/// The message of a result that has nothing to say but its exit code.
pub(crate) fn exit_message(code: i32) -> String {
    format!("exited with {code}")
}
