//! Runs a plan in a live interpreter, starting that if need be.

use std::ops::ControlFlow;
use std::sync::Arc;

use runcode_base::text::is_shell_name;
use runcode_languages::Shell;
use runcode_languages::session::{Protocol, Speech};
use runcode_policy::Verdict;

use super::far::start::start_far;
use super::interpreter::Interpreter;
use super::program::{language_of, protocol_of, shown_command};
use super::sending::Text;
use super::start::Started;
use super::steps::{Script, parse_script, unreadable_script};
use crate::backend::contract::{Backend, is_short_shell_text};
use crate::backend::resident::code::PlannedCode;
use crate::backend::resident::looks::{nothing_to_look_at, plan_look};
use crate::backend::resident::memory::Memory;
use crate::backend::resident::registry::{Key, Lease, Registry, ResidentInfo};
use crate::backend::resident::rules::check_resident;
use crate::backend::target::backend::{TargetBackend, warn_of_no_snapshot};
use crate::base::error::Error;
use crate::gate::Approved;
use crate::model::caller::Caller;
use crate::model::checked::CheckedRequest;
use crate::model::destination::not_on_target;
use crate::model::inspect::Look;
use crate::model::not_run::NotRun;
use crate::model::plan::Plan;
use crate::model::request::Kind;
use crate::plan::capabilities::{Capabilities, Queueing, Sandboxing};
use crate::plan::draft::{Draft, PlanError};
use crate::plan::judge::Case;
use crate::process::outcome::Outcome;
use crate::run::task::Task;

/// Code of up to this size that comes from no buffer is planned in microseconds.
const ONE_LINER_BYTES: usize = 160;

pub struct SessionBackend {
    pub name: String,
    /// Where the interpreter is, if not on this machine.
    pub target: Option<TargetBackend>,
    pub registry: Arc<Registry<Interpreter>>,
}

/// A session on a target, which differs only in its capabilities.
pub struct FarSessionBackend(pub SessionBackend);

/// What the interpreter is to run.
pub enum SessionWork {
    Code(Box<PlannedCode>),
    /// The plan's source.
    Command,
    Script(Script),
    Look(Arc<Look>),
}

/// What changed while a run waited for its turn, so that its approval no longer covers it.
#[derive(Debug, thiserror::Error)]
enum Outdated {
    #[error("denied: the session was started outside the sandbox meanwhile")]
    Unconfined,
    #[error("denied: the session was started in the sandbox meanwhile; run this again to see that")]
    Confined,
    #[error("denied: {0} has been moved or removed")]
    FolderMoved(String),
    #[error("denied: the shell has moved to {cwd} meanwhile, and there: {reason}")]
    DangerousThere { cwd: String, reason: String },
}

impl Backend for SessionBackend {
    const CAPABILITIES: Capabilities = Capabilities {
        allow_rules: false,
        sandbox: Sandboxing::Own,
        undo: true,
        queue: Queueing::Resident,
    };

    type Work = SessionWork;

    fn check(&self, checked: &CheckedRequest) -> Result<(), Error> {
        check_resident(checked)?;
        if checked.kind == Kind::Code && Protocol::of(checked.language()?).is_none() {
            let name = checked.language()?.name();
            let others =
                "python, javascript, typescript, lua, r, julia, ruby, sql, sh, bash and zsh";
            return Err(Error::invalid("session", format!("{name} has none; {others} do")));
        }
        let protocol = protocol_of(checked);
        if let Some(target) = &self.target {
            Backend::check(target, checked)?;
            if !protocol.runs_on_targets {
                return Err(not_on_target("session", "only Python and the shells have one there"));
            }
        }
        if protocol.speech == Speech::Sql && !checked.request.env.is_empty() {
            return Err(Error::invalid("env", "a live sqlite3 can't set any; leave out session"));
        }
        if protocol.speech == Speech::Shell
            && let Some(name) = checked.request.env.keys().find(|name| !is_shell_name(name))
        {
            return Err(Error::invalid("env", format!("a live shell can't set {name:?}")));
        }
        Ok(())
    }

    fn plans_quickly(&self, checked: &CheckedRequest) -> bool {
        let is_one_liner =
            checked.request.origin.is_none() && checked.text.len() <= ONE_LINER_BYTES;
        is_one_liner || is_short_shell_text(checked)
    }

    fn plan(&self, draft: &mut Draft) -> Result<SessionWork, PlanError> {
        let checked = draft.checked;
        draft.plan.session = Some(self.name.clone());
        draft.plan.language = language_of(checked)?;
        let is_shell_text = protocol_of(checked).speech == Speech::Shell && checked.look.is_none();
        draft.shell = is_shell_text.then_some(Shell::Posix);
        if let Some(target) = &self.target {
            target.describe(draft)?;
        }
        let live = self.registry.info(&self.key(&draft.plan));
        match &live {
            Some(live) if live.sandbox && checked.refuses_sandbox() => {
                return Err(PlanError::SessionIsSandboxed(self.name.clone()));
            }
            Some(live) => live.describe(draft),
            None => draft.plan.argv = shown_command(draft)?,
        }
        if let Some(look) = &checked.look {
            plan_look(look, draft)?;
            return Ok(SessionWork::Look(Arc::clone(look)));
        }
        Ok(match checked.kind {
            Kind::Code => {
                let memory = live.as_ref().map(|live| &live.memory);
                let code = PlannedCode::plan(draft, Arc::clone(&checked.env), memory)?;
                SessionWork::Code(Box::new(code))
            }
            Kind::Command => SessionWork::Command,
            Kind::Script => SessionWork::Script(parse_script(&mut draft.plan)),
        })
    }

    async fn run(
        &self,
        work: SessionWork,
        mut approved: Approved,
        task: &mut Task,
    ) -> Result<Outcome, NotRun> {
        if let SessionWork::Script(Err(problem)) = &work {
            return Ok(unreadable_script(problem, task));
        }
        let (mut lease, found) = self.registry.lease(self.key(&approved.plan)).await?;
        if let Err(refusal) = check_still_approved(lease.info(), &approved, task) {
            if let Some(interpreter) = found {
                lease.park(interpreter);
            }
            return Err(refusal);
        }
        let mut interpreter = match found {
            Some(interpreter) => interpreter,
            None if approved.checked.look.is_some() => {
                lease.give_up();
                return Err(nothing_to_look_at(&approved.plan).into());
            }
            None => self.start(&mut lease, &mut approved, task).await?,
        };
        lease.warn_of_death(task);
        let is_confined = |live: ResidentInfo| live.is_agents_sandbox_for(&approved.checked);
        if !approved.checked.only_looks() && lease.info().is_some_and(is_confined) {
            let name = &self.name;
            task.warnings.push(format!(
                "this ran in the sandbox, as an agent started the session: :RunCode reset {name} ends it"
            ));
        }

        let outcome = match &work {
            SessionWork::Code(code) => {
                run_code(code, &mut interpreter, &lease.memory(), &approved, task).await
            }
            SessionWork::Look(look) => interpreter.look(look, &approved, task).await,
            SessionWork::Command => Ok(interpreter.run(Text::Command, &approved, task).await),
            SessionWork::Script(script) => {
                let statements = script.as_deref().unwrap_or_default();
                Ok(interpreter.run(Text::Script(statements), &approved, task).await)
            }
        };
        if interpreter.is_alive() {
            if let Some(cwd) = interpreter.cwd() {
                lease.set_cwd(cwd);
            }
            lease.park(interpreter);
        }
        outcome
    }
}

impl Backend for FarSessionBackend {
    const CAPABILITIES: Capabilities = Capabilities {
        allow_rules: false,
        sandbox: Sandboxing::Never,
        undo: false,
        queue: Queueing::Resident,
    };

    type Work = SessionWork;

    fn check(&self, checked: &CheckedRequest) -> Result<(), Error> {
        self.0.check(checked)
    }

    fn plan(&self, draft: &mut Draft) -> Result<SessionWork, PlanError> {
        self.0.plan(draft)
    }

    fn run(
        &self,
        work: SessionWork,
        approved: Approved,
        task: &mut Task,
    ) -> impl Future<Output = Result<Outcome, NotRun>> + Send {
        warn_of_no_snapshot(&approved, task);
        self.0.run(work, approved, task)
    }
}

impl SessionBackend {
    fn key(&self, plan: &Plan) -> Key {
        Key {
            name: self.name.clone(),
            language: plan.language.clone(),
            target: plan.target.clone(),
        }
    }

    async fn start(
        &self,
        lease: &mut Lease<Interpreter>,
        approved: &mut Approved,
        task: &mut Task,
    ) -> Result<Interpreter, NotRun> {
        let ended = lease.register(approved, task)?;
        let started = match &self.target {
            Some(target) => start_far(target, ended, approved, task).await?,
            None => Started::for_session(ended, approved, task).await?,
        };
        lease.set_pid(started.driver.pid);
        Interpreter::ready(started, approved.plan.timeout_ms, task).await
    }
}

/// Runs code, without the parts that the interpreter has already.
async fn run_code(
    code: &PlannedCode,
    interpreter: &mut Interpreter,
    memory: &Memory,
    approved: &Approved,
    task: &mut Task,
) -> Result<Outcome, NotRun> {
    let question = code.question(&approved.checked, memory);
    let answer = match interpreter.ask(&question, &approved.plan, task).await {
        ControlFlow::Continue(answer) => answer,
        ControlFlow::Break(result) => return Ok(result.into()),
    };
    let code = code.finalize(&answer, memory, approved, task).await?;
    let outcome = interpreter.run(Text::Code(&code), approved, task).await;
    memory.ran(&code.report, &approved.checked, outcome.result.exit_code == Some(0));
    Ok(outcome)
}

/// While a run waited, its session may have been restarted, or have gone to another folder.
fn check_still_approved(
    live: Option<ResidentInfo>,
    approved: &Approved,
    task: &Task,
) -> Result<(), NotRun> {
    let Approved { checked, plan, shell, .. } = approved;
    if task.activity.cancel.is_cancelled() {
        return Err(NotRun::Cancelled);
    }
    if checked.only_looks() && checked.caller == Caller::User {
        return Ok(());
    }
    if plan.sandbox && live.as_ref().is_some_and(|live| !live.sandbox) {
        return Err(NotRun::denied(Outdated::Unconfined));
    }
    let is_unforeseen = |live: &ResidentInfo| {
        live.sandbox && (checked.refuses_sandbox() || live.is_agents_sandbox_for(checked))
    };
    if !plan.sandbox && live.as_ref().is_some_and(is_unforeseen) {
        return Err(NotRun::denied(Outdated::Confined));
    }
    let own_cwd = || checked.cwd.to_string_lossy().into_owned();
    let cwd = match live {
        Some(live) if checked.request.cwd.is_none() => live.cwd,
        _ if plan.target.is_some() => return Ok(()),
        _ if checked.cwd_is_unmoved() => own_cwd(),
        _ => return Err(NotRun::denied(Outdated::FolderMoved(own_cwd()))),
    };
    if cwd == plan.cwd {
        return Ok(());
    }
    let capabilities = SessionBackend::CAPABILITIES;
    let judged =
        |plan: &Plan| Case { checked, plan, shell: *shell, capabilities }.judge().judgement;
    let shown = judged(plan);
    let now = judged(&Plan { cwd: cwd.clone(), ..Plan::clone(plan) });
    match now.reasons.into_iter().find(|reason| !shown.reasons.contains(reason)) {
        Some(reason) if now.verdict >= Verdict::Danger => {
            Err(NotRun::denied(Outdated::DangerousThere { cwd, reason }))
        }
        _ => Ok(()),
    }
}
