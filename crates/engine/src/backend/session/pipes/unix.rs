//! Making an interpreter's socket and pipes.

use std::fs::File;
use std::future::{pending, poll_fn};
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use runcode_base::sync::BoxFuture;
use runcode_languages::session::{Channel, INPUT, INTERRUPTS, Protocol, REPLIES, REQUESTS, Speech};
use rustix::fs::{FileType, OFlags};
use tokio::io::Interest;
use tokio::time::MissedTickBehavior;

use super::fifo::FifoWatcher;
use super::folder::OpenFolder;
use super::setup::Setup;
use crate::backend::session::link::{Control, Link, Streams};
use crate::model::result::RunResult;
use crate::os::launch::stdio::PipeEnd;
use crate::os::launch::{Launch, Sink, Source};
use crate::os::workspace::Workspace;
use crate::process::artifacts;

/// How often [`watch_named_input`] checks for a reader.
const INPUT_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// How a driver gets a run's pipes.
enum PipeDelivery {
    OverSocket {
        socket: UnixStream,
        /// The driver's ends of the pipes, until they are sent with the run's request.
        ends: Vec<OwnedFd>,
    },
    ByName {
        watcher: Arc<FifoWatcher>,
        /// The number in the output pipes' names. The same pipes are used for run after run, until
        /// a run leaves a process that holds them open.
        generation: u64,
    },
}

pub struct Pipes {
    protocol: Protocol,
    folder: OpenFolder,
    files: Vec<(String, String)>,
    sandboxed: bool,
    delivery: PipeDelivery,
    /// The interpreter's standard input, until [`Self::attach`] takes it.
    driver_input: Option<OwnedFd>,
    /// The pipe on which the Node and Lua drivers are told which request to interrupt.
    interrupts: Option<File>,
}

impl Pipes {
    /// Writes the driver's files, and makes its control channel.
    pub fn open(setup: Setup) -> io::Result<(Self, Control)> {
        let Setup { protocol, folder, files, sandboxed } = setup;
        let folder = OpenFolder::new(folder)?;
        for (name, text) in &files {
            folder.write_file(name, text)?;
        }
        // A control pipe is opened for both reading and writing, so that opening it doesn't wait
        // for the driver, and it doesn't end when its last other writer closes it.
        let control_pipe = |name| folder.new_pipe(name, OFlags::RDWR);
        let (delivery, control, driver_input) = if protocol.channel == Channel::Socket {
            let (socket, theirs) = UnixStream::pair()?;
            let ours = PipeEnd::new(socket.try_clone()?, Interest::READABLE | Interest::WRITABLE)?;
            let control = Control { requests: Box::new(ours.clone()), replies: Box::new(ours) };
            (PipeDelivery::OverSocket { socket, ends: Vec::new() }, control, Some(theirs.into()))
        } else {
            let watcher = FifoWatcher::start()?;
            let (requests, theirs): (Sink, _) = if protocol.channel == Channel::NamedPipe {
                (watcher.add(control_pipe(REQUESTS)?), None)
            } else {
                let (ours, theirs) = PipeEnd::input_pipe()?;
                (Box::new(ours), Some(theirs))
            };
            let control = Control { requests, replies: watcher.add(control_pipe(REPLIES)?) };
            (PipeDelivery::ByName { watcher, generation: 0 }, control, theirs)
        };
        let interrupts =
            protocol.has_interrupt_pipe.then(|| control_pipe(INTERRUPTS)).transpose()?;
        Ok((
            Self { protocol, folder, files, sandboxed, delivery, driver_input, interrupts },
            control,
        ))
    }

    /// Gives the interpreter its end of the control channel.
    pub fn attach(&mut self, launch: &mut Launch) {
        launch.input = self.driver_input.take();
    }
}

impl Link for Pipes {
    fn remove_control_names(&self) {
        self.folder.remove(REQUESTS);
        self.folder.remove(INTERRUPTS);
    }

    fn restore(&mut self) -> io::Result<Option<Box<dyn Source>>> {
        if !self.folder.is_in_place() {
            if self.sandboxed {
                // A new folder would not be mounted in the sandbox.
                return Err(io::Error::other("the session's folder has been removed"));
            }
            self.folder.replace()?;
        }
        for (name, text) in &self.files {
            if self.folder.kind(name).is_none() {
                self.folder.write_file(name, text)?;
            }
        }
        match &self.delivery {
            PipeDelivery::ByName { watcher, .. }
                if self.protocol.speech == Speech::Shell
                    && self.folder.kind(REPLIES) != Some(FileType::Fifo) =>
            {
                Ok(Some(watcher.add(self.folder.new_pipe(REPLIES, OFlags::RDWR)?)))
            }
            _ => Ok(None),
        }
    }

    fn streams(&mut self, has_input: bool) -> io::Result<Streams> {
        let input_name = if has_input { INPUT } else { "" }.to_owned();
        match &mut self.delivery {
            PipeDelivery::OverSocket { ends, .. } => {
                let (stdin, their_stdin) = has_input.then(PipeEnd::input_pipe).transpose()?.unzip();
                let (stdout, their_stdout) = PipeEnd::output_pipe()?;
                let (stderr, their_stderr) = PipeEnd::output_pipe()?;
                *ends = their_stdin.into_iter().chain([their_stdout, their_stderr]).collect();
                let watch = stdin.as_ref().map(PipeEnd::input_watch).unwrap_or_default();
                Ok(Streams {
                    stdin: stdin.map(|end| Box::new(end) as Sink),
                    outputs: Some([Box::new(stdout), Box::new(stderr)]),
                    names: [input_name, "stdout".into(), "stderr".into()],
                    input_closed: Box::pin(poll_fn(move |context| watch.poll_closed(context))),
                })
            }
            PipeDelivery::ByName { watcher, generation } => {
                let folder = &self.folder;
                let reader = |name: &str| match folder.kind(name) {
                    Some(_) => folder.open_pipe(name, OFlags::RDONLY),
                    None => folder.new_pipe(name, OFlags::RDONLY),
                };
                let [output, errors] = output_names(*generation);
                let mut stdin: Option<Sink> = None;
                let mut input_closed: BoxFuture<'static, ()> = Box::pin(pending());
                if has_input {
                    // The pipe can't be opened for writing until it has a reader.
                    let placeholder_reader = folder.new_pipe(INPUT, OFlags::RDONLY)?;
                    stdin = Some(watcher.add(folder.open_pipe(INPUT, OFlags::WRONLY)?));
                    input_closed = Box::pin(watch_named_input(folder.clone(), placeholder_reader));
                }
                let outputs: Option<[Box<dyn Source>; 2]> = match self.protocol.shares_outputs {
                    true => None,
                    false => Some([watcher.add(reader(&output)?), watcher.add(reader(&errors)?)]),
                };
                Ok(Streams { stdin, outputs, names: [input_name, output, errors], input_closed })
            }
        }
    }

    /// The socket has room, as the driver has answered all earlier requests.
    fn pass_streams(&mut self, request: &[u8]) -> io::Result<usize> {
        let PipeDelivery::OverSocket { socket, ends } = &mut self.delivery else { return Ok(0) };
        let ends = std::mem::take(ends);
        let ends: Vec<_> = ends.iter().map(AsFd::as_fd).collect();
        runcode_supervisor::protocol::send(socket.as_fd(), request, &ends)
    }

    fn leave_streams(&mut self) {
        if let PipeDelivery::ByName { generation, .. } = &mut self.delivery {
            for name in output_names(*generation) {
                self.folder.remove(&name);
            }
            *generation += 1;
        }
    }

    /// If the pipe is full, the message is dropped.
    fn interrupt(&self, serial: u8) {
        if let Some(mut pipe) = self.interrupts.as_ref() {
            let _ = pipe.write(&[serial]);
        }
    }

    fn write_file(&self, name: &str, text: &str) -> io::Result<()> {
        self.folder.write_file(name, text)
    }

    fn collect(&mut self, workspace: &Arc<Workspace>, result: &mut RunResult) {
        artifacts::collect(self.folder.path(), workspace, result);
        self.folder.remove(runcode_languages::VALUE_FILE);
    }
}

/// Resolves when the named input pipe has no reader.
///
/// The system has no event for that, so this polls: it opens the pipe for writing until that fails
/// with `ENXIO`. Each attempt also unblocks a program that opens `/dev/stdin` after the input has
/// ended, which would otherwise wait for a writer. `placeholder_reader` is closed at the first
/// poll, by when the driver has opened the pipe.
async fn watch_named_input(folder: OpenFolder, placeholder_reader: File) {
    drop(placeholder_reader);
    let mut ticks = tokio::time::interval(INPUT_POLL_INTERVAL);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    // Check on every poll, not only on ticks, so that the input is known to be closed before the
    // program's next output is delivered.
    poll_fn(|context| {
        while ticks.poll_tick(context).is_ready() {}
        match folder.open_pipe(INPUT, OFlags::WRONLY) {
            Err(error) if error.raw_os_error() == Some(libc::ENXIO) => Poll::Ready(()),
            _ => Poll::Pending,
        }
    })
    .await;
}

fn output_names(generation: u64) -> [String; 2] {
    ["stdout", "stderr"].map(|name| format!("runcode_{name}{generation}"))
}
