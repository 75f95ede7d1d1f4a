//! What a statement, or a selection, does with the names around it.

use std::collections::BTreeSet;
use std::ops::Range;

#[derive(Debug, Default)]
pub(crate) struct Facts {
    /// The names that it gives, at its own level.
    pub sets: Vec<Set>,
    /// The names that it takes from around it, each once for each way of using it.
    pub uses: Vec<Use>,
    /// What may change the objects of those two kinds of names.
    pub effects: Vec<Effect>,
    /// Pairs of names, the first of which may now hold the second's object, or a part of it.
    pub links: Vec<(String, String)>,
    pub calls: Vec<Call>,
    /// The named functions and methods in it, at any depth.
    pub routines: Vec<Routine>,
    /// The types that it adds to.
    pub owners: Vec<String>,
    /// The names that it says belong to an outer scope.
    pub outer: Vec<String>,
    /// Every name in it, those of members too.
    pub words: BTreeSet<String>,
    /// It does something other than call, when it runs.
    pub acts: bool,
    /// It makes an iterator, now or later.
    pub iterates: bool,
    /// It has blocks that run at once, as an `if` has.
    pub is_compound: bool,
    pub is_definition: bool,
    pub is_item: bool,
    pub is_always: bool,
    pub is_entry: bool,
}

impl Facts {
    /// Moves it down by some lines.
    pub fn shifted(mut self, lines: u32) -> Self {
        self.sets.iter_mut().for_each(|set| set.line += lines);
        self.effects.iter_mut().for_each(|effect| effect.line += lines);
        self
    }

    pub fn set(&self, name: &str) -> Option<&Set> {
        self.sets.iter().find(|set| set.name == name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Function,
    Type,
    /// Whatever an import gives.
    Module,
    Variable,
    /// A variable whose value can't be changed in place.
    Literal,
}

impl Kind {
    pub fn is_variable(self) -> bool {
        matches!(self, Self::Variable | Self::Literal)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum How {
    Declares,
    Assigns,
    /// The new value depends on the old.
    Updates,
}

#[derive(Clone, Debug)]
pub(crate) struct Set {
    pub name: String,
    pub kind: Kind,
    pub how: How,
    /// It is given a value, and not only declared.
    pub has_value: bool,
    /// That happens whenever the statement runs.
    pub certain: bool,
    /// From 1.
    pub line: u32,
    /// The offset from which the name has that meaning.
    pub from: usize,
    /// The nearest node around it that has a type, and that type.
    pub typed: Option<(Range<usize>, Range<usize>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Use {
    pub name: String,
    /// It is in a function's body, so it is read when that is called.
    pub later: bool,
    /// Its object may be kept, so that later changes to that matter.
    pub kept: bool,
    /// It is used as a whole, and not only by a member's name.
    pub whole: bool,
    /// It is only assigned, so all it needs is a declaration.
    pub assigned: bool,
    pub is_function: bool,
    /// It may be no name at all, or one that the code sets itself.
    pub doubtful: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Effect {
    pub name: String,
    pub action: Action,
    /// It happens when a function is called.
    pub later: bool,
    /// It is done to what some call made of the object, which need not be a part of it.
    pub is_doubtful: bool,
    /// It is done to another variable, which may hold the object.
    pub is_aliased: bool,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// The variable gets a new value.
    Assign,
    /// The object is changed, or its address is taken.
    Change,
    /// A part of the object gets a value. The path to it has the members that are named.
    Member { path: Vec<String>, gets_function: bool, by_key: bool },
    /// The object is called, or the method at the end of this path.
    Call { path: Vec<String> },
    /// It is given to the function with these first and last words. `then` is done to the result.
    Argument { root: String, callee: String, is_first: bool, then: Option<Box<Action>> },
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// The callee as written, with `.` between its words. On a value with no name, it begins with `.`.
    pub path: String,
    pub later: bool,
    pub in_decorator: bool,
}

impl Call {
    pub fn last_word(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }
}

/// What a function does to that which it is given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Routine {
    pub name: String,
    pub on_receiver: Vec<Action>,
    pub on_arguments: Vec<Action>,
}
