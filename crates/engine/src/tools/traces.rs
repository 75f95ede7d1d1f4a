//! A result's trace and locals in a reply, in a small part of its room.

use serde_json::{Value, json};

use crate::model::result::RunResult;

/// The fields of a reply that this sets.
pub(super) const FIELDS: [&str; 4] = ["trace", "never_ran", "trace_note", "locals"];

/// The most characters of JSON in each list.
const TRACE_ROOM: usize = 10_000;
const NEVER_RAN_ROOM: usize = 1000;
const LOCALS_ROOM: usize = 3000;

/// As many of the first items as fit, and how many do not.
fn fitting(items: impl Iterator<Item = Value>, mut room: usize) -> (Vec<Value>, usize) {
    let (mut kept, mut left_out) = (Vec::new(), 0);
    for item in items {
        match room.checked_sub(item.to_string().len() + 1).filter(|_| left_out == 0) {
            Some(rest) => {
                room = rest;
                kept.push(item);
            }
            None => left_out += 1,
        }
    }
    (kept, left_out)
}

pub(super) fn add(result: &RunResult, body: &mut Value) {
    if !result.locals.is_empty() {
        body["locals"] = fitting(result.locals.iter().map(|it| json!(it)), LOCALS_ROOM).0.into();
    }
    let Some(lines) = &result.trace else { return };
    // That a line with no value ran once says little.
    let telling = lines.iter().filter(|it| !it.text.is_empty() || it.count > 1);
    let entries = telling.map(|it| json!({ "line": it.line, "text": it.text, "count": it.count }));
    let (entries, left_out) = fitting(entries, TRACE_ROOM);
    let never_ran = lines.iter().filter(|it| it.count == 0).map(|it| json!(it.line));
    let (never_ran, unlisted) = fitting(never_ran, NEVER_RAN_ROOM);
    let notes = [
        (left_out + unlisted > 0)
            .then(|| format!("{} later lines are left out: trace less code", left_out + unlisted)),
        lines.iter().any(|it| it.at_least).then(|| "some counts may be too low".to_owned()),
    ];
    let note = notes.into_iter().flatten().collect::<Vec<_>>().join("; ");
    body["trace"] = entries.into();
    body["never_ran"] = json!((!never_ran.is_empty()).then_some(never_ran));
    body["trace_note"] = json!((!note.is_empty()).then_some(note));
}
