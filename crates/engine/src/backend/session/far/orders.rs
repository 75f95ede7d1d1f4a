//! The link to an interpreter on a target: requests, files and input, as orders for `relay.sh`.

use std::fmt::Write as _;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use runcode_base::sync::{lock, spawn};
use runcode_languages::session::INPUT;
use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio::sync::mpsc;
use tokio::task::AbortHandle;

use crate::backend::session::link::{Link, Streams};
use crate::backend::session::marked_replies::Extras;
use crate::model::result::RunResult;
use crate::os::launch::Sink;
use crate::os::workspace::Workspace;
use crate::process::artifacts::keep_image;

/// The most bytes in one order. Escaped, they are within any system's limit on an argument.
const PIECE: usize = 16 << 10;

/// Sends orders, in order. The relay's input ends when every copy has been dropped.
#[derive(Clone)]
pub struct Orders(mpsc::UnboundedSender<String>);

impl Orders {
    pub fn to(mut relay: Sink) -> Self {
        let (sender, mut orders) = mpsc::unbounded_channel::<String>();
        spawn(async move {
            while let Some(mut lines) = orders.recv().await {
                // Each write costs a round trip, so all that is waiting goes together.
                lines.extend(std::iter::from_fn(|| orders.try_recv().ok()));
                if relay.write_all(lines.as_bytes()).await.is_err() {
                    break;
                }
            }
        });
        Self(sender)
    }

    /// If the connection is lost, the run hears of that from the interpreter's process.
    fn send(&self, order: &str, word: &str, bytes: &[u8]) {
        let mut line = format!("{order} {word} ");
        for byte in bytes {
            match byte {
                b'!'..=b'~' if !b"%\\-".contains(byte) => line.push(char::from(*byte)),
                _ => drop(write!(line, "\\{byte:03o}")),
            }
        }
        drop(self.0.send(line + "\n"));
    }
}

/// What is written here are requests.
impl AsyncWrite for Orders {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        bytes.chunks(PIECE).for_each(|piece| self.send("request", "-", piece));
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

pub struct FarLink {
    orders: Orders,
    extras: Arc<Extras>,
    /// The task that passes on the last run's input.
    feeder: Option<AbortHandle>,
    runs: u64,
}

impl FarLink {
    pub fn new(orders: Orders, extras: Arc<Extras>) -> Self {
        Self { orders, extras, feeder: None, runs: 0 }
    }
}

impl Drop for FarLink {
    fn drop(&mut self) {
        self.feeder.iter().for_each(AbortHandle::abort);
    }
}

/// Passes on a run's input, a piece at a time, each once the last has been taken.
async fn feed(mut input: DuplexStream, mut number: u64, orders: Orders, extras: Arc<Extras>) {
    let (mut piece, mut taken) = (vec![0; PIECE], extras.input_taken.subscribe());
    while let Ok(count @ 1..) = input.read(&mut piece).await {
        number += 1;
        orders.send("input", &number.to_string(), &piece[..count]);
        drop(taken.wait_for(|taken| *taken == number).await);
    }
    orders.send("end", "-", b"");
}

impl Link for FarLink {
    fn streams(&mut self, has_input: bool) -> io::Result<Streams> {
        self.feeder.take().iter().for_each(AbortHandle::abort);
        lock(&self.extras.pictures).clear();
        self.runs += 1;
        let stdin = has_input.then(|| {
            let (sink, input) = tokio::io::duplex(PIECE);
            self.orders.send("open", INPUT, b"");
            let feeding =
                feed(input, self.runs << 32, self.orders.clone(), Arc::clone(&self.extras));
            self.feeder = Some(spawn(feeding).abort_handle());
            Box::new(sink) as Sink
        });
        let names = [if has_input { INPUT } else { "" }, "runcode_stdout", "runcode_stderr"];
        let input_closed = Box::pin(std::future::pending());
        Ok(Streams { stdin, outputs: None, names: names.map(str::to_owned), input_closed })
    }

    fn write_file(&self, name: &str, text: &str) -> io::Result<()> {
        self.orders.send("create", name, b"");
        text.as_bytes().chunks(PIECE).for_each(|piece| self.orders.send("append", name, piece));
        Ok(())
    }

    fn collect(&mut self, workspace: &Arc<Workspace>, result: &mut RunResult) {
        let pictures = std::mem::take(&mut *lock(&self.extras.pictures));
        for picture in pictures {
            if picture.is_empty() {
                result.warnings.push("a picture was not kept: the run drew too much".into());
            } else {
                keep_image(&picture[..], workspace, result);
            }
        }
    }
}
