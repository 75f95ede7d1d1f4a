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

    /// The cleaned text, and whether a part is left out. Cleaning can make it longer, by moves of
    /// the cursor and by bytes that are not UTF-8, so it is cut again afterwards.
    pub fn text(&mut self) -> (String, bool) {
        let left_out = |head: &str, tail: &str, uncleaned: u64| {
            let (start, end) = (start_of(head.as_bytes()), end_of(tail.as_bytes()));
            let missing = uncleaned + (head.len() - start.len() + tail.len() - end.len()) as u64;
            let [start, end] = [start, end].map(String::from_utf8_lossy);
            (format!("{start}\n[... {missing} bytes left out ...]\n{end}"), true)
        };
        if self.is_truncated() {
            let (head, tail) = (start_of(&self.head), end_of(self.tail.make_contiguous()));
            let missing = self.total - (head.len() + tail.len()) as u64;
            return left_out(&clean(head), &clean(tail), missing);
        }
        let text = clean(&self.head);
        if text.len() <= WHOLE {
            return (text, false);
        }
        let middle = (text.len() / 2..).find(|at| text.is_char_boundary(*at)).unwrap_or(0);
        left_out(&text[..middle], &text[middle..], 0)
    }
}

fn starts_character(byte: &u8) -> bool {
    byte & 0xc0 != 0x80
}

/// A start of less than [`END`] bytes, which ends with a line if one ends near there.
fn start_of(bytes: &[u8]) -> &[u8] {
    let near = END - LINE_SEARCH;
    let Some(last) = bytes.get(near..END) else { return bytes };
    let end = memchr::memrchr(b'\n', last).or_else(|| last.iter().rposition(starts_character));
    &bytes[..near + end.unwrap_or(0)]
}

/// Likewise, an end.
fn end_of(bytes: &[u8]) -> &[u8] {
    let Some(near) = bytes.len().checked_sub(END) else { return bytes };
    let first = &bytes[near..near + LINE_SEARCH];
    let start = memchr::memchr(b'\n', first)
        .map(|newline| newline + 1)
        .or_else(|| first.iter().position(starts_character));
    &bytes[near + start.unwrap_or(0)..]
}
