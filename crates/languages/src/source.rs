//! A program put together from pieces, each of which remembers its true line.

use std::fmt::Write;

/// Whole lines of a program.
#[derive(Clone, Debug)]
struct Piece {
    text: String,
    /// The true line of its first line. Scaffolding has none.
    line: Option<u32>,
    /// Whether the prompt shows it. Only what stops buffering and the like is left out.
    shown: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Source(Vec<Piece>);

/// How a file comes to have the true line numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Numbering {
    /// By blank lines where there is room, and else by the filter.
    Padding,
    /// By a line before each piece, in which `{line}` and `{path}` are filled in.
    Directive(&'static str),
}

impl Source {
    /// Adds text that begins at a true line.
    pub fn code(&mut self, text: impl Into<String>, line: u32) {
        self.0.push(Piece { text: text.into(), line: Some(line), shown: true });
    }

    pub fn scaffold(&mut self, text: impl Into<String>) {
        self.0.push(Piece { text: text.into(), line: None, shown: true });
    }

    /// Adds text that only sets up the program's streams or its idea of where it is.
    pub fn plumbing(&mut self, text: impl Into<String>) {
        self.0.push(Piece { text: text.into(), line: None, shown: false });
    }

    /// Adds to the end of the last line, if there is one.
    pub fn extend_last(&mut self, text: &str) -> bool {
        self.0.last_mut().map(|piece| piece.text.push_str(text)).is_some()
    }

    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The program as the prompt shows it.
    pub fn shown(&self) -> String {
        let mut text = String::new();
        for piece in self.0.iter().filter(|piece| piece.shown) {
            end_line(&mut text);
            text.push_str(&piece.text);
        }
        text
    }

    /// The program as a file, and what the line numbers in its errors mean.
    pub fn render(&self, numbering: Numbering, path: &str) -> (String, LineMap) {
        let (mut text, mut spans) = (String::new(), Vec::new());
        let mut next = 1;
        // Errors in scaffolding are put on the nearest line of the code.
        let mut nearest = self.0.iter().find_map(|piece| piece.line).unwrap_or(1);
        for piece in &self.0 {
            let line = piece.line.unwrap_or(nearest);
            let count = piece.text.lines().count().max(1) as u32;
            match numbering {
                Numbering::Directive(form) => {
                    let directive = form.replace("{line}", &line.to_string());
                    _ = writeln!(text, "{}", directive.replace("{path}", path));
                }
                Numbering::Padding => {
                    let missing = piece.line.map_or(0, |line| line.saturating_sub(next));
                    text.extend(std::iter::repeat_n('\n', missing as usize));
                    next += missing;
                    spans.push(Span { from: next, count, line, is_code: piece.line.is_some() });
                }
            }
            text.push_str(&piece.text);
            if !piece.text.ends_with('\n') {
                text.push('\n');
            }
            next += count;
            nearest = if piece.line.is_some() { line + count - 1 } else { nearest };
        }
        (text, LineMap(spans))
    }
}

fn end_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}

#[derive(Clone, Copy, Debug)]
struct Span {
    /// The first line in the file.
    from: u32,
    count: u32,
    /// The true line of the first.
    line: u32,
    is_code: bool,
}

/// From the lines of a file to true lines. The default leaves them as they are.
#[derive(Clone, Debug, Default)]
pub(crate) struct LineMap(Vec<Span>);

impl LineMap {
    fn span(&self, line: u32) -> Option<&Span> {
        self.0.get(self.0.partition_point(|span| span.from <= line).saturating_sub(1))
    }

    pub fn true_line(&self, line: u32) -> u32 {
        self.span(line).map_or(line, |span| {
            let within = line.saturating_sub(span.from).min(span.count - 1);
            span.line + if span.is_code { within } else { 0 }
        })
    }

    pub fn is_scaffolding(&self, line: u32) -> bool {
        self.span(line).is_some_and(|span| !span.is_code)
    }
}
