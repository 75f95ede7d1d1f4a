//! A bounded queue of a run's raw output, for one reader.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use runcode_base::sync::lock;
use tokio::sync::Notify;

use crate::model::event::Stream;

/// How many bytes a feed holds before it makes the program wait, or drops its oldest part.
const CAPACITY: usize = 1 << 20;
/// A lossy feed starts to drop chunks at this size.
const LOSSY_CAPACITY: usize = CAPACITY + CAPACITY / 16;
/// Consecutive writes to one stream are joined into one chunk while it stays below this size.
const JOIN_BELOW_BYTES: usize = 16 << 10;
/// Each chunk counts as this many extra bytes, so that a flood of tiny chunks is bounded too.
const CHUNK_OVERHEAD: usize = 16;

/// Each chunk counts as this many extra lines, which is about what a change of stream costs a
/// display.
const CHUNK_COST_IN_LINES: usize = 4;

/// Bytes that a program wrote to one stream.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chunk {
    /// Where it wrote them.
    pub stream: Stream,
    /// The bytes, uncleaned.
    pub bytes: Vec<u8>,
}

/// What one [`Feed::take`] found.
#[derive(Debug, Default)]
pub struct Taken {
    /// How many bytes a lossy feed dropped before `chunks`.
    pub skipped: u64,
    /// The output, in order.
    pub chunks: Vec<Chunk>,
    /// More is waiting already.
    pub more: bool,
    /// The feed has ended, and nothing is left in it.
    pub ended: bool,
}

/// A run's output, as it comes. Put a clone in [`Context::feeds`](crate::Context::feeds).
#[derive(Clone)]
pub struct Feed(Arc<FeedState>);

#[derive(Default)]
struct FeedState {
    lossless: bool,
    queue: Mutex<Queue>,
    /// Wakes the reader when output arrives or the feed ends.
    readable: Notify,
    /// Wakes the writer when output has been taken or the feed ends.
    room: Notify,
}

#[derive(Default)]
struct Queue {
    chunks: VecDeque<Chunk>,
    size: usize,
    skipped: u64,
    closed: bool,
    /// What was taken before the chunks is to be taken back.
    replaces: bool,
}

impl Queue {
    /// Removes up to `max_bytes` from the oldest chunk.
    fn pop(&mut self, max_bytes: usize) -> Option<Chunk> {
        let oldest = self.chunks.front_mut().filter(|_| max_bytes > 0)?;
        if oldest.bytes.len() > max_bytes {
            self.size -= max_bytes;
            return Some(Chunk {
                stream: oldest.stream,
                bytes: oldest.bytes.drain(..max_bytes).collect(),
            });
        }
        self.size -= oldest.bytes.len() + CHUNK_OVERHEAD;
        self.chunks.pop_front()
    }

    /// Like [`Self::pop`], but drops the bytes and counts them as skipped. Returns how many.
    fn skip(&mut self, max_bytes: usize) -> usize {
        let count = self.pop(max_bytes).map_or(max_bytes, |chunk| chunk.bytes.len());
        self.skipped += count as u64;
        count
    }
}

impl Feed {
    /// Every byte arrives: while the feed is full, the program waits. It ends with the run.
    pub fn lossless() -> Self {
        Self(Arc::new(FeedState { lossless: true, ..FeedState::default() }))
    }

    /// The program never waits: a full feed drops its oldest bytes. It goes on for as long as
    /// anything that the run left behind can write to it.
    pub fn lossy() -> Self {
        Self(Arc::new(FeedState { lossless: false, ..FeedState::default() }))
    }

    /// Waits until there is something to take, or the feed has ended.
    pub async fn readable(&self) {
        self.wait_until(&self.0.readable, |queue| queue.closed || !queue.chunks.is_empty()).await;
    }

    /// Takes up to `bytes` bytes of what is waiting.
    pub fn take(&self, bytes: usize) -> Taken {
        self.take_lines(bytes, usize::MAX).0
    }

    /// Ends the feed. A reader that goes away must call this, or the program would wait for it.
    pub fn close(&self) {
        lock(&self.0.queue).closed = true;
        self.0.readable.notify_waiters();
        self.0.room.notify_waiters();
    }

    /// Takes what is waiting, up to both `bytes` bytes and `lines` lines. Also says whether that replaces
    /// all that was taken before.
    pub(crate) fn take_lines(&self, mut bytes: usize, mut lines: usize) -> (Taken, bool) {
        let mut queue = lock(&self.0.queue);
        let mut chunks = Vec::new();
        while let Some(oldest) = queue.chunks.front().filter(|_| lines > 0) {
            let mut max_bytes = bytes.min(oldest.bytes.len());
            if lines <= max_bytes {
                for newline in memchr::memchr_iter(b'\n', &oldest.bytes[..max_bytes]) {
                    lines -= 1;
                    if lines == 0 {
                        max_bytes = newline + 1;
                        break;
                    }
                }
            } else {
                // The limit on lines can't be reached in this chunk, and counting is faster.
                lines -= memchr::memchr_iter(b'\n', &oldest.bytes[..max_bytes]).count();
            }
            let Some(chunk) = queue.pop(max_bytes) else { break };
            bytes -= chunk.bytes.len();
            lines = lines.saturating_sub(CHUNK_COST_IN_LINES);
            chunks.push(chunk);
        }
        let more = !queue.chunks.is_empty();
        let skipped = std::mem::take(&mut queue.skipped);
        self.0.room.notify_waiters();
        let taken = Taken { skipped, chunks, more, ended: queue.closed && !more };
        (taken, std::mem::take(&mut queue.replaces))
    }

    /// Drops what is waiting, and tells the reader to show these pieces in place of all earlier output.
    pub(crate) fn replace(&self, pieces: &[(Stream, &[u8])]) {
        let chunk =
            |(stream, bytes): &(Stream, &[u8])| Chunk { stream: *stream, bytes: bytes.to_vec() };
        let chunks: VecDeque<_> = pieces.iter().filter(|it| !it.1.is_empty()).map(chunk).collect();
        let size = chunks.iter().map(|chunk| chunk.bytes.len() + CHUNK_OVERHEAD).sum();
        let mut queue = lock(&self.0.queue);
        *queue = Queue { chunks, size, skipped: 0, closed: queue.closed, replaces: true };
        self.0.readable.notify_waiters();
    }

    /// Drops all but the last `lines` lines.
    pub(crate) fn keep_last_lines(&self, mut lines: usize) {
        let mut queue = lock(&self.0.queue);
        let mut excess = 0;
        for chunk in queue.chunks.iter().rev() {
            if excess > 0 {
                excess += chunk.bytes.len();
                continue;
            }
            match memchr::memrchr_iter(b'\n', &chunk.bytes).nth(lines) {
                Some(newline) => excess = newline + 1,
                None => lines -= memchr::memchr_iter(b'\n', &chunk.bytes).count(),
            }
        }
        while excess > 0 {
            excess -= queue.skip(excess);
        }
    }

    /// Adds output, and says whether the feed was empty until now.
    pub(crate) fn push(&self, stream: Stream, bytes: &[u8]) -> bool {
        let mut queue = lock(&self.0.queue);
        if queue.closed {
            return false;
        }
        let was_empty = queue.chunks.is_empty();
        queue.size += bytes.len();
        match queue.chunks.back_mut() {
            Some(last)
                if last.stream == stream && last.bytes.len() + bytes.len() < JOIN_BELOW_BYTES =>
            {
                last.bytes.extend_from_slice(bytes);
            }
            _ => {
                queue.size += CHUNK_OVERHEAD;
                queue.chunks.push_back(Chunk { stream, bytes: bytes.to_vec() });
            }
        }
        while !self.0.lossless && queue.size > LOSSY_CAPACITY && queue.chunks.len() > 1 {
            queue.skip(usize::MAX);
        }
        if was_empty {
            self.0.readable.notify_waiters();
        }
        was_empty
    }

    pub(crate) fn is_lossless(&self) -> bool {
        self.0.lossless
    }

    /// Waits until the program may write more.
    pub(crate) async fn room(&self) {
        if self.0.lossless {
            self.wait_until(&self.0.room, |queue| queue.closed || queue.size < CAPACITY).await;
        }
    }

    async fn wait_until(&self, change: &Notify, condition: impl Fn(&Queue) -> bool) {
        loop {
            // Created before the check, so that a change just after the check is not missed.
            let changed = change.notified();
            if condition(&lock(&self.0.queue)) {
                return;
            }
            changed.await;
        }
    }
}
