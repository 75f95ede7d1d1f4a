//! The conversation with the far side, which makes a program there look like one here.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use runcode_base::sync::{lock, spawn};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::sync::mpsc::{self, Receiver, Sender};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::connect::Connection;
use super::notice::{Notice, Trouble};
use crate::backend::marked::Message;
use crate::base::signal::Signal;
use crate::model::result::RunResult;
use crate::os::launch::{Change, Exit, Process, Sink, Tree};
use crate::os::workspace::Workspace;
use crate::process::artifacts::{IMAGES, keep_image, value_text};

/// The most input that is sent at once. A signal or a stop may have to wait for that much.
const PORTION: usize = 256 << 10;
const WAITING_SIGNALS: usize = 64;
/// How long the far side gets to end things before the connection is cut.
const STOP_TIME: Duration = Duration::from_millis(2600);

/// What is known beyond how the program ended.
#[derive(Default)]
pub struct Findings {
    /// It has got past any compiling.
    pub compiled: bool,
    pub trouble: Option<Trouble>,
    /// Its value, pictures and warnings.
    pub artifacts: RunResult,
}

/// Sends the upload. The findings are complete once the process has ended.
pub fn converse(
    connection: Connection,
    upload: Vec<u8>,
    workspace: Arc<Workspace>,
) -> (Process, Arc<Mutex<Findings>>) {
    let Connection { remote, input: sink, stdout, stderr, messages, has_errors, tree } = connection;
    let (signals, waiting_signals) = mpsc::channel(WAITING_SIGNALS);
    let (changes, heard_changes) = mpsc::channel(2);
    let (stdin, input) = tokio::io::duplex(PORTION);
    let (stop, findings) = (CancellationToken::new(), Arc::default());
    let mut conversation = Conversation {
        outbox: format!("{}\n", upload.len()).into_bytes().into(),
        copying: true,
        may_feed: true,
        errors_pending: has_errors,
        ending: None,
        exited: false,
        sent: None,
        changes,
        findings: Arc::clone(&findings),
        workspace,
    };
    conversation.outbox.extend(upload);
    let channels =
        Channels { sink, tree, messages, input, signals: waiting_signals, stop: stop.clone() };
    spawn(conversation.run(channels, remote.silence / 4));
    let process = Process {
        pid: None,
        stdin: Some(Box::new(stdin)),
        keyboard: None,
        stdout: Box::new(stdout),
        stderr: Some(Box::new(stderr)),
        tree: Box::new(RemoteTree { signals, stop, changes: heard_changes }),
    };
    (process, findings)
}

struct RemoteTree {
    signals: Sender<Signal>,
    stop: CancellationToken,
    changes: Receiver<Change>,
}

impl Tree for RemoteTree {
    fn signal(&mut self, signal: Signal) {
        let _ = self.signals.try_send(signal);
    }

    fn stop(&mut self) {
        self.stop.cancel();
    }

    fn poll_change(&mut self, context: &mut Context) -> Poll<Change> {
        self.changes.poll_recv(context).map(|change| change.unwrap_or(Change::Gone))
    }
}

impl Drop for RemoteTree {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

/// All that the conversation listens to and writes to.
struct Channels {
    sink: Sink,
    /// The processes of the local command, such as ssh.
    tree: Box<dyn Tree>,
    messages: Receiver<Message>,
    input: DuplexStream,
    signals: Receiver<Signal>,
    stop: CancellationToken,
}

struct Conversation {
    outbox: VecDeque<u8>,
    /// The far side is copying raw bytes, and could swallow a command that followed them.
    copying: bool,
    /// The program has taken all input so far, and that has not ended.
    may_feed: bool,
    /// More of the program's errors may be on their way.
    errors_pending: bool,
    /// How the program ended and whether it was alone, until that has been passed on.
    ending: Option<(Exit, bool)>,
    exited: bool,
    /// The last signal that was sent.
    sent: Option<Signal>,
    changes: Sender<Change>,
    findings: Arc<Mutex<Findings>>,
    workspace: Arc<Workspace>,
}

/// How the conversation ends.
#[derive(PartialEq, Eq)]
enum Closing {
    /// Nothing is left on the far side.
    Clean,
    /// The far side is to end whatever is left.
    Stop,
    Lost,
}

impl Conversation {
    async fn run(mut self, channels: Channels, heartbeat: Duration) {
        let Channels { mut sink, mut tree, mut messages, mut input, mut signals, stop } = channels;
        let (mut portion, mut next_beat) = (vec![0; PORTION], Instant::now() + heartbeat);
        let end = loop {
            let can_send = !self.copying && self.outbox.is_empty();
            tokio::select! {
                biased;
                Some(message) = messages.recv() => if let Some(end) = self.hear(message) {
                    break end;
                },
                () = stop.cancelled() => break Closing::Stop,
                () = tree.gone() => break Closing::Lost,
                written = sink.write(self.outbox.as_slices().0), if !self.outbox.is_empty() => {
                    let Ok(count @ 1..) = written else { break Closing::Lost };
                    self.outbox.drain(..count);
                }
                Some(signal) = signals.recv(), if can_send => {
                    self.sent = Some(signal);
                    self.send_command(&format!("signal {}", &signal.name()[3..]));
                }
                () = sleep_until(next_beat), if can_send => {
                    next_beat = Instant::now() + heartbeat;
                    self.send_command("beat");
                }
                read = input.read(&mut portion), if can_send && self.may_feed => {
                    self.feed(&portion[..read.unwrap_or(0)]);
                }
            }
        };

        let deadline = Instant::now() + STOP_TIME;
        if end == Closing::Clean && !self.copying && self.outbox.is_empty() {
            let _ = tokio::time::timeout_at(deadline, sink.write_all(b"bye\n")).await;
        }
        // The end of its input is what tells the far side to stop.
        drop(sink);
        match end {
            Closing::Clean => {}
            Closing::Lost => self.trouble(Trouble::Lost),
            Closing::Stop => {
                let confirmed = async {
                    while let Some(message) = messages.recv().await {
                        if self.hear(message).is_some_and(|end| end != Closing::Stop) {
                            break;
                        }
                    }
                };
                if tokio::time::timeout_at(deadline, confirmed).await.is_err() {
                    let warning = "the target did not confirm that its processes have ended";
                    lock(&self.findings).artifacts.warnings.push(warning.into());
                }
            }
        }
        if !self.exited {
            let _ = self.changes.try_send(Change::Exited { exit: Exit::Lost, alone: true });
        }
        drop(self);
        // A command such as srun has its own tidying up to do.
        let _ = tokio::time::timeout_at(deadline, tree.gone()).await;
    }

    fn send_command(&mut self, line: &str) {
        self.outbox.extend(line.bytes().chain(*b"\n"));
    }

    fn feed(&mut self, bytes: &[u8]) {
        self.may_feed = false;
        if bytes.is_empty() {
            self.send_command("end");
        } else {
            self.send_command(&format!("input {}", bytes.len()));
            self.outbox.extend(bytes);
            self.copying = true;
        }
    }

    fn trouble(&self, trouble: Trouble) {
        if !self.exited {
            lock(&self.findings).trouble.get_or_insert(trouble);
        }
    }

    fn hear(&mut self, message: Message) -> Option<Closing> {
        match message {
            Message::Line(line) => return self.hear_notice(Notice::parse(&line)),
            Message::Value(bytes) => {
                lock(&self.findings).artifacts.value = Some(value_text(&bytes))
            }
            Message::Image(png) => self.keep_image(&png),
            Message::Closed { is_stdout, .. } => return is_stdout.then_some(Closing::Lost),
        }
        None
    }

    fn keep_image(&self, png: &[u8]) {
        let artifacts = &mut lock(&self.findings).artifacts;
        let too_many = format!("only the first {IMAGES} pictures were kept");
        if artifacts.images.len() + artifacts.warnings.len() < IMAGES {
            keep_image(png, &self.workspace, artifacts);
        } else if !artifacts.warnings.contains(&too_many) {
            artifacts.warnings.push(too_many);
        }
    }

    fn hear_notice(&mut self, notice: Notice) -> Option<Closing> {
        match notice {
            Notice::ErrorsOpen => self.errors_pending = true,
            Notice::ErrorsFlushed => self.errors_pending = false,
            Notice::CompilerStarted | Notice::InputReceived => self.copying = false,
            Notice::ProgramStarted => {
                // The upload has been read. But after a compiler, input may be on its way already.
                if self.may_feed {
                    self.copying = false;
                }
                lock(&self.findings).compiled = true;
            }
            Notice::InputTaken => self.may_feed = true,
            Notice::NotStarted(trouble) => self.trouble(trouble),
            Notice::Aborted(trouble) => {
                self.trouble(trouble);
                return Some(Closing::Stop);
            }
            Notice::Exited { code, signal, is_sure, alone } => {
                // A shell never reports SIGINT, so for a signal that we sent the code is enough.
                let exit = match signal.filter(|_| is_sure || signal == self.sent) {
                    Some(signal) => Exit::Signal(signal.number()),
                    None => code.map_or(Exit::Lost, Exit::Code),
                };
                self.ending = Some((exit, alone));
            }
            Notice::Gone => match &mut self.ending {
                Some((_, alone)) => *alone = true,
                None => return Some(Closing::Clean),
            },
            Notice::Ready { .. } | Notice::Unknown => {}
        }
        // The end is passed on only once all of the program's errors have arrived.
        let (exit, alone) = self.ending.take_if(|_| !self.errors_pending)?;
        self.exited = true;
        let _ = self.changes.try_send(Change::Exited { exit, alone });
        alone.then_some(Closing::Clean)
    }
}
