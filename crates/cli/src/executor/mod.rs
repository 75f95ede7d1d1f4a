//! What carries out requests: an engine in this process, or an editor.

mod editor;
mod job;
mod own;
mod rpc;

use std::path::PathBuf;
use std::sync::Arc;

use runcode_engine::{BoxFuture, Caller, Confirm, Launcher, Options, Request, Size, Verdict};
use serde_json::Value;

use self::editor::Editor;
pub use self::job::{Control, Job, News};
pub use self::own::{Own, supervisor};
use crate::arguments::Setup;
use crate::failure::Failure;
use crate::{terminal, text_file};

/// What comes with a request.
#[derive(Default, Clone, Copy)]
pub struct Wants {
    /// [`News::Output`], for whose reader the program waits.
    pub output: bool,
    /// The size of its terminal.
    pub size: Option<Size>,
}

pub trait Executor: Send + Sync {
    /// The options in force now.
    fn options(&self) -> BoxFuture<'_, Result<Options, Failure>>;
    /// Sends a request through the gate.
    fn start(&self, request: Request, wants: Wants) -> BoxFuture<'_, Result<Job, Failure>>;
    /// Calls a tool. The job ends in [`News::Reply`].
    fn call(&self, name: String, arguments: Value) -> BoxFuture<'_, Result<Job, Failure>>;
    /// Ends every run that was started from here, and waits a few seconds at most for that.
    fn close(&self) -> BoxFuture<'_, ()>;
    /// Waits until it is of no more use, and says why.
    fn lost(&self) -> BoxFuture<'_, Failure> {
        Box::pin(std::future::pending())
    }
}

impl dyn Executor {
    /// Whether an allow rule covers the request as long as it has no input, which no rule covers.
    pub async fn allows_without_input(&self, request: &Request, caller: Caller) -> bool {
        let Ok(options) = self.options().await else { return false };
        let (confirm, sandbox) = match caller {
            Caller::User => (options.confirm.user, options.sandbox.user),
            Caller::Agent => (options.confirm.agent, options.sandbox.agent),
        };
        let sandbox = sandbox || request.sandbox == Some(true);
        let asks = confirm == Confirm::Always || (confirm == Confirm::Unsandboxed && !sandbox);
        if options.allow.is_empty() || !asks {
            return false;
        }
        let trial = Request { stdin: None, dry_run: true, ..request.clone() };
        let Ok(mut job) = self.start(trial, Wants::default()).await else { return false };
        job.result().await.is_ok_and(|result| result.verdict == Some(Verdict::Allow))
    }
}

impl Setup {
    /// The executor of a server, which is the editor whose terminal it was started in, if any.
    pub async fn for_server(&self, may_ask: bool) -> Result<Arc<dyn Executor>, Failure> {
        let outer = std::env::var("NVIM").ok().filter(|nvim| !nvim.is_empty() && !self.no_editor);
        match (&self.editor, outer) {
            (Some(address), _) => self.connect(address).await,
            (None, Some(address)) => self.connect(&address).await.map_err(|failure| Failure {
                text: format!("{failure}. It was named by $NVIM, which --no-editor ignores"),
                ..failure
            }),
            (None, None) => self.own(Caller::Agent, self.options()?, supervisor()?, may_ask),
        }
    }

    pub async fn connect(&self, address: &str) -> Result<Arc<dyn Executor>, Failure> {
        if self.config.is_some() {
            terminal::say("--config has no effect: the editor uses its own options");
        }
        Ok(Arc::new(Editor::connect(address, &self.folder()?).await?))
    }

    pub fn own(
        &self,
        caller: Caller,
        options: Options,
        launcher: impl Launcher,
        may_ask: bool,
    ) -> Result<Arc<dyn Executor>, Failure> {
        let asker = terminal::Asker::new(may_ask, caller);
        let own = Own::new(options, self.folder()?, caller, launcher, asker);
        Ok(Arc::new(own.map_err(|failure| match &self.config {
            Some(path) => failure.about(path.display()),
            None => failure,
        })?))
    }

    /// The options of an engine of our own.
    pub fn options(&self) -> Result<Options, Failure> {
        let mut options = match &self.config {
            None => Options::default(),
            Some(path) => serde_json::from_str(&text_file::read(path)?)
                .map_err(|error| Failure::invalid(format!("is not valid JSON: {error}")))
                .and_then(|json| Ok(Options::parse(json)?))
                .map_err(|failure| failure.about(text_file::name(path)))?,
        };
        if self.yes {
            (options.confirm.user, options.confirm.agent) = (Confirm::Never, Confirm::Never);
        }
        Ok(options)
    }

    fn folder(&self) -> Result<PathBuf, Failure> {
        let path = self.root.clone().unwrap_or_else(|| ".".into());
        let found = match dunce::canonicalize(&path) {
            Ok(folder) if folder.is_dir() => Ok(folder),
            Ok(_) => Err(Failure::invalid("is not a folder")),
            Err(error) => Err(Failure::invalid(error)),
        };
        found.map_err(|failure| match &self.root {
            Some(root) => failure.about(format!("--root {}", root.display())),
            None => failure.about("the current folder"),
        })
    }
}
