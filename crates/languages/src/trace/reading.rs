//! Reads what a driver has recorded. The code could have written anything there.

use std::collections::BTreeMap;

use runcode_source::errors::ErrorMap;
use serde::{Deserialize, Serialize};

use crate::look::Variable;

const MAX_VALUES: usize = 5;
const MAX_PROBES_ON_LINE: usize = 4;
const MAX_LOCALS: usize = 50;
/// The most characters of one value, and of a line's text.
const MAX_VALUE: usize = 1000;
const MAX_TEXT: usize = 200;

/// What one line did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TracedLine {
    /// Its number in the buffer, from 1.
    pub line: u32,
    /// Its first values in one line of text, or nothing if it has none.
    pub text: String,
    /// How often it ran.
    pub count: u64,
    /// The same values, less shortened.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
    /// The last line of its statement, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last: Option<u32>,
    /// It may have run more often, as the program was killed or ran it in a fork.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub at_least: bool,
}

#[derive(Default)]
struct Probe<'a> {
    first: u32,
    last: u32,
    /// The probe whose count it has.
    counter: usize,
    values: Vec<&'a str>,
    /// The highest count that was recorded on the way, and the one at the end.
    seen: u64,
    total: Option<u64>,
}

/// A last record that was cut off is left out.
fn records(text: &str) -> impl Iterator<Item = Vec<&str>> {
    let whole = text.split_inclusive('\x1e').filter_map(|record| record.strip_suffix('\x1e'));
    whole.map(|record| record.splitn(4, '\x1f').collect())
}

fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most).and(text.char_indices().nth(most - 1)) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

fn probe_at(index: usize, place: &str) -> Probe<'static> {
    let mut numbers = place.split(':').map(|number| number.parse::<u32>().unwrap_or(0));
    let (first, last) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
    let counter = numbers.next().map_or(index, |number| number as usize);
    Probe { first, last, counter, ..Probe::default() }
}

/// Also says whether the run's end was recorded.
fn read_probes(text: &str) -> (Vec<Probe<'_>>, bool) {
    let (mut probes, mut has_ended) = (Vec::<Probe>::new(), false);
    for record in records(text) {
        let index = record.get(1).and_then(|index| index.parse::<usize>().ok());
        match (&record[..], index.and_then(|index| probes.get_mut(index))) {
            (["value", _, value], Some(probe)) if probe.values.len() < MAX_VALUES => {
                probe.values.push(value);
            }
            (["count", _, count], Some(probe)) => {
                probe.seen = probe.seen.max(count.parse().unwrap_or(0));
            }
            (["probes", places, ..], _) => {
                let places = places.split_whitespace().enumerate();
                probes = places.map(|(index, place)| probe_at(index, place)).collect();
            }
            (["end", counts], _) => {
                has_ended = true;
                for (probe, count) in probes.iter_mut().zip(counts.split(' ')) {
                    probe.total = count.parse().ok();
                }
            }
            _ => {}
        }
    }
    (probes, has_ended)
}

/// One line's probes, each with its count. Those that have values speak for it.
fn line_of(line: u32, last: u32, mut probes: Vec<(&Probe, u64, bool)>) -> TracedLine {
    if probes.iter().any(|(probe, ..)| !probe.values.is_empty()) {
        probes.retain(|(probe, ..)| !probe.values.is_empty());
        probes.truncate(MAX_PROBES_ON_LINE);
    }
    let all = probes.iter().flat_map(|(probe, ..)| &probe.values);
    let room = (MAX_TEXT / all.clone().count().max(1)).max(MAX_TEXT / MAX_VALUES);
    let text_of = |(probe, ..): &(&Probe, u64, bool)| {
        let texts = probe.values.iter().map(|value| shortened(value, room).replace('\n', "↵"));
        Some(texts.collect::<Vec<_>>().join(" | ")).filter(|_| !probe.values.is_empty())
    };
    TracedLine {
        line,
        text: probes.iter().filter_map(text_of).collect::<Vec<_>>().join(" → "),
        count: probes.iter().map(|(_, count, _)| *count).max().unwrap_or(0),
        values: all.map(|value| shortened(value, MAX_VALUE)).collect(),
        last: (last > line).then_some(last),
        at_least: probes.iter().any(|(_, count, is_exact)| *count > 0 && !is_exact),
    }
}

/// The lines in order, from the text of [`TRACE_FILE`](super::TRACE_FILE). There are none if the
/// traced code never began, as after a syntax error.
pub fn read(text: &str, errors: &ErrorMap, has_succeeded: bool) -> Option<Vec<TracedLine>> {
    let (probes, has_ended) = read_probes(text);
    if !(has_ended && has_succeeded || probes.iter().any(|probe| probe.seen > 0)) {
        return None;
    }
    let map = &errors.rules().lines;
    let mut by_line = BTreeMap::<u32, (u32, Vec<_>)>::new();
    for probe in probes.iter().filter(|probe| probe.first > 0 && !map.is_scaffolding(probe.first)) {
        let counter = probes.get(probe.counter).unwrap_or(probe);
        let count = counter.total.unwrap_or(0).max(counter.seen).max(probe.values.len() as u64);
        let (last, on_line) = by_line.entry(map.true_line(probe.first)).or_default();
        *last = map.true_line(probe.last).max(*last);
        on_line.push((probe, count, counter.total == Some(count)));
    }
    Some(by_line.into_iter().map(|(line, (last, probes))| line_of(line, last, probes)).collect())
}

/// The variables in the text of [`LOCALS_FILE`](super::LOCALS_FILE).
pub fn read_locals(text: &str) -> Vec<Variable> {
    let variable = |record: Vec<&str>| {
        let texts = record.iter().map(|field| shortened(field, MAX_TEXT)).collect::<Vec<_>>();
        let [name, type_name, preview] = texts.try_into().ok()?;
        Some(Variable { name, type_name, preview, ..Variable::default() })
    };
    records(text).filter_map(variable).take(MAX_LOCALS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Option<Vec<(u32, String, u64, bool)>> {
        let found =
            read(&text.replace(',', "\x1f").replace(';', "\x1e"), &ErrorMap::default(), false);
        Some(found?.into_iter().map(|it| (it.line, it.text, it.count, it.at_least)).collect())
    }

    #[test]
    fn counts_are_exact_only_after_the_end() {
        let begun = "probes,1:1 1:1:2 2:2 3:4;count,0,1;count,2,17;value,1,a;value,1,b;value,2,c;";
        let expected = |count, at_least| {
            let texts = [(1, "a | b"), (2, "c")];
            let ran = texts.map(|(line, text)| (line, text.to_owned(), count, at_least));
            Some([&ran[..], &[(3, String::new(), 0, false)]].concat())
        };
        assert_eq!(lines(&format!("{begun}value,2,cut off")), expected(17, true));
        assert_eq!(lines(&format!("{begun}end,1 0 20 0;")), expected(20, false));
    }

    #[test]
    fn code_that_never_began_or_wrote_nonsense_has_no_trace() {
        for text in ["", "probes,1:1;end,0;", "count,0,1;value,9,a;probes,x :: 1:1:9;count,-1,x;"] {
            assert_eq!(lines(text), None, "{text}");
        }
    }
}
