//! Finds the statements that give a name its value, and tells definitions from work.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::changes::{Change, Object};
use super::timeline::{At, Timeline};
use crate::lex::listed;
use crate::outline::facts::{How, Kind, Set, Use};
use crate::outline::index::Presence::InHead;
use crate::outline::surroundings::Opener;

/// How far a constant's own constants are followed at once. Those beyond are judged when they are taken.
const MAX_CHAIN: usize = 64;

/// What gives a name its value at some place.
#[derive(Debug, Default)]
pub struct Sources<'t> {
    /// The statements that set it, in order.
    pub sets: Vec<(At, &'t Set)>,
    /// The index of the first of those that no later one overrides.
    pub first_alive: usize,
    /// An earlier one that must declare it.
    pub declaration: Option<At>,
    pub changes: Vec<(At, Change)>,
    /// The level whose head gives it, unless a statement overrides that.
    pub parameter: Option<(usize, &'t Set)>,
    pub is_imported: bool,
    pub object: Option<Object>,
}

impl Sources<'_> {
    /// Whether it is a table with functions in it, which serves as a module or a class.
    pub fn has_methods(&self) -> bool {
        self.changes.iter().any(|(_, change)| change.gets_function && !change.by_key)
    }
}

type Changes = Rc<BTreeMap<At, Change>>;

#[derive(Debug)]
pub struct Finder<'t> {
    pub timeline: &'t Timeline<'t>,
    sets: HashMap<String, Rc<[(At, &'t Set)]>>,
    changes: HashMap<(String, u8), Changes>,
    definitions: HashMap<At, bool>,
    depth: usize,
}

impl<'t> Finder<'t> {
    pub fn new(timeline: &'t Timeline<'t>) -> Self {
        let (sets, changes, definitions) = Default::default();
        Self { timeline, sets, changes, definitions, depth: 0 }
    }

    /// Every statement that sets a name, in order.
    pub fn sets(&mut self, name: &str) -> Rc<[(At, &'t Set)]> {
        if let Some(known) = self.sets.get(name) {
            return Rc::clone(known);
        }
        let timeline = self.timeline;
        let strongest = |at: At| {
            let facts = timeline.facts(at);
            // What the statement around the selection sets within is in the levels below it.
            let counts = |set: &&Set| {
                set.name == name
                    && (!timeline.is_around(at) || !set.kind.is_variable() && !facts.is_compound)
            };
            let rank = |set: &&Set| {
                (set.how == How::Declares && set.certain, set.how != How::Updates, set.has_value)
            };
            Some((at, facts.sets.iter().filter(counts).max_by_key(rank)?))
        };
        let found: Rc<[_]> =
            timeline.mentioning(name, InHead).into_iter().filter_map(strongest).collect();
        self.sets.insert(name.to_owned(), Rc::clone(&found));
        found
    }

    /// Whether a statement is an import of the name, which is cut down to the names that are used.
    pub fn imports(&self, at: At, name: &str) -> bool {
        let (all, facts) = (&self.timeline.imports, self.timeline.facts(at));
        let here = all[all.partition_point(|(other, _)| *other < at)..]
            .iter()
            .take_while(|(other, _)| *other == at);
        let gives = |name: &str| {
            here.clone()
                .flat_map(|(_, import)| &import.items)
                .any(|item| item.names.iter().any(|given| given == name))
        };
        let defines_more = facts.is_compound
            && facts
                .sets
                .iter()
                .any(|set| matches!(set.kind, Kind::Function | Kind::Type) && !gives(&set.name));
        gives(name) && !defines_more
    }

    /// What a statement at `from` finds when it uses a name.
    pub fn sources(&mut self, used: &Use, from: At) -> Sources<'t> {
        let (timeline, rules) = (self.timeline, self.timeline.rules);
        let all = self.sets(&used.name);
        let fits = |set: &Set| {
            !rules.functions_stand_apart || used.is_function == (set.kind == Kind::Function)
        };
        let at_level = |depth: usize| {
            let (start, end) = (
                all.partition_point(|(at, _)| at.0 < depth),
                all.partition_point(|(at, _)| at.0 <= depth),
            );
            all[start..end].iter().copied().filter(move |&(at, set)| at != from && fits(set))
        };
        let given = |depth: usize| {
            timeline.levels[depth].given.iter().rfind(|set| set.name == used.name && fits(set))
        };
        let is_outer = || timeline.is_outer(&used.name);

        let (mut sources, mut home, mut is_declared) = (Sources::default(), 0, false);
        for depth in (0..=from.0).rev() {
            let has_run = |at: At| {
                timeline.is_around(at) || timeline.precedes(at) && (used.later || at < from)
            };
            let (mut here, others): (Vec<_>, Vec<_>) =
                at_level(depth).partition(|&(at, _)| has_run(at));
            let opens_scope = timeline.levels[depth].opener != Opener::Plain;
            is_declared |= here.iter().any(|(_, set)| set.how == How::Declares);
            let is_anywhere = |&(at, set): &(At, &Set)| {
                !set.kind.is_variable() || rules.has_main && timeline.facts(at).is_item
            };
            let is_open = here.is_empty() && sources.sets.is_empty() && given(depth).is_none();
            let is_overloaded = rules.overloads && here.iter().any(is_anywhere);
            if is_overloaded || is_open && (opens_scope || depth == 0) {
                let others =
                    others.into_iter().filter(|found| depth == 0 && is_open || is_anywhere(found));
                // Of what is set only further down, the first will do.
                here.extend(others.take(if rules.overloads { usize::MAX } else { 1 }));
                here.sort_by_key(|(at, _)| *at);
                is_declared |= here.iter().any(|(_, set)| set.how == How::Declares);
            }
            sources.sets.splice(..0, here);
            let is_shadowed = is_declared && opens_scope && !rules.assignment_creates;
            sources.parameter = given(depth)
                .filter(|set| !is_shadowed && (set.certain || !is_declared))
                .map(|set| (depth, set));
            if sources.parameter.is_some() || is_declared && opens_scope && !is_outer() {
                home = depth;
                break;
            }
        }

        // Further in, the name is the same variable until a scope declares its own.
        let (mut reach, mut in_scope) = (from.0, false);
        for depth in from.0 + 1..timeline.levels.len() {
            in_scope |= timeline.levels[depth].opener != Opener::Plain;
            let declares =
                given(depth).is_some() || at_level(depth).any(|(_, set)| set.how == How::Declares);
            if in_scope && declares && !is_outer() {
                break;
            }
            sources
                .sets
                .extend(at_level(depth).filter(|&(at, _)| used.later && timeline.precedes(at)));
            reach = depth;
        }
        self.find_alive(&mut sources, used);
        sources.is_imported = sources
            .sets
            .iter()
            .any(|&(at, set)| set.kind == Kind::Module || self.imports(at, &used.name));
        if !used.assigned {
            self.add_changes(&mut sources, used, from, home..=reach);
        }
        sources
    }

    fn find_alive(&self, sources: &mut Sources, used: &Use) {
        let rules = self.timeline.rules;
        let overrides = |(_, set): &(At, &Set)| match set.kind {
            _ if !set.certain || set.how == How::Updates => false,
            Kind::Function | Kind::Type => !rules.overloads,
            Kind::Module => false,
            _ => !used.later && (set.has_value || !rules.assignment_creates),
        };
        let last = if used.assigned {
            Some(sources.sets.len())
        } else {
            sources.sets.iter().rposition(overrides)
        };
        let Some(last) = last else { return };
        sources.first_alive = last;
        if sources.sets.get(last).is_none_or(|(_, set)| set.how != How::Declares) {
            let declaration =
                sources.sets[..last].iter().rfind(|(_, set)| set.how == How::Declares);
            sources.declaration = declaration
                .filter(|(_, set)| !set.has_value || !rules.assignment_creates)
                .map(|(at, _)| *at);
        }
        if !used.assigned && (rules.assignment_creates || sources.declaration.is_some()) {
            sources.parameter = None;
        }
    }

    fn add_changes(
        &mut self,
        sources: &mut Sources,
        used: &Use,
        from: At,
        levels: std::ops::RangeInclusive<usize>,
    ) {
        let (timeline, name) = (self.timeline, &used.name);
        let alive = &sources.sets[sources.first_alive..];
        let all_are = |test: fn(Kind) -> bool| alive.iter().all(|(_, set)| test(set.kind));
        let object = if sources.parameter.is_some() {
            Object::Variable
        } else if sources.is_imported {
            Object::Foreign
        } else if alive.is_empty() {
            let is_own = !used.is_function
                && name != "self"
                && !listed(timeline.grammar.words.builtins, name)
                && timeline.assigned_in_function(name).is_some();
            if is_own { Object::Variable } else { Object::Foreign }
        } else if all_are(|kind| !kind.is_variable()) {
            Object::Defined
        } else if all_are(|kind| kind == Kind::Literal) {
            Object::Literal
        } else if alive.iter().any(|&(at, _)| self.makes_iterator(at)) {
            Object::Iterator
        } else if name.len() > 1 && !name.contains(char::is_lowercase) {
            Object::Constant
        } else {
            Object::Variable
        };
        let all = self
            .changes
            .entry((name.clone(), object as u8))
            .or_insert_with(|| Rc::new(timeline.changes(name, object)));
        // In a language with a `main`, a variable outside functions is there before any statement.
        let since = alive
            .first()
            .map(|(at, _)| *at)
            .filter(|&at| object != Object::Foreign && !timeline.facts(at).is_item);
        let matters = |(at, change): &(&At, &Change)| {
            let is_seen = levels.contains(&at.0) || change.is_indirect && at.0 > *levels.start();
            let in_time = used.later || used.kept || object == Object::Defined || **at < from;
            is_seen && in_time && **at != from && since.is_none_or(|since| **at > since)
        };
        sources.changes =
            all.iter().filter(matters).map(|(at, change)| (*at, change.clone())).collect();
        sources.object = Some(object);
    }

    /// Whether a statement's value may be an iterator, made there or by a function that it calls.
    fn makes_iterator(&mut self, at: At) -> bool {
        let (timeline, facts) = (self.timeline, self.timeline.facts(at));
        let mut called = facts.calls.iter().filter(|call| !call.later);
        let gives =
            |&(at, set): &(At, &Set)| !set.kind.is_variable() && timeline.facts(at).iterates;
        let outermost = called.next().filter(|call| {
            listed(timeline.grammar.words.reading, call.last_word())
                || timeline.is_constructor(call)
        });
        let is_collected = outermost
            .is_some_and(|call| !listed(timeline.grammar.words.iterators, call.last_word()));
        !facts.is_compound
            && !is_collected
            && (facts.iterates
                || facts.calls.iter().any(|call| self.sets(&call.path).iter().any(gives)))
    }

    /// Whether a statement only declares.
    pub fn is_definition(&mut self, at: At) -> bool {
        if let Some(&known) = self.definitions.get(&at) {
            return known;
        } else if self.depth > MAX_CHAIN {
            return true;
        }
        // Definitions may refer to each other.
        self.definitions.insert(at, true);
        self.depth += 1;
        let found = self.only_declares(at);
        self.depth -= 1;
        self.definitions.insert(at, found);
        found
    }

    fn only_declares(&mut self, at: At) -> bool {
        let (timeline, facts) = (self.timeline, self.timeline.facts(at));
        let mut calls = facts.calls.iter().filter(|call| !call.later && !call.in_decorator);
        let is_named = |set: &Set| !set.kind.is_variable();
        if facts.is_definition || facts.sets.is_empty() && !facts.owners.is_empty() {
            return true;
        } else if !facts.is_compound && !facts.sets.is_empty() && facts.sets.iter().all(is_named) {
            // A class's body runs, and may do work of its own.
            return !calls.any(|call| {
                listed(timeline.grammar.words.acting, call.last_word())
                    || self.sets(&call.path).iter().any(|(_, set)| set.kind == Kind::Function)
            });
        }
        let chooses = !facts.is_compound || facts.sets.iter().any(is_named);
        let is_plain =
            chooses && !facts.acts && facts.sets.iter().all(|set| set.how != How::Updates);
        if !is_plain || !calls.all(|call| timeline.is_constructor(call)) {
            return false;
        }
        facts.uses.iter().filter(|used| !used.later && !used.assigned).all(|used| {
            let sources = self.sources(used, at);
            sources.parameter.is_some() || !self.is_set_by_work(&sources, &used.name)
        })
    }

    /// Whether a name would have no value, or a wrong one, without work.
    pub fn is_set_by_work(&mut self, sources: &Sources, name: &str) -> bool {
        let valued = sources.sets.iter().filter(|&&(at, set)| {
            set.kind.is_variable() && set.has_value && !self.imports(at, name)
        });
        // Alternatives under `#ifdef` or `#[cfg]` are one assignment.
        let is_repeated = valued.filter(|(at, _)| !self.timeline.facts(*at).is_item).count() > 1;
        let alive = sources.sets[sources.first_alive..]
            .iter()
            .map(|(at, _)| *at)
            .chain(sources.declaration);
        let is_variable = !matches!(sources.object, Some(Object::Defined | Object::Foreign))
            && !sources.has_methods();
        is_repeated && !sources.sets[sources.first_alive..].is_empty()
            || alive.into_iter().any(|at| !self.imports(at, name) && !self.is_definition(at))
            || is_variable
                && sources
                    .changes
                    .iter()
                    .any(|(at, change)| !self.is_attachment(sources, name, *at, change))
    }

    /// Whether a change only adds to a definition, as a method does to its type.
    pub fn is_attachment(
        &mut self,
        sources: &Sources,
        name: &str,
        at: At,
        change: &Change,
    ) -> bool {
        let facts = self.timeline.facts(at);
        let is_named =
            !facts.sets.is_empty() && facts.sets.iter().all(|set| !set.kind.is_variable());

        let is_namespace = sources.object == Some(Object::Defined)
            || listed(self.timeline.grammar.words.namespaces, name);
        let adds = !change.is_indirect && (is_namespace || !change.by_key && sources.has_methods());
        (is_named || adds) && self.is_definition(at)
    }
}
