//! Runs a buffer that is being typed, in a sealed sandbox.
//!
//! After each run the next interpreter is started in a new sandbox. It stands by until it is given its
//! code, so that a run waits neither for the sandbox nor for the interpreter.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use runcode_base::environment::Env;
use runcode_base::sync::{lock, spawn};
use runcode_languages::trace::{self, Files};
use tokio::io::AsyncWriteExt;
use tokio::sync::oneshot;

use super::contract::Backend;
use super::one_off::{OneOff, OneOffBackend};
use crate::base::error::Error;
use crate::confine::sealed;
use crate::confine::spec::{Blueprint, NoSandbox};
use crate::gate::Approved;
use crate::model::checked::CheckedRequest;
use crate::model::event::Stream;
use crate::model::not_run::NotRun;
use crate::os::launch::{Exceeded, Launch, Process};
use crate::os::workspace::TempFolder;
use crate::plan::capabilities::{Capabilities, Queueing, Sandboxing};
use crate::plan::draft::{Draft, PlanError};
use crate::plan::limits;
use crate::process::ending::Ending;
use crate::process::inputs::Inputs;
use crate::process::outcome::Outcome;
use crate::process::start::Unwritable;
use crate::process::traces;
use crate::process::watch::watch;
use crate::run::task::Task;

/// After this long an unused interpreter is ended, as its mounts keep their file systems busy.
const LIFETIME: Duration = Duration::from_secs(300);
/// A run's folder is removed and the next interpreter started only after this, so as not to delay the result.
const PAUSE: Duration = Duration::from_millis(10);

/// What lasts from one run of a watched buffer to the next. Dropping it ends the waiting interpreter.
#[derive(Default)]
pub struct Watch {
    pub(crate) next: Arc<Mutex<Option<(TempFolder, Standby)>>>,
}

/// An interpreter that waits for its code, in a task of its own. Dropping this ends it.
pub(crate) struct Standby {
    claim: oneshot::Sender<oneshot::Sender<Process>>,
    /// The request of the run before, and what was started for the next.
    earlier: Arc<CheckedRequest>,
    argv: Vec<String>,
    env: Env,
}

/// It does not keep the watch alive.
pub(crate) struct WatchBackend(pub std::sync::Weak<Mutex<Option<(TempFolder, Standby)>>>);

impl Backend for WatchBackend {
    const CAPABILITIES: Capabilities = Capabilities {
        allow_rules: false,
        sandbox: Sandboxing::Own,
        undo: false,
        queue: Queueing::Programs,
    };

    type Work = (OneOff, Option<Standby>);

    fn check(&self, _: &CheckedRequest) -> Result<(), Error> {
        Ok(())
    }

    fn plan(&self, draft: &mut Draft) -> Result<Self::Work, PlanError> {
        let next = self.0.upgrade().and_then(|next| lock(&next).take());
        let standby = next.map(|(folder, standby)| {
            draft.folder = folder;
            standby
        });
        Ok((OneOffBackend.plan(draft)?, standby))
    }

    async fn run(
        &self,
        (OneOff { program, env }, standby): Self::Work,
        mut approved: Approved,
        task: &mut Task,
    ) -> Result<Outcome, NotRun> {
        let drivers = trace::standby_files(approved.checked.language().map_err(NotRun::failed)?);
        let standby = standby.filter(|standby| standby.fits(&approved.checked, &program.run, &env));
        approved.folder.create().map_err(NoSandbox::NoFolder)?;
        let unwritable = |error| Unwritable { folder: approved.folder.path().to_owned(), error };
        write_missing(approved.folder.path(), drivers.iter().chain(&program.files))
            .map_err(|error| NotRun::failed(unwritable(error)))?;
        let starting = start(standby, &program.run, &env, &approved, task);
        let cancel = task.activity.cancel.clone();
        let process = cancel.run_until_cancelled(starting).await.ok_or(NotRun::Cancelled)??;

        task.capture.filter(Stream::Stderr, program.errors.filter());
        task.running(process.pid);
        // What the code leaves running ends with it.
        let (ending, _) = watch(process, Inputs::default(), approved.plan.timeout_ms, task).await;
        let mut outcome = ending.outcome(false);
        if let Ending::Exceeded(Exceeded::Memory(most)) = ending {
            outcome.result.set_message(&format!("killed for using more than {most} MiB of memory"));
        }
        traces::collect(approved.folder.path(), true, &program.errors, &mut outcome.result);
        self.prepare_next(&program.run, &env, drivers, &approved, task);
        let folder = approved.take_folder(task);
        spawn(async move {
            tokio::time::sleep(PAUSE).await;
            drop(folder);
        });
        Ok(Outcome { errors: program.errors, report: approved.plan.report.clone(), ..outcome })
    }
}

impl WatchBackend {
    /// If this fails, the next run starts its own interpreter, and reports why it can't.
    fn prepare_next(
        &self,
        argv: &[String],
        env: &Env,
        drivers: Files,
        approved: &Approved,
        task: &Task,
    ) -> Option<()> {
        let (next, mut folder) = (self.0.upgrade()?, task.workspace.folder());
        folder.create().ok()?;
        let (old, new) = (approved.folder.path().to_str()?, folder.path().to_str()?);
        let argv: Vec<_> = argv.iter().map(|word| word.replace(old, new)).collect();
        let moved = |value: &OsString| match value.to_str() {
            Some(text) if text.starts_with(old) => text.replacen(old, new, 1).into(),
            _ => value.clone(),
        };
        let env: Env = env.iter().map(|(name, value)| (name.clone(), moved(value))).collect();
        let blueprint =
            Blueprint::new(&approved.checked, &approved.plan, folder.path(), task).ok()?;
        let (launch, launcher) =
            (launch_of(&argv, &env, approved), Arc::clone(approved.launcher()));

        let (claim, claimed) = oneshot::channel::<oneshot::Sender<Process>>();
        spawn(async move {
            let claimed = async { tokio::time::timeout(LIFETIME, claimed).await.ok()?.ok() };
            let started = async {
                tokio::time::sleep(PAUSE).await;
                write_missing(&blueprint.private, drivers.iter()).map_err(drop)?;
                sealed::launch(blueprint, launch, &*launcher).await.map_err(drop)
            };
            if let Ok((taker, process)) =
                tokio::try_join!(async { claimed.await.ok_or(()) }, started)
            {
                drop(taker.send(process));
            }
        });
        let earlier = Arc::clone(&approved.checked);
        *lock(&next) = Some((folder, Standby { claim, earlier, argv, env }));
        Some(())
    }
}

impl Standby {
    /// Whether it is just what a run would start by itself.
    fn fits(&self, checked: &CheckedRequest, argv: &[String], env: &Env) -> bool {
        let earlier = &self.earlier;
        Arc::ptr_eq(&earlier.settings, &checked.settings)
            && (&earlier.root, &earlier.cwd, &earlier.env)
                == (&checked.root, &checked.cwd, &checked.env)
            && (&self.argv[..], &self.env) == (argv, env)
    }

    async fn take(self) -> Option<Process> {
        let (taker, taken) = oneshot::channel();
        self.claim.send(taker).ok()?;
        taken.await.ok()
    }
}

/// The folder of an interpreter that stands by has its drivers already.
fn write_missing<'a>(
    folder: &Path,
    files: impl Iterator<Item = &'a (String, String)>,
) -> io::Result<()> {
    for (name, text) in files {
        match File::create_new(folder.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => file?.write_all(text.as_bytes())?,
        }
    }
    Ok(())
}

fn launch_of(argv: &[String], env: &Env, approved: &Approved) -> Launch {
    let mut launch = Launch::new(argv, env.clone(), &approved.checked.cwd);
    launch.piped_input = true;
    launch.limits = limits::for_plan(&approved.plan, &approved.checked.settings.options.limits);
    launch
}

/// Tells an interpreter that its code is there, which also ends its input. Says whether it is alive.
async fn wake(process: &mut Process) -> bool {
    let Some(mut input) = process.stdin.take() else { return false };
    input.write_all(b"\n").await.is_ok()
}

/// Starts the code, in the interpreter that stands by if that is alive.
async fn start(
    standby: Option<Standby>,
    argv: &[String],
    env: &Env,
    approved: &Approved,
    task: &Task,
) -> Result<Process, NotRun> {
    if let Some(standby) = standby
        && let Some(mut process) = standby.take().await
        && wake(&mut process).await
    {
        return Ok(process);
    }
    let blueprint =
        Blueprint::new(&approved.checked, &approved.plan, approved.folder.path(), task)?;
    let launch = launch_of(argv, env, approved);
    let mut process = sealed::launch(blueprint, launch, &**approved.launcher()).await?;
    // If it has died, its exit says why.
    wake(&mut process).await;
    Ok(process)
}
