//! What goes into preparing a piece of code, and what comes out.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::errors::ErrorMap;

/// The file in [`Site::dir`] to which a driver writes the value of the code's last expression.
pub const VALUE_FILE: &str = "value";
/// The folder in [`Site::dir`] to which a driver writes pictures, under names that sort in order.
pub const IMAGES_DIR: &str = "images";

/// A variable of [`Site::env`] that may name a private folder which lasts from run to run. Compiled
/// drivers are kept there, so no sandboxed run may be able to write it.
pub const CACHE_VARIABLE: &str = "RUNCODE_CACHE";

/// Where in a buffer a piece of code comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Origin {
    /// What errors call the buffer: its path, or a label when it has no file.
    pub name: String,
    /// The buffer's file, absolute.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// The buffer line of the code's first line, from 1.
    pub line: u32,
    /// How many bytes of that line come before the code.
    #[serde(default)]
    pub column: u32,
    /// Text to take imports from, whose lines are numbered as the buffer's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
}

/// Where and how the program will run.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    /// The run's private, writable folder, outside the project. It need not exist yet.
    pub dir: &'a Path,
    /// The project root.
    pub root: &'a Path,
    /// The program's working folder.
    pub cwd: &'a Path,
    /// The run's whole environment.
    pub env: &'a BTreeMap<OsString, OsString>,
    /// The editor's own binary, which runs Lua.
    pub nvim: Option<&'a Path>,
    /// It runs on another machine, so nothing is looked up on this one.
    pub remote: bool,
    /// The home folder is read-only and there are no Unix sockets.
    pub sandboxed: bool,
    /// Its output is a terminal.
    pub terminal: bool,
}

/// All that it takes to run a piece of code.
#[derive(Clone, Debug)]
pub struct Program {
    /// What the prompt shows: the code, with every added import and all scaffolding.
    pub source: String,
    /// Names relative to [`Site::dir`], none with a folder in it, and what to write there.
    pub files: Vec<(String, String)>,
    /// The command that must succeed first.
    pub compile: Option<Vec<String>>,
    /// The command that runs the code.
    pub run: Vec<String>,
    /// Variables to set for both commands.
    pub env: Vec<(String, OsString)>,
    /// How their errors relate to the code's origin.
    pub errors: ErrorMap,
}

/// The text as one word of a POSIX shell.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
