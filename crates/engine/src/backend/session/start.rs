//! Launches an interpreter, for a session or for one script.

use std::sync::Arc;

use runcode_base::text::random_name;
use runcode_languages::session::{Speech, sql};
use tokio_util::sync::CancellationToken;

use super::channel::Channel;
use super::driver::DriverProcess;
use super::marked_replies::MarkedReplies;
use super::pipes::{Pipes, Setup};
use super::program::{interpreter_program, protocol_of, without_driver};
use super::shell::load_driver;
use crate::confine::confinement::Confinement;
use crate::gate::Approved;
use crate::model::not_run::NotRun;
use crate::os::workspace::TempFolder;
use crate::process::inputs::Inputs;
use crate::process::outputs::Outputs;
use crate::process::start::{Invocation, Unwritable};
use crate::run::task::Task;

#[derive(Debug, thiserror::Error)]
#[error("nothing was run: the interpreter is no longer the one shown")]
struct InterpreterChanged;

/// A driver that has been launched, and has yet to say that it is ready.
pub struct Started {
    pub driver: DriverProcess,
    pub outputs: Outputs,
    pub inputs: Inputs,
    pub confinement: Confinement,
    /// Its folder, if that is on this machine.
    pub folder: Option<Arc<TempFolder>>,
}

impl Started {
    /// Sends the lines that make an interpreter with no driver of its own say that it is ready.
    pub fn greeting(
        mut driver: DriverProcess,
        outputs: Outputs,
        inputs: Inputs,
        confinement: Confinement,
        in_session: bool,
    ) -> Self {
        let channel = &mut driver.channel;
        match driver.protocol.speech {
            Speech::Shell => load_driver(channel, in_session),
            Speech::Sql => channel.send(&sql::ending_lines(&channel.mark, "ready")),
            _ => {}
        }
        Self { driver, outputs, inputs, confinement, folder: None }
    }

    /// An interpreter that outlives the run, until `ended` is cancelled.
    pub async fn for_session(
        ended: CancellationToken,
        approved: &mut Approved,
        task: &mut Task,
    ) -> Result<Self, NotRun> {
        Self::launch(Some(ended), approved, task).await
    }

    /// A shell that gets the run's input, and ends with it.
    pub async fn for_script(approved: &mut Approved, task: &mut Task) -> Result<Self, NotRun> {
        Self::launch(None, approved, task).await
    }

    async fn launch(
        session_end: Option<CancellationToken>,
        approved: &mut Approved,
        task: &mut Task,
    ) -> Result<Self, NotRun> {
        let (checked, services) = (Arc::clone(&approved.checked), Arc::clone(&task.services));
        let (protocol, sandboxed) = (protocol_of(&checked), approved.plan.sandbox);
        // A folder that a cleaner removes can be made again, but a running sandbox would not see it.
        if sandboxed
            && let Some(lasting) =
                services.workspaces.lasting_folder(services.host.state.as_deref(), &checked.root)
        {
            approved.folder = lasting;
        }
        let dir = approved.folder.path().to_owned();
        let (program, env) = interpreter_program(&checked, &services.host, &dir, sandboxed)?;
        if without_driver(&program.run, &dir) != approved.plan.argv {
            return Err(NotRun::failed(InterpreterChanged));
        }

        let unwritable = |error| NotRun::failed(Unwritable { folder: dir.clone(), error });
        approved.folder.create().map_err(unwritable)?;
        let folder = Arc::new(approved.take_folder(task));
        let setup =
            Setup { protocol, folder: Arc::clone(&folder), files: program.files, sandboxed };
        let (mut pipes, mut control) = Pipes::open(setup).map_err(unwritable)?;
        let in_session = session_end.is_some();

        let confinement = approved.confine(&folder, task).await?;
        let invocation = Invocation {
            argv: &program.run,
            env,
            confinement: &confinement,
            gets_input: !in_session,
        };
        let attach = |launch: &mut _| pipes.attach(launch);
        let (mut process, inputs) = invocation.start_with(attach, approved, task).await?;
        // It must fit in sqlite3's prompt.
        let mark = random_name()[..10].to_owned();
        if protocol.speech == Speech::Sql {
            let replies = MarkedReplies::new(&mark, false);
            process.stdout = replies.take_from(process.stdout);
            control.replies = Box::new(replies);
        }
        let channel = Channel::new(Box::new(pipes), control, dir.to_string_lossy().into(), mark);
        let ended = session_end.unwrap_or_default();
        let driver = DriverProcess::new(protocol, channel, process.tree, process.pid, ended);
        let outputs = Outputs::new(process.stdout, process.stderr);
        let started = Self::greeting(driver, outputs, inputs, confinement, in_session);
        Ok(Self { folder: Some(folder), ..started })
    }
}
