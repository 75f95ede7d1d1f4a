//! What only a live interpreter needs of the resolver.
//!
//! A table's functions are taken one by one, so an interpreter may have `M` and `M.a` but lack
//! `M.b`. Such a member therefore has a name of its own in a report, with dots in it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::lookup::{Finder, Sources};
use super::taking::Taken;
use super::timeline::{At, Timeline};
use crate::input::{Include, Input};
use crate::outline::facts::{Action, Facts, Set, Use};
use crate::report::{Report, Role};

/// The member that a statement such as `function M.a() end` gives a value.
fn member(facts: &Facts) -> Option<String> {
    let mut effects = facts.effects.iter().filter(|effect| facts.sets.is_empty() && !effect.later);
    effects.find_map(|effect| match &effect.action {
        Action::Member { path, by_key: false, .. } if !path.is_empty() => {
            Some(format!("{}.{}", effect.name, path.join(".")))
        }
        _ => None,
    })
}

/// Whether a statement would define again what the interpreter has.
pub fn redefines(facts: &Facts, input: &Input) -> bool {
    !input.present.is_empty()
        && (facts.sets.iter().any(|set| input.present.contains(&set.name))
            || member(facts).is_some_and(|name| input.present.contains(&name)))
}

/// For a name that the interpreter has, the definitions of its members, as its only changes.
pub fn members<'t>(
    finder: &mut Finder<'t>,
    input: &Input,
    (used, from): (&Use, At),
) -> Option<Sources<'t>> {
    let mut sources = finder.sources(used, from);
    // Otherwise they would not be taken for an empty interpreter, so no prompt has shown them.
    let are_taken = match input.include {
        Include::Imports => false,
        Include::Definitions => !finder.is_set_by_work(&sources, &used.name),
        Include::All => true,
    };
    (are_taken && sources.parameter.is_none()).then_some(())?;
    let is_member = |(at, change): &&(At, _)| {
        member(finder.timeline.facts(*at)).is_some()
            && finder.is_attachment(&sources, &used.name, *at, change)
    };
    sources.changes = sources.changes.iter().filter(is_member).cloned().collect();
    Some(sources)
}

/// Adds the members and the fingerprints to a report. `selection` is the code's range in the buffer.
pub fn describe(report: &mut Report, timeline: &Timeline, taken: &Taken, selection: &Range<usize>) {
    let definitions = taken.statements.iter().filter(|(_, role)| **role == Role::Definition);
    let depth = timeline.levels.len() - 1;
    let statements = timeline.levels[depth].block.statements.iter().enumerate();
    let selected = statements.filter(|(_, statement)| {
        selection.start < statement.range.end
            && statement.own_start >= selection.start
            && statement.own_start < selection.end
    });
    let selected = selected.map(|(index, _)| ((depth, index), true));
    for (at, is_selected) in definitions.map(|(&at, _)| (at, false)).chain(selected) {
        let (facts, mut hasher) = (timeline.facts(at), DefaultHasher::new());
        timeline.buffer.slice(timeline.statement(at).range.clone()).hash(&mut hasher);
        let member = member(facts);
        // An interpreter may well have a variable from another of its assignments.
        let is_reassigned = |set: &Set| {
            let mut others = timeline.mentioning(&set.name, false).into_iter();
            others.any(|other| other != at && timeline.facts(other).set(&set.name).is_some())
        };
        let counts = |set: &&Set| is_selected || !set.kind.is_variable() || !is_reassigned(set);
        let names = facts.sets.iter().filter(counts).map(|set| &set.name).chain(&member);
        report.fingerprints.extend(names.map(|name| (name.clone(), hasher.finish())));
        (if is_selected { &mut report.sets } else { &mut report.taken }).extend(member);
    }
}
