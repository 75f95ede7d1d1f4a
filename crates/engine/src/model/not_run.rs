//! Why a request ended before its code began.

use std::error::Error;

use crate::model::result::{RunResult, Status};

/// An error whose text is a message for the person.
pub(crate) type Reason = Box<dyn Error + Send + Sync>;

/// The error of every step from planning to launching. The pipeline makes it the run's result.
#[derive(Debug)]
pub(crate) enum NotRun {
    Cancelled,
    /// A rule, the person or the sandbox refused it.
    Denied(Reason),
    Failed(Reason),
    TimedOut(Reason),
    /// A program that it needs could not be started, or ended too soon.
    NotStarted {
        reason: Reason,
        exit_code: Option<i32>,
        signal: Option<String>,
    },
    /// The cell at this place, which it was to follow, has ended like this.
    AfterFailure {
        place: String,
        status: Status,
    },
    /// This test runner would read a saved file that differs from the buffer.
    Unsaved {
        runner: String,
    },
}

impl NotRun {
    pub fn denied(reason: impl Error + Send + Sync + 'static) -> Self {
        Self::Denied(Box::new(reason))
    }

    pub fn failed(reason: impl Error + Send + Sync + 'static) -> Self {
        Self::Failed(Box::new(reason))
    }

    pub fn timed_out(reason: impl Error + Send + Sync + 'static) -> Self {
        Self::TimedOut(Box::new(reason))
    }

    pub fn into_result(self) -> RunResult {
        match self {
            Self::Cancelled => RunResult::cancelled(),
            Self::Denied(reason) => RunResult::new(Status::Denied, reason.to_string()),
            Self::Failed(reason) => RunResult::new(Status::Failed, reason.to_string()),
            Self::TimedOut(reason) => RunResult::new(Status::Timeout, reason.to_string()),
            Self::NotStarted { reason, exit_code, signal } => RunResult {
                exit_code,
                signal,
                ..RunResult::new(Status::Failed, reason.to_string())
            },
            Self::AfterFailure { status: Status::Denied, place } => {
                RunResult::new(Status::Denied, format!("not run: the cell at {place} was denied"))
            }
            Self::AfterFailure { place, status } => {
                let how = match status {
                    Status::Timeout => "timed out",
                    Status::Cancelled => "was stopped",
                    _ => "failed",
                };
                RunResult::new(Status::Cancelled, format!("not run: the cell at {place} {how}"))
            }
            Self::Unsaved { runner } => {
                let message = format!("write the buffer first: {runner} reads the saved file");
                RunResult { unsaved: true, ..RunResult::new(Status::Failed, message) }
            }
        }
    }
}
