//! A tool call while it lasts.

use std::sync::Arc;

use runcode_base::sync::BoxFuture;
use tokio_util::sync::CancellationToken;

use crate::base::error::Error;
use crate::model::request::{Kind, Request};
use crate::model::result::RunResult;
use crate::run::handle::Run;
use crate::tools::reply::Reply;

/// What a tool gives: its reply to wait for, or why the call is invalid.
pub(super) type Begun = Result<BoxFuture<'static, Reply>, Error>;

/// A tool call on its way. Dropping it does not cancel it.
#[derive(Clone, Default)]
pub struct Call {
    /// The run that it started, if any, and that run's request.
    pub run: Option<(Run, Kind, Request)>,
    /// The run goes on after the reply.
    pub background: bool,
    /// The run only types into another, and has no output of its own.
    pub is_input: bool,
    /// The run only inspects a session, and has nothing for the person to see.
    pub is_look: bool,
    pub(super) cancel: CancellationToken,
}

impl Call {
    /// Stops its run or its wait. It still gets its reply; after that, this does nothing.
    pub fn cancel(&self) {
        self.cancel.cancel();
    }
}

/// Waits for a run's result, and stops the run if the call is cancelled first.
pub(super) async fn finish(run: &Run, cancel: &CancellationToken) -> Arc<RunResult> {
    if cancel.run_until_cancelled(run.finished()).await.is_none() {
        run.cancel();
    }
    run.finished().await
}
