//! The control channel to a driver, as [`runcode_languages::session`] describes it.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use runcode_languages::session::{Driver, INTERRUPTS, REPLIES, REQUESTS};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::pipes::Pipes;
use crate::exec::artifacts::value_text;
use crate::launch::{Sink, Source};

/// A field is cut here, which is past what a result keeps of a value.
const LONGEST_FIELD: usize = 2 << 20;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub word: String,
    pub status: i32,
    /// Empty if it has been removed.
    pub cwd: String,
    pub value: Option<String>,
}

/// Finds the replies in a stream.
#[derive(Default)]
struct Replies {
    fields: [Vec<u8>; 4],
    current: usize,
    whole: VecDeque<Reply>,
}

impl Replies {
    fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == 0) {
            let (text, field) = (piece.strip_suffix(&[0]), &mut self.fields[self.current]);
            field.extend(text.unwrap_or(piece).iter().take(LONGEST_FIELD - field.len()));
            self.current = (self.current + usize::from(text.is_some())) % self.fields.len();
            if text.is_some() && self.current == 0 {
                let [word, status, cwd, value] = std::mem::take(&mut self.fields);
                let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
                self.whole.push_back(Reply {
                    word: text(&word),
                    status: text(&status).parse().unwrap_or(1),
                    cwd: text(cwd.strip_suffix(b"\n").unwrap_or(&cwd)),
                    value: value.strip_prefix(b"=").map(value_text),
                });
            }
        }
    }
}

pub struct Channel {
    pub pipes: Pipes,
    /// The folder that the pipes are in.
    pub dir: String,
    requests: Sink,
    unsent: VecDeque<u8>,
    /// The number of the last request.
    serial: u8,
    interrupts: Option<Sink>,
    source: Box<dyn Source>,
    replies: Replies,
}

impl Channel {
    pub fn open(folder: &Path, driver: Driver) -> io::Result<Self> {
        let pipes = Pipes::in_folder(folder)?;
        let needs_telling = matches!(driver, Driver::Node | Driver::Lua);
        Ok(Self {
            dir: folder.to_string_lossy().into_owned(),
            requests: pipes.writer(REQUESTS)?,
            unsent: VecDeque::new(),
            serial: 0,
            interrupts: needs_telling.then(|| pipes.writer(INTERRUPTS)).transpose()?,
            source: pipes.endless_reader(REPLIES)?,
            replies: Replies::default(),
            pipes,
        })
    }

    /// It goes while [`Self::reply`] waits.
    pub fn send(&mut self, request: &str) {
        self.serial = self.serial.wrapping_add(1);
        self.unsent.extend(request.as_bytes());
    }

    /// The same for a question, which is no run and has no number.
    pub fn ask(&mut self, question: &str) {
        self.unsent.extend(question.as_bytes());
    }

    /// Tells the driver of an interrupt, unless it has a pipe full of those.
    pub fn interrupt(&mut self) {
        if let Some(pipe) = &mut self.interrupts {
            let _ = Pin::new(pipe)
                .poll_write(&mut Context::from_waker(std::task::Waker::noop()), &[self.serial]);
        }
    }

    /// Waits for the next reply. Cancelling it loses none.
    pub async fn reply(&mut self) -> Reply {
        std::future::poll_fn(|context| self.poll_reply(context)).await
    }

    /// A reply that the driver wrote just before it ended.
    pub fn last_words(&mut self) -> Option<Reply> {
        let mut buffer = [0; 8192];
        let count = self.source.read_now(&mut buffer).unwrap_or(0);
        self.replies.push(&buffer[..count]);
        self.replies.whole.pop_front()
    }

    fn poll_reply(&mut self, context: &mut Context) -> Poll<Reply> {
        while !self.unsent.is_empty()
            && let Poll::Ready(Ok(count @ 1..)) =
                Pin::new(&mut self.requests).poll_write(context, self.unsent.as_slices().0)
        {
            self.unsent.drain(..count);
        }
        if self.unsent.is_empty() {
            self.unsent.shrink_to(4096);
        }
        if self.replies.whole.is_empty() {
            let mut buffer = [0; 8192];
            let mut buffer = ReadBuf::new(&mut buffer);
            // Both ends are held here, so it can't fail or end.
            let _ = ready!(Pin::new(&mut self.source).poll_read(context, &mut buffer));
            self.replies.push(buffer.filled());
        }
        self.replies.whole.pop_front().map(Poll::Ready).unwrap_or_else(|| {
            // One read at a time, so that code that floods the pipe can't hold the thread.
            context.waker().wake_by_ref();
            Poll::Pending
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_split_gives_the_same_replies() {
        let stream = "started\x000\0/a\n\0\0done\x003\0/b\0=é\n\0done\0x\0\0=\0".as_bytes();
        let reply = |word: &str, status, cwd: &str, value: Option<&str>| Reply {
            word: word.into(),
            status,
            cwd: cwd.into(),
            value: value.map(Into::into),
        };
        let expected = [
            reply("started", 0, "/a", None),
            reply("done", 3, "/b", Some("é\n")),
            reply("done", 1, "", Some("")),
        ];
        for size in 1..=stream.len() {
            let mut replies = Replies::default();
            stream.chunks(size).for_each(|chunk| replies.push(chunk));
            assert_eq!(replies.whole, expected, "{size}");
        }
    }

    #[test]
    fn an_endless_field_is_cut() {
        let mut replies = Replies::default();
        replies.push(b"done\x000\0/\0=");
        replies.push(&vec![b'x'; 2 * LONGEST_FIELD]);
        assert_eq!(replies.fields[3].len(), LONGEST_FIELD);
        replies.push(b"\0");
        assert!(replies.whole[0].value.as_ref().is_some_and(|text| text.ends_with("1 MiB]")));
    }
}
