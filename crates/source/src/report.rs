//! What a person should know about a program before it runs, and after.

use serde::{Deserialize, Serialize};

/// The most lines that a message lists.
const MAX_LISTED: usize = 5;

/// What planning found out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Report {
    /// Where each line of the shown source comes from, in order.
    pub parts: Vec<Part>,
    /// The names that were left without their value, in the order of their lines.
    pub missing: Vec<Missing>,
    /// Why less was taken than asked for, a sentence each.
    pub notes: Vec<String>,
    /// If the code does nothing but define things, their names.
    pub only_defines: Vec<String>,
    /// The names that taken lines give. A member that is defined by itself is named as `M.a`.
    pub taken: Vec<String>,
    /// The names that the code itself gives at its outermost level.
    pub sets: Vec<String>,
    /// A hash of the statement that gives each of those names, by which a session notices an edit.
    #[serde(skip)]
    pub fingerprints: std::collections::BTreeMap<String, u64>,
    /// The test runner that runs the code, if one does.
    pub runner: Option<String>,
    /// The runner reads the saved file, and that differs from the buffer.
    pub unsaved: bool,
}

impl Report {
    /// Makes this the report of a source that goes on with a heading, and then with another source,
    /// which has so many lines.
    pub fn append(&mut self, other: &Self, line_count: u32) {
        let selected = |count, line| Part { count, line, role: Role::Selected };
        self.parts.push(selected(1, None));
        let mut left = line_count;
        for part in other.parts.iter().copied().chain([selected(line_count, None)]) {
            self.parts.push(Part { count: part.count.min(left), ..part });
            left -= part.count.min(left);
        }
        self.parts.retain(|part| part.count > 0);
        self.missing.extend_from_slice(&other.missing);
        self.notes.extend_from_slice(&other.notes);
    }

    /// The report of a source that is the selection as it stands, from this line on.
    pub fn verbatim(source: &str, line: u32) -> Self {
        let count = source.lines().count() as u32;
        Self {
            parts: vec![Part { count, line: Some(line), role: Role::Selected }],
            ..Self::default()
        }
    }
}

/// Consecutive lines of the shown source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// The number of lines.
    pub count: u32,
    /// The buffer line of the first. Scaffolding has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Why they are there.
    pub role: Role,
}

/// Why some lines are in a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// They were asked for.
    Selected,
    /// They import what the code uses.
    Import,
    /// They define what it uses.
    Definition,
    /// They set or change a variable that it uses.
    Work,
    /// They give a parameter the value that the person typed.
    Value,
    /// They make a whole program of it.
    Scaffolding,
}

/// A name that only work or a parameter would give.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Missing {
    /// The name.
    pub name: String,
    /// The lines that give or change it, in order. There is at least one.
    pub lines: Vec<u32>,
    /// How those lines give it.
    pub cause: Cause,
    /// The code can use it without an error, so a run that succeeds may still be wrong.
    pub silent: bool,
}

/// Why a name is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// Work sets it.
    Set,
    /// It exists, but work changes it.
    Changed,
    /// It is a function that work calls to set a state, such as the seed of the random numbers.
    Called,
    /// It is a parameter of the function around the code, or the variable of a loop or a handler.
    Parameter,
}

impl Cause {
    /// Whether the name is left with no value at all.
    pub(crate) fn is_unset(self) -> bool {
        matches!(self, Self::Set | Self::Parameter)
    }
}

impl Missing {
    /// The first of its lines.
    pub fn line(&self) -> u32 {
        self.lines.first().copied().unwrap_or(1)
    }
}

/// Such as "`df` is set on lines 4 and 9".
impl std::fmt::Display for Missing {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let how = match self.cause {
            Cause::Set => "is set",
            Cause::Changed => "is changed",
            Cause::Called => "is called",
            Cause::Parameter => "is a parameter",
        };
        let mut lines: Vec<_> = self.lines.iter().take(MAX_LISTED).map(u32::to_string).collect();
        if self.lines.len() > MAX_LISTED {
            lines.push(format!("{} more", self.lines.len() - MAX_LISTED));
        }
        let name = &self.name;
        let last = lines.pop().unwrap_or_default();
        if lines.is_empty() {
            write!(out, "`{name}` {how} on line {last}")
        } else {
            write!(out, "`{name}` {how} on lines {} and {last}", lines.join(", "))
        }
    }
}
