//! Standing in for a program while it runs: its streams, its signals and its terminal.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use runcode_engine::{RunResult, Signal, Status};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use super::streams;
use super::wiring::{Input, Wiring};
use crate::executor::{Control, Job, News};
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

struct Attendant {
    control: Arc<dyn Control>,
    wiring: Wiring,
    started: bool,
    modes: Option<Modes>,
    /// The exit status for the reason why we are ending the run.
    stopped: Option<u8>,
    cancel_at: Option<Instant>,
    leave_at: Option<Instant>,
}

/// Gives the result, unless it was given up on, and the exit status for our ending the run, if we did.
pub async fn attend(
    mut job: Job,
    mut wiring: Wiring,
    mut signals: Signals,
) -> Result<(Option<Arc<RunResult>>, Option<u8>), Failure> {
    let (control, started, modes) = (Arc::clone(&job.control), false, wiring.modes.take());
    let (stopped, cancel_at, leave_at) = Default::default();
    let mut state = Attendant { control, wiring, started, modes, stopped, cancel_at, leave_at };
    let mut writing: Option<JoinHandle<io::Result<()>>> = None;
    loop {
        tokio::select! {
            biased;
            signal = signals.next() => state.on_signal(signal).await,
            () = until(state.cancel_at) => state.cancel(),
            () = until(state.leave_at) => return Ok((None, state.stopped)),
            Some(written) = async { Some(writing.as_mut()?.await) } => {
                writing = None;
                match written.unwrap_or_else(|error| Err(io::Error::other(error))) {
                    Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                        state.end_by(Signal::named("SIGPIPE")?);
                    }
                    Err(error) => return Err(Failure::unavailable(error).about("writing the output")),
                    Ok(()) => {}
                }
            }
            news = job.next(), if writing.is_none() => match news? {
                News::Started { .. } => state.on_start(),
                News::Output(chunks) => {
                    writing = Some(tokio::task::spawn_blocking(move || streams::write_output(&chunks)));
                }
                News::Finished(result) => {
                    // On our own terminal, what a program sets and exits with is meant to stay.
                    let was_cut_off = matches!(result.status, Status::Timeout | Status::Cancelled);
                    if state.wiring.terminal.is_none() && !was_cut_off {
                        state.modes.iter_mut().for_each(Modes::keep);
                    }
                    return Ok((Some(result), state.stopped));
                }
                News::Step { .. } | News::Reply(_) => {}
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

impl Attendant {
    /// Until now the keyboard was the prompt's, and a refused run must leave our input unread.
    fn on_start(&mut self) {
        self.started = true;
        let control = Arc::clone(&self.control);
        match &self.wiring.terminal {
            Some(terminal) => {
                self.modes = terminal.raw().ok();
                self.control.resize(terminal.size());
                if let Ok(keyboard) = terminal.0.try_clone() {
                    streams::copy_input(keyboard, control);
                }
            }
            None if self.wiring.input == Input::Copied => streams::copy_input(io::stdin(), control),
            None => {}
        }
    }

    async fn on_signal(&mut self, signal: Signal) {
        match signal.name() {
            "SIGWINCH" => {
                self.wiring.terminal.iter().for_each(|tty| self.control.resize(tty.size()))
            }
            #[cfg(unix)]
            "SIGTSTP" => self.suspend().await,
            // With no program to take the signal, it is for us.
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
        self.leave_at.get_or_insert(Instant::now() + LAST_WAIT);
    }

    /// Stops the program and this process, until the shell continues us.
    #[cfg(unix)]
    async fn suspend(&mut self) {
        let tell = |state: &Self, name| {
            Signal::named(name)
                .into_iter()
                .filter(|_| state.started)
                .for_each(|s| state.forward(s));
        };
        tell(self, "SIGSTOP");
        tokio::time::sleep(SUSPEND_WAIT).await;
        let was_raw = self.wiring.terminal.is_some() && self.modes.take().is_some();
        let _ =
            rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::STOP);
        if let Some(terminal) = self.wiring.terminal.as_ref().filter(|_| was_raw) {
            self.modes = terminal.raw().ok();
        }
        tell(self, "SIGCONT");
    }
}
