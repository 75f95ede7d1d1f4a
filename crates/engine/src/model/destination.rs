//! Where a request runs. It is worked out once, and everything else reads it from here.

use std::sync::Arc;

use crate::base::error::Error;
use crate::model::plan::Plan;
use crate::model::request::{Kind, Request};

/// Where a request runs. There is one backend for each.
#[derive(Clone)]
pub(crate) enum Destination {
    /// A new process on this machine.
    Process,
    /// A shell of the script's own, which ends with it.
    Script,
    /// The live interpreter of this name.
    Session(String),
    /// The same, on the configured machine.
    FarSession { name: String, target: String },
    /// The Jupyter kernel of this spec or connection file.
    Kernel(String),
    /// The configured machine of this name.
    Target(String),
    /// The input of another run. No request field says this; only the `sendInput` tool does.
    Input(InputFor),
}

/// The run that some input is meant for.
#[derive(Clone)]
pub(crate) struct InputFor {
    pub id: u64,
    pub plan: Arc<Plan>,
    /// The start of the line, from earlier input, which the rules must see too.
    pub line_so_far: String,
}

impl Destination {
    /// Refuses a request that names more than one.
    pub fn of(request: &Request, kind: Kind) -> Result<Self, Error> {
        let is_script = kind == Kind::Script;
        match (&request.target, &request.session, &request.kernel) {
            (Some(_), _, Some(_)) => Err(not_on_target("kernel", "kernels run on this machine")),
            (Some(target), Some(name), None) => {
                Ok(Self::FarSession { name: name.clone(), target: target.clone() })
            }
            (Some(_), ..) if is_script => {
                Err(not_on_target("script", "send it as one command instead"))
            }
            (Some(target), ..) => Ok(Self::Target(target.clone())),
            (None, Some(_), Some(_)) => Err(Error::invalid(
                "kernel",
                "can't be given together with session: a kernel is a session of its own",
            )),
            (None, Some(session), None) => Ok(Self::Session(session.clone())),
            (None, None, Some(kernel)) => Ok(Self::Kernel(kernel.clone())),
            (None, None, None) if is_script => Ok(Self::Script),
            (None, None, None) => Ok(Self::Process),
        }
    }

    /// What sort of destination it is. Where a request field chooses it, this is the field's name.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Process => "process",
            Self::Script => "script",
            Self::Session(_) | Self::FarSession { .. } => "session",
            Self::Kernel(_) => "kernel",
            Self::Target(_) => "target",
            Self::Input(_) => "input",
        }
    }

    /// Whether a request's `cwd` is a folder of this machine.
    pub fn is_local(&self) -> bool {
        !matches!(self, Self::Target(_) | Self::FarSession { .. })
    }

    /// Whether it is an interpreter that outlives the run.
    pub fn is_resident(&self) -> bool {
        matches!(self, Self::Session(_) | Self::FarSession { .. } | Self::Kernel(_))
    }
}

/// The error for a request field that has no meaning on another machine.
pub(crate) fn not_on_target(field: &str, why: &str) -> Error {
    Error::invalid(field, format!("can't be used with a target: {why}"))
}
