//! Runs a plan as a new process on this machine, after compiling it if need be.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use runcode_base::environment::{Env, resolve};
use runcode_languages::{CACHE_VARIABLE, Program};

use crate::backend::contract::Backend;
use crate::base::error::Error;
use crate::confine::confinement::Confinement;
use crate::confine::spec::NoSandbox;
use crate::gate::Approved;
use crate::model::checked::CheckedRequest;
use crate::model::event::Stream;
use crate::model::not_run::NotRun;
use crate::model::request::Kind;
use crate::os::launch::Exit;
use crate::plan::capabilities::{Capabilities, Queueing, Sandboxing};
use crate::plan::draft::{Draft, PlanError, local_site};
use crate::plan::{environment, shell};
use crate::process::artifacts;
use crate::process::ending::Ending;
use crate::process::outcome::Outcome;
use crate::process::start::{Invocation, Unwritable};
use crate::process::traces;
use crate::process::watch::{Leftovers, watch};
use crate::run::task::Task;

pub(super) struct OneOffBackend;

pub(crate) struct OneOff {
    pub program: Program,
    /// The program's whole environment.
    pub env: Env,
}

impl Backend for OneOffBackend {
    const CAPABILITIES: Capabilities = Capabilities {
        allow_rules: true,
        sandbox: Sandboxing::Own,
        undo: true,
        queue: Queueing::Programs,
    };

    type Work = OneOff;

    fn check(&self, _: &CheckedRequest) -> Result<(), Error> {
        Ok(())
    }

    fn plan(&self, draft: &mut Draft) -> Result<OneOff, PlanError> {
        let checked = draft.checked;
        let mut env = environment::for_run(checked);
        let mut program = match checked.kind {
            Kind::Code => {
                // Only the planner is told of the cache.
                let workspace = draft.folder.path().parent().unwrap_or(Path::new(""));
                env.insert(CACHE_VARIABLE.into(), workspace.into());
                let program = plan_code(draft, &env)?;
                env.remove(OsStr::new(CACHE_VARIABLE));
                program
            }
            Kind::Command | Kind::Script => plan_command(draft),
        };
        env.extend(program.env.drain(..).map(|(name, value)| (name.into(), value)));
        for argv in program.compile.iter_mut().chain([&mut program.run]) {
            resolve(argv, &env, &checked.cwd);
        }
        draft.plan.argv = program.run.clone();
        draft.plan.compile = program.compile.clone();
        Ok(OneOff { program, env })
    }

    async fn run(
        &self,
        OneOff { program, env }: OneOff,
        mut approved: Approved,
        task: &mut Task,
    ) -> Result<Outcome, NotRun> {
        for (name, text) in &program.files {
            let folder = &mut approved.folder;
            folder.write(name, text.as_bytes()).map_err(|error| {
                NotRun::failed(Unwritable { folder: folder.path().to_owned(), error })
            })?;
        }
        let mut spare = None;
        if approved.plan.sandbox {
            if approved.checked.is_plain_command() && program.files.is_empty() {
                spare = approved.adopt_spare(task);
            }
            approved.folder.create().map_err(NoSandbox::NoFolder)?;
        }
        let confinement = approved.confine(&approved.folder, task).await?;
        confinement.offer(spare);
        task.capture.filter(Stream::Stderr, program.errors.filter());
        if approved.checked.is_terminal() || approved.plan.report.runner.is_some() {
            task.capture.filter(Stream::Stdout, program.errors.filter());
        }

        let mut programs =
            Programs { approved: &approved, confinement: &confinement, leftovers: Vec::new() };
        let mut outcome = match programs.compile_and_run(&program, env, task).await {
            Ok(outcome) => outcome,
            // The compiler may have run, and the plan's notes may explain a missing program.
            Err(not_run) => not_run.into_result().into(),
        };
        let leftovers = programs.leftovers;

        if !program.files.is_empty() {
            artifacts::collect(approved.folder.path(), &task.workspace, &mut outcome.result);
            let is_traced = approved.plan.trace && approved.plan.report.runner.is_none();
            traces::collect(
                approved.folder.path(),
                is_traced,
                &program.errors,
                &mut outcome.result,
            );
        }
        let folder = Arc::new(approved.folder);
        for left in leftovers {
            left.follow(task, (Arc::clone(&folder), confinement.clone()));
        }
        let report = approved.plan.report.clone();
        Ok(Outcome { errors: program.errors, report, confinement, ..outcome })
    }
}

fn plan_code(draft: &mut Draft, env: &Env) -> Result<Program, PlanError> {
    let checked = draft.checked;
    let language = checked.language()?;
    let site = local_site(checked, draft.host, draft.folder.path(), env, draft.plan.sandbox);
    let (mut program, mut report) = runcode_languages::plan(language, &checked.input(), &site)?;
    match &report.runner {
        _ if !checked.request.trace => {}
        Some(runner) => report.notes.push(format!("what {runner} runs is not traced")),
        None => runcode_languages::trace::add_to(&mut program, language),
    }
    draft.plan.language = language.name().to_owned();
    draft.plan.source = std::mem::take(&mut program.source);
    draft.plan.report = report;
    draft.shell = language.shell();
    Ok(program)
}

fn plan_command(draft: &mut Draft) -> Program {
    let shell = shell::choose(draft.checked);
    draft.plan.language = shell.name();
    draft.shell = Some(shell.family());
    shell.program(&draft.checked.text, draft.folder.path())
}

/// Runs the compiler and the program of one run, and collects what they leave running.
struct Programs<'a> {
    approved: &'a Approved,
    confinement: &'a Confinement,
    leftovers: Vec<Leftovers>,
}

impl Programs<'_> {
    async fn compile_and_run(
        &mut self,
        program: &Program,
        env: Env,
        task: &mut Task,
    ) -> Result<Outcome, NotRun> {
        let (confinement, from_shell) = (self.confinement, self.approved.shell.is_some());
        if let Some(argv) = &program.compile {
            let compiler = Invocation { argv, env: env.clone(), confinement, gets_input: false };
            let ending = self.run_to_end(compiler, task).await?;
            if ending != Ending::Exited(Exit::Code(0)) {
                let mut outcome = ending.outcome(from_shell);
                if ending.is_compile_error() {
                    outcome.did_not_compile();
                }
                return Ok(outcome);
            }
        }
        let main = Invocation { argv: &program.run, env, confinement, gets_input: true };
        Ok(self.run_to_end(main, task).await?.outcome(from_shell))
    }

    async fn run_to_end(
        &mut self,
        invocation: Invocation<'_>,
        task: &mut Task,
    ) -> Result<Ending, NotRun> {
        let (process, inputs) = invocation.start(self.approved, task).await?;
        task.running(process.pid);
        let (ending, left) = watch(process, inputs, self.approved.plan.timeout_ms, task).await;
        self.leftovers.extend(left);
        Ok(ending)
    }
}
