//! The person's latest runs, which `listRuns` gives if the option `share_runs` is on.

use std::collections::VecDeque;
use std::sync::Mutex;

use runcode_base::sync::lock;
use runcode_sandbox::secrets;
use serde::Serialize;

use crate::model::caller::Caller;
use crate::model::checked::CheckedRequest;
use crate::model::plan::Plan;
use crate::model::result::{RunResult, Status};

const MAX_RUNS: usize = 5;
/// How many lines of the code's start and of the errors' end are kept, and how long each may be.
const MAX_LINES: usize = 30;
const MAX_LINE_BYTES: usize = 400;

#[derive(Clone, Serialize)]
pub(crate) struct SharedRun {
    pub language: String,
    pub code: String,
    pub status: Status,
    pub error: String,
}

#[derive(Default)]
pub(crate) struct SharedRuns(Mutex<VecDeque<SharedRun>>);

impl SharedRuns {
    pub fn record(&self, checked: &CheckedRequest, plan: Option<&Plan>, result: &RunResult) {
        let has_run = !matches!(result.status, Status::Denied | Status::DryRun);
        let is_shared = checked.settings.options.share_runs && checked.caller == Caller::User;
        let is_asked_for = checked.look.is_none() && !checked.is_watched && !checked.is_in_editor;
        let Some(plan) = plan.filter(|_| is_shared && has_run && is_asked_for) else {
            return;
        };
        let mut errors: Vec<_> = result.stderr.lines().rev().take(MAX_LINES).collect();
        errors.reverse();
        let mut runs = lock(&self.0);
        runs.truncate(MAX_RUNS - 1);
        runs.push_front(SharedRun {
            language: plan.language.clone(),
            code: masked(checked.text.lines().take(MAX_LINES)),
            status: result.status,
            error: masked(errors.into_iter().chain(result.message.as_deref())),
        });
    }

    /// Newest first.
    pub fn all(&self) -> Vec<SharedRun> {
        lock(&self.0).iter().cloned().collect()
    }
}

/// A long line is left out whole, as half of a secret would not be recognised.
fn masked<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let lines = lines.map(|line| if line.len() > MAX_LINE_BYTES { "[a long line]" } else { line });
    let text = lines.collect::<Vec<_>>().join("\n");
    secrets::mask(&text).unwrap_or(text)
}
