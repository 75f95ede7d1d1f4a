//! The list of what is going on.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use runcode_base::sync::lock;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::base::error::Error;
use crate::base::limits;
use crate::model::caller::Caller;
use crate::run::handle::Run;

/// What an [`Activity`] is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Waiting at the prompt.
    Asking,
    /// Waiting for its turn.
    Queued,
    /// Running.
    Running,
    /// The run has ended, but something that it started has not.
    LeftBehind,
    /// A live interpreter.
    Session,
}

/// A run that has not gone yet, or a live interpreter.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Activity {
    /// What [`Engine::stop`](crate::Engine::stop) takes.
    pub id: u64,
    /// What it is doing.
    pub state: State,
    /// Who started it.
    pub caller: Caller,
    /// Its language, or its shell.
    pub language: String,
    /// The first line of its code, or a session's name.
    pub title: String,
    /// Its program's process id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    /// For how long it has been in this state.
    pub elapsed_ms: u64,
    /// It is in the sandbox.
    pub sandbox: bool,
    /// For a live interpreter: it is a Jupyter kernel.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_kernel: bool,
    /// For a live interpreter: the machine that it is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

struct Entry {
    activity: Activity,
    since: Instant,
    cancel: CancellationToken,
    /// A live interpreter has none.
    run: Option<Run>,
    /// Cancelled when the entry leaves the list.
    gone: CancellationToken,
}

#[derive(Default)]
pub(crate) struct Activities {
    entries: Mutex<BTreeMap<u64, Entry>>,
    emptied: Condvar,
    last_id: AtomicU64,
    /// Cancelled at shutdown, and the parent of every entry's token.
    closing: CancellationToken,
}

impl Activities {
    /// Adds a queued entry, which lasts as long as its handle.
    pub fn add(self: &Arc<Self>, caller: Caller, title: String) -> Result<ActivityHandle, Error> {
        let mut entries = lock(&self.entries);
        if self.closing.is_cancelled() {
            return Err(Error::Unavailable("runcode is shutting down".into()));
        }
        if entries.len() >= limits::LIVE_RUNS {
            let limit = limits::LIVE_RUNS;
            return Err(Error::Unavailable(format!("too many runs: the limit is {limit} at once")));
        }
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let (state, language) = (State::Queued, String::new());
        let activity = Activity {
            id,
            state,
            caller,
            language,
            title,
            pid: None,
            elapsed_ms: 0,
            sandbox: false,
            is_kernel: false,
            target: None,
        };
        let cancel = self.closing.child_token();
        let entry = Entry {
            activity,
            since: Instant::now(),
            cancel: cancel.clone(),
            run: None,
            gone: CancellationToken::new(),
        };
        entries.insert(id, entry);
        Ok(ActivityHandle { id, cancel, activities: Arc::clone(self) })
    }

    pub fn list(&self) -> Vec<Activity> {
        let timed = |entry: &Entry| Activity {
            elapsed_ms: entry.since.elapsed().as_millis() as u64,
            ..entry.activity.clone()
        };
        lock(&self.entries).values().map(timed).collect()
    }

    /// Whether the run, or anything that it started, is still going.
    pub fn has(&self, id: u64) -> bool {
        lock(&self.entries).contains_key(&id)
    }

    /// The run with this id, while it is on the list.
    pub fn run(&self, id: u64) -> Option<Run> {
        lock(&self.entries).get(&id)?.run.clone()
    }

    /// Waits until the run, and everything that it started, has gone.
    pub async fn gone(&self, id: u64) {
        let gone = lock(&self.entries).get(&id).map(|entry| entry.gone.clone());
        if let Some(gone) = gone {
            gone.cancelled().await;
        }
    }

    /// Cancels the entries that `chosen` picks, and says how many there were.
    pub fn stop(&self, chosen: impl Fn(&Activity) -> bool) -> usize {
        let entries = lock(&self.entries);
        let chosen = entries.values().filter(|entry| chosen(&entry.activity));
        chosen.inspect(|entry| entry.cancel.cancel()).count()
    }

    /// Cancels everything, takes no more, and waits a while for it all to go.
    pub fn close(&self, timeout: Duration) {
        self.closing.cancel();
        let entries = lock(&self.entries);
        drop(self.emptied.wait_timeout_while(entries, timeout, |entries| !entries.is_empty()));
    }
}

/// Keeps one entry on the list, and changes it.
pub(crate) struct ActivityHandle {
    pub id: u64,
    /// Cancelled when it should end.
    pub cancel: CancellationToken,
    activities: Arc<Activities>,
}

impl ActivityHandle {
    pub fn update(&self, change: impl FnOnce(&mut Activity)) {
        if let Some(entry) = lock(&self.activities.entries).get_mut(&self.id) {
            let before = entry.activity.state;
            change(&mut entry.activity);
            if entry.activity.state != before {
                entry.since = Instant::now();
            }
        }
    }

    /// Lets [`Activities::run`] find the entry's run.
    pub fn attach(&self, run: Run) {
        if let Some(entry) = lock(&self.activities.entries).get_mut(&self.id) {
            entry.run = Some(run);
        }
    }

    pub fn set(&self, state: State) {
        self.update(|activity| activity.state = state);
    }
}

impl Drop for ActivityHandle {
    fn drop(&mut self) {
        let mut entries = lock(&self.activities.entries);
        if let Some(entry) = entries.remove(&self.id) {
            entry.gone.cancel();
        }
        if entries.is_empty() {
            self.activities.emptied.notify_all();
        }
    }
}
