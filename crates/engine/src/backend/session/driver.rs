//! A driver's process, and the ways in which it can be lost.

use std::time::Duration;

use runcode_languages::session::Protocol;
use tokio_util::sync::CancellationToken;

use super::channel::Channel;
use crate::base::signal::Signal;
use crate::capture::Capture;
use crate::model::event::Stream;
use crate::os::launch::{Exit, Tree};
use crate::process::ending::Ending;
use crate::process::outputs::Outputs;

/// Long enough for the supervisor to pass on a signal, which it does not confirm.
const SIGNAL_DELAY: Duration = Duration::from_millis(50);
/// The exit code of a run that the engine could not hand to its driver.
pub const UNDELIVERED: i32 = 125;

pub struct DriverProcess {
    pub protocol: Protocol,
    pub channel: Channel,
    pub tree: Box<dyn Tree>,
    pub pid: Option<u32>,
    /// What it writes between runs, and the capture of the run that this is shown with.
    pub between: Option<(Outputs, Capture)>,
    /// Cancelled when the interpreter should end.
    pub ended: CancellationToken,
    /// The current run has interrupted it.
    signalled: bool,
}

impl DriverProcess {
    pub fn new(
        protocol: Protocol,
        channel: Channel,
        tree: Box<dyn Tree>,
        pid: Option<u32>,
        ended: CancellationToken,
    ) -> Self {
        Self { protocol, channel, tree, pid, between: None, ended, signalled: false }
    }

    pub fn interrupt(&mut self, signal: Signal) {
        self.signalled = true;
        self.channel.interrupt();
        self.tree.signal(signal);
    }

    /// Puts back what a cleaner has taken from its folder. If that fails, the driver is of no more use.
    pub fn restore(&mut self, capture: &mut Capture) -> Result<(), DriverLost> {
        self.channel.restore().map_err(|error| {
            let why = format!("could not write to {}: {error}", self.channel.dir);
            DriverLost::unreachable(&why, capture)
        })
    }

    /// Waits for an interrupt that may still be on its way, so that it can't hit a later step.
    pub async fn await_pending_signal(&mut self) {
        if std::mem::take(&mut self.signalled) {
            tokio::time::sleep(SIGNAL_DELAY).await;
        }
    }
}

/// Passes on some of [`DriverProcess::between`].
pub async fn copy_between(between: &mut Option<(Outputs, Capture)>) {
    match between {
        Some((outputs, capture)) => outputs.copy(capture).await,
        None => std::future::pending().await,
    }
}

/// Why the driver can't be used any more.
#[derive(Clone, Copy)]
pub enum DriverLost {
    Exited {
        exit: Exit,
        alone: bool,
    },
    /// It has to be ended, for this reason.
    Stopped(Ending),
}

impl DriverLost {
    /// The engine can't reach the driver, and says why in the run's errors.
    pub fn unreachable(why: &str, capture: &mut Capture) -> Self {
        capture.push(Stream::Stderr, format!("{why}\n").as_bytes());
        Self::Stopped(Ending::Exited(Exit::Code(UNDELIVERED)))
    }

    pub fn ending(self) -> Ending {
        match self {
            Self::Exited { exit, .. } => Ending::Exited(exit),
            Self::Stopped(ending) => ending,
        }
    }
}
