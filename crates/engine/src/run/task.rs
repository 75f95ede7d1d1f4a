//! What a run holds while it goes on.

use std::sync::Arc;
use std::time::Instant;

use crate::capture::Capture;
use crate::model::caller::Host;
use crate::model::event::Event;
use crate::model::not_run::NotRun;
use crate::os::helpers::Helpers;
use crate::os::workspace::{Workspace, Workspaces};
use crate::run::activity::{Activities, ActivityHandle, State};
use crate::run::handle::{Controls, Observer};
use crate::run::log::RunLog;
use crate::run::queue::{Line, Ticket};

/// The parts of the engine that every step of a run may use.
pub(crate) struct Services {
    pub host: Host,
    pub activities: Arc<Activities>,
    pub workspaces: Workspaces,
    pub helpers: Helpers,
}

/// One run's state. The pipeline owns it, and lends it to each step.
pub(crate) struct Task {
    pub services: Arc<Services>,
    pub workspace: Arc<Workspace>,
    /// Shared with whatever the run leaves behind, which keeps the run on the list.
    pub activity: Arc<ActivityHandle>,
    pub controls: Controls,
    pub capture: Capture,
    pub observer: Observer,
    pub ticket: Ticket,
    pub log: RunLog,
    /// When it was asked for, or answered at the prompt.
    pub sent: Instant,
    /// When its first program started.
    pub started: Option<Instant>,
    /// For the result, however the run ends.
    pub warnings: Vec<String>,
}

impl Task {
    pub fn id(&self) -> u64 {
        self.activity.id
    }

    /// Waits for `future`, unless the run is cancelled before it is done or by then.
    pub fn unless_cancelled<F: Future>(
        &self,
        future: F,
    ) -> impl Future<Output = Result<F::Output, NotRun>> + use<F> {
        let cancel = self.activity.cancel.clone();
        async move {
            match cancel.run_until_cancelled(future).await {
                Some(output) if !cancel.is_cancelled() => Ok(output),
                _ => Err(NotRun::Cancelled),
            }
        }
    }

    /// Moves to a line of the queue, and waits for the run's turn there.
    pub async fn wait_in(&mut self, line: Line) -> Result<(), NotRun> {
        let turn = self.ticket.join(line);
        self.unless_cancelled(turn).await
    }

    /// Says that a program of this run is now running.
    pub fn running(&mut self, pid: Option<u32>) {
        self.activity.update(|activity| {
            activity.state = State::Running;
            activity.pid = pid;
        });
        self.log.write("program_started", &[("pid", &pid)]);
        if self.started.is_none() {
            self.started = Some(Instant::now());
            self.observer.tell(Event::Started { pid });
        }
    }

    /// How wide the person's window for its output is, if they have one.
    pub fn columns(&self) -> Option<u16> {
        self.controls.size.borrow().map(|size| size.columns)
    }

    /// The time since its first program started.
    pub fn elapsed_ms(&self) -> Option<u64> {
        self.started.map(|started| started.elapsed().as_millis() as u64)
    }

    /// Whether something that it started is still being followed.
    pub fn has_leftovers(&self) -> bool {
        Arc::strong_count(&self.activity) > 1
    }
}
