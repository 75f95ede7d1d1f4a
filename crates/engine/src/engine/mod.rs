//! The engine, and the thread that it works on.

mod batch;
mod in_editor;
mod inspect;
mod locate;
mod permissions;
mod undo;
mod watch;

use std::io;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use runcode_base::sync::{self, lock};
use runcode_languages::Table;
use tokio::sync::oneshot;

use crate::backend::Backends;
use crate::base::error::Error;
use crate::base::limits;
use crate::gate::Gate;
use crate::history::{History, HistoryEntry};
use crate::model::approval::Approver;
use crate::model::caller::Host;
use crate::model::checked::CheckedRequest;
use crate::model::options::Options;
use crate::model::request::Request;
use crate::model::settings::Settings;
use crate::os::helpers::Helpers;
use crate::os::launch::Launcher;
use crate::os::workspace::Workspaces;
use crate::pipeline::delivery::Delivery;
use crate::pipeline::stages::Pipeline;
use crate::run::activity::{Activity, State};
use crate::run::background::BackgroundRuns;
use crate::run::context::Context;
use crate::run::handle::Run;
use crate::run::queue::Queue;
use crate::run::shared_runs::SharedRuns;
use crate::run::task::Services;
use crate::undo::snapshots::Snapshots;

/// Parsers recurse, and an overflow would take the editor with it.
const STACK: usize = 16 << 20;
/// Long enough for a stop to reach SIGKILL.
const STOP_TIME: Duration = Duration::from_secs(3);

/// The executor. Dropping it ends every run.
pub struct Engine {
    pub(crate) pipeline: Arc<Pipeline>,
    backends: Backends,
    pub(crate) background_runs: Arc<BackgroundRuns>,
    runtime: tokio::runtime::Handle,
    settings: Mutex<Arc<Settings>>,
    /// Dropping the sender ends the thread.
    thread: Mutex<Option<(oneshot::Sender<()>, JoinHandle<()>)>>,
}

impl Engine {
    /// Starts an engine.
    pub fn new(
        options: Options,
        host: Host,
        launcher: impl Launcher,
        approver: impl Approver,
    ) -> Result<Self, Error> {
        Self::with_parts(options, host, Arc::new(launcher), Box::new(approver))
    }

    /// It is not generic, so the engine's loop is optimised even if the caller's crate is not.
    fn with_parts(
        options: Options,
        host: Host,
        launcher: Arc<dyn Launcher>,
        approver: Box<dyn Approver>,
    ) -> Result<Self, Error> {
        let settings = Mutex::new(Arc::new(Settings::new(options)?));
        let failed = |error| Error::Unavailable(format!("the engine could not start: {error}"));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .thread_stack_size(STACK)
            .build()
            .map_err(failed)?;
        let handle = runtime.handle().clone();
        let (end, ended) = oneshot::channel();
        let work = move || {
            let _ = runtime.block_on(ended);
            runtime.shutdown_background();
        };
        let thread = std::thread::Builder::new().name("runcode".into()).stack_size(STACK);
        let thread = Mutex::new(Some((end, thread.spawn(work).map_err(failed)?)));

        let helpers = Helpers::of(Arc::clone(&launcher));
        let pipeline = Arc::new(Pipeline {
            queue: Arc::new(Queue::new(limits::running())),
            gate: Gate::new(launcher, approver, host.state.as_deref()),
            snapshots: Arc::new(Snapshots::new(host.state.clone())),
            history: History::new(host.state.as_deref()),
            shared_runs: SharedRuns::default(),
            services: Arc::new(Services {
                host,
                activities: Arc::default(),
                workspaces: Workspaces::new(helpers.clone()),
                helpers,
            }),
        });
        pipeline.snapshots.prune_trash(&handle);
        Ok(Self {
            pipeline,
            backends: Backends::default(),
            background_runs: Arc::default(),
            runtime: handle,
            settings,
            thread,
        })
    }

    pub(crate) fn services(&self) -> &Arc<Services> {
        &self.pipeline.services
    }

    /// Starts a task on the engine's thread.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let _runtime = self.runtime.enter();
        sync::spawn(task);
    }

    /// Does slow work on a thread that nothing waits for.
    fn spawn_blocking(&self, work: impl FnOnce() + Send + 'static) {
        let _runtime = self.runtime.enter();
        sync::spawn_blocking(work);
    }

    /// Replaces the options for later requests. After an error the old ones stay.
    pub fn configure(&self, options: Options) -> Result<(), Error> {
        *lock(&self.settings) = Arc::new(Settings::new(options)?);
        Ok(())
    }

    pub(crate) fn settings(&self) -> Arc<Settings> {
        Arc::clone(&lock(&self.settings))
    }

    /// The options in force.
    pub fn options(&self) -> Options {
        self.settings().options.clone()
    }

    /// Looks at the languages, with the options' changes.
    pub fn with_languages<T>(&self, look: impl FnOnce(&Table) -> T) -> T {
        look(&self.settings().languages)
    }

    /// Sends a request on its way, and returns at once.
    pub fn submit(&self, request: Request, context: Context) -> Result<Run, Error> {
        self.start(self.check(request, &context)?, context)
    }

    /// The first half of [`Self::submit`].
    pub(crate) fn check(
        &self,
        request: Request,
        context: &Context,
    ) -> Result<CheckedRequest, Error> {
        CheckedRequest::new(request, context.requester(), self.settings())
    }

    /// The second half of [`Self::submit`].
    pub(crate) fn start(&self, checked: CheckedRequest, context: Context) -> Result<Run, Error> {
        let backend = self.backends.choose(&checked.destination);
        backend.check(&checked)?;
        let (delivery, run) = Delivery::accept(&self.pipeline, checked, context)?;
        self.spawn(delivery.run(backend));
        Ok(run)
    }

    /// Calls `done`, on the engine's thread, once the run has room for `size` bytes of input. It is
    /// for a caller that can't await [`Run::write_when_ready`].
    pub fn when_writable(&self, run: &Run, size: usize, done: impl FnOnce() + Send + 'static) {
        let run = run.clone();
        self.spawn(async move {
            run.room_for(size).await;
            done();
        });
    }

    /// The runs that have not gone yet and the live interpreters, oldest first.
    pub fn list(&self) -> Vec<Activity> {
        self.services().activities.list()
    }

    /// Stops one entry of the list, or without an id all but live interpreters. Says how many.
    pub fn stop(&self, id: Option<u64>) -> usize {
        let chosen =
            |entry: &Activity| id.map_or(entry.state != State::Session, |id| id == entry.id);
        self.services().activities.stop(chosen)
    }

    /// Ends the sessions and kernels of this name and language, or of any, so that the next run in
    /// each starts a new one. Says how many there were.
    pub fn reset(&self, name: Option<&str>, language: Option<&str>) -> usize {
        // The language may be given by an alias, or be one that only a kernel knows.
        let known =
            self.with_languages(|all| Some(all.resolve(language, "").ok()?.name().to_owned()));
        self.services().activities.stop(|entry| {
            let has_name = name.is_none_or(|name| name == entry.title);
            let has_language = language.is_none_or(|language| language == entry.language)
                || known.as_ref() == Some(&entry.language);
            entry.state == State::Session && has_name && has_language
        })
    }

    /// The recorded requests of every engine with this state folder, newest first.
    ///
    /// It fails if the file can't be read, and once after an entry could not be written.
    pub fn history(&self) -> io::Result<Vec<HistoryEntry>> {
        self.pipeline.history.read(self.settings().options.history.max_entries)
    }

    /// Stops everything and removes the temporary files, blocking for at most about `patience`.
    /// Whatever is still running by then, its supervisor ends alone.
    pub fn shutdown(&self, patience: Duration) {
        let Some((end, thread)) = lock(&self.thread).take() else { return };
        // From a callback on the engine's own thread, waiting would keep the runs from ending.
        let can_wait = thread.thread().id() != std::thread::current().id();
        self.services().activities.close(if can_wait { patience } else { Duration::ZERO });
        drop(end);
        if can_wait {
            let _ = thread.join();
        }
        self.pipeline.history.flush();
        self.services().workspaces.remove_all();
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.shutdown(STOP_TIME);
    }
}
