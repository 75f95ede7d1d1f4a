//! The control channel to a driver, as [`runcode_languages::session`] describes it.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use runcode_languages::session::SHELL_REPEAT;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::link::{Control, Link};
use super::reply::{Replies, Reply};
use crate::os::launch::{Sink, Source};

/// How often restoring a folder is tried, as whatever is emptying it may not have finished.
const RESTORE_TRIES: usize = 5;

pub struct Channel {
    pub link: Box<dyn Link>,
    /// The interpreter's folder.
    pub dir: String,
    /// What its replies begin with, if they are in its output.
    pub mark: String,
    /// Until they have been ended.
    requests: Option<Sink>,
    unsent: VecDeque<u8>,
    /// The requests end once all have gone.
    is_closing: bool,
    /// The number of the last request.
    serial: u8,
    /// Where replies come from, after the pipe that this replaced: a reply may be on its way there.
    sources: [Option<Box<dyn Source>>; 2],
    replies: Replies,
}

impl Channel {
    pub fn new(link: Box<dyn Link>, control: Control, dir: String, mark: String) -> Self {
        let Control { requests, replies } = control;
        Self {
            link,
            dir,
            mark,
            requests: Some(requests),
            unsent: VecDeque::new(),
            is_closing: false,
            serial: 0,
            sources: [None, Some(replies)],
            replies: Replies::default(),
        }
    }

    /// Sends a question, or a line for a shell. It goes while [`Self::reply`] waits.
    pub fn send(&mut self, request: &str) {
        self.unsent.extend(request.as_bytes());
    }

    /// Sends a run's request, which has a number, with the pipes that were last made.
    pub fn send_run(&mut self, request: &str) -> io::Result<()> {
        let sent = self.link.pass_streams(request.as_bytes())?;
        self.serial = self.serial.wrapping_add(1);
        self.unsent.extend(&request.as_bytes()[sent..]);
        Ok(())
    }

    /// Ends the requests, after those that have been sent.
    pub fn close(&mut self) {
        self.is_closing = true;
    }

    /// Tells the driver that the last request is interrupted.
    pub fn interrupt(&self) {
        self.link.interrupt(self.serial);
    }

    /// Puts back what has been removed from the interpreter's folder, as by a cleaner.
    pub fn restore(&mut self) -> io::Result<()> {
        let mut restored = self.link.restore();
        for _ in 1..RESTORE_TRIES {
            restored = restored.or_else(|_| self.link.restore());
        }
        if let Some(replies) = restored? {
            self.sources = [self.sources[1].take(), Some(replies)];
            self.send(SHELL_REPEAT);
        }
        Ok(())
    }

    /// Waits for the next reply. Cancelling it loses none.
    pub async fn reply(&mut self) -> Reply {
        std::future::poll_fn(|context| self.poll_reply(context)).await
    }

    /// A reply that the driver wrote just before it ended.
    pub fn final_reply(&mut self) -> Option<Reply> {
        let mut buffer = [0; 8192];
        for source in self.sources.iter_mut().flatten() {
            let count = source.read_now(&mut buffer).unwrap_or(0);
            self.replies.push(&buffer[..count]);
        }
        self.replies.whole.pop_front()
    }

    fn write_unsent(&mut self, context: &mut Context) {
        while !self.unsent.is_empty()
            && let Some(requests) = &mut self.requests
            && let Poll::Ready(Ok(count @ 1..)) =
                Pin::new(requests).poll_write(context, self.unsent.as_slices().0)
        {
            self.unsent.drain(..count);
        }
        if self.unsent.is_empty() {
            self.unsent.shrink_to(4096);
            self.requests.take_if(|_| self.is_closing);
        }
    }

    fn poll_reply(&mut self, context: &mut Context) -> Poll<Reply> {
        self.write_unsent(context);
        if self.replies.whole.is_empty() {
            ready!(self.poll_read(context));
        }
        self.replies.whole.pop_front().map(Poll::Ready).unwrap_or_else(|| {
            // One read at a time, so that code that floods the pipe can't hold the thread.
            context.waker().wake_by_ref();
            Poll::Pending
        })
    }

    fn poll_read(&mut self, context: &mut Context) -> Poll<()> {
        let mut buffer = [0; 8192];
        for slot in &mut self.sources {
            let Some(source) = slot else { continue };
            let mut buffer = ReadBuf::new(&mut buffer);
            if Pin::new(source).poll_read(context, &mut buffer).is_ready() {
                match buffer.filled() {
                    // The driver is ending, which its supervisor reports.
                    [] => *slot = None,
                    bytes => self.replies.push(bytes),
                }
                return Poll::Ready(());
            }
        }
        Poll::Pending
    }
}
