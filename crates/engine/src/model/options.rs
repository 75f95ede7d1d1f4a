//! The options, with their defaults.

use std::collections::BTreeMap;

use runcode_languages::{Include, Override};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::Error;
use crate::model::caller::Caller;
use crate::model::request::Display;

pub(crate) const DEFAULT_TIMEOUT_MS: u64 = 120_000;

/// How the engine behaves, for every request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The timeout of a request that gives none. 0 is none.
    pub timeout_ms: u64,
    /// Where the editor shows commands and tool calls.
    pub display: Display,
    /// Where the editor's split for output is.
    pub split: SplitOptions,
    /// What a selection takes from the buffer around it.
    #[schemars(with = "super::shapes::IncludeShape")]
    pub include: Include,
    /// When to ask.
    pub confirm: PerCaller<Confirm>,
    /// The leading words of commands that need no prompt.
    pub allow: Vec<String>,
    /// The leading words of commands that never run.
    pub deny: Vec<String>,
    /// Who is confined, and how.
    pub sandbox: SandboxOptions,
    /// What an agent's runs and sandboxed ones may use.
    pub limits: LimitOptions,
    /// The session that `:RunCode` uses by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The Jupyter kernel that `:RunCode` uses for each language.
    pub kernel: BTreeMap<String, String>,
    /// Whose runs can be undone.
    pub snapshot: PerCaller<bool>,
    /// The record of past requests.
    pub history: HistoryOptions,
    /// New languages, and changes to built-in ones.
    #[schemars(with = "BTreeMap<String, super::shapes::LanguageShape>")]
    pub languages: BTreeMap<String, Override>,
    /// Other machines, by name.
    pub targets: BTreeMap<String, Target>,
    /// The tools that clients get.
    pub tools: ToolOptions,
    /// Whether `listRuns` gives agents the person's latest runs.
    pub share_runs: bool,
    /// Whether the debug log is written.
    pub log: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            timeout_ms: DEFAULT_TIMEOUT_MS,
            display: Display::Scratch,
            split: SplitOptions::default(),
            include: Include::default(),
            confirm: PerCaller::default(),
            allow: Vec::new(),
            deny: Vec::new(),
            sandbox: SandboxOptions::default(),
            limits: LimitOptions::default(),
            session: None,
            kernel: BTreeMap::new(),
            snapshot: PerCaller::default(),
            history: HistoryOptions::default(),
            languages: BTreeMap::new(),
            targets: BTreeMap::new(),
            tools: ToolOptions::default(),
            share_runs: false,
            log: false,
        }
    }
}

impl Options {
    /// Reads options from JSON. An error gives the whole path of the key.
    pub fn parse(value: serde_json::Value) -> Result<Self, Error> {
        crate::base::error::parse("options", value)
    }
}

/// A setting that differs between the person and agents.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PerCaller<T: Default> {
    /// For the commands and the Lua API.
    pub user: T,
    /// For tool calls and the servers.
    pub agent: T,
}

impl<T: Default + Copy> PerCaller<T> {
    pub(crate) fn get(&self, caller: Caller) -> T {
        match caller {
            Caller::User => self.user,
            Caller::Agent => self.agent,
        }
    }
}

/// When the ordinary prompt is shown. Danger always asks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Confirm {
    /// For all that no rule allows.
    #[default]
    Always,
    /// For nothing.
    Never,
    /// For what runs outside the sandbox.
    Unsandboxed,
}

/// The `split` option.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SplitOptions {
    /// The edge of the editor that it is on.
    pub side: Side,
    /// Its lines or columns, or below 1 its share of the screen. Default: it fits short output.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<f64>")]
    pub size: Option<serde_json::Number>,
}

/// An edge of the editor.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// The bottom.
    #[default]
    Below,
    /// The top.
    Above,
    /// The left.
    Left,
    /// The right.
    Right,
}

/// The `sandbox` option.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxOptions {
    /// Confine the person's runs.
    pub user: bool,
    /// Confine agents' runs.
    pub agent: bool,
    /// Let confined programs use the network.
    pub network: bool,
    /// Folders outside the project that they may write.
    pub writable: Vec<String>,
    /// The hosts that they may reach without the network.
    pub hosts: Vec<String>,
    /// The ports on which a confined server can be reached from this machine.
    pub ports: Vec<u16>,
    /// Files and folders that they can't read, as well as the usual credentials.
    pub hidden: Vec<String>,
}

/// The `limits` option. 0 is no limit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LimitOptions {
    /// The memory of all of a run's processes, in MiB. Default: three quarters of the machine's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_mb: Option<u64>,
    /// How many processes it may have at once. Default: 4096.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub processes: Option<u64>,
}

/// The `history` option.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HistoryOptions {
    /// Whether anything is recorded.
    pub enabled: bool,
    /// How many entries are kept.
    pub max_entries: u64,
}

impl Default for HistoryOptions {
    fn default() -> Self {
        Self { enabled: true, max_entries: 1000 }
    }
}

/// How to get a shell on another machine. Exactly one field is given.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Target {
    /// A destination for OpenSSH.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ssh: Option<String>,
    /// A command that runs the words after it there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exec: Option<Vec<String>>,
}

/// The `tools` option.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ToolOptions {
    /// Whether there are any.
    pub enabled: bool,
}

impl Default for ToolOptions {
    fn default() -> Self {
        Self { enabled: true }
    }
}
