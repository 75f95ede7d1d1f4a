//! Turns a program's bytes into the text that a terminal would be left showing.

use std::borrow::Cow;

/// The furthest that one escape sequence moves the cursor to the right.
const MAX_CURSOR_MOVE: usize = 200;
/// The bytes of a line past which such a move adds one blank, as a terminal has a right edge too.
const RIGHT_EDGE: usize = 400;

/// Cleans a whole stream at once.
pub fn clean(bytes: &[u8]) -> String {
    let mut cleaner = Cleaner::default();
    let mut text = String::with_capacity(bytes.len());
    cleaner.push(bytes, |line| {
        text.push_str(line);
        text.push('\n');
    });
    cleaner.end();
    text + &cleaner.unfinished()
}

/// Cleans a stream piece by piece. Where the pieces are cut makes no difference.
#[derive(Default)]
pub struct Cleaner {
    /// The first bytes of a character whose rest has not come yet.
    split_character: Vec<u8>,
    /// Present from a line's first escape to its end. An escape never swallows more than a line.
    parser: Option<Box<vte::Parser>>,
    line: Line,
}

impl Cleaner {
    /// Takes more bytes, and hands over each line that they finish, without its newline.
    pub fn push(&mut self, bytes: &[u8], mut finished: impl FnMut(&str)) {
        let joined;
        let mut bytes = bytes;
        if !self.split_character.is_empty() {
            joined = [&std::mem::take(&mut self.split_character), bytes].concat();
            bytes = &joined;
        }
        if let Ok(text) = std::str::from_utf8(bytes) {
            return self.push_text(text, &mut finished);
        }
        let mut chunks = bytes.utf8_chunks().peekable();
        while let Some(chunk) = chunks.next() {
            self.push_text(chunk.valid(), &mut finished);
            match std::str::from_utf8(chunk.invalid()) {
                Err(error) if error.error_len().is_none() && chunks.peek().is_none() => {
                    self.split_character = chunk.invalid().to_vec();
                }
                Err(_) => self.push_in_line("\u{fffd}"),
                Ok(_) => {}
            }
        }
    }

    /// Says that no more will come.
    pub fn end(&mut self) {
        if !std::mem::take(&mut self.split_character).is_empty() {
            self.push_in_line("\u{fffd}");
        }
    }

    /// The line that no newline has ended yet.
    pub fn unfinished(&self) -> Cow<'_, str> {
        if self.line.after.is_empty() {
            return Cow::Borrowed(&self.line.before);
        }
        self.line.before.chars().chain(self.line.after.iter().rev().copied()).collect()
    }

    /// Lets go of the unfinished line, which a later `\r` then cannot change.
    pub fn forget_unfinished(&mut self) {
        self.line = Line::default();
    }

    fn push_text(&mut self, text: &str, finished: &mut impl FnMut(&str)) {
        let mut start = 0;
        for newline in memchr::memchr_iter(b'\n', text.as_bytes()) {
            self.push_in_line(text[start..newline].trim_end_matches('\r'));
            finished(&self.unfinished());
            self.line.before.clear();
            self.line.after.clear();
            self.parser = None;
            start = newline + 1;
        }
        self.push_in_line(&text[start..]);
    }

    fn push_in_line(&mut self, text: &str) {
        // 0xc2 begins the C1 controls.
        let special = |byte: u8| (byte < 0x20 && byte != b'\t') || byte == 0x7f || byte == 0xc2;
        let plain = !text.bytes().fold(false, |found, byte| found | special(byte));
        if plain && self.parser.is_none() && self.line.after.is_empty() {
            self.line.before.push_str(text);
        } else {
            self.parser.get_or_insert_default().advance(&mut self.line, text.as_bytes());
        }
    }
}

/// One line, split at the cursor.
#[derive(Default)]
struct Line {
    before: String,
    /// Last character first, so that moving the cursor costs only the distance moved.
    after: Vec<char>,
}

impl Line {
    fn left(&mut self, count: usize) {
        self.after.extend(std::iter::from_fn(|| self.before.pop()).take(count));
    }

    fn right(&mut self, count: usize) {
        let room = self.after.len().max(RIGHT_EDGE.saturating_sub(self.before.len())).max(1);
        for _ in 0..count.min(MAX_CURSOR_MOVE).min(room) {
            self.before.push(self.after.pop().unwrap_or(' '));
        }
    }

    fn put(&mut self, character: char) {
        self.after.pop();
        self.before.push(character);
    }
}

impl vte::Perform for Line {
    fn print(&mut self, character: char) {
        if !character.is_control() {
            self.put(character);
        }
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\t' => self.put('\t'),
            b'\r' => self.left(usize::MAX),
            0x08 => self.left(1),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &vte::Params, marks: &[u8], _ignore: bool, action: char) {
        let number = usize::from(params.iter().flatten().next().copied().unwrap_or(0));
        match (action, number) {
            _ if !marks.is_empty() => {}
            ('C', _) => self.right(number.max(1)),
            ('D', _) => self.left(number.max(1)),
            ('G', _) => {
                self.left(usize::MAX);
                self.right(number.saturating_sub(1));
            }
            ('K', 0) => self.after.clear(),
            ('K', 1) => self.before.clear(),
            ('K', 2) => *self = Self::default(),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaves_what_a_terminal_would_show() {
        let cases: &[(&[u8], &str)] = &[
            (b"a\tb\r\nc", "a\tb\nc"),
            (b"12345\rab\n", "ab345\n"),
            (b"a long line\r\x1b[Kshort\n", "short\n"),
            (b"spinner\x1b[2K\x1b[1Gdone", "done"),
            (b"ab\x08c\x08\x08\x08\x08X", "Xc"),
            (b"50%\r", "50%"),
            (b"\x1b[1;31mred\x1b[0m\tx", "red\tx"),
            (b"\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\", "link"),
            (b"\x1b]0;never closed\nnext line\n", "\nnext line\n"),
            (b"a\0b\x07\x7f\xc2\x9bc\xc2\xa3", "abc\u{a3}"),
            (b"a\xffb\x80\xe2\x82", "a\u{fffd}b\u{fffd}\u{fffd}"),
            ("żółw\rZ".as_bytes(), "Zółw"),
        ];
        for (bytes, text) in cases {
            assert_eq!(clean(bytes), *text, "{}", bytes.escape_ascii());
        }
    }
}
