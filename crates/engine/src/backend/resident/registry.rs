//! The residents by name, and who looks after each between runs.
//!
//! The queue lets only one run at a time ask for a resident, so nothing here waits for a turn.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use runcode_base::sync::lock;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::memory::Memory;
use crate::base::limits;
use crate::gate::Approved;
use crate::model::caller::Caller;
use crate::model::checked::CheckedRequest;
use crate::model::not_run::NotRun;
use crate::plan::draft::Draft;
use crate::run::activity::{ActivityHandle, State};
use crate::run::task::Task;

/// What tells one resident from another.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub name: String,
    pub language: String,
    pub target: Option<String>,
}

/// An interpreter that stays alive between runs.
pub trait Resident: Send + 'static {
    /// Looks after it between runs, and returns if it dies. Cancelling this loses nothing.
    fn idle(&mut self) -> impl Future<Output = ()> + Send;
    /// Ends it, and waits a while for that.
    fn end(self) -> impl Future<Output = ()> + Send;
}

/// What planning needs to know of a resident that is alive.
#[derive(Clone)]
pub struct ResidentInfo {
    pub sandbox: bool,
    pub started_by: Caller,
    pub argv: Vec<String>,
    pub cwd: String,
    pub memory: Memory,
    /// Cancelled when it should end, or has.
    ended: CancellationToken,
}

impl ResidentInfo {
    /// Whether the person's run would be confined only because an agent started this.
    pub fn is_agents_sandbox_for(&self, checked: &CheckedRequest) -> bool {
        let is_persons = checked.caller == Caller::User && !checked.wants_sandbox();
        is_persons && self.sandbox && self.started_by == Caller::Agent
    }

    /// Makes a plan say what its run will find there.
    pub fn describe(&self, draft: &mut Draft) {
        let plan = &mut draft.plan;
        plan.session_live = true;
        plan.sandbox = self.sandbox;
        plan.leaves_sandbox = draft.checked.wants_sandbox() && !self.sandbox;
        plan.enters_agents_sandbox = self.is_agents_sandbox_for(draft.checked);
        plan.argv.clone_from(&self.argv);
        if draft.checked.request.cwd.is_none() {
            plan.cwd.clone_from(&self.cwd);
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{} sessions are alive: reset one first", limits::SESSIONS)]
struct TooManyResidents;

/// A resident between runs. A task of its own looks after it, and gives it back when woken.
struct Parked<T> {
    wake: oneshot::Sender<()>,
    keeper: JoinHandle<Fate<T>>,
}

/// What became of a parked resident.
enum Fate<T> {
    Alive(T, ActivityHandle),
    Stopped,
    Died,
}

struct Slot<T> {
    parked: Mutex<Option<Parked<T>>>,
    info: Mutex<Option<ResidentInfo>>,
    has_untold_death: AtomicBool,
}

impl<T> Slot<T> {
    fn info(&self) -> Option<ResidentInfo> {
        lock(&self.info).clone().filter(|info| !info.ended.is_cancelled())
    }
}

pub struct Registry<T>(Mutex<BTreeMap<Key, Arc<Slot<T>>>>);

impl<T> Default for Registry<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Resident> Registry<T> {
    /// What is known of the resident, if it is alive.
    pub fn info(&self, key: &Key) -> Option<ResidentInfo> {
        lock(&self.0).get(key)?.info()
    }

    fn slot(&self, key: &Key) -> Result<Arc<Slot<T>>, NotRun> {
        let mut slots = lock(&self.0);
        if !slots.contains_key(key) && slots.len() >= limits::SESSIONS {
            let is_leased = |slot: &Arc<Slot<T>>| Arc::strong_count(slot) > 1;
            slots.retain(|_, slot| is_leased(slot) || slot.info().is_some());
            if slots.len() >= limits::SESSIONS {
                return Err(NotRun::failed(TooManyResidents));
            }
        }
        let new = || {
            Arc::new(Slot {
                parked: Mutex::default(),
                info: Mutex::default(),
                has_untold_death: AtomicBool::default(),
            })
        };
        Ok(Arc::clone(slots.entry(key.clone()).or_insert_with(new)))
    }

    /// Gives a run whose turn it is the resident, if that is alive, and the lease to return it with.
    pub async fn lease(&self, key: Key) -> Result<(Lease<T>, Option<T>), NotRun> {
        let slot = self.slot(&key)?;
        let parked = lock(&slot.parked).take();
        let fate = match parked {
            Some(Parked { wake, keeper }) => {
                drop(wake);
                keeper.await.unwrap_or(Fate::Died)
            }
            None => Fate::Stopped,
        };
        let had_died =
            slot.has_untold_death.swap(false, Ordering::Relaxed) || matches!(fate, Fate::Died);
        let (resident, activity) = match fate {
            Fate::Alive(resident, activity) => (Some(resident), Some(activity)),
            Fate::Stopped | Fate::Died => (None, None),
        };
        Ok((Lease { key, slot, activity, had_died }, resident))
    }
}

/// One run's use of a resident. Unless [`Self::park`] ends it, the resident counts as gone.
pub struct Lease<T> {
    key: Key,
    slot: Arc<Slot<T>>,
    /// The resident's own entry in the list, once it has one.
    activity: Option<ActivityHandle>,
    had_died: bool,
}

impl<T: Resident> Lease<T> {
    pub fn info(&self) -> Option<ResidentInfo> {
        self.slot.info()
    }

    pub fn memory(&self) -> Memory {
        self.info().map(|info| info.memory).unwrap_or_default()
    }

    /// Lists a resident that is about to start. It must end when the token is cancelled.
    pub fn register(
        &mut self,
        approved: &Approved,
        task: &Task,
    ) -> Result<CancellationToken, NotRun> {
        let plan = &approved.plan;
        let title = self.key.name.replace(char::is_control, " ");
        let activity = task.services.activities.add(plan.caller, title).map_err(NotRun::failed)?;
        activity.update(|entry| {
            entry.state = State::Session;
            entry.language.clone_from(&self.key.language);
            entry.sandbox = plan.sandbox;
            entry.is_kernel = plan.kernel.is_some();
            entry.target.clone_from(&plan.target);
        });
        task.log.write(
            "resident_starting",
            &[("resident", &activity.id), ("had_died", &self.had_died)],
        );
        let ended = activity.cancel.clone();
        *lock(&self.slot.info) = Some(ResidentInfo {
            sandbox: plan.sandbox,
            started_by: plan.caller,
            argv: plan.argv.clone(),
            cwd: plan
                .target
                .as_ref()
                .map_or(approved.checked.cwd.to_string_lossy().into_owned(), |_| plan.cwd.clone()),
            memory: Memory::default(),
            ended: ended.clone(),
        });
        self.activity = Some(activity);
        Ok(ended)
    }

    pub fn set_pid(&self, pid: Option<u32>) {
        if let Some(activity) = &self.activity {
            activity.update(|entry| entry.pid = pid);
        }
    }

    /// Notes the resident's working folder.
    pub fn set_cwd(&self, cwd: &str) {
        if let Some(info) = &mut *lock(&self.slot.info) {
            cwd.clone_into(&mut info.cwd);
        }
    }

    /// Warns the run if the resident before this one died between runs, which nobody has been told.
    pub fn warn_of_death(&self, task: &mut Task) {
        if self.had_died {
            let warning = "the session had died and its state was lost, so this ran in a new one";
            task.warnings.push(warning.into());
        }
    }

    /// Ends a run that found no resident and may start none. The next run still hears of a death.
    pub fn give_up(self) {
        self.slot.has_untold_death.store(self.had_died, Ordering::Relaxed);
    }

    /// Keeps the resident for the next run.
    pub fn park(mut self, mut resident: T) {
        let Some(activity) = self.activity.take() else { return };
        let (wake, woken) = oneshot::channel();
        let keeper = tokio::spawn(async move {
            let fate = tokio::select! {
                biased;
                () = activity.cancel.cancelled() => Fate::Stopped,
                () = resident.idle() => Fate::Died,
                _ = woken => return Fate::Alive(resident, activity),
            };
            activity.cancel.cancel();
            resident.end().await;
            fate
        });
        *lock(&self.slot.parked) = Some(Parked { wake, keeper });
    }
}

impl<T> Drop for Lease<T> {
    fn drop(&mut self) {
        if let Some(activity) = &self.activity {
            activity.cancel.cancel();
        }
    }
}
