//! Runs code and shell commands behind one approval gate.
//!
//! Every [`Request`] takes the same path: it becomes a [`Plan`], the rules give it a [`Verdict`],
//! an [`Approver`] is asked where one is due, a [`Launcher`] starts it, and it ends in exactly one
//! [`RunResult`]. The engine works on a thread of its own, so no call into it blocks, and it needs
//! no runtime from its caller. It reads no environment but the one in a request's [`Context`].
//!
//! [`Request`], [`Options`] and the structures in them gain fields over time, so end a literal of any
//! of them with `..Default::default()`.
//!
//! Real programs are started by a [`Supervisor`]. Tests of code that calls the engine can use the
//! launcher and the approver in [`scripted`]:
//!
//! ```
//! use runcode_engine::scripted::{Outcome, ScriptedApprover, ScriptedLauncher};
//! use runcode_engine::{Answer, Caller, Context, Engine, Host, Options, Request, Status};
//!
//! let launcher = ScriptedLauncher::new([Outcome::prints("on branch main\n")]);
//! let approver = ScriptedApprover::new([Answer::Run, Answer::Refuse]);
//! let engine = Engine::new(Options::default(), Host::default(), launcher, approver.clone())?;
//!
//! let context = || Context::new(Caller::Agent, ".", std::env::vars_os().collect());
//! let result = engine.submit(Request::command("git status"), context())?.wait();
//! assert_eq!((result.status, result.stdout.as_str()), (Status::Ok, "on branch main\n"));
//!
//! let result = engine.submit(Request::command("git push"), context())?.wait();
//! assert_eq!(result.status, Status::Denied);
//! assert_eq!(approver.prompts()[1].plan.source, "git push");
//! # Ok::<(), runcode_engine::Error>(())
//! ```

mod backend;
mod base;
mod capture;
mod confine;
mod engine;
mod gate;
mod history;
mod live_shell;
mod model;
mod os;
mod pipeline;
mod plan;
mod process;
mod run;
pub mod schema;
pub mod scripted;
pub mod tools;
mod undo;

pub use runcode_base::environment::Env;
pub use runcode_base::paths::editors_folder;
pub use runcode_base::sync::BoxFuture;
pub use runcode_jupyter::spec::{kernel_language, kernel_names};
pub use runcode_languages::documents;
pub use runcode_languages::look::{Inspected, Shape, TablePage, Variable};
pub use runcode_languages::session::{Driver, Protocol, is_possible as can_keep_session};
pub use runcode_languages::trace::TracedLine;
pub use runcode_languages::{
    Callable, Cause, Diagnostic, Include, Language, Located, Missing, Origin, Override, Part,
    Refusal, Report, Role, Severity, Span, Table,
};
pub use runcode_policy::Verdict;
pub use runcode_sandbox::IdleEntry;
pub use runcode_snapshots::{FileChange, Undone};

pub use crate::backend::watched::Watch;
pub use crate::base::error::{Error, ErrorKind, milliseconds};
pub use crate::base::limits;
pub use crate::base::signal::Signal;
pub use crate::capture::{
    Block, Chunk, Feed, Frame, FrameReader, Style, StyledPart, Taken, TextReader, clean,
};
pub use crate::engine::Engine;
pub use crate::history::HistoryEntry;
pub use crate::live_shell::LiveShell;
pub use crate::model::approval::{Answer, Approver, Decision, Nobody, Prompt};
pub use crate::model::caller::{Caller, Host, Size};
pub use crate::model::event::{Event, Stream};
pub use crate::model::fields;
pub use crate::model::grant::Grant;
pub use crate::model::inspect::{Inspect, Inspection, Show};
pub use crate::model::options::{
    Confirm, HistoryOptions, LimitOptions, Options, PerCaller, SandboxOptions, Side, SplitOptions,
    Target, ToolOptions,
};
pub use crate::model::permissions::Permissions;
pub use crate::model::plan::{BatchSummary, EditorCode, Plan};
pub use crate::model::request::{Display, Kind, Request, Stdin};
pub use crate::model::result::{MissingName, RunResult, Status};
pub use crate::os::launch;
pub use crate::os::launch::{Launcher, Supervisor};
pub use crate::plan::rows;
pub use crate::run::activity::{Activity, State};
pub use crate::run::context::Context;
pub use crate::run::handle::Run;
pub use crate::undo::snapshots::Snapshot;
