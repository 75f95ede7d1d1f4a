//! Plans and runs a request on a target.

use std::path::Path;
use std::sync::Arc;

use runcode_base::deadline::{after, until};
use runcode_base::sync::{lock, unblock};
use runcode_languages::session::{SHELL_CODE, shell_errors};
use runcode_languages::{Program, Report, Shell};

use super::connect::{Connection, connect};
use super::conversation::{Findings, converse};
use super::master::Masters;
use super::notice::Trouble;
use super::route::{Route, configured};
use super::upload::upload_script;
use crate::backend::contract::Backend;
use crate::base::error::Error;
use crate::gate::Approved;
use crate::model::checked::CheckedRequest;
use crate::model::destination::not_on_target;
use crate::model::event::Stream;
use crate::model::not_run::NotRun;
use crate::model::plan::Plan;
use crate::model::request::Kind;
use crate::model::result::{RunResult, Status};
use crate::plan::capabilities::{Capabilities, Queueing, Sandboxing};
use crate::plan::draft::{Draft, PlanError, far_site};
use crate::process::ending::Ending;
use crate::process::inputs::Inputs;
use crate::process::outcome::Outcome;
use crate::process::watch::watch;
use crate::run::task::Task;

/// How a plan names the run's folder, which the target chooses.
const SHOWN_FOLDER: &str = "/TMP";
/// Connecting may take as long as the run's timeout, but a short one is meant for the program.
const LEAST_CONNECT_MS: u64 = 5000;

pub struct TargetBackend {
    pub name: String,
    pub masters: Arc<Masters>,
}

#[derive(Debug, thiserror::Error)]
#[error("could not connect to {0}: timed out")]
struct ConnectTimeout(String);

impl Backend for TargetBackend {
    const CAPABILITIES: Capabilities = Capabilities {
        allow_rules: false,
        sandbox: Sandboxing::Never,
        undo: false,
        queue: Queueing::Programs,
    };

    type Work = Route;

    fn check(&self, checked: &CheckedRequest) -> Result<(), Error> {
        configured(&self.name, checked)?;
        if checked.request.snapshot == Some(true) {
            return Err(not_on_target("snapshot", "only this machine's files can be restored"));
        }
        if checked.is_terminal() {
            let why = "there is no terminal there, so choose another display";
            return Err(not_on_target("display", why));
        }
        Ok(())
    }

    fn plan(&self, draft: &mut Draft) -> Result<Route, PlanError> {
        let checked = draft.checked;
        let route = self.describe(draft)?;
        let (program, report) = program(checked, SHOWN_FOLDER)?;
        let plan = &mut draft.plan;
        (plan.language, draft.shell) = match checked.kind {
            Kind::Code => (checked.language()?.name().into(), checked.language()?.shell()),
            Kind::Command | Kind::Script => ("sh".into(), Some(Shell::Posix)),
        };
        plan.source = program.source;
        plan.argv = program.run;
        plan.compile = program.compile;
        plan.report = report;
        Ok(route)
    }

    async fn run(
        &self,
        route: Route,
        approved: Approved,
        task: &mut Task,
    ) -> Result<Outcome, NotRun> {
        let plan = &approved.plan;
        warn_of_no_snapshot(&approved, task);
        let connection = self.connect(&route, &approved, task).await?;

        let (checked, remote) = (Arc::clone(&approved.checked), connection.remote.clone());
        let writing = unblock(move || -> Result<_, PlanError> {
            let (program, _) = program(&checked, &remote.folder)?;
            Ok((
                upload_script(&checked, checked.request.cwd.as_deref(), &program, &remote),
                program,
            ))
        });
        let (upload, program) = writing.await?;
        task.capture.filter(Stream::Stderr, program.errors.filter());
        if plan.report.runner.is_some() {
            task.capture.filter(Stream::Stdout, program.errors.filter());
        }
        let (mut process, findings) = converse(connection, upload, Arc::clone(&task.workspace));
        task.running(None);

        let pipe = process.stdin.take().filter(|_| plan.stdin.is_some());
        let inputs = Inputs::new(plan.stdin.as_ref(), pipe, None);
        let (ending, leftovers) = watch(process, inputs, plan.timeout_ms, task).await;
        if let Some(leftovers) = leftovers {
            leftovers.follow(task, ());
        }

        let Findings { compiled, trouble, artifacts } = std::mem::take(&mut *lock(&findings));
        let unfinished_compiler = program.compile.as_ref().filter(|_| !compiled);
        let mut outcome = ending.outcome(approved.shell.is_some());
        if let (Ending::Exited(_), Some(trouble)) = (ending, trouble) {
            let argv = unfinished_compiler.unwrap_or(&program.run);
            let result =
                explain(trouble, &self.name, argv.first().map_or("", String::as_str), plan);
            let line = format!("{}\n", result.message.as_deref().unwrap_or_default());
            task.capture.push(Stream::Stderr, line.as_bytes());
            outcome = result.into();
        } else if unfinished_compiler.is_some() && ending.is_compile_error() {
            outcome.did_not_compile();
        }
        outcome.result.value = artifacts.value;
        outcome.result.images = artifacts.images;
        outcome.result.warnings = artifacts.warnings;
        Ok(Outcome { errors: program.errors, report: plan.report.clone(), ..outcome })
    }
}

pub fn warn_of_no_snapshot(approved: &Approved, task: &mut Task) {
    if approved.checked.wants_snapshot() {
        task.warnings.push("no snapshot was taken: a run on a target can't be undone".into());
    }
}

impl TargetBackend {
    /// Makes a plan say where it runs.
    pub fn describe(&self, draft: &mut Draft) -> Result<Route, PlanError> {
        let route = Route::new(&self.name, draft.checked)?;
        draft.plan.cwd = draft.checked.request.cwd.clone().unwrap_or_else(|| ".".into());
        draft.plan.target = Some(self.name.clone());
        draft.plan.connection = Some(route.shown());
        Ok(route)
    }

    /// Gets a shell on the target, unless the run is cancelled or times out first.
    pub async fn connect(
        &self,
        route: &Route,
        approved: &Approved,
        task: &mut Task,
    ) -> Result<Connection, NotRun> {
        let timeout_ms = match approved.plan.timeout_ms {
            0 => 0,
            ms => ms.max(LEAST_CONNECT_MS),
        };
        let connected = tokio::select! {
            connected = connect(route, &self.masters, approved, task) => connected,
            () = task.activity.cancel.cancelled() => return Err(NotRun::Cancelled),
            () = until(after(timeout_ms)) => {
                return Err(NotRun::timed_out(ConnectTimeout(self.name.clone())));
            }
        };
        connected.map_err(|failure| failure.report(&self.name, &mut task.capture))
    }
}

/// The program for a run whose folder on the target is `folder`. It depends on nothing else but
/// the request, so it differs from what was shown only in that folder.
fn program(checked: &CheckedRequest, folder: &str) -> Result<(Program, Report), PlanError> {
    if checked.kind != Kind::Code {
        // In a file, as an argument would show in the process list.
        let program = Program {
            source: checked.text.clone(),
            files: vec![(SHELL_CODE.into(), checked.text.clone())],
            compile: None,
            run: vec!["sh".into(), format!("{folder}/{SHELL_CODE}")],
            env: Vec::new(),
            errors: shell_errors(folder, "sh"),
        };
        return Ok((program, Report::default()));
    }
    let site = far_site(Path::new(folder));
    let language = checked.language()?;
    Ok(runcode_languages::plan(language, &checked.input(), &site)?)
}

/// The result of a run whose program never gave one.
fn explain(trouble: Trouble, name: &str, program: &str, plan: &Plan) -> RunResult {
    let message = match trouble {
        Trouble::NoProgram => {
            format!("{program} was not found on {name}: install it to run {} code", plan.language)
        }
        Trouble::NoFolder => format!("cwd: {} is not a folder that {name} can enter", plan.cwd),
        Trouble::Unwritable => format!("could not write the code to {name}'s temporary folder"),
        Trouble::Broken => format!("stopped, because the shell that ran it on {name} was killed"),
        Trouble::Silence => format!("stopped, because the connection to {name} had gone silent"),
        Trouble::Lost => format!("the connection to {name} was lost"),
    };
    let exit_code = (trouble == Trouble::NoProgram).then_some(127);
    RunResult { exit_code, ..RunResult::new(Status::Failed, message) }
}
