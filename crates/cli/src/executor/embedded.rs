//! An engine in this process.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use runcode_engine::tools::Call;
use runcode_engine::{
    Approver, BoxFuture, Caller, Context, Engine, Env, Event, Feed, Host, Launcher, Options,
    Request, Run, Signal, Size, Supervisor,
};
use serde_json::Value;
use tokio::sync::{Semaphore, mpsc};

use super::contract::{Executor, StartOptions};
use super::execution::{Control, Execution, Outcome, Update};
use crate::failure::Failure;

/// With this first argument the binary is its own supervisor, so that a copy of it works alone.
pub const AS_SUPERVISOR: &str = "--as-supervisor";
/// The most output in one update.
const PORTION: usize = 256 << 10;
/// Long enough for a stop to reach SIGKILL.
const STOP_TIME: Duration = Duration::from_secs(3);

pub struct Embedded {
    engine: Arc<Engine>,
    caller: Caller,
    root: PathBuf,
    env: Env,
}

/// This very binary, as the launcher of programs.
pub fn supervisor() -> Result<Supervisor, Failure> {
    let path = std::env::current_exe()
        .map_err(|error| Failure::unavailable(error).about("runcode can't find its own file"))?;
    Ok(Supervisor::with_arguments(path, vec![AS_SUPERVISOR.into()]))
}

/// The plugin's folder in Neovim's `stdpath("state")`, so that both keep one history.
fn state_folder() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let base = variable("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let mut app = variable("NVIM_APPNAME").unwrap_or_else(|| "nvim".into());
    let default = if cfg!(windows) {
        app.push("-data");
        variable("LOCALAPPDATA").map(PathBuf::from)
    } else {
        std::env::home_dir().map(|home| home.join(".local/state"))
    };
    Some(base.or(default)?.join(app).join("runcode"))
}

impl Embedded {
    pub fn new(
        options: Options,
        root: PathBuf,
        caller: Caller,
        launcher: impl Launcher,
        approver: impl Approver,
    ) -> Result<Self, Failure> {
        let host = Host { state: state_folder(), ..Host::default() };
        let engine = Arc::new(Engine::new(options, host, launcher, approver)?);
        Ok(Self { engine, caller, root, env: std::env::vars_os().collect() })
    }

    /// A context that passes on a run's progress, and drops the sender when the run is closed.
    fn context(&self, updates: mpsc::UnboundedSender<Update>) -> Context {
        let updates = Mutex::new(Some(updates));
        let mut context = Context::new(self.caller, &self.root, self.env.clone());
        context.on_event = Some(Box::new(move |_, event| {
            let Ok(mut updates) = updates.lock() else { return };
            let update = match event {
                Event::Started { pid } => Update::Started { pid },
                Event::Step { step, steps } => Update::Step { step, steps },
                Event::Closed => {
                    *updates = None;
                    return;
                }
                _ => return,
            };
            if let Some(updates) = &*updates {
                drop(updates.send(update));
            }
        }));
        context
    }

    /// The context for a request, and the function that makes an execution of its run.
    fn prepare(&self, options: StartOptions) -> (Context, impl FnOnce(Run) -> Execution) {
        let (updates, receiver) = mpsc::unbounded_channel();
        let feed = options.stream_output.then(Feed::lossless);
        let mut context = self.context(updates.clone());
        context.feeds.extend(feed.clone());
        context.size = options.terminal_size;
        (context, move |run| {
            let running = Arc::new(EmbeddedRun { run, feed, credit: Semaphore::new(1) });
            tokio::spawn(Arc::clone(&running).report(updates));
            Execution::new(receiver, running)
        })
    }
}

impl Executor for Embedded {
    fn options(&self) -> BoxFuture<'_, Result<Options, Failure>> {
        Box::pin(async { Ok(self.engine.options()) })
    }

    fn start(
        &self,
        request: Request,
        options: StartOptions,
    ) -> BoxFuture<'_, Result<Execution, Failure>> {
        Box::pin(async move {
            let (context, follow) = self.prepare(options);
            Ok(follow(self.engine.submit(request, context)?))
        })
    }

    fn start_all(
        &self,
        requests: Vec<Request>,
        options: StartOptions,
    ) -> BoxFuture<'_, Result<Vec<Execution>, Failure>> {
        Box::pin(async move {
            let (contexts, follows): (Vec<_>, Vec<_>) =
                requests.iter().map(|_| self.prepare(options)).unzip();
            let runs = self.engine.submit_all(requests.into_iter().zip(contexts).collect())?;
            Ok(runs.into_iter().zip(follows).map(|(run, follow)| follow(run)).collect())
        })
    }

    fn call(&self, name: String, arguments: Value) -> BoxFuture<'_, Result<Execution, Failure>> {
        Box::pin(async move {
            let (updates, receiver) = mpsc::unbounded_channel();
            let context = self.context(updates.clone());
            let on_reply = move |reply| drop(updates.send(Update::Reply(reply)));
            let call = self.engine.call_tool(&name, arguments, context, on_reply);
            Ok(Execution::new(receiver, Arc::new(call)))
        })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        let engine = Arc::clone(&self.engine);
        Box::pin(async {
            drop(tokio::task::spawn_blocking(move || engine.shutdown(STOP_TIME)).await);
        })
    }
}

struct EmbeddedRun {
    run: Run,
    feed: Option<Feed>,
    /// A permit for each portion of output that the reader has asked for.
    credit: Semaphore,
}

impl EmbeddedRun {
    /// Sends the output, as fast as it is asked for, and then the result.
    async fn report(self: Arc<Self>, updates: mpsc::UnboundedSender<Update>) {
        while let Some(feed) = &self.feed
            && let Ok(credit) = self.credit.acquire().await
        {
            feed.readable().await;
            let taken = feed.take(PORTION);
            if !taken.chunks.is_empty() {
                credit.forget();
                drop(updates.send(Update::Output(taken.chunks)));
            }
            if taken.ended {
                break;
            }
        }
        let result = self.run.finished().await;
        let blames_sandbox = result.blames_sandbox();
        drop(updates.send(Update::Finished(Outcome { result, blames_sandbox })));
    }
}

impl Control for EmbeddedRun {
    fn cancel(&self) {
        self.run.cancel();
    }

    fn request_output(&self) {
        self.credit.add_permits(1);
    }

    fn write(&self, bytes: Option<Vec<u8>>) -> BoxFuture<'_, Result<(), Failure>> {
        Box::pin(async {
            match bytes {
                Some(bytes) => self.run.write_when_ready(bytes).await?,
                None => self.run.close_input(),
            }
            Ok(())
        })
    }

    fn signal(&self, signal: Signal) -> BoxFuture<'_, Result<(), Failure>> {
        Box::pin(async move { Ok(self.run.signal(signal)?) })
    }

    fn resize(&self, size: Size) {
        self.run.resize(size);
    }

    fn discard_output(&self) {
        self.credit.close();
        self.feed.iter().for_each(Feed::close);
    }
}

impl Control for Call {
    fn cancel(&self) {
        Self::cancel(self);
    }
}
