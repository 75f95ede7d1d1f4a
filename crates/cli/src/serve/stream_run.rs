//! One run, told in messages. One task sends them all, so `completion` is the last.

use std::sync::Arc;
use std::time::{Duration, Instant};

use runcode_engine::{RunResult, Signal, Status, Stream, Taken, TextReader};
use runcode_messages::{Id, Message, Reply, RunState};
use tokio::sync::{OwnedSemaphorePermit, watch};
use tokio_util::sync::CancellationToken;

use crate::executor::{Control, Job, News};
use crate::failure::Failure;
use crate::outbox::Outbox;

const PROGRESS_EVERY: Duration = Duration::from_secs(1);
/// The most text in one message. Even escaped, it fits the 64 KiB that many line readers stop at.
const DATA_LIMIT: usize = 24 << 10;

pub struct Handle {
    pub control: Arc<dyn Control>,
    paused: watch::Sender<bool>,
}

impl Handle {
    /// Whether its completion is still to come.
    pub fn is_going(&self) -> bool {
        !self.paused.is_closed()
    }

    pub async fn signal(&self, signal: Signal) -> Result<(), Failure> {
        self.control.signal(signal).await?;
        if let name @ ("SIGSTOP" | "SIGCONT") = signal.name() {
            self.paused.send_replace(name == "SIGSTOP");
        }
        Ok(())
    }
}

/// Follows the job until its end. When `gone` is cancelled, so is the job and all that it left.
pub fn spawn(
    id: Id,
    mut job: Job,
    place: OwnedSemaphorePermit,
    outgoing: Outbox,
    gone: CancellationToken,
) -> Handle {
    let (paused, on_pause) = watch::channel(false);
    let handle = Handle { control: Arc::clone(&job.control), paused };
    tokio::spawn(async move {
        let follow = async {
            let mut teller = Teller { id, outgoing, text: TextReader::default() };
            let result = teller.follow(&mut job, on_pause).await;
            drop(place);
            teller.end(&result).await;
            job.closed().await;
        };
        if gone.run_until_cancelled(follow).await.is_none() {
            job.control.cancel();
        }
    });
    handle
}

struct Teller {
    id: Id,
    outgoing: Outbox,
    text: TextReader,
}

impl Teller {
    async fn follow(&mut self, job: &mut Job, mut paused: watch::Receiver<bool>) -> Arc<RunResult> {
        let began = Instant::now();
        let mut ticks = tokio::time::interval_at((began + PROGRESS_EVERY).into(), PROGRESS_EVERY);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let (mut started, mut statement) = (None, None);
        loop {
            let progress = |statement: Option<(usize, usize)>| {
                let (step, steps) = statement.unzip();
                Reply::Progress { elapsed: began.elapsed().as_millis() as u64, step, steps }
            };
            let reply = tokio::select! {
                news = job.next() => match news {
                    Ok(News::Started { pid }) => {
                        started = Some(pid);
                        self.send(Reply::Status { status: RunState::Running, pid }).await;
                        if statement.is_none() { continue }
                        progress(statement)
                    }
                    Ok(News::Step { step, steps }) => {
                        statement = Some((step, steps));
                        // The first is announced before its shell, and `running` comes first.
                        if started.is_none() { continue }
                        progress(statement)
                    }
                    Ok(News::Output(chunks)) => {
                        self.output(&Taken { chunks, ..Taken::default() }).await;
                        continue;
                    }
                    Ok(News::Reply(_)) => continue,
                    Ok(News::Finished(result)) => return result,
                    Err(failure) => return Arc::new(RunResult::new(Status::Failed, failure.text)),
                },
                Ok(()) = paused.changed(), if started.is_some() => {
                    let status = if *paused.borrow() { RunState::Paused } else { RunState::Running };
                    Reply::Status { status, pid: started.flatten() }
                }
                _ = ticks.tick() => progress(statement),
            };
            self.send(reply).await;
        }
    }

    async fn output(&mut self, taken: &Taken) {
        for (stream, text) in self.text.read(taken) {
            let stream = match stream {
                Stream::Stdout => runcode_messages::Stream::Stdout,
                Stream::Stderr => runcode_messages::Stream::Stderr,
            };
            let mut rest = text.as_str();
            while !rest.is_empty() {
                let fits = (0..=DATA_LIMIT).rev().find(|size| rest.is_char_boundary(*size));
                let (data, after) = rest.split_at(fits.unwrap_or(rest.len()));
                self.send(Reply::Output { stream, data: data.into() }).await;
                rest = after;
            }
        }
    }

    async fn end(mut self, result: &RunResult) {
        self.output(&Taken { ended: true, ..Taken::default() }).await;
        let state =
            if result.status == Status::Ok { RunState::Completed } else { RunState::Failed };
        self.send(Reply::Status { status: state, pid: None }).await;
        self.send(Reply::Completion {
            exit_code: result.exit_code.unwrap_or(-1),
            duration: result.duration_ms.unwrap_or(0),
            status: serde_json::json!(result.status).as_str().unwrap_or_default().into(),
            message: result.message.clone(),
        })
        .await;
    }

    /// Waits while the client is behind.
    async fn send(&self, body: Reply) {
        drop(self.outgoing.send(Message { id: self.id.clone(), body }.encode()).await);
    }
}
