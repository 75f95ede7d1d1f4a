//! `runcode serve`: HTTP and the message protocol, on one executor and behind one token.

mod admit;
mod http;
mod http_mcp;
mod listen;
mod messages;
mod stream_run;
mod token;

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use runcode_engine::Request;
use tokio::net::TcpListener;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::listen::Protocol;
use self::token::Token;
use crate::arguments::{Serving, Setup};
use crate::executor::{Executor, Job, Wants};
use crate::failure::Failure;
use crate::signals::{self, Signals};
use crate::terminal;

/// The bytes of an HTTP body.
const BODY_LIMIT: usize = 16 << 20;
/// Open connections, to both servers together.
const CONNECTION_LIMIT: usize = 512;
/// Runs and tool calls that are asking, queued or running.
const RUN_LIMIT: usize = 256;
/// How long clients get, at the end, to read the results of their cancelled runs.
const FAREWELL: Duration = Duration::from_secs(1);
/// How the engine's errors begin, and what both protocols call those fields.
const FIELD_NAMES: [(&str, &str); 3] =
    [("cwd:", "directory:"), ("timeout_ms:", "timeout:"), ("stop_on_error:", "stopOnError:")];

/// What all connections share.
struct Server {
    executor: Arc<dyn Executor>,
    token: Token,
    /// The names that `Host` may have, beside this machine's addresses.
    hosts: Vec<String>,
    connections: Arc<Semaphore>,
    runs: Arc<Semaphore>,
    closing: CancellationToken,
    tasks: TaskTracker,
}

impl Server {
    /// A place among the runs.
    fn place(&self) -> Result<OwnedSemaphorePermit, Failure> {
        if self.closing.is_cancelled() {
            return Err(Failure::unavailable("the server is shutting down"));
        }
        Arc::clone(&self.runs).try_acquire_owned().map_err(|_| {
            Failure::unavailable(format!("too many runs: the limit is {RUN_LIMIT} at once"))
        })
    }

    /// Starts a run. A failure names fields as the protocols do.
    async fn start(
        &self,
        request: Request,
        wants: Wants,
    ) -> Result<(Job, OwnedSemaphorePermit), Failure> {
        let place = self.place()?;
        let job = self.executor.start(request, wants).await.map_err(|mut failure| {
            for (ours, theirs) in FIELD_NAMES {
                if failure.text.starts_with(ours) {
                    failure.text.replace_range(..ours.len(), theirs);
                }
            }
            failure
        })?;
        Ok((job, place))
    }
}

pub async fn run(setup: &Setup, serving: Serving) -> Result<u8, Failure> {
    let Serving { mut http, mut messages, token_file, allow_host } = serving;
    if http.is_none() && messages.is_none() {
        [http, messages] = [Some(SocketAddr::from((Ipv4Addr::LOCALHOST, 0))); 2];
    }
    let server = Arc::new(Server {
        executor: setup.for_server(true).await?,
        token: Token::load(&token_file)?,
        hosts: allow_host,
        connections: Arc::new(Semaphore::new(CONNECTION_LIMIT)),
        runs: Arc::new(Semaphore::new(RUN_LIMIT)),
        closing: CancellationToken::new(),
        tasks: TaskTracker::new(),
    });
    let mut signals = Signals::catch(&signals::ENDING);

    let mut bound = String::new();
    let http = ("http", http, Protocol::Http(http::router(&server)));
    for (name, address, protocol) in [http, ("messages", messages, Protocol::Messages)] {
        let Some(address) = address else { continue };
        let failed = |error| Failure::unavailable(error).about(format!("--{name} {address}"));
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        bound += &format!("{name} {}\n", listener.local_addr().map_err(failed)?);
        if !address.ip().is_loopback() {
            terminal::say(format!("--{name} is open to other machines, and nothing is encrypted"));
        }
        tokio::spawn(listen::accept(listener, protocol, Arc::clone(&server)));
    }
    drop(std::io::stdout().write_all(bound.as_bytes()));

    let outcome = tokio::select! {
        _ = signals.next() => Ok(0),
        failure = server.executor.lost() => Err(failure),
    };
    server.closing.cancel();
    server.executor.close().await;
    server.tasks.close();
    drop(tokio::time::timeout(FAREWELL, server.tasks.wait()).await);
    outcome
}
