//! Cleaned views of a [`Feed`]: text to append, and frames for a display.

use serde::Serialize;

use super::clean::Cleaner;
use super::colours::Style;
use super::feed::{Feed, Taken};
use crate::model::event::Stream;

/// An unfinished line is passed on and forgotten at this length, so that an endless line takes
/// bounded memory.
const MAX_LINE_BYTES: usize = 16 << 10;
/// The limits on a frame, which keep the editor's work on it within a few milliseconds.
const FRAME_BYTES: usize = 64 << 10;
const FRAME_LINES: usize = 1000;
/// Of a frame's styled parts only the last so many are kept, as each is a highlight to make.
const FRAME_PARTS: usize = 1500;
/// A display keeps no more lines than this, so older ones that are still waiting are skipped.
const BACKLOG_LINES: usize = 10_000;

/// Cleaned text that only ever grows.
///
/// An unfinished line is returned at once, as it may be a prompt. If the program then rewrites
/// that line, as a progress bar does, the new version comes on a line of its own.
#[derive(Default)]
pub struct TextReader {
    streams: [TextStream; 2],
}

#[derive(Default)]
struct TextStream {
    cleaner: Cleaner,
    /// The part of the unfinished line that has been returned already.
    returned: String,
}

impl TextReader {
    /// Cleans what was taken from a feed. None of the returned texts is empty.
    pub fn read(&mut self, taken: &Taken) -> Vec<(Stream, String)> {
        let mut pieces = Vec::new();
        for chunk in &taken.chunks {
            pieces.push((chunk.stream, self.streams[chunk.stream as usize].push(&chunk.bytes)));
        }
        if taken.ended {
            for (stream, state) in Stream::BOTH.into_iter().zip(&mut self.streams) {
                state.cleaner.end();
                pieces.push((stream, state.push(&[])));
            }
        }
        pieces.retain(|(_, text)| !text.is_empty());
        pieces
    }
}

impl TextStream {
    fn push(&mut self, bytes: &[u8]) -> String {
        let mut text = String::with_capacity(bytes.len());
        self.cleaner.push(bytes, |line| {
            continue_line(&mut text, &self.returned, line);
            text.push('\n');
            self.returned.clear();
        });
        let line = self.cleaner.unfinished().into_owned();
        if !line.is_empty() {
            continue_line(&mut text, &self.returned, &line);
            self.returned = line;
        }
        if self.returned.len() >= MAX_LINE_BYTES {
            self.cleaner.discard_unfinished();
            self.returned.clear();
        }
        text
    }
}

/// Appends the part of `line` that follows `returned`. If the program has rewritten that part, it
/// appends all of `line` on a new line.
fn continue_line(text: &mut String, returned: &str, line: &str) {
    match line.strip_prefix(returned) {
        Some(rest) => text.push_str(rest),
        None => text.extend(["\n", line]),
    }
}

/// Consecutive lines of one stream.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Block {
    /// Where the program wrote them.
    pub stream: Stream,
    /// Without their newlines.
    pub lines: Vec<String>,
}

/// What a display has not shown yet.
#[derive(Debug, Default, Serialize)]
pub struct Frame {
    /// How many bytes were dropped before `blocks`.
    pub skipped: u64,
    /// Finished lines.
    pub blocks: Vec<Block>,
    /// Each stream's unfinished line. These replace the previous frame's.
    pub partial: Vec<Block>,
    /// More is waiting already.
    pub more: bool,
}

/// A part of one of a frame's lines that the program has coloured.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StyledPart {
    /// The index of its block, among the frame's `blocks` and then its `partial`.
    pub block: usize,
    /// The index of its line in that.
    pub line: usize,
    /// Its first byte.
    pub start: usize,
    /// The byte after it.
    pub end: usize,
    /// How it is drawn.
    pub style: Style,
}

/// Cleaned lines for a display, in frames small enough to draw without a stall.
pub struct FrameReader {
    cleaners: [Cleaner; 2],
    replaces: bool,
    parts: Vec<StyledPart>,
}

impl Default for FrameReader {
    fn default() -> Self {
        Self {
            cleaners: [(); 2].map(|()| Cleaner::with_styles()),
            replaces: false,
            parts: Vec::new(),
        }
    }
}

impl FrameReader {
    /// Takes the coloured parts of the last frame. There are none while output is being skipped.
    pub fn take_styled_parts(&mut self) -> Vec<StyledPart> {
        let parts = self.parts.split_off(self.parts.len().saturating_sub(FRAME_PARTS));
        self.parts.clear();
        parts
    }

    /// Whether the last frame takes the place of all earlier ones, as after a kernel's `clear_output`.
    pub fn replaces_earlier(&self) -> bool {
        self.replaces
    }

    /// Takes the next frame from the feed, if anything was written.
    pub fn read(&mut self, feed: &Feed) -> Option<Frame> {
        feed.keep_last_lines(BACKLOG_LINES);
        let taken;
        (taken, self.replaces) = feed.take_lines(FRAME_BYTES, FRAME_LINES);
        if taken.chunks.is_empty() && !self.replaces {
            return None;
        }
        let mut frame = Frame { skipped: taken.skipped, more: taken.more, ..Frame::default() };
        if taken.skipped > 0 || self.replaces {
            self.cleaners = Self::default().cleaners;
        }
        let Self { cleaners, parts, .. } = self;
        parts.clear();
        for chunk in &taken.chunks {
            let cleaner = &mut cleaners[chunk.stream as usize];
            for piece in chunk.bytes.chunks(MAX_LINE_BYTES) {
                cleaner.push_with(piece, |line| {
                    add_line(&mut frame.blocks, 0, chunk.stream, line, parts)
                });
                if cleaner.unfinished().len() >= MAX_LINE_BYTES {
                    add_line(&mut frame.blocks, 0, chunk.stream, cleaner, parts);
                    cleaner.discard_unfinished();
                }
            }
        }
        for (stream, cleaner) in Stream::BOTH.into_iter().zip(&*cleaners) {
            if !cleaner.unfinished().is_empty() {
                add_line(&mut frame.partial, frame.blocks.len(), stream, cleaner, parts);
            }
        }
        if frame.skipped > 0 && frame.more {
            parts.clear();
        }
        Some(frame)
    }
}

/// Adds the cleaner's line. The frame has `earlier` blocks before `blocks`.
fn add_line(
    blocks: &mut Vec<Block>,
    earlier: usize,
    stream: Stream,
    cleaner: &Cleaner,
    parts: &mut Vec<StyledPart>,
) {
    let text = cleaner.unfinished().into_owned();
    match blocks.last_mut() {
        Some(block) if block.stream == stream => block.lines.push(text),
        _ => blocks.push(Block { stream, lines: vec![text] }),
    }
    let (block, line) =
        (earlier + blocks.len() - 1, blocks.last().map_or(0, |it| it.lines.len() - 1));
    parts.extend(cleaner.spans().map(|(start, end, style)| StyledPart {
        block,
        line,
        start,
        end,
        style,
    }));
}
