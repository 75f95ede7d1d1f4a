//! A run or a tool call, wherever it is carried out.

use std::sync::Arc;

use runcode_engine::tools::Reply;
use runcode_engine::{BoxFuture, Chunk, RunResult, Signal, Size};
use tokio::sync::mpsc;

use crate::failure::Failure;

pub enum News {
    Started {
        pid: Option<u32>,
    },
    Step {
        step: usize,
        steps: usize,
    },
    Output(Vec<Chunk>),
    /// The end of a run, after all of its output.
    Finished(Arc<RunResult>),
    /// The end of a tool call.
    Reply(Reply),
}

/// What can be said to a job. A tool call can only be cancelled.
pub trait Control: Send + Sync {
    /// Stops it, withdraws its prompt, or ends what it left behind.
    fn cancel(&self);
    /// Asks for one more portion of output.
    fn more(&self) {}
    /// Gives it input as soon as there is room, or with none ends its input.
    fn write(&self, _bytes: Option<Vec<u8>>) -> BoxFuture<'_, Result<(), Failure>> {
        Box::pin(async { Err(Failure::invalid("a tool call takes no input")) })
    }
    fn signal(&self, _signal: Signal) -> BoxFuture<'_, Result<(), Failure>> {
        Box::pin(async { Err(Failure::invalid("a tool call takes no signals")) })
    }
    fn resize(&self, _size: Size) {}
    /// Nobody will take its output any more.
    fn release(&self) {}
}

/// Dropping a job before its end cancels it.
pub struct Job {
    /// Bounded by [`Control::more`], and closed when nothing of the job is left running.
    news: mpsc::UnboundedReceiver<News>,
    pub control: Arc<dyn Control>,
    ended: bool,
}

impl Job {
    pub(super) fn new(news: mpsc::UnboundedReceiver<News>, control: Arc<dyn Control>) -> Self {
        Self { news, control, ended: false }
    }

    /// Waits for news. Cancelling it loses none.
    pub async fn next(&mut self) -> Result<News, Failure> {
        let news = self.news.recv().await.ok_or_else(super::editor::gone)?;
        match news {
            News::Output(_) => self.control.more(),
            News::Finished(_) | News::Reply(_) => self.ended = true,
            _ => {}
        }
        Ok(news)
    }

    pub async fn result(&mut self) -> Result<Arc<RunResult>, Failure> {
        loop {
            if let News::Finished(result) = self.next().await? {
                return Ok(result);
            }
        }
    }

    /// Waits until what it left behind has ended too.
    pub async fn closed(&mut self) {
        while self.next().await.is_ok() {}
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if !self.ended {
            self.control.cancel();
        }
        self.control.release();
    }
}
