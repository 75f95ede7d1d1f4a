//! The colours that a program has asked for with escape sequences.

use serde::Serialize;

/// A line keeps no more changes of style than this.
const MAX_CHANGES: usize = 512;

/// How some text is drawn. A colour is one of a terminal's 256.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Style {
    /// The text's colour.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub foreground: Option<u8>,
    /// The colour behind it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub background: Option<u8>,
    /// It is bold.
    pub bold: bool,
    /// It is italic.
    pub italic: bool,
    /// It is underlined.
    pub underline: bool,
}

/// The first byte of a part of a line, the byte after it, and its style.
pub type Span = (usize, usize, Style);

/// The styles of the line that is being written.
#[derive(Default)]
pub(super) struct Styles {
    current: Style,
    /// Each style with the offset at which it begins, in order.
    changes: Vec<(usize, Style)>,
}

impl Styles {
    /// Follows a Select Graphic Rendition sequence that comes at `offset`.
    pub fn select(&mut self, parameters: &vte::Params, offset: usize) {
        let style = &mut self.current;
        let mut rest = parameters.iter();
        while let Some(parameter) = rest.next() {
            let code = parameter.first().copied().unwrap_or(0);
            let mut extended = || match parameter {
                [_] => colour(rest.by_ref().flatten().copied()),
                // With colons there may be a colour space before the three parts.
                [_, 2, .., red, green, blue] => colour([2, *red, *green, *blue].into_iter()),
                _ => colour(parameter.iter().skip(1).copied()),
            };
            match code {
                0 => *style = Style::default(),
                1 | 22 => style.bold = code == 1,
                3 | 23 => style.italic = code == 3,
                4 | 24 => style.underline = code == 4 && parameter.get(1) != Some(&0),
                30..=37 => style.foreground = Some(code as u8 - 30),
                90..=97 => style.foreground = Some(code as u8 - 82),
                40..=47 => style.background = Some(code as u8 - 40),
                100..=107 => style.background = Some(code as u8 - 92),
                38 => style.foreground = extended(),
                48 => style.background = extended(),
                58 => _ = extended(),
                39 => style.foreground = None,
                49 => style.background = None,
                _ => {}
            }
        }
        self.restart_at(offset);
    }

    /// Forgets the styles from `offset` on, where text will now be written.
    pub fn restart_at(&mut self, offset: usize) {
        self.changes.truncate(self.changes.partition_point(|(start, _)| *start < offset));
        if self.changes.len() < MAX_CHANGES {
            self.changes.push((offset, self.current));
        }
    }

    /// The styled parts of a line of `length` bytes.
    pub fn spans(&self, length: usize) -> impl Iterator<Item = Span> {
        let ends = self.changes.iter().skip(1).map(|(start, _)| *start).chain([length]);
        let spans = self
            .changes
            .iter()
            .zip(ends)
            .map(move |(&(start, style), end)| (start, end.min(length), style));
        spans.filter(|(start, end, style)| start < end && *style != Style::default())
    }
}

/// Reads `5, N` or `2, R, G, B`. The second gives the nearest colour of the terminal's cube.
fn colour(mut numbers: impl Iterator<Item = u16>) -> Option<u8> {
    let mut next = || u8::try_from(numbers.next()?).ok();
    let level = |part: u8| if part < 48 { 0 } else { part.saturating_sub(35).max(40) / 40 };
    match next()? {
        5 => next(),
        2 => Some(16 + 36 * level(next()?) + 6 * level(next()?) + level(next()?)),
        _ => None,
    }
}
