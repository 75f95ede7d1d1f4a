//! Takes the messages of a target, or of an interpreter, out of its outputs.
//!
//! A message is a line that begins, anywhere, with the byte 0x1E and the run's random mark. The
//! bytes between `value` or `image` and `sent` are a file; after `more` in place of `sent`, the next such
//! part continues it. Those after `skip` are dropped.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use memchr::memmem::Finder;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::mpsc::Sender;

use crate::os::launch::Source;

const READ_SIZE: usize = 64 << 10;
/// A message holds at most a path.
const LONGEST_MESSAGE: usize = 8 << 10;
/// How much is kept of what comes before the shell's first message.
const GREETING_BYTES: usize = 8 << 10;
/// Just more than is kept of any value or picture, so that its reader can tell.
const FILE_BYTES: usize = (32 << 20) + 1;

#[derive(Debug, PartialEq, Eq)]
pub enum Message {
    /// What the far side said.
    Line(String),
    Value(Vec<u8>),
    Image(Vec<u8>),
    /// An output has ended. With it comes what was said there, if the shell never was heard.
    Closed {
        is_stdout: bool,
        greeting: Vec<u8>,
    },
}

/// Where the bytes between messages go.
enum Mode {
    /// They are from ssh, or from the login's own files.
    Greeting(Vec<u8>),
    Output,
    File(fn(Vec<u8>) -> Message, Vec<u8>),
}

struct Splitter {
    mark: Finder<'static>,
    mode: Mode,
    /// What may be the start of a message.
    held: Vec<u8>,
    /// The parts of a file so far.
    parts: Vec<u8>,
    output: Vec<u8>,
    messages: Sender<Message>,
}

impl Splitter {
    fn new(mark: &str, messages: Sender<Message>) -> Self {
        let mark = Finder::new(&format!("\x1e{mark} ")).into_owned();
        let mode = Mode::Greeting(Vec::new());
        Self { mark, mode, held: Vec::new(), parts: Vec::new(), output: Vec::new(), messages }
    }

    fn push(&mut self, bytes: &[u8]) {
        let mut all = std::mem::take(&mut self.held);
        all.extend_from_slice(bytes);
        let mut rest = &all[..];
        while let Some(start) = self.mark.find(rest) {
            let after = &rest[start + self.mark.needle().len()..];
            self.pass(&rest[..start]);
            let Some(end) = memchr::memchr(b'\n', after) else {
                self.held = rest[start..].iter().copied().take(LONGEST_MESSAGE).collect();
                return;
            };
            self.hear(String::from_utf8_lossy(&after[..end]).into_owned());
            rest = &after[end + 1..];
        }
        let begun = memchr::memrchr(0x1e, rest);
        let begun = begun.filter(|start| self.mark.needle().starts_with(&rest[*start..]));
        let (plain, held) = rest.split_at(begun.unwrap_or(rest.len()));
        self.pass(plain);
        self.held = held.to_vec();
    }

    fn pass(&mut self, bytes: &[u8]) {
        match &mut self.mode {
            Mode::Output => self.output.extend_from_slice(bytes),
            Mode::File(_, file) => file.extend(bytes.iter().take(FILE_BYTES - file.len())),
            Mode::Greeting(text) => {
                text.extend_from_slice(bytes);
                text.drain(..text.len().saturating_sub(GREETING_BYTES));
            }
        }
    }

    fn hear(&mut self, line: String) {
        let next = match line.as_str() {
            "value" => Mode::File(Message::Value, std::mem::take(&mut self.parts)),
            "image" => Mode::File(Message::Image, std::mem::take(&mut self.parts)),
            "skip" => Mode::Greeting(Vec::new()),
            _ => Mode::Output,
        };
        let message = match std::mem::replace(&mut self.mode, next) {
            Mode::File(message, file) if line == "sent" => message(file),
            Mode::File(_, file) if line == "more" => return self.parts = file,
            _ if matches!(self.mode, Mode::Output) => Message::Line(line),
            _ => return,
        };
        // The other side waits for answers, so only one that is not ours could fill the queue.
        let _ = self.messages.try_send(message);
    }

    fn close(&mut self, is_stdout: bool) {
        let held = std::mem::take(&mut self.held);
        self.pass(&held);
        let greeting = match std::mem::replace(&mut self.mode, Mode::Output) {
            Mode::Greeting(text) => text,
            _ => Vec::new(),
        };
        let _ = self.messages.try_send(Message::Closed { is_stdout, greeting });
    }
}

/// One of the connection's outputs, with only the program's bytes left in it.
pub struct Marked {
    /// Until its end.
    source: Option<Box<dyn Source>>,
    is_stdout: bool,
    splitter: Splitter,
    buffer: Vec<u8>,
}

impl Marked {
    pub fn new(
        source: Option<Box<dyn Source>>,
        is_stdout: bool,
        mark: &str,
        messages: Sender<Message>,
    ) -> Self {
        let splitter = Splitter::new(mark, messages);
        Self { source, is_stdout, splitter, buffer: vec![0; READ_SIZE] }
    }

    /// Takes in what a read gave. A failure is an end too.
    fn absorb(&mut self, count: usize) {
        if count == 0 {
            self.source = None;
            self.splitter.close(self.is_stdout);
        } else {
            self.splitter.push(&self.buffer[..count]);
        }
    }

    fn give(&mut self, buffer: &mut [u8]) -> usize {
        let count = buffer.len().min(self.splitter.output.len());
        buffer[..count].copy_from_slice(&self.splitter.output[..count]);
        self.splitter.output.drain(..count);
        count
    }
}

impl Source for Marked {
    fn read_now(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(source) = self.source.as_mut().filter(|_| self.splitter.output.is_empty()) {
            match source.read_now(&mut self.buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Err(error),
                outcome => self.absorb(outcome.unwrap_or(0)),
            }
        }
        Ok(self.give(buffer))
    }
}

impl AsyncRead for Marked {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        while let Some(source) = this.source.as_mut().filter(|_| this.splitter.output.is_empty()) {
            let mut read = ReadBuf::new(&mut this.buffer);
            let _ = ready!(Pin::new(source).poll_read(context, &mut read));
            let count = read.filled().len();
            this.absorb(count);
        }
        let count = this.give(buffer.initialize_unfilled());
        buffer.advance(count);
        Poll::Ready(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_the_same_wherever_a_read_ends() {
        let stream =
            b"motd\n\x1eM ready\na\x1e\x1eMb\x1eM got\nc\x1eM value\n4\n\x1eM more\nd\x1eM value\n2\x1eM sent\n\x1eM skip\nx\x1eM got\n\x1e";
        for size in 1..=stream.len() {
            let (sender, mut messages) = tokio::sync::mpsc::channel(16);
            let mut splitter = Splitter::new("M", sender);
            stream.chunks(size).for_each(|chunk| splitter.push(chunk));
            splitter.close(true);
            assert_eq!(splitter.output, b"a\x1e\x1eMbcd\x1e");
            let line = |text: &str| Message::Line(text.into());
            let closed = Message::Closed { is_stdout: true, greeting: Vec::new() };
            assert_eq!(
                std::iter::from_fn(|| messages.try_recv().ok()).collect::<Vec<_>>(),
                [line("ready"), line("got"), Message::Value(b"4\n2".into()), line("got"), closed]
            );
        }
    }
}
