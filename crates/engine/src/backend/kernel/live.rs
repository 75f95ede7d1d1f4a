//! A kernel that we have started or attached to.

use std::io;
use std::net::TcpListener;
use std::path::Path;
use std::time::Duration;

use runcode_base::deadline::{after, until};
use runcode_base::environment::Env;
use runcode_jupyter::connection::{ConnectionInfo, Transport};
use runcode_jupyter::message::{ExecuteRequest, Outgoing};
use runcode_jupyter::spec::Spec;
use runcode_jupyter::wire::{self, Incoming, Port, Wire, WireError};
use runcode_languages::drivers::python_kernel_setup;
use tokio::io::AsyncReadExt;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::backend::resident::looks::Looks;
use crate::backend::resident::registry::Resident;
use crate::backend::resident::rules::START_TIME;
use crate::capture::Capture;
use crate::confine::confinement::Confinement;
use crate::gate::Approved;
use crate::model::event::Stream;
use crate::model::not_run::NotRun;
use crate::os::launch::{Change, Exit, Source, Tree};
use crate::os::workspace::TempFolder;
use crate::process::ending::{Ending, Timeout};
use crate::process::start::Invocation;
use crate::process::watch::{STOP_TIMEOUT, end_tree, kill_tree};
use crate::run::task::Task;

const CONNECTION_FILE: &str = "connection.json";
/// How long a kernel has to shut down by itself, or to be heard of after it has hung up.
const EXIT_TIME: Duration = Duration::from_millis(500);
/// How much of what its process prints is kept, to explain a failure to start.
const KEPT_OUTPUT: usize = 8192;
/// Systems take a socket's path only up to about 100 bytes.
const LONGEST_SOCKET: usize = 95;

pub struct KernelProcess {
    pub tree: Box<dyn Tree>,
    pub pid: Option<u32>,
    pub interrupts_by_message: bool,
    folder: TempFolder,
}

pub struct Kernel {
    pub wire: Wire,
    /// An attached kernel has none, and is never ended.
    pub process: Option<KernelProcess>,
    /// Cancelled when it should end.
    pub ended: CancellationToken,
    /// The last run's request, and where what still comes of that is shown.
    pub late: Option<(String, Capture)>,
    pub looks: Looks,
    /// The last statements that told it of a buffer's place, and of the window's width.
    pub told: [Option<String>; 2],
}

/// Waits for the process to exit, or without one for ever.
pub async fn exited(process: &mut Option<KernelProcess>) -> Exit {
    match process {
        Some(process) => match process.tree.change().await {
            Change::Exited { exit, .. } => exit,
            Change::Gone => Exit::Lost,
        },
        None => std::future::pending().await,
    }
}

impl Resident for Kernel {
    async fn idle(&mut self) {
        loop {
            let incoming = tokio::select! {
                biased;
                _ = exited(&mut self.process) => return,
                incoming = self.wire.receive() => incoming,
            };
            let Some(incoming) = incoming else { return };
            self.take_late(&incoming);
        }
    }

    async fn end(mut self) {
        if self.process.is_some() {
            let _ = self.wire.send(Port::Control, Outgoing::Shutdown).await;
            self.exit().await;
        }
        if let Some(process) = &mut self.process {
            end_tree(&mut *process.tree, STOP_TIMEOUT).await;
        }
    }
}

/// Why there is no kernel to run the code in.
#[derive(Debug, thiserror::Error)]
enum NoKernel {
    #[error("nothing was run: the kernel is no longer the one shown")]
    Changed,
    #[error("the connection file could not be made: {0}")]
    ConnectionFile(io::Error),
    #[error("the kernel ended as it started")]
    Ended,
    #[error("no kernel listens where the connection file says: {0}")]
    NotListening(io::Error),
    #[error("the kernel could not be reached: {0}")]
    Unreachable(WireError),
    #[error("{0}, before the kernel had answered")]
    Silent(Timeout),
}

impl Kernel {
    fn new(wire: Wire, process: Option<KernelProcess>, ended: CancellationToken) -> Self {
        Self { wire, process, ended, late: None, looks: Looks::default(), told: [None, None] }
    }

    pub async fn start(
        spec: &Spec,
        mut env: Env,
        ended: CancellationToken,
        approved: &mut Approved,
        task: &mut Task,
    ) -> Result<Self, NotRun> {
        if spec.argv != approved.plan.argv {
            return Err(NotRun::failed(NoKernel::Changed));
        }
        let mut folder = approved.take_folder(task);
        let info = write_connection(spec, &mut folder)
            .map_err(|error| NotRun::failed(NoKernel::ConnectionFile(error)))?;
        let file = folder.path().join(CONNECTION_FILE);
        let fill = |word: &String| word.replace("{connection_file}", &file.to_string_lossy());
        let argv: Vec<_> = spec.argv.iter().map(fill).collect();
        // The request's variables win over the spec's.
        spec.extend(&mut env);
        env.extend(approved.plan.env.iter().map(|(name, text)| (name.into(), text.into())));

        let confinement = &Confinement::default();
        let invocation = Invocation { argv: &argv, env, confinement, gets_input: false };
        let (started, _) = invocation.start(approved, task).await?;
        // Kernels print there what they also publish, so it is shown only if the start fails.
        let printed: Vec<_> =
            [Some(started.stdout), started.stderr].into_iter().flatten().map(drain).collect();
        let mut process = Some(KernelProcess {
            tree: started.tree,
            pid: started.pid,
            interrupts_by_message: spec.interrupts_by_message(),
            folder,
        });
        let timeout_ms = match approved.plan.timeout_ms {
            0 => 0,
            ms => ms.max(START_TIME.as_millis() as u64),
        };
        let not_run = tokio::select! {
            exit = exited(&mut process) => Ending::Exited(exit).before_ready(NoKernel::Ended.into()),
            wire = connect(&info, timeout_ms, &ended, task) => match wire {
                Ok(wire) => return Ok(Self::new(wire, process, ended)),
                Err(not_run) => not_run,
            },
        };
        kill(&mut process).await;
        for reader in printed {
            if let Ok(Ok(text)) = tokio::time::timeout(EXIT_TIME, reader).await {
                task.capture.push(Stream::Stderr, &text);
            }
        }
        Err(not_run)
    }

    pub async fn attach(
        info: &ConnectionInfo,
        timeout_ms: u64,
        ended: CancellationToken,
        task: &Task,
    ) -> Result<Self, NotRun> {
        // This only catches a refusal. A port that hangs is left to `connect`, which can be cancelled.
        if let Ok(Err(error)) = tokio::time::timeout(EXIT_TIME, wire::probe_ports(info)).await {
            return Err(NotRun::failed(NoKernel::NotListening(error)));
        }
        let wire = connect(info, timeout_ms, &ended, task).await?;
        Ok(Self::new(wire, None, ended))
    }

    /// Loads what a Python kernel needs for looks, for a buffer's imports and for spawned workers.
    ///
    /// A kernel takes requests in order, so nothing waits for the reply, and a lost connection shows
    /// in the run that follows.
    pub async fn set_up_python(&mut self) {
        let folder = self.process.as_ref().and_then(|process| process.folder.path().to_str());
        let request = ExecuteRequest::silent(python_kernel_setup(folder));
        let _ = self.wire.send(Port::Shell, Outgoing::Execute(request)).await;
    }

    /// Shows output that belongs to the last run, which has ended.
    pub fn take_late(&mut self, incoming: &Incoming) {
        if let Some((_, capture)) = self.late.as_mut().filter(|(id, _)| *id == incoming.parent) {
            super::output::print_late(incoming, capture);
        }
    }

    /// How it ended, now that it has hung up.
    pub async fn exit(&mut self) -> Exit {
        tokio::time::timeout(EXIT_TIME, exited(&mut self.process)).await.unwrap_or(Exit::Lost)
    }
}

pub async fn kill(process: &mut Option<KernelProcess>) {
    if let Some(process) = process {
        kill_tree(&mut *process.tree).await;
    }
}

async fn connect(
    info: &ConnectionInfo,
    timeout_ms: u64,
    ended: &CancellationToken,
    task: &Task,
) -> Result<Wire, NotRun> {
    tokio::select! {
        wire = Wire::connect(info) => {
            wire.map_err(|error| NotRun::failed(NoKernel::Unreachable(error)))
        }
        () = until(after(timeout_ms)) => Err(NotRun::timed_out(NoKernel::Silent(Timeout(timeout_ms)))),
        _ = ended.run_until_cancelled(task.activity.cancel.cancelled()) => {
            Err(NotRun::Cancelled)
        }
    }
}

fn write_connection(spec: &Spec, folder: &mut TempFolder) -> io::Result<ConnectionInfo> {
    // Any user of the machine could read a kernel's output from a port, but not all kernels can
    // use sockets in a private folder. Those built on ipykernel can.
    let sockets = folder.path().join("socket").to_string_lossy().into_owned();
    let is_ipykernel = |word: &String| {
        ["ipykernel", "ipykernel_launcher", "bash_kernel"].map(Path::new).contains(&Path::new(word))
    };
    let mut ports = [1, 2, 3, 4, 5];
    let (transport, ip) = if spec.argv.iter().any(is_ipykernel) && sockets.len() <= LONGEST_SOCKET {
        (Transport::Ipc, sockets)
    } else {
        let mut held = Vec::new();
        for port in &mut ports {
            let listener = TcpListener::bind("127.0.0.1:0")?;
            *port = listener.local_addr()?.port();
            held.push(listener);
        }
        (Transport::Tcp, "127.0.0.1".to_owned())
    };
    let [shell_port, iopub_port, stdin_port, control_port, hb_port] = ports;
    let (key, signature_scheme) = (wire::random_name()?, "hmac-sha256".to_owned());
    let info = ConnectionInfo {
        ip,
        transport,
        shell_port,
        iopub_port,
        stdin_port,
        control_port,
        hb_port,
        key,
        signature_scheme,
        kernel_name: None,
    };
    folder.write(CONNECTION_FILE, &serde_json::to_vec(&info)?)?;
    Ok(info)
}

/// Reads a stream to its end, and gives the last of it.
fn drain(mut source: Box<dyn Source>) -> JoinHandle<Vec<u8>> {
    tokio::spawn(async move {
        let mut last = Vec::with_capacity(8 * KEPT_OUTPUT);
        while let Ok(1..) = source.read_buf(&mut last).await {
            last.drain(..last.len().saturating_sub(KEPT_OUTPUT));
        }
        last
    })
}
