//! A plan in words, ready to be drawn.

use serde::Serialize;

/// Who draws a description. These methods are all that the two word differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FrontEnd {
    /// Neovim.
    Editor,
    /// The `runcode` command.
    Terminal,
}

impl FrontEnd {
    pub(super) fn agent_name(self) -> &'static str {
        match self {
            Self::Editor => "Claude (agent)",
            Self::Terminal => "A client",
        }
    }

    pub(super) fn selected_mark(self) -> char {
        match self {
            Self::Editor => '│',
            Self::Terminal => '|',
        }
    }
}

/// All that is shown of a plan. No text in it has a hidden character.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// Who wants what, such as "You asked to run python".
    pub title: String,
    /// The title's tone.
    pub tone: Tone,
    /// The facts about the plan, in the order of reading.
    pub rows: Vec<Row>,
    /// The lines of the source, with a newline between each two. There is at least one.
    pub code: String,
    /// What stands beside those lines, in order. They cover every line.
    pub margins: Vec<Margin>,
}

/// One fact about a plan.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// A word of at most eight letters.
    pub label: &'static str,
    /// One line, or several with a newline between each two. Each is drawn after the label.
    pub value: String,
    /// The value's tone.
    pub tone: Tone,
    /// Where the row goes.
    pub position: Position,
}

/// How much a text should stand out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tone {
    /// Ordinary text.
    Plain,
    /// It says that there is nothing special.
    Muted,
    /// It is worth noticing, and harmless.
    Info,
    /// A protection is on.
    Ok,
    /// The person should think about it.
    Warning,
    /// It can do damage.
    Danger,
}

/// Where a row goes, for a reader who starts at the top. A terminal shows the end of a long text,
/// so it puts the rows that must be seen last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Position {
    /// Before all other rows.
    First,
    /// Above the code.
    Above,
    /// Above the code, or below it on a small screen.
    AboveIfRoom,
    /// Below the code, as it is long enough to push the code out of sight.
    Below,
}

/// The margin of consecutive lines of code that are there for the same reason.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Margin {
    /// How many lines.
    pub count: usize,
    /// The number of the first. Scaffolding has none.
    pub line: Option<u32>,
    /// A bar for what was asked for, `!` for added work, and `+` for anything else that was added.
    pub mark: char,
    /// The mark's tone.
    pub tone: Tone,
    /// The lines were not asked for.
    pub is_added: bool,
}
