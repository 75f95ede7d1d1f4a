//! What every executor can do.

use runcode_engine::{BoxFuture, Caller, Confirm, Options, Request, Size, Verdict};
use serde_json::Value;

use super::execution::Execution;
use crate::failure::Failure;

/// What comes with a request.
#[derive(Default, Clone, Copy)]
pub struct StartOptions {
    /// Send the output as it comes. The program then waits for its reader.
    pub stream_output: bool,
    pub terminal_size: Option<Size>,
}

pub trait Executor: Send + Sync {
    /// The options in force now.
    fn options(&self) -> BoxFuture<'_, Result<Options, Failure>>;
    /// The same, or none while there is no editor to have them from.
    fn known_options(&self) -> BoxFuture<'_, Result<Option<Options>, Failure>> {
        Box::pin(async { self.options().await.map(Some) })
    }
    /// Sends a request through the gate.
    fn start(
        &self,
        request: Request,
        options: StartOptions,
    ) -> BoxFuture<'_, Result<Execution, Failure>>;
    /// Sends requests through the gate together. They run one by one, until one fails.
    fn start_all(
        &self,
        _requests: Vec<Request>,
        _options: StartOptions,
    ) -> BoxFuture<'_, Result<Vec<Execution>, Failure>> {
        let problem = "a document can't be sent to an editor: drop --editor, or use :RunCode all";
        Box::pin(async move { Err(Failure::invalid(problem)) })
    }
    /// Calls a tool. The execution ends in a reply.
    fn call(&self, name: String, arguments: Value) -> BoxFuture<'_, Result<Execution, Failure>>;
    /// Ends every run that was started from here, and waits a few seconds at most for that.
    fn close(&self) -> BoxFuture<'_, ()>;
    /// Waits until the executor can't be used any more, and says why.
    fn lost(&self) -> BoxFuture<'_, Failure> {
        Box::pin(std::future::pending())
    }
}

impl dyn Executor {
    /// Whether an allow rule would spare the request its prompt if it had no input. No rule covers
    /// a request with input.
    pub async fn allows_without_input(&self, request: &Request, caller: Caller) -> bool {
        let Ok(options) = self.options().await else { return false };
        let (confirm, sandbox_option) = match caller {
            Caller::User => (options.confirm.user, options.sandbox.user),
            Caller::Agent => (options.confirm.agent, options.sandbox.agent),
        };
        let would_ask = match confirm {
            Confirm::Always => true,
            Confirm::Never => false,
            Confirm::Unsandboxed => !sandbox_option && request.sandbox != Some(true),
        };
        if options.allow.is_empty() || !would_ask {
            return false;
        }
        let trial = Request { stdin: None, dry_run: true, ..request.clone() };
        let Ok(mut dry_run) = self.start(trial, StartOptions::default()).await else {
            return false;
        };
        dry_run.result().await.is_ok_and(|result| result.verdict == Some(Verdict::Allow))
    }
}
