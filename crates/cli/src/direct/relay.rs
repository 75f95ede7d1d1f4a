//! While a program runs: passing on its output, our signals and our terminal's size.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use runcode_engine::{Signal, Status};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use super::streams;
use super::wiring::{Input, Wiring};
use crate::executor::{Control, Execution, Outcome, Update};
use crate::failure::Failure;
use crate::signals::{self, Signals};
use crate::terminal::Modes;

/// How long a program has to end after SIGTERM, SIGHUP or SIGPIPE, before it is stopped.
const GRACE: Duration = Duration::from_secs(2);
/// How long its result is then waited for. The editor, or the reader of our output, may be stuck.
const LAST_WAIT: Duration = Duration::from_millis(3500);
/// Time for the program to hear of Ctrl-Z before this process stops.
#[cfg(unix)]
const SUSPEND_WAIT: Duration = Duration::from_millis(50);

pub fn catch_signals() -> Signals {
    let more = ["SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGWINCH", "SIGTSTP"];
    Signals::catch(&[&signals::ENDING[..], &more].concat())
}

struct Relay {
    control: Arc<dyn Control>,
    wiring: Wiring,
    started: bool,
    /// The terminal's modes, which dropping this restores.
    modes: Option<Modes>,
    /// As in [`Ending`].
    stopped: Option<u8>,
    cancel_at: Option<Instant>,
    give_up_at: Option<Instant>,
}

/// How the relaying ended.
pub struct Ending {
    /// None if the run was cancelled and its result did not come in time.
    pub outcome: Option<Outcome>,
    /// If we ended the run, the exit status for the signal that made us.
    pub stopped: Option<u8>,
}

pub async fn until_end(
    mut execution: Execution,
    mut wiring: Wiring,
    signals: &mut Signals,
) -> Result<Ending, Failure> {
    let mut relay = Relay {
        control: Arc::clone(&execution.control),
        modes: wiring.modes.take(),
        wiring,
        started: false,
        stopped: None,
        cancel_at: None,
        give_up_at: None,
    };
    let mut writing: Option<JoinHandle<io::Result<()>>> = None;
    loop {
        tokio::select! {
            biased;
            signal = signals.next() => relay.on_signal(signal).await,
            () = until(relay.cancel_at) => relay.cancel(),
            () = until(relay.give_up_at) => return Ok(Ending { outcome: None, stopped: relay.stopped }),
            Some(written) = async { Some(writing.as_mut()?.await) } => {
                writing = None;
                match written.unwrap_or_else(|error| Err(io::Error::other(error))) {
                    Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                        relay.end_by(Signal::named("SIGPIPE")?);
                    }
                    Err(error) => return Err(Failure::unavailable(error).about("writing the output")),
                    Ok(()) => {}
                }
            }
            update = execution.next(), if writing.is_none() => match update? {
                Update::Started { .. } => relay.on_start(),
                Update::Output(chunks) => {
                    writing = Some(tokio::task::spawn_blocking(move || streams::write_output(&chunks)));
                }
                Update::Finished(outcome) => {
                    relay.on_finish(outcome.result.status);
                    return Ok(Ending { outcome: Some(outcome), stopped: relay.stopped });
                }
                Update::Step { .. } | Update::Reply(_) => {}
            },
        }
    }
}

async fn until(time: Option<Instant>) {
    match time {
        Some(time) => sleep_until(time).await,
        None => std::future::pending().await,
    }
}

impl Relay {
    /// Starts to pass on input. Earlier the prompt needs the keyboard, and if the run is refused
    /// our input has to stay unread.
    fn on_start(&mut self) {
        self.started = true;
        let control = Arc::clone(&self.control);
        match &self.wiring.terminal {
            Some(terminal) => {
                self.modes = terminal.raw().ok();
                self.control.resize(terminal.size());
                if let Ok(keyboard) = terminal.keyboard() {
                    streams::copy_input(keyboard, control);
                }
            }
            None if self.wiring.input == Input::Copied => {
                streams::copy_input(io::stdin(), self.wiring.reader.take().unwrap_or(control));
            }
            None => {}
        }
    }

    /// A program that shared our terminal and exited by itself, such as `stty`, meant the modes
    /// that it set to stay.
    fn on_finish(&mut self, status: Status) {
        let was_cut_off = matches!(status, Status::Timeout | Status::Cancelled);
        if self.wiring.terminal.is_none() && !was_cut_off {
            self.modes.iter_mut().for_each(Modes::keep);
        }
    }

    async fn on_signal(&mut self, signal: Signal) {
        match signal.name() {
            "SIGWINCH" => {
                if let Some(terminal) = &self.wiring.terminal {
                    self.control.resize(terminal.size());
                }
            }
            #[cfg(unix)]
            "SIGTSTP" => self.suspend().await,
            // There is no program that could take the signal, so it cancels the run.
            _ if !self.started || cfg!(not(unix)) => {
                self.stopped.get_or_insert(signals::exit_status(signal));
                self.cancel();
            }
            "SIGTERM" | "SIGHUP" => self.end_by(signal),
            _ => self.forward(signal),
        }
    }

    fn forward(&self, signal: Signal) {
        let control = Arc::clone(&self.control);
        tokio::spawn(async move { control.signal(signal).await });
    }

    /// Passes on the signal, and cancels the run if the program has not ended soon after.
    fn end_by(&mut self, signal: Signal) {
        if self.stopped.is_none() {
            self.forward(signal);
            self.stopped = Some(signals::exit_status(signal));
            self.cancel_at = Some(Instant::now() + GRACE);
        }
    }

    fn cancel(&mut self) {
        self.control.cancel();
        self.cancel_at = None;
        self.give_up_at.get_or_insert(Instant::now() + LAST_WAIT);
    }

    /// Stops the program and this process, until the shell continues us.
    #[cfg(unix)]
    async fn suspend(&mut self) {
        let forward = |relay: &Self, name| {
            if let Ok(signal) = Signal::named(name)
                && relay.started
            {
                relay.forward(signal);
            }
        };
        forward(self, "SIGSTOP");
        tokio::time::sleep(SUSPEND_WAIT).await;
        let was_raw = self.wiring.terminal.is_some() && self.modes.take().is_some();
        let _ =
            rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::STOP);
        if let Some(terminal) = self.wiring.terminal.as_ref().filter(|_| was_raw) {
            self.modes = terminal.raw().ok();
        }
        forward(self, "SIGCONT");
    }
}
