//! Whether a `result` fence has what `:RunCode insert` would write there now.

use runcode_engine::RunResult;
use runcode_engine::rows::reveal;

/// As in lua/runcode/ui/insert.lua.
const MAX_LINES: usize = 1000;

/// A run's value, unless its output shows that already.
pub fn unprinted_value(result: &RunResult) -> Option<&str> {
    result.value.as_deref().filter(|_| !result.value_is_printed)
}

fn output(result: &RunResult) -> Vec<String> {
    let texts = [&result.stdout, &result.stderr, unprinted_value(result).unwrap_or("")];
    let mut all = texts.into_iter().flat_map(|text| text.split_terminator('\n'));
    let mut lines: Vec<String> = all.by_ref().take(MAX_LINES).map(reveal).collect();
    match all.count() {
        0 => {}
        1 => lines.push("… and 1 more line".to_owned()),
        more => lines.push(format!("… and {more} more lines")),
    }
    lines
}

/// Whether the editor puts this character between two parts of a line, so that it is neither a
/// modeline nor code for knitr.
fn is_escape(before: &str, character: char, after: &str) -> bool {
    let is_editors_name = |word: &str| ["vi", "Vim", "ex"].iter().any(|it| word.starts_with(it));
    match (character, after.chars().next()) {
        (' ', Some(':')) => before.split_whitespace().rev().take(2).any(is_editors_name),
        (' ', Some('r')) => before.ends_with('`'),
        ('\\', Some('{')) => before.trim_end().ends_with('`'),
        _ => false,
    }
}

/// Blanks at the end don't count, as many editors remove them.
fn is_recorded_as(line: &str, recorded: &str) -> bool {
    let (mut wanted, recorded) = (line.trim_end().chars().peekable(), recorded.trim_end());
    let fits = recorded.char_indices().all(|(at, character)| {
        wanted.next_if_eq(&character).is_some()
            || is_escape(&recorded[..at], character, &recorded[at + character.len_utf8()..])
    });
    fits && wanted.next().is_none()
}

/// The lines from the first that differs to the last, marked as in a diff. None if all are the same.
pub fn difference(result: &RunResult, recorded: &[String]) -> Option<String> {
    let now = output(result);
    let is_same = |(line, recorded): &(&String, &String)| is_recorded_as(line, recorded);
    let head = now.iter().zip(recorded).take_while(is_same).count();
    let (now, recorded) = (&now[head..], &recorded[head..]);
    let tail = now.iter().rev().zip(recorded.iter().rev()).take_while(is_same).count();
    let gone = recorded[..recorded.len() - tail].iter().map(|line| format!("-{}\n", reveal(line)));
    let new = now[..now.len() - tail].iter().map(|line| format!("+{line}\n"));
    Some(gone.chain(new).collect()).filter(|text: &String| !text.is_empty())
}
