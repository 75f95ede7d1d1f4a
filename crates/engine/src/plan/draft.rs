//! A plan while a backend fills it in, and once it is ready for the gate.

use std::path::Path;
use std::sync::Arc;

use runcode_base::environment::Env;
use runcode_languages::{Refusal, Report, Shell, Site};
use runcode_policy::{Assessment, Verdict};

use crate::base::error::Error;
use crate::base::limits;
use crate::model::caller::Host;
use crate::model::checked::CheckedRequest;
use crate::model::not_run::NotRun;
use crate::model::plan::Plan;
use crate::os::workspace::TempFolder;
use crate::plan::capabilities::{Capabilities, Sandboxing};
use crate::plan::judge::Case;

/// Why there is no plan.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PlanError {
    /// What the request names has changed since it was checked.
    #[error(transparent)]
    Request(#[from] Error),
    #[error(transparent)]
    Language(#[from] runcode_languages::Error),
    #[error(transparent)]
    Code(#[from] Refusal),
    #[error("languages.{language}.run names no interpreter that can keep a session")]
    NoSessionDriver { language: String },
    #[error("only a Python kernel takes `call` and `values`; leave out kernel")]
    KernelTakesNoCall,
    #[error("the session {0:?} is in the sandbox: name another, or end it with :RunCode reset {0}")]
    SessionIsSandboxed(String),
    #[error("no {language} session {name:?} is alive: run some code in it first")]
    NoResident { language: String, name: String },
    #[error("only kernels for Python and R can be inspected, and this one runs {0}")]
    KernelTakesNoLook(String),
}

impl From<PlanError> for NotRun {
    fn from(error: PlanError) -> Self {
        Self::failed(error)
    }
}

/// A plan that has what the request says. A backend adds the language, the source and the command.
pub(crate) struct Draft<'a> {
    pub checked: &'a CheckedRequest,
    pub host: &'a Host,
    pub plan: Plan,
    /// The run's own folder, which has a name but does not exist yet.
    pub folder: TempFolder,
    /// Set when the source is shell text, which the rules can judge.
    pub shell: Option<Shell>,
    capabilities: Capabilities,
}

/// A finished plan, with what the rules say of it. Making one changes nothing on disk.
pub(crate) struct Proposal {
    pub plan: Arc<Plan>,
    pub folder: TempFolder,
    pub shell: Option<Shell>,
    pub capabilities: Capabilities,
    pub assessment: Assessment,
    /// The person's grants cover it, with all that it asks for.
    pub is_granted: bool,
}

impl<'a> Draft<'a> {
    pub fn new(
        checked: &'a CheckedRequest,
        capabilities: Capabilities,
        host: &'a Host,
        folder: TempFolder,
    ) -> Result<Self, PlanError> {
        let request = &checked.request;
        let can_sandbox =
            capabilities.sandbox != Sandboxing::Never && !request.permissions.unsandboxed;
        let plan = Plan {
            caller: checked.caller,
            kind: checked.kind,
            language: String::new(),
            code: checked.text.clone(),
            source: checked.text.clone(),
            argv: Vec::new(),
            compile: None,
            cwd: checked.cwd.to_string_lossy().into_owned(),
            env: request.env.clone(),
            stdin: request.stdin.clone(),
            timeout_ms: checked.timeout_ms(),
            sandbox: checked.wants_sandbox() && can_sandbox,
            leaves_sandbox: checked.wants_sandbox() && !can_sandbox,
            permissions: checked.permissions()?,
            reason: request.reason.clone(),
            enters_agents_sandbox: false,
            snapshot: checked.wants_snapshot() && capabilities.undo,
            session: None,
            session_live: false,
            kernel: None,
            target: None,
            connection: None,
            input_for: None,
            include: checked.include(),
            report: Report::default(),
            missing_sentences: Vec::new(),
            inspection: None,
            batch: None,
            trace: request.trace,
            watch: checked.is_watched,
            in_editor: None,
            argument_count: request.args.len(),
        };
        Ok(Self { checked, host, plan, folder, shell: None, capabilities })
    }

    pub fn finish(self) -> Proposal {
        let Self { checked, mut plan, folder, shell, capabilities, .. } = self;
        if checked.context_dropped {
            let limit = limits::TEXT >> 20;
            let note = format!("the buffer is over {limit} MiB, so nothing is taken from it");
            plan.report.notes.push(note);
        }
        plan.missing_sentences = plan.report.missing.iter().map(ToString::to_string).collect();
        let assessment = Case { checked, plan: &plan, shell, capabilities }.judge();
        let plan = Arc::new(plan);
        Proposal { plan, folder, shell, capabilities, assessment, is_granted: false }
    }
}

impl Proposal {
    pub fn verdict(&self) -> Verdict {
        self.assessment.judgement.verdict
    }

    pub fn case<'a>(&'a self, checked: &'a CheckedRequest) -> Case<'a> {
        Case { checked, plan: &self.plan, shell: self.shell, capabilities: self.capabilities }
    }

    /// Whether it can start its program in a new sandbox. A live interpreter has started already.
    pub fn can_make_sandbox(&self) -> bool {
        self.capabilities.sandbox == Sandboxing::Own && !self.plan.session_live
    }
}

/// Describes to the languages crate a run on a target, whose own folder there is `dir`.
pub(crate) fn far_site(dir: &Path) -> Site<'_> {
    static NO_VARIABLES: Env = Env::new();
    let here = Path::new(".");
    let env = &NO_VARIABLES;
    Site {
        dir,
        root: here,
        cwd: here,
        env,
        nvim: None,
        remote: true,
        sandboxed: false,
        terminal: false,
    }
}

/// Describes to the languages crate a run on this machine, whose own folder is `dir`.
pub(crate) fn local_site<'a>(
    checked: &'a CheckedRequest,
    host: &'a Host,
    dir: &'a Path,
    env: &'a Env,
    sandboxed: bool,
) -> Site<'a> {
    Site {
        dir,
        root: &checked.root,
        cwd: &checked.cwd,
        env,
        nvim: host.nvim.as_deref(),
        remote: false,
        sandboxed,
        terminal: checked.is_terminal(),
    }
}
