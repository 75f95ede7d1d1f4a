//! Describing a request to the sandbox crate.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use runcode_base::sync::unblock;
use runcode_sandbox::{Extras, Sandbox, Spec};

use super::{network, protected};
use crate::model::checked::CheckedRequest;
use crate::model::not_run::NotRun;
use crate::model::plan::Plan;
use crate::plan::draft::Proposal;
use crate::run::task::{Services, Task};

/// Why a run that must be confined can't be.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NoSandbox {
    #[error("denied: no sandbox is available: this launcher can't confine a program")]
    NoHelper,
    #[error("denied: the sandbox has no folder: {0}")]
    NoFolder(io::Error),
    #[error(
        "denied: {0} needs Linux. Here the sandbox has all of the network or none: use \
         sandbox.network, or permissions.unsandboxed"
    )]
    NoProxy(&'static str),
    #[error("denied: {0}")]
    Refused(runcode_sandbox::Error),
}

impl From<NoSandbox> for NotRun {
    fn from(error: NoSandbox) -> Self {
        Self::denied(error)
    }
}

/// All that a sandbox is made from. It can be sent to another thread, as making one blocks.
#[derive(Clone)]
pub(crate) struct Blueprint {
    pub checked: Arc<CheckedRequest>,
    pub services: Arc<Services>,
    pub workspace: PathBuf,
    /// The run's own folder.
    pub private: PathBuf,
    pub granted: Vec<PathBuf>,
    pub shared_tmp: Option<PathBuf>,
    pub caches: Option<PathBuf>,
}

impl Blueprint {
    /// For a plan whose own folder is `private`. It shares nothing yet.
    pub fn new(
        checked: &Arc<CheckedRequest>,
        plan: &Plan,
        private: &Path,
        task: &Task,
    ) -> Result<Self, NoSandbox> {
        let options = &checked.settings.options.sandbox;
        let needs_proxy = [
            ("permissions.hosts", !plan.permissions.hosts.is_empty()),
            ("sandbox.hosts", !options.hosts.is_empty()),
            ("sandbox.ports", !options.ports.is_empty()),
        ];
        let needs_proxy = needs_proxy.into_iter().find(|(_, is_given)| *is_given);
        let lacks_proxy = !network::IS_BUILT && !options.network && !checked.is_watched;
        if let Some((field, _)) = needs_proxy.filter(|_| lacks_proxy) {
            return Err(NoSandbox::NoProxy(field));
        }
        Ok(Self {
            checked: Arc::clone(checked),
            services: Arc::clone(&task.services),
            workspace: task.workspace.path().to_owned(),
            private: private.to_owned(),
            granted: plan.permissions.write.iter().map(PathBuf::from).collect(),
            shared_tmp: None,
            caches: None,
        })
    }

    /// Calls a function of the sandbox crate.
    pub fn with<T>(
        &self,
        work: fn(&Spec, &Extras) -> Result<T, runcode_sandbox::Error>,
    ) -> Result<T, NoSandbox> {
        let Self { checked, services, .. } = self;
        let helper = services.helpers.sandbox().ok_or(NoSandbox::NoHelper)?;
        let options = &checked.settings.options.sandbox;
        let [mut writable, hidden] = [&options.writable, &options.hidden]
            .map(|entries| entries.iter().map(PathBuf::from).collect::<Vec<_>>());
        let mut read_only = protected::read_only(checked, &services.host, &helper);
        if checked.is_watched {
            writable.clear();
            read_only.push(checked.root.clone());
        }
        let writes_more = !writable.is_empty() || !self.granted.is_empty();
        let spec = Spec {
            root: &checked.root,
            cwd: &checked.cwd,
            private: &self.private,
            network: options.network && !checked.is_watched,
            writable: &writable,
            env: &checked.env,
            hidden: &protected::hidden(checked, &services.host, &self.workspace, writes_more),
            read_only: &read_only,
            terminal: checked.is_terminal(),
            helper: &helper,
        };
        let mut extras = Extras::default();
        (extras.granted, extras.hidden) = (&self.granted, &hidden);
        (extras.shared_tmp, extras.caches) = (self.shared_tmp.as_deref(), self.caches.as_deref());
        work(&spec, &extras).map_err(NoSandbox::Refused)
    }
}

/// Finds out whether the plan's sandbox can be made, so that nobody is asked in vain.
pub(crate) async fn check_sandbox(
    checked: &Arc<CheckedRequest>,
    proposal: &Proposal,
    task: &Task,
) -> Result<(), NoSandbox> {
    if proposal.plan.sandbox && proposal.can_make_sandbox() {
        let blueprint = Blueprint::new(checked, &proposal.plan, proposal.folder.path(), task)?;
        unblock(move || blueprint.with(Sandbox::possible_with)).await?;
    }
    Ok(())
}
