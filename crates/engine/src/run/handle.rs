//! The two ends of a run: the caller's handle, and what the task that owns the run holds.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use runcode_base::deadline::until;
use runcode_base::sync::lock;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::base::error::Error;
use crate::base::limits;
use crate::base::signal::Signal;
use crate::model::caller::Size;
use crate::model::event::Event;
use crate::model::plan::Plan;
use crate::model::result::RunResult;

/// How many signals can wait for the program to start.
const WAITING_SIGNALS: usize = 64;
/// What a write costs beyond its bytes, so that a flood of tiny ones is bounded too.
const WRITE_OVERHEAD: usize = 16;

/// A request on its way. Dropping the handle does not stop the run.
#[derive(Clone)]
pub struct Run(Arc<Handle>);

struct Handle {
    id: u64,
    cancel: CancellationToken,
    lifted: CancellationToken,
    input: Mutex<Option<mpsc::UnboundedSender<Written>>>,
    input_room: Arc<Semaphore>,
    signals: mpsc::Sender<Signal>,
    size: watch::Sender<Option<Size>>,
    progress: watch::Sender<Progress>,
    finished: (Mutex<()>, Condvar),
}

#[derive(Default)]
struct Progress {
    plan: Option<Arc<Plan>>,
    started: bool,
    result: Option<Arc<RunResult>>,
}

/// Input that the program has not taken yet. It counts against the limit until it is dropped.
pub(crate) struct Written {
    pub bytes: Vec<u8>,
    _room: OwnedSemaphorePermit,
}

/// The task's end of the caller's input, signals and resizes.
pub(crate) struct Controls {
    /// Closed at the end of input.
    pub input: mpsc::UnboundedReceiver<Written>,
    pub signals: mpsc::Receiver<Signal>,
    pub size: watch::Receiver<Option<Size>>,
    /// Cancelled once the run is to have no timeout.
    pub lifted: CancellationToken,
}

/// Waits for the deadline of a timeout, or for ever if that has been lifted by then.
pub(crate) async fn timeout_at(deadline: Option<Instant>, lifted: Option<&CancellationToken>) {
    until(deadline).await;
    if lifted.is_some_and(CancellationToken::is_cancelled) {
        std::future::pending().await
    }
}

impl Run {
    pub(crate) fn new(
        id: u64,
        cancel: CancellationToken,
        takes_input: bool,
        size: Option<Size>,
    ) -> (Self, Controls) {
        let (input, input_end) = mpsc::unbounded_channel();
        let (signals, signals_end) = mpsc::channel(WAITING_SIGNALS);
        let (size, size_end) = watch::channel(size);
        let lifted = CancellationToken::new();
        let handle = Handle {
            id,
            cancel,
            lifted: lifted.clone(),
            input: Mutex::new(takes_input.then_some(input)),
            input_room: Arc::new(Semaphore::new(limits::UNREAD_INPUT + WRITE_OVERHEAD)),
            signals,
            size,
            progress: watch::Sender::default(),
            finished: Default::default(),
        };
        (
            Self(Arc::new(handle)),
            Controls { input: input_end, signals: signals_end, size: size_end, lifted },
        )
    }

    /// Its id, which no other run of this engine has.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// Withdraws it, stops it, or ends what it left behind.
    pub fn cancel(&self) {
        self.0.cancel.cancel();
    }

    /// Lets it go on past its timeout.
    pub fn lift_timeout(&self) {
        self.0.lifted.cancel();
    }

    /// Gives the program input, if its `stdin` is open and it has not fallen too far behind.
    pub fn write(&self, bytes: Vec<u8>) -> Result<(), Error> {
        let room = Arc::clone(&self.0.input_room).try_acquire_many_owned(Self::cost(&bytes)?);
        self.send(Written { bytes, _room: room.map_err(|_| Error::input_full())? })
    }

    /// Like [`Self::write`], but waits for the program to catch up.
    pub async fn write_when_ready(&self, bytes: Vec<u8>) -> Result<(), Error> {
        let room = Arc::clone(&self.0.input_room).acquire_many_owned(Self::cost(&bytes)?).await;
        self.send(Written { bytes, _room: room.map_err(|_| closed_input())? })
    }

    /// Waits until a write of so many bytes would not be refused for lack of room.
    pub(crate) async fn room_for(&self, size: usize) {
        let cost = size.min(limits::UNREAD_INPUT) + WRITE_OVERHEAD;
        drop(self.0.input_room.acquire_many(cost as u32).await);
    }

    fn cost(bytes: &[u8]) -> Result<u32, Error> {
        crate::model::request::check_size("input", bytes.len(), limits::UNREAD_INPUT)?;
        Ok((bytes.len() + WRITE_OVERHEAD) as u32)
    }

    fn send(&self, written: Written) -> Result<(), Error> {
        let input = lock(&self.0.input);
        input.as_ref().and_then(|input| input.send(written).ok()).ok_or_else(closed_input)
    }

    /// Whether a write can still reach the program.
    pub fn takes_input(&self) -> bool {
        lock(&self.0.input).as_ref().is_some_and(|input| !input.is_closed())
    }

    /// Ends the program's input, after what was written.
    pub fn close_input(&self) {
        lock(&self.0.input).take();
    }

    /// Sends a signal to the program's process group, as soon as it has started.
    pub fn signal(&self, signal: Signal) -> Result<(), Error> {
        if cfg!(not(unix)) {
            return Err(Error::Unavailable("there are no signals on this system".into()));
        }
        self.0.signals.try_send(signal).map_err(|error| {
            Error::Unavailable(match error {
                mpsc::error::TrySendError::Full(_) => "too many signals are waiting".into(),
                mpsc::error::TrySendError::Closed(_) => "the run has ended".into(),
            })
        })
    }

    /// Sets the size of its terminal.
    pub fn resize(&self, size: Size) {
        self.0.size.send_replace(Some(size));
    }

    /// What was approved.
    pub fn plan(&self) -> Option<Arc<Plan>> {
        self.0.progress.borrow().plan.clone()
    }

    /// Its result, if it has ended.
    pub fn result(&self) -> Option<Arc<RunResult>> {
        self.0.progress.borrow().result.clone()
    }

    pub(crate) fn has_started(&self) -> bool {
        self.0.progress.borrow().started
    }

    /// Waits until it has been approved or has ended.
    pub(crate) async fn approved(&self) {
        let mut progress = self.0.progress.subscribe();
        drop(progress.wait_for(|now| now.plan.is_some() || now.result.is_some()).await);
    }

    /// Waits until it has started or ended.
    pub async fn started(&self) {
        let mut progress = self.0.progress.subscribe();
        drop(progress.wait_for(|now| now.started || now.result.is_some()).await);
    }

    /// Waits for its result.
    pub async fn finished(&self) -> Arc<RunResult> {
        let mut progress = self.0.progress.subscribe();
        drop(progress.wait_for(|now| now.result.is_some()).await);
        // The sender is in `self`, so the wait ends in no other way.
        self.result().unwrap_or_default()
    }

    /// Blocks until there is a result.
    pub fn wait(&self) -> Arc<RunResult> {
        let (mutex, finished) = &self.0.finished;
        let mut guard = lock(mutex);
        loop {
            if let Some(result) = self.result() {
                return result;
            }
            guard = finished.wait(guard).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

pub(crate) fn closed_input() -> Error {
    Error::Unavailable("the run's input is not open".into())
}

/// Passes on a run's events, to its handle and to its caller.
#[derive(Clone)]
pub(crate) struct Observer {
    run: Run,
    listener: Option<Arc<dyn Fn(u64, Event) + Send + Sync>>,
}

impl Observer {
    pub fn new(run: Run, listener: Option<Box<dyn Fn(u64, Event) + Send + Sync>>) -> Self {
        Self { run, listener: listener.map(Arc::from) }
    }

    pub fn tell(&self, event: Event) {
        let Handle { id, progress, finished, .. } = &*self.run.0;
        match &event {
            Event::Approved(plan) => progress.send_modify(|now| now.plan = Some(Arc::clone(plan))),
            Event::Started { .. } => progress.send_modify(|now| now.started = true),
            Event::Finished(result) => {
                progress.send_modify(|now| now.result = Some(Arc::clone(result)));
                // Taking the lock means that `wait` has either seen the result or is waiting.
                drop(lock(&finished.0));
                finished.1.notify_all();
            }
            _ => {}
        }
        if let Some(listener) = &self.listener {
            listener(*id, event);
        }
    }
}
