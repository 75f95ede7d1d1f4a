//! Matches the names that a walk met with their declarations. What is left over is the statement's [`Facts`].

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::facts::{Action, Effect, Facts, How, Kind, Routine, Set, Use};
use super::grammar::Scoping;

/// The scope that the statement itself stands in.
pub const ROOT: usize = 0;
/// How many variables a change is followed through, within one statement.
const MAX_ALIASES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Block,
    Function,
    Type,
}

#[derive(Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub parent: usize,
    pub range: Range<usize>,
    pub body_start: usize,
    pub title: Option<String>,
}

/// A place where a name is declared, or is assigned outside every function.
#[derive(Debug)]
pub struct Declaration {
    pub set: Set,
    pub scope: usize,
    /// Its value or its head, in which the name still has its earlier meaning.
    pub own: Range<usize>,
    /// Past this offset it may not have run.
    pub until: usize,
    /// Its value, by the id of that node.
    pub holds: Option<usize>,
    pub is_parameter: bool,
    pub is_receiver: bool,
    pub is_shared: bool,
    pub is_private: bool,
}

/// A place where a name is used.
#[derive(Debug)]
pub struct Mention {
    pub used: Use,
    /// False if the same place has another mention, and this one only tells of an action.
    pub is_use: bool,
    pub action: Option<Action>,
    pub at: usize,
    pub line: u32,
    pub scope: usize,
    /// The value that it becomes a part of, and the one that it gets, by the ids of their nodes.
    pub held_by: Option<usize>,
    pub holds: Option<usize>,
    /// A call stands between it and the value that it becomes a part of.
    pub through_call: bool,
    /// The index of the call that it is an argument of.
    pub passed_to: Option<usize>,
    /// The call that gets the result of that call.
    pub passed_on: Option<Onward>,
}

/// How a call, by its index, gets the result of another.
#[derive(Clone, Copy, Debug)]
pub enum Onward {
    Argument(usize),
    Receiver(usize),
}

/// All that a walk has met.
#[derive(Debug, Default)]
pub struct Notes {
    pub scopes: Vec<Scope>,
    pub declarations: Vec<Declaration>,
    pub mentions: Vec<Mention>,
    /// The names that a function says are not its own.
    pub outer: Vec<(usize, String)>,
    /// Where each call's first argument is.
    pub first_arguments: HashMap<usize, Range<usize>>,
    pub facts: Facts,
}

/// What a mention refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Target<'a> {
    /// A name of the scope around the statement, which the statement may set itself.
    Around(&'a str),
    /// One of an inner scope, by the index of its declaration.
    Inner(usize),
}

/// For each variable, those whose objects it may hold, and whether it got them through a call.
type Held<'a> = HashMap<Target<'a>, Vec<(Target<'a>, bool)>>;

/// The declarations of each name in each scope, in order.
type Index<'a> = HashMap<(usize, &'a str), Vec<usize>>;

impl Notes {
    pub fn new() -> Self {
        let root =
            Scope { kind: ScopeKind::Block, parent: ROOT, range: 0..0, body_start: 0, title: None };
        Self { scopes: vec![root], ..Self::default() }
    }

    pub fn word(&mut self, word: &str) {
        if !self.facts.words.contains(word) {
            self.facts.words.insert(word.to_owned());
        }
    }

    /// `scope` and those around it, without the root.
    fn chain(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| Some(self.scopes[scope].parent))
            .take_while(|&scope| scope != ROOT)
    }

    pub fn function_around(&self, scope: usize) -> usize {
        self.chain(scope)
            .find(|&scope| self.scopes[scope].kind == ScopeKind::Function)
            .unwrap_or(ROOT)
    }

    pub fn type_around(&self, scope: usize) -> usize {
        self.chain(scope).find(|&scope| self.scopes[scope].kind == ScopeKind::Type).unwrap_or(ROOT)
    }

    /// The declaration in an inner scope that a name refers to at an offset.
    fn find_inner(
        &self,
        index: &Index,
        rules: &Scoping,
        used: &Use,
        (from, at): (usize, usize),
    ) -> Option<usize> {
        let mut in_function = false;
        self.chain(from).find_map(|id| {
            let scope = &self.scopes[id];
            let is_hidden =
                scope.kind == ScopeKind::Type && in_function && !rules.members_are_visible;
            let is_visible = |&found: &usize| {
                let Declaration { set, own, is_parameter, is_receiver, .. } =
                    &self.declarations[found];
                let is_ahead = match scope.kind {
                    ScopeKind::Type => rules.members_are_visible,
                    ScopeKind::Function if rules.declares_ahead => at >= scope.body_start,
                    _ if rules.declares_ahead => in_function || !own.contains(&at),
                    _ => {
                        rules.has_main && set.kind == Kind::Type
                            || in_function && set.kind == Kind::Function
                    }
                };
                let in_head = rules.heads_run_at_once && at < scope.body_start;
                let is_after = set.from <= at && !(in_head && (*is_parameter || *is_receiver));
                is_same_sort(rules, used, set) && (is_ahead || is_after)
            };
            let found = index.get(&(id, used.name.as_str())).filter(|_| !is_hidden);
            let found = found.and_then(|all| all.iter().copied().find(is_visible));
            in_function |= scope.kind == ScopeKind::Function;
            found
        })
    }

    /// Whether the statement has surely given the name a value by the time of the mention.
    fn is_given(&self, index: &Index, rules: &Scoping, mention: &Mention) -> bool {
        let gives = |&found: &usize| {
            let Declaration { set, own, until, .. } = &self.declarations[found];
            let is_new =
                set.how == How::Declares || set.how == How::Assigns && rules.assignment_creates;
            let is_ahead = mention.used.later && set.certain
                || !set.kind.is_variable() && !own.contains(&mention.at);
            let is_itself = mention.used.assigned && set.line == mention.line;
            is_new
                && is_same_sort(rules, &mention.used, set)
                && (is_ahead || is_itself || (set.from..=*until).contains(&mention.at))
        };
        index.get(&(ROOT, mention.used.name.as_str())).is_some_and(|all| all.iter().any(gives))
    }

    /// Makes assignments of what only looked like declarations, as they are under Python's `global`.
    fn apply_outer(&mut self) {
        for Declaration { set, scope, holds, .. } in &mut self.declarations {
            if *scope != ROOT
                && self.outer.iter().any(|(function, name)| function == scope && *name == set.name)
            {
                self.mentions.push(Mention {
                    used: Use {
                        name: std::mem::take(&mut set.name),
                        later: true,
                        assigned: true,
                        ..Use::default()
                    },
                    is_use: true,
                    action: Some(Action::Assign),
                    at: set.from,
                    line: set.line,
                    scope: *scope,
                    held_by: None,
                    through_call: false,
                    holds: *holds,
                    passed_to: None,
                    passed_on: None,
                });
            }
        }
        let outermost = self.outer.iter().filter(|(function, _)| *function == ROOT);
        self.facts.outer = outermost.map(|(_, name)| name.clone()).collect();
    }

    pub fn into_facts(mut self, rules: &Scoping) -> Facts {
        self.apply_outer();
        let mut facts = std::mem::take(&mut self.facts);
        let mut index = Index::new();
        let declarations = || self.declarations.iter().enumerate();
        for (at, found) in declarations().filter(|(_, found)| found.set.how == How::Declares) {
            index.entry((found.scope, &found.set.name)).or_default().push(at);
        }
        // Where each variable's value went, by the id of the value's node.
        let mut holders: HashMap<usize, Vec<Target>> = HashMap::new();
        for (at, found) in declarations() {
            let used = Use { name: found.set.name.clone(), ..Use::default() };
            let inner = match found.set.how {
                How::Declares => Some(at).filter(|_| found.scope != ROOT),
                _ => self.find_inner(&index, rules, &used, (found.scope, found.set.from)),
            };
            if inner.is_none() && !found.is_private {
                facts.sets.push(found.set.clone());
                if found.set.how != How::Declares {
                    index.entry((ROOT, &found.set.name)).or_default().push(at);
                }
            }
            let target = inner.map_or(Target::Around(&found.set.name), Target::Inner);
            found
                .holds
                .into_iter()
                .for_each(|value| holders.entry(value).or_default().push(target));
        }

        let target_of = |mention: &'_ Mention| {
            self.find_inner(&index, rules, &mention.used, (mention.scope, mention.at))
        };
        let targets: Vec<_> = (self.mentions.iter())
            .map(|mention| {
                target_of(mention).map_or(Target::Around(&mention.used.name), Target::Inner)
            })
            .collect();
        let mut uses = BTreeSet::new();
        for (mention, &target) in self.mentions.iter().zip(&targets) {
            mention
                .holds
                .into_iter()
                .for_each(|value| holders.entry(value).or_default().push(target));
            // Ruby's `@x` in a class belongs to an object of that class.
            let is_field = |name: &str| {
                name.starts_with('@')
                    && !name.starts_with("@@")
                    && self.type_around(mention.scope) != ROOT
            };
            if let (Target::Around(name), true) = (target, mention.is_use)
                && !is_field(name)
                && !self.is_given(&index, rules, mention)
            {
                let doubtful = mention.used.doubtful || index.contains_key(&(ROOT, name));
                uses.insert(Use { doubtful, ..mention.used.clone() });
            }
        }
        facts.uses = uses.into_iter().collect();

        // The values that are stored as members, and do not become a variable's own.
        let is_store = |mention: &&Mention| matches!(mention.action, Some(Action::Member { .. }));
        let stored: HashSet<_> =
            self.mentions.iter().filter(is_store).filter_map(|mention| mention.holds).collect();
        let (mut held, mut same) = (Held::new(), Held::new());
        for (mention, &target) in self.mentions.iter().zip(&targets) {
            let all = mention.held_by.and_then(|value| holders.get(&value)).into_iter().flatten();
            for &holder in all.take(MAX_ALIASES).filter(|&&holder| holder != target) {
                held.entry(holder).or_default().push((target, mention.through_call));
                if !mention.held_by.is_some_and(|value| stored.contains(&value)) {
                    same.entry(holder).or_default().push((target, mention.through_call));
                }
            }
        }
        for holder in held.keys() {
            let Target::Around(name) = holder else { continue };
            for (other, _) in aliases(&held, *holder).into_iter().skip(1) {
                if let Target::Around(other) = other {
                    facts.links.push(((*name).to_owned(), other.to_owned()));
                }
            }
        }
        self.add_effects(&mut facts, rules, &targets, (&held, &same));
        facts
    }

    fn add_effects(
        &self,
        facts: &mut Facts,
        rules: &Scoping,
        targets: &[Target],
        (held, same): (&Held, &Held),
    ) {
        let named = |(_, scope): &(usize, &Scope)| {
            scope.kind == ScopeKind::Function && scope.title.is_some()
        };
        let mut routines: HashMap<usize, Routine> = (self.scopes.iter().enumerate().filter(named))
            .map(|(id, scope)| {
                (
                    id,
                    Routine { name: scope.title.clone().unwrap_or_default(), ..Routine::default() },
                )
            })
            .collect();
        for (mention, &target) in self.mentions.iter().zip(targets) {
            let word = |call: usize| facts.calls[call].last_word().to_owned();
            let given_to = |call: usize, then: Option<Action>| Action::Argument {
                root: facts.calls[call].path.split('.').next().unwrap_or_default().to_owned(),
                callee: word(call),
                is_first: self
                    .first_arguments
                    .get(&call)
                    .is_some_and(|first| first.contains(&mention.at)),
                then: then.map(Box::new),
            };
            let then = mention.passed_on.map(|onward| match onward {
                Onward::Argument(call) => given_to(call, None),
                Onward::Receiver(call) => Action::Call { path: vec![word(call)] },
            });
            let argument = mention.passed_to.map(|call| given_to(call, then));
            let Some(action) = mention.action.clone().or(argument) else { continue };
            let (later, line) = (mention.used.later, mention.line);
            let routine = self.chain(mention.scope).find(|scope| routines.contains_key(scope));
            let reached = if action == Action::Assign {
                vec![(target, false)]
            } else if matches!(&action, Action::Member { path, by_key, .. } if path.len() + usize::from(*by_key) <= 1)
            {
                // Setting a member changes the object itself, and nothing that was stored in it.
                aliases(same, target)
            } else {
                aliases(held, target)
            };
            for (index, (target, is_doubtful)) in reached.into_iter().enumerate() {
                let is_aliased = index > 0;

                let found = match target {
                    Target::Inner(found) => &self.declarations[found],
                    Target::Around(name) => {
                        facts.effects.push(Effect {
                            name: name.to_owned(),
                            action: action.clone(),
                            later,
                            is_doubtful,
                            is_aliased,
                            line,
                        });
                        let is_field = matches!(name, "this" | "self")
                            || name.starts_with('@')
                            || rules.passes_by_reference;
                        let routine =
                            routine.and_then(|scope| routines.get_mut(&scope)).filter(|_| is_field);
                        routine
                            .into_iter()
                            .for_each(|routine| add(&mut routine.on_receiver, &action));
                        continue;
                    }
                };
                if let (true, Some(whole)) = (found.is_shared && later, facts.sets.first()) {
                    let action =
                        if action == Action::Assign { Action::Change } else { action.clone() };
                    facts.effects.push(Effect {
                        name: whole.name.clone(),
                        action,
                        later,
                        is_doubtful,
                        is_aliased: false,
                        line,
                    });
                }
                let is_field = self.scopes[found.scope].kind == ScopeKind::Type
                    && found.set.kind != Kind::Function;
                let Some(routine) =
                    routines.get_mut(&if is_field { routine.unwrap_or(ROOT) } else { found.scope })
                else {
                    continue;
                };
                let reaches_caller = action != Action::Assign || rules.passes_by_reference;
                if is_field
                    || reaches_caller
                        && (found.is_receiver || matches!(&*found.set.name, "self" | "cls"))
                {
                    add(&mut routine.on_receiver, &action);
                } else if found.is_parameter && reaches_caller {
                    add(&mut routine.on_arguments, &action);
                }
            }
        }
        facts.routines = routines.into_values().collect();
    }
}

fn is_same_sort(rules: &Scoping, used: &Use, set: &Set) -> bool {
    !rules.functions_stand_apart || used.is_function == (set.kind == Kind::Function)
}

fn add(actions: &mut Vec<Action>, action: &Action) {
    if actions.last() != Some(action) {
        actions.push(action.clone());
    }
}

/// A variable and those whose objects it may hold, each with whether a call is on the way.
fn aliases<'a>(held: &Held<'a>, start: Target<'a>) -> Vec<(Target<'a>, bool)> {
    let (mut all, mut next) = (vec![(start, false)], 0);
    while let Some((holder, is_doubtful)) = all.get(next).copied() {
        for &(other, through_call) in held.get(&holder).into_iter().flatten().take(4 * MAX_ALIASES)
        {
            if all.len() < MAX_ALIASES && all.iter().all(|(known, _)| *known != other) {
                all.push((other, is_doubtful || through_call));
            }
        }
        next += 1;
    }
    all
}
