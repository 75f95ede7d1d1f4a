//! The names that a selection's function gets from its caller, and the values that the person gives them.

use super::Taker;
use crate::lex::is_word;
use crate::outline::buffer::Buffer;
use crate::outline::facts::{How, Kind, Set, Use};
use crate::outline::surroundings::Opener;
use crate::resolve::changes::Object;
use crate::resolve::lookup::Sources;
use crate::resolve::timeline::At;

impl Taker<'_> {
    /// What a function gets from its caller though its head does not say so, and would read as
    /// nothing: its object, that object's variables, and those that another function has set.
    pub(super) fn hidden_parameter(&self, used: &Use, from: At, sources: &Sources) -> Option<Set> {
        let (timeline, name) = (self.timeline, &used.name);
        let function = timeline
            .levels
            .iter()
            .rfind(|level| level.opener == Opener::Function && !level.head.is_empty())?;
        let is_direct = from == timeline.end()
            || timeline.is_in_function(from.0)
            || name.starts_with('@') && self.taken.named_types.is_empty();
        let is_unset =
            sources.sets.is_empty() && sources.parameter.is_none() && sources.changes.is_empty();
        (is_direct && is_unset && !used.doubtful && !used.assigned).then_some(())?;
        let line = match name.as_str() {
            "this" => timeline.buffer.place(function.head.start).0,
            _ if (timeline.rules.reads_unset)(name) && sources.object == Some(Object::Variable) => {
                timeline.assigned_in_function(name)?
            }
            _ => return None,
        };
        let (kind, how) = (Kind::Variable, How::Declares);
        Some(Set {
            name: name.clone(),
            kind,
            how,
            has_value: true,
            certain: true,
            line,
            from: 0,
            typed: None,
        })
    }

    /// Uses the value that the person gave for a name, if they gave one.
    pub(super) fn give(&mut self, depth: usize, set: &Set, from: At) -> bool {
        let Some(value) = self.input.values.get(&set.name) else { return false };
        if !self.taken.given.iter().any(|(_, other)| other.name == set.name) {
            self.taken.given.push((depth, set.clone()));
            let kind =
                set.typed.as_ref().map_or("", |(_, kind)| self.timeline.buffer.slice(kind.clone()));
            let outside = (depth.saturating_sub(1).min(from.0), usize::MAX);
            if let Ok(facts) = Buffer::facts_of_code(self.timeline.grammar, value) {
                self.follow(&facts, outside);
            }
            for word in kind.split(|c| !is_word(c)).filter(|word| !word.is_empty()) {
                self.ask(Use { name: word.to_owned(), doubtful: true, ..Use::default() }, outside);
            }
        }
        true
    }
}
