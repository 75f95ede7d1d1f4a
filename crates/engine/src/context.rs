//! Who asks, from where, and how they hear back.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Feed, Plan, RunResult};

/// A whole environment.
pub type Env = BTreeMap<OsString, OsString>;

/// Whose request it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caller {
    /// The person, through a command or the API.
    User,
    /// A tool call or a server's client, which can neither skip a prompt nor leave the sandbox.
    Agent,
}

/// The size of a terminal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    /// Its width.
    pub columns: u16,
    /// Its height.
    pub rows: u16,
}

/// News of a run, in this order. Every run has `Finished` and `Closed`, once each.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    /// This plan passed the gate.
    Approved(Arc<Plan>),
    /// The first program is running.
    Started {
        /// Its process id, if it has one on this machine.
        pid: Option<u32>,
    },
    /// A feed that was empty has something. A lossy one can after `Finished` too.
    Output,
    /// A script begins a statement.
    Step {
        /// Which, from 1.
        step: usize,
        /// Of how many.
        steps: usize,
    },
    /// The run has ended.
    Finished(Arc<RunResult>),
    /// Nothing that it left behind can write any more.
    Closed,
}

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
}

impl Context {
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
        }
    }
}
