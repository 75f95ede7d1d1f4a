//! Who asks, from where, and how they hear back.

use std::path::PathBuf;
use std::sync::Arc;

use runcode_base::environment::Env;

use crate::capture::{Feed, Transcript};
use crate::model::caller::{Caller, Size};
use crate::model::checked::Requester;
use crate::model::event::Event;

/// What comes with a request, but is not the requester's to choose.
#[non_exhaustive]
pub struct Context {
    /// Whose request it is.
    pub caller: Caller,
    /// The project root.
    pub root: PathBuf,
    /// Where the caller is, if not at the root. A request's `cwd` starts here and may stay in here.
    /// The root alone decides what a sandboxed run may write.
    pub folder: Option<PathBuf>,
    /// The environment that the request's `env` is added to.
    pub env: Arc<Env>,
    /// Each gets the run's output.
    pub feeds: Vec<Feed>,
    /// Called with the run's id on the engine's thread, so it must not block.
    pub on_event: Option<Box<dyn Fn(u64, Event) + Send + Sync>>,
    /// The run has no timeout unless the request gives one.
    pub background: bool,
    /// The terminal's size. Without one, a terminal run waits a moment for
    /// [`Run::resize`](crate::Run::resize).
    pub size: Option<Size>,
    /// The id of a run that is stopped, with all that it started, once this one is approved.
    pub replaces: Option<u64>,
    /// It gets the run's output too.
    pub(crate) transcript: Option<Arc<Transcript>>,
}

impl Context {
    pub(crate) fn requester(&self) -> Requester<'_> {
        Requester {
            caller: self.caller,
            root: &self.root,
            folder: self.folder.as_deref(),
            env: Arc::clone(&self.env),
            background: self.background,
        }
    }

    /// A context with no feeds and no listener.
    pub fn new(caller: Caller, root: impl Into<PathBuf>, env: Env) -> Self {
        let (root, env) = (root.into(), Arc::new(env));
        Self {
            caller,
            root,
            folder: None,
            env,
            feeds: Vec::new(),
            on_event: None,
            background: false,
            size: None,
            replaces: None,
            transcript: None,
        }
    }
}
