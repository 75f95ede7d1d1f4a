//! The replies of an interpreter that writes them into its output, between marks.
//!
//! They are found only while that output is being read.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use runcode_base::sync::lock;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::{mpsc, watch};

use crate::backend::marked::{Marked, Message};
use crate::os::launch::Source;
use crate::process::artifacts::IMAGES;

/// More than one sweep of the output can bring.
const MESSAGES: usize = 1024;
const MAX_PICTURE_BYTES: usize = 256 << 20;

/// What comes besides replies.
#[derive(Default)]
pub struct Extras {
    pub pictures: Mutex<Vec<Vec<u8>>>,
    /// The number of the last piece of input that the code has taken.
    pub input_taken: watch::Sender<u64>,
}

/// Reads like a pipe of replies.
pub struct MarkedReplies {
    mark: String,
    sender: mpsc::Sender<Message>,
    messages: mpsc::Receiver<Message>,
    /// The replies that wait for the errors that were written before them.
    held: VecDeque<Vec<u8>>,
    /// For how many replies those errors have all come. `None` if no reply waits for them.
    flushes: Option<usize>,
    unread: VecDeque<u8>,
    pub extras: Arc<Extras>,
}

impl MarkedReplies {
    pub fn new(mark: &str, waits_for_errors: bool) -> Self {
        let (sender, messages) = mpsc::channel(MESSAGES);
        Self {
            mark: mark.to_owned(),
            sender,
            messages,
            held: VecDeque::new(),
            flushes: waits_for_errors.then_some(0),
            unread: VecDeque::new(),
            extras: Arc::default(),
        }
    }

    /// One of the interpreter's outputs, with the replies taken out of it.
    pub fn take_from(&self, output: Box<dyn Source>) -> Box<dyn Source> {
        Box::new(Marked::new(Some(output), true, &self.mark, self.sender.clone()))
    }

    fn hear(&mut self, message: Message) {
        match message {
            Message::Value(reply) => self.held.push_back(reply),
            Message::Image(picture) => {
                let mut pictures = lock(&self.extras.pictures);
                let size: usize = pictures.iter().map(Vec::len).sum();
                if pictures.len() < IMAGES {
                    // An empty one stands for a picture that there was no room for.
                    pictures.push(if size < MAX_PICTURE_BYTES { picture } else { Vec::new() });
                }
            }
            Message::Line(line) => match line.split_once(' ').unwrap_or((&line, "")) {
                ("reply", word) => self.held.push_back(format!("{word}\x000\0\0\0").into_bytes()),
                ("flushed", _) => self.flushes = self.flushes.map(|count| count + 1),
                ("took", number) => {
                    self.extras.input_taken.send_replace(number.parse().unwrap_or(0));
                }
                _ => {}
            },
            Message::Closed { .. } => {}
        }
        while self.flushes != Some(0)
            && let Some(reply) = self.held.pop_front()
        {
            self.flushes = self.flushes.map(|count| count - 1);
            self.unread.extend(reply);
        }
    }
}

impl Source for MarkedReplies {
    fn read_now(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Ok(message) = self.messages.try_recv() {
            self.hear(message);
        }
        if self.unread.is_empty() {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        io::Read::read(&mut self.unread, buffer)
    }
}

impl AsyncRead for MarkedReplies {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        while self.unread.is_empty()
            && let Some(message) = ready!(self.messages.poll_recv(context))
        {
            self.hear(message);
        }
        let count = io::Read::read(&mut self.unread, buffer.initialize_unfilled())?;
        buffer.advance(count);
        Poll::Ready(Ok(()))
    }
}
