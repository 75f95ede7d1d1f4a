//! The part of one stream that goes into the result: all of it, or its head and tail.

use std::collections::VecDeque;

use super::clean::clean;

/// A stream is kept whole up to this size.
pub const WHOLE: usize = 1 << 20;
/// The size of the head and of the tail, with room left for the note between them.
pub const END: usize = WHOLE / 2 - 128;
/// How far a cut may move to fall between two lines.
const LINE_SEARCH: usize = 4096;

/// Raw bytes. Cleaning waits for the end, so that a flood costs only a copy.
#[derive(Default)]
pub struct Store {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: u64,
}

impl Store {
    pub fn would_overflow(&self, more: usize) -> bool {
        self.total + more as u64 > WHOLE as u64
    }

    pub fn is_truncated(&self) -> bool {
        self.would_overflow(0)
    }

    /// All that was pushed, as long as it is not truncated.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let was_truncated = self.is_truncated();
        self.total += bytes.len() as u64;
        if was_truncated {
            return self.push_tail(bytes);
        }
        self.head.extend_from_slice(bytes);
        if self.is_truncated() {
            let rest = self.head.split_off(END);
            self.head.shrink_to_fit();
            self.push_tail(&rest);
        }
    }

    /// Counts bytes that a whole tail will follow.
    pub fn skip(&mut self, count: usize) {
        self.total += count as u64;
    }

    fn push_tail(&mut self, bytes: &[u8]) {
        let bytes = &bytes[bytes.len().saturating_sub(END)..];
        self.tail.drain(..(self.tail.len() + bytes.len()).saturating_sub(END));
        self.tail.extend(bytes);
    }

    pub fn into_text(mut self) -> String {
        if !self.is_truncated() {
            return clean(&self.head);
        }
        let starts_character = |byte: &u8| byte & 0xc0 != 0x80;
        let (head, tail) = (&self.head[..], &*self.tail.make_contiguous());

        let near = head.len() - LINE_SEARCH;
        let head_end = memchr::memrchr(b'\n', &head[near..])
            .or_else(|| head[near..].iter().rposition(starts_character));
        let head = &head[..near + head_end.unwrap_or(0)];
        let tail_start = memchr::memchr(b'\n', &tail[..LINE_SEARCH])
            .map(|newline| newline + 1)
            .or_else(|| tail[..LINE_SEARCH].iter().position(starts_character));
        let tail = &tail[tail_start.unwrap_or(0)..];

        let missing = self.total - (head.len() + tail.len()) as u64;
        format!("{}\n[... {missing} bytes left out ...]\n{}", clean(head), clean(tail))
    }
}
