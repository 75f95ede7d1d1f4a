//! Plans and runs a request in a Jupyter kernel.

use std::sync::Arc;

use runcode_base::environment::Env;
use runcode_languages::Fragment;
use runcode_languages::drivers::python_kernel;

use super::cell::{Cell, CellEnd};
use super::choice::{KernelChoice, KernelSource};
use super::live::{Kernel, kill};
use super::{bash, questions, settings};
use crate::backend::contract::Backend;
use crate::backend::resident::code::{PlannedCode, parse_answer};
use crate::backend::resident::looks::{expression_of, nothing_to_look_at, plan_look};
use crate::backend::resident::registry::{Lease, Registry};
use crate::backend::resident::rules::{check_resident, report_lost};
use crate::base::error::Error;
use crate::gate::Approved;
use crate::model::caller::Caller;
use crate::model::checked::CheckedRequest;
use crate::model::event::Stream;
use crate::model::inspect::Look;
use crate::model::not_run::NotRun;
use crate::model::plan::Plan;
use crate::model::result::{RunResult, Status};
use crate::os::launch::Exit;
use crate::plan::capabilities::{Capabilities, Queueing, Sandboxing};
use crate::plan::draft::{Draft, PlanError};
use crate::plan::environment;
use crate::process::ending::Ending;
use crate::process::outcome::Outcome;
use crate::run::task::Task;

pub struct KernelBackend {
    pub name: String,
    pub registry: Arc<Registry<Kernel>>,
}

pub struct KernelWork {
    choice: KernelChoice,
    /// The environment for the kernel, if it has to be started.
    env: Arc<Env>,
    /// Set for Python, the one language whose code is changed before a kernel gets it.
    code: Option<PlannedCode>,
}

impl Backend for KernelBackend {
    const CAPABILITIES: Capabilities = Capabilities {
        allow_rules: false,
        sandbox: Sandboxing::Never,
        undo: true,
        queue: Queueing::Resident,
    };

    type Work = KernelWork;

    fn check(&self, checked: &CheckedRequest) -> Result<(), Error> {
        check_resident(checked)?;
        KernelChoice::find(&self.name, checked).map(drop)
    }

    fn plan(&self, draft: &mut Draft) -> Result<KernelWork, PlanError> {
        let checked = draft.checked;
        let choice = KernelChoice::find(&self.name, checked)?;
        draft.plan.kernel = Some(choice.key.name.clone());
        draft.plan.language = choice.key.language.clone();
        draft.shell = choice.shell;
        let live = self.registry.info(&choice.key);
        match (&live, &choice.source) {
            (Some(live), _) => live.describe(draft),
            (None, KernelSource::Spec(spec)) => draft.plan.argv.clone_from(&spec.argv),
            (None, KernelSource::Running(_)) => draft.plan.session_live = true,
        }
        let env = Arc::new(environment::for_run(checked));
        // Only Python needs its indentation taken off, and only it can be asked what it has.
        let code = if let Some(look) = &checked.look {
            if !["python", "r"].contains(&choice.key.language.as_str()) {
                return Err(PlanError::KernelTakesNoLook(choice.key.language));
            }
            plan_look(look, draft)?;
            None
        } else if choice.key.language == "python" {
            let memory = live.as_ref().map(|live| &live.memory);
            Some(PlannedCode::plan(draft, Arc::clone(&env), memory)?)
        } else if checked.request.call.is_some() || !checked.request.values.is_empty() {
            return Err(PlanError::KernelTakesNoCall);
        } else {
            None
        };
        Ok(KernelWork { choice, env, code })
    }

    async fn run(
        &self,
        work: KernelWork,
        mut approved: Approved,
        task: &mut Task,
    ) -> Result<Outcome, NotRun> {
        let (mut lease, found) = self.registry.lease(work.choice.key.clone()).await?;
        // A kernel that starts now gets the request's folder and variables at its launch.
        let starts_now = found.is_none() && matches!(work.choice.source, KernelSource::Spec(_));
        let mut kernel = match found {
            Some(kernel) => kernel,
            None if starts_now && approved.checked.look.is_some() => {
                lease.give_up();
                return Err(nothing_to_look_at(&approved.plan).into());
            }
            None => connect(&work, &mut lease, &mut approved, task).await?,
        };
        lease.warn_of_death(task);

        let mut cell = Cell::new(&approved.plan);
        let (cwd, env) = (approved.requested_cwd(), &approved.plan.env);
        let running = async {
            if let Some(look) = &approved.checked.look {
                return look_at(look, &mut cell, &mut kernel, &approved, task).await;
            }
            let settings =
                if starts_now { Vec::new() } else { settings::statements(&work.choice, cwd, env)? };
            run_cell(&work, settings, &mut cell, &mut kernel, &lease, &approved, task).await
        };
        let (end, mut outcome) = match running.await {
            Ok(ran) => ran,
            Err(not_run) => {
                lease.park(kernel);
                return Err(not_run);
            }
        };

        let how_lost = match end {
            CellEnd::Done => None,
            CellEnd::Stuck if kernel.process.is_none() => {
                if let Some(message) = &mut outcome.result.message {
                    *message += "; the kernel may still be running it";
                }
                None
            }
            CellEnd::Leaving | CellEnd::Died(_) => Some("the kernel ended"),
            CellEnd::Stuck if kernel.ended.is_cancelled() => Some("the kernel was stopped"),
            CellEnd::Stuck => Some("the kernel was killed as it could not be interrupted"),
        };
        if let Some(how) = how_lost {
            kill(&mut kernel.process).await;
            report_lost(&mut outcome.result, how);
        } else {
            if approved.checked.look.is_none() {
                kernel.late = Some((cell.request, task.capture.split_off_late()));
            }
            if let Some(cwd) = approved.requested_cwd() {
                lease.set_cwd(cwd);
            }
            lease.park(kernel);
        }
        Ok(outcome)
    }
}

/// Starts the kernel, or attaches to it.
async fn connect(
    work: &KernelWork,
    lease: &mut Lease<Kernel>,
    approved: &mut Approved,
    task: &mut Task,
) -> Result<Kernel, NotRun> {
    let ended = lease.register(approved, task)?;
    let mut kernel = match &work.choice.source {
        KernelSource::Spec(spec) => {
            Kernel::start(spec, Env::clone(&work.env), ended, approved, task).await?
        }
        KernelSource::Running(info) => {
            Kernel::attach(info, approved.plan.timeout_ms, ended, task).await?
        }
    };
    lease.set_pid(kernel.process.as_ref().and_then(|process| process.pid));
    if work.choice.key.language == "python" {
        kernel.set_up_python().await;
    }
    Ok(kernel)
}

async fn look_at(
    look: &Look,
    cell: &mut Cell,
    kernel: &mut Kernel,
    approved: &Approved,
    task: &mut Task,
) -> Result<(CellEnd, Outcome), NotRun> {
    let (plan, query) = (&approved.plan, kernel.looks.begin(look)?);
    let request =
        questions::look_request(&plan.language, look.query.slot, expression_of(plan), &query);
    cell.is_patient = approved.checked.only_looks();
    let end = cell.ask(request, kernel, task).await;
    let mut result = result_of(cell, end, kernel, false);
    result.value = questions::look_answer(&plan.language, &cell.answer);
    kernel.looks.finish(look, approved, &mut result);
    Ok((end, result.into()))
}

/// Runs the `settings`, if there are any, and then the plan's code.
async fn run_cell(
    work: &KernelWork,
    mut settings: Vec<String>,
    cell: &mut Cell,
    kernel: &mut Kernel,
    lease: &Lease<Kernel>,
    approved: &Approved,
    task: &mut Task,
) -> Result<(CellEnd, Outcome), NotRun> {
    let (plan, memory) = (&approved.plan, lease.memory());
    let mut end = CellEnd::Done;
    let mut final_code = None;
    if let Some(code) = &work.code {
        let names = code.question(&approved.checked, &memory);
        if !names.is_empty() {
            end = cell.ask(questions::names_request(&names), kernel, task).await;
        }
        if end == CellEnd::Done && cell.stopping.is_none() {
            final_code =
                Some(code.finalize(&parse_answer(&cell.answer), &memory, approved, task).await?);
        }
    }
    let fragment = final_code.as_ref().map(|code| &*code.fragment);
    // Code with a place in a buffer has its errors reported at that place.
    let placed = fragment.filter(|_| approved.checked.request.origin.is_some());
    if let Some(fragment) = placed {
        cell.name = Some(fragment.name.clone());
        task.capture.filter(Stream::Stderr, fragment.errors.filter());
    }
    if end == CellEnd::Done && cell.stopping.is_none() {
        // A notebook's kernel is given a file only by code that has one.
        let entered = if kernel.process.is_some() { fragment } else { placed };
        let columns = task
            .columns()
            .filter(|_| plan.caller == Caller::User && !plan.env.contains_key("COLUMNS"));
        let news = [
            entered
                .map(|fragment| python_kernel::enter(fragment.file.as_deref(), &fragment.folder)),
            columns.and_then(|columns| settings::width_statement(&plan.language, columns)),
        ];
        for (statement, told) in news.into_iter().zip(&mut kernel.told) {
            if statement.is_some() && statement != *told {
                settings.extend(statement.clone());
                *told = statement;
            }
        }
        kernel.looks.code_ran();
        let (settings, pieces) = pieces(settings.join("\n"), fragment, plan);
        end = cell.run(settings, pieces, kernel, task).await;
        // They may not have been reached.
        if cell.stopping.is_some() {
            kernel.told = [None, None];
        }
    }

    let mut result = result_of(cell, end, kernel, work.choice.shell.is_some());
    if plan.language == "bash" {
        result.warnings.extend(bash::warning(plan));
    }
    let errors = placed.map(|fragment| fragment.errors.clone()).unwrap_or_default();
    let report = match final_code {
        Some(code) => {
            memory.ran(&code.report, &approved.checked, result.status == Status::Ok);
            code.report
        }
        None => plan.report.clone(),
    };
    Ok((end, Outcome { errors, report, ..result.into() }))
}

fn result_of(cell: &mut Cell, end: CellEnd, kernel: &Kernel, is_shell: bool) -> RunResult {
    let exit = if let CellEnd::Died(exit) = end { exit } else { Exit::Code(cell.exit_code) };
    let exceeded = kernel.process.as_ref().and_then(|process| process.tree.exceeded());
    let ending = exceeded.map(Ending::Exceeded).or(cell.stopping);
    let result = match ending.unwrap_or(Ending::Exited(exit)) {
        Ending::Exited(Exit::Lost) => RunResult::new(Status::Failed, "the connection was lost"),
        ending => ending.result(is_shell),
    };
    let RunResult { value, images, warnings, .. } = std::mem::take(&mut cell.shown.result);
    RunResult { value, images, warnings, ..result }
}

/// The settings and the pieces of code, as the kernel is sent them.
fn pieces(settings: String, fragment: Option<&Fragment>, plan: &Plan) -> (String, Vec<String>) {
    if plan.language == "bash" {
        let [typed_settings, code] = bash::typed([&settings, &plan.source], plan.stdin.as_ref());
        return (if settings.is_empty() { settings } else { typed_settings }, vec![code]);
    }
    let whole = || vec![plan.source.clone()];
    (settings, fragment.map_or_else(whole, |fragment| python_kernel::cells(&fragment.text)))
}
