//! Finds the errors in a toolchain's report. Toolchains share a few layouts, so none is known by name.

use serde::{Deserialize, Serialize};

use super::line_numbers::{leading_number, line_number, starts_name};

/// The most diagnostics of one run. More would only slow the editor down.
pub(super) const MAX_DIAGNOSTICS: usize = 200;
/// How many lines above or below a location its message is looked for.
const MAX_MESSAGE_DISTANCE: usize = 400;
pub(super) const MAX_MESSAGE: usize = 500;

/// How bad a diagnostic is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The program failed here.
    Error,
    /// The program went on.
    Warning,
    /// More about another diagnostic.
    Note,
}

/// An error at a line of the origin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// A line of the origin, from 1.
    pub line: u32,
    /// From 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// What went wrong.
    pub message: String,
    /// How bad it is.
    pub severity: Severity,
}

/// A line of output that names a line of the origin.
struct Location<'a> {
    before: &'a str,
    line: u32,
    column: Option<u32>,
    after: &'a str,
}

fn location<'a>(name: &str, text: &'a str) -> Option<Location<'a>> {
    text.match_indices(name).find_map(|(at, _)| {
        let before = &text[..at];
        let rest = &text[at + name.len()..];
        let (line, digits) =
            line_number(rest.as_bytes()).filter(|_| starts_name(before.as_bytes()))?;
        let rest = &rest[digits.end..];
        let column = rest.strip_prefix(':').and_then(|rest| leading_number(rest.as_bytes()));
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || ":,.()- ".contains(c));
        let after = rest
            .split_once(": ")
            .filter(|(_, text)| text.len() > after.len())
            .map_or(after, |split| split.1);
        Some(Location {
            before,
            line: line.max(1),
            column: column.map(|(column, _)| column),
            after,
        })
    })
}

fn is_indented(line: &str) -> bool {
    line.starts_with([' ', '\t'])
}

/// Whether a line could be an error's message, and is not a heading, a frame or quoted code.
fn is_message(line: &str) -> bool {
    const HEADINGS: &[&str] = &[
        "stack traceback:",
        "Stack trace:",
        "Stacktrace:",
        "stack backtrace:",
        "Traceback (",
        "goroutine ",
        "main.",
        "created by ",
        "#",
        "Require stack:",
        "- ",
        "CallStack (",
        "[signal ",
        "panic(",
        "Calls:",
        "Raised ",
        "Re-raised ",
        "Called from ",
        "ERROR: ParseError",
    ];
    let is_quotation =
        line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|');
    let is_call = line.ends_with(')') && !line.contains(": ") && !line.contains("** ");
    line.contains(char::is_alphabetic)
        && !(is_quotation || is_call || HEADINGS.iter().any(|heading| line.starts_with(heading)))
}

pub(super) fn find(name: &str, output: &str) -> Vec<Diagnostic> {
    if name.is_empty() || !output.contains(name) {
        return vec![];
    }
    let lines: Vec<&str> = output.lines().collect();
    // Each diagnostic comes with the index of the output line that has its message. The frames of
    // one stack trace share that line.
    let mut found: Vec<(usize, Diagnostic)> = Vec::new();
    for (index, text) in lines.iter().enumerate() {
        let Some(location) = location(name, text) else { continue };
        let Some((at, message)) = message(&lines, index, &location) else { continue };
        let message: String = message.trim().chars().take(MAX_MESSAGE).collect();
        let severity = severity(&format!("{} {message}", location.before));
        let label =
            ["error: ", "warning: ", "note: "].iter().find_map(|label| message.strip_prefix(label));
        let message = label.unwrap_or(&message).to_owned();
        let diagnostic =
            Diagnostic { line: location.line, column: location.column, message, severity };
        // A toolchain may add more remarks about the same line, or name it again in a stack trace.
        let goes_on = |(last, other): &(usize, Diagnostic)| {
            other.line == location.line && location.column.is_none() && index <= last + 3
        };
        let is_repeat =
            found.last().is_some_and(|last| goes_on(last) && last.1.severity == severity)
                || found.iter().any(|(_, other)| *other == diagnostic);
        match found.last_mut() {
            // The innermost frame is the one nearest to the message.
            Some((last, outer)) if *last == at && at > index => *outer = diagnostic,
            Some((last, _)) if *last == at => {}
            _ if is_repeat => {}
            _ => found.push((at, diagnostic)),
        }
        if found.len() >= MAX_DIAGNOSTICS {
            break;
        }
    }
    found.into_iter().map(|(_, diagnostic)| diagnostic).collect()
}

/// The message for the location on line `index`, with the index of the line that the message is on.
fn message<'a>(
    lines: &[&'a str],
    index: usize,
    location: &Location<'a>,
) -> Option<(usize, &'a str)> {
    let text = lines[index];
    let before = location.before.trim();
    let below = |test: &dyn Fn(&str) -> bool| {
        let mut next = lines.iter().enumerate().skip(index + 1).take(MAX_MESSAGE_DISTANCE);
        next.find(|(_, line)| test(line)).map(|(at, line)| (at, *line))
    };
    let above = || {
        let mut previous = lines[..index].iter().enumerate().rev().take(MAX_MESSAGE_DISTANCE);
        previous
            .find(|(_, line)| !is_indented(line) && is_message(line))
            .map(|(at, line)| (at, *line))
    };
    let is_frame = is_indented(text) || text.starts_with('#') || before.ends_with("in file \"");
    let rest_of_line = location.after.trim();
    if before == "File \"" {
        below(&|line| !is_indented(line) && (is_message(line) || line.contains("Error")))
    } else if before.starts_with('|') && before.ends_with("File \"") {
        // Within one of Python's groups of exceptions.
        let text =
            |line: &'a str| line.trim_start().strip_prefix("| ").filter(|text| !is_indented(text));
        let mut next = lines.iter().enumerate().skip(index + 1).take(MAX_MESSAGE_DISTANCE);
        next.find_map(|(at, line)| Some((at, text(line)?)))
    } else if before == "# Error @" {
        below(&|line| line.contains("── "))
            .and_then(|(at, line)| Some((at, line.rsplit_once("── ")?.1)))
    } else if before.starts_with("thrown in") || before.starts_with("from") && !is_frame {
        None
    } else if is_frame && !before.contains("error:") {
        above()
    } else if let Some(message) = [" at", " in"].iter().find_map(|word| before.strip_suffix(word)) {
        let message = if text.contains(" near line ") { rest_of_line } else { message };
        if message.ends_with("panicked") { below(&is_message) } else { Some((index, message)) }
    } else if rest_of_line.is_empty() && before.is_empty() && !text.contains(" (line ") {
        below(&|line| line.contains("Error") && !is_indented(line)).or_else(|| below(&is_message))
    } else if rest_of_line.is_empty() {
        above()
    } else if rest_of_line.trim_end_matches(':') == "error" || rest_of_line.starts_with("error: [")
    {
        below(&is_message).map(|(at, line)| (at, line.trim_start_matches([' ', '•'])))
    } else {
        // gawk quotes the code first, and then points at it.
        let pointer = lines
            .get(index + 1)
            .and_then(|next| next.split_once("  ^ "))
            .filter(|(left, _)| left.contains(':'));
        Some(pointer.map_or((index, rest_of_line), |(_, message)| (index + 1, message)))
    }
}

fn severity(text: &str) -> Severity {
    let start = text.trim_start().split(':').next().unwrap_or(text).to_lowercase();
    if start.trim_start_matches("--> ") == "note"
        || start.ends_with(" note")
        || start.ends_with("help")
    {
        Severity::Note
    } else if ["warning", "deprecated", "notice"].iter().any(|word| start.contains(word)) {
        Severity::Warning
    } else {
        Severity::Error
    }
}
