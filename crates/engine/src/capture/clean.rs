//! Turns a program's bytes into the text that a terminal would be left showing.

use std::borrow::Cow;

use super::colours::{Span, Styles};

/// The furthest that one escape sequence moves the cursor to the right.
const MAX_CURSOR_MOVE: usize = 200;
/// Stands for a terminal's right edge. Once a line has this many bytes, moving the cursor past its
/// end adds only one blank.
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
    /// Present from a line's first control character to its end. It is dropped at each newline, so
    /// an unterminated escape sequence can't swallow more than one line.
    parser: Option<Box<vte::Parser>>,
    line: Line,
}

impl Cleaner {
    /// One that keeps track of colours too.
    pub fn with_styles() -> Self {
        Self {
            line: Line { styles: Some(Styles::default()), ..Line::default() },
            ..Self::default()
        }
    }

    /// The styled parts of the unfinished line.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        self.line.styles.iter().flat_map(|styles| styles.spans(self.line.before_cursor.len()))
    }

    /// Adds bytes, and calls `finished` with each line that they complete, without its newline.
    pub fn push(&mut self, bytes: &[u8], mut finished: impl FnMut(&str)) {
        self.push_with(bytes, |cleaner| finished(&cleaner.unfinished()));
    }

    /// The same, but `finished` gets the cleaner, whose unfinished line is the complete one.
    pub fn push_with(&mut self, bytes: &[u8], mut finished: impl FnMut(&Self)) {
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
                Err(_) => self.push_within_line("\u{fffd}"),
                Ok(_) => {}
            }
        }
    }

    /// Marks the end of the stream, where an incomplete character becomes U+FFFD.
    pub fn end(&mut self) {
        if !std::mem::take(&mut self.split_character).is_empty() {
            self.push_within_line("\u{fffd}");
        }
    }

    /// The line that no newline has ended yet.
    pub fn unfinished(&self) -> Cow<'_, str> {
        if self.line.after_cursor.is_empty() {
            return Cow::Borrowed(&self.line.before_cursor);
        }
        self.line
            .before_cursor
            .chars()
            .chain(self.line.after_cursor.iter().rev().copied())
            .collect()
    }

    /// Discards the unfinished line, so a later `\r` can't change it.
    pub fn discard_unfinished(&mut self) {
        self.line.clear();
    }

    fn push_text(&mut self, text: &str, finished: &mut impl FnMut(&Self)) {
        let mut start = 0;
        for newline in memchr::memchr_iter(b'\n', text.as_bytes()) {
            self.push_within_line(text[start..newline].trim_end_matches('\r'));
            finished(self);
            self.line.clear();
            self.parser = None;
            start = newline + 1;
        }
        self.push_within_line(&text[start..]);
    }

    fn push_within_line(&mut self, text: &str) {
        // In UTF-8, every C1 control character begins with 0xc2.
        let is_control = |byte: u8| (byte < 0x20 && byte != b'\t') || byte == 0x7f || byte == 0xc2;
        // Unlike `any`, a fold has no early exit, so the compiler can vectorise it.
        let is_plain = !text.bytes().fold(false, |found, byte| found | is_control(byte));
        if is_plain && self.parser.is_none() && self.line.after_cursor.is_empty() {
            self.line.before_cursor.push_str(text);
        } else {
            self.parser.get_or_insert_default().advance(&mut self.line, text.as_bytes());
        }
    }
}

/// One line, split at the cursor.
#[derive(Default)]
struct Line {
    before_cursor: String,
    /// Last character first, so that moving the cursor costs only the distance moved.
    after_cursor: Vec<char>,
    /// Those of the text before the cursor.
    styles: Option<Styles>,
}

impl Line {
    fn clear(&mut self) {
        self.before_cursor.clear();
        self.after_cursor.clear();
        self.restyle();
    }

    /// For when the text before the cursor has become shorter.
    fn restyle(&mut self) {
        if let Some(styles) = &mut self.styles {
            styles.restart_at(self.before_cursor.len());
        }
    }

    fn move_left(&mut self, count: usize) {
        self.after_cursor.extend(std::iter::from_fn(|| self.before_cursor.pop()).take(count));
        self.restyle();
    }

    fn move_right(&mut self, count: usize) {
        let room =
            self.after_cursor.len().max(RIGHT_EDGE.saturating_sub(self.before_cursor.len())).max(1);
        for _ in 0..count.min(MAX_CURSOR_MOVE).min(room) {
            self.before_cursor.push(self.after_cursor.pop().unwrap_or(' '));
        }
    }

    fn overwrite(&mut self, character: char) {
        self.after_cursor.pop();
        self.before_cursor.push(character);
    }
}

impl vte::Perform for Line {
    fn print(&mut self, character: char) {
        if !character.is_control() {
            self.overwrite(character);
        }
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\t' => self.overwrite('\t'),
            b'\r' => self.move_left(usize::MAX),
            0x08 => self.move_left(1),
            _ => {}
        }
    }

    /// Handles cursor forward (`C`), cursor back (`D`), cursor to column (`G`), erase in line (`K`)
    /// and colours (`m`).
    fn csi_dispatch(
        &mut self,
        params: &vte::Params,
        intermediates: &[u8],
        _ignore: bool,
        action: char,
    ) {
        let number = usize::from(params.iter().flatten().next().copied().unwrap_or(0));
        match (action, number) {
            _ if !intermediates.is_empty() => {}
            ('C', _) => self.move_right(number.max(1)),
            ('D', _) => self.move_left(number.max(1)),
            ('G', _) => {
                self.move_left(usize::MAX);
                self.move_right(number.saturating_sub(1));
            }
            ('K', 0) => self.after_cursor.clear(),
            ('K', 1) => {
                self.before_cursor.clear();
                self.restyle();
            }
            ('K', 2) => self.clear(),
            ('m', _) => {
                if let Some(styles) = &mut self.styles {
                    styles.select(params, self.before_cursor.len());
                }
            }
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
