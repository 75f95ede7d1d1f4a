//! The variables that a sandboxed program gets.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::layout::{self, Access, Layout};
use crate::{Environment, private, secrets};

/// These lead to sockets and services that the program can't reach.
const ADDRESSES: &str = "
    NVIM NVIM_LISTEN_ADDRESS TMUX STY DISPLAY WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS
    SSH_AUTH_SOCK SSH_AGENT_PID GPG_AGENT_INFO XDG_RUNTIME_DIR CLAUDE_CODE_SSE_PORT";

fn is_withheld(name: &OsStr, value: &OsStr) -> bool {
    let name = name.to_string_lossy();
    ADDRESSES.split_whitespace().any(|address| address == name)
        || secrets::is_secret_name(&name)
        // Git refuses to start with a key and no value, and may find a token in either.
        || name.starts_with("GIT_CONFIG_") && name.ends_with(|c: char| c.is_ascii_digit())
        || name == "GIT_CONFIG_COUNT"
        || !name.ends_with("PATH") && secrets::mask(&value.to_string_lossy()).is_some()
}

/// The variables that must not be inherited.
pub fn withheld(env: &Environment) -> Environment {
    /// The last environment and its answer: searching every value is slow, and they seldom change.
    static LAST: Mutex<(Environment, Environment)> = Mutex::new((BTreeMap::new(), BTreeMap::new()));
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    if last.0 != *env {
        let secret = env.iter().filter(|(name, value)| is_withheld(name, value));
        *last = (env.clone(), secret.map(|(name, value)| (name.clone(), value.clone())).collect());
    }
    last.1.clone()
}

/// The paths in `/tmp` and elsewhere that the program's variables may send it to.
pub fn paths(env: &Environment) -> impl Iterator<Item = PathBuf> {
    let leads_on = |(name, value): &(&OsString, &OsString)| {
        value.to_string_lossy().contains(layout::SCRATCH)
            && !["TMPDIR", "TMP", "TEMP", "PWD", "OLDPWD"].iter().any(|other| name == other)
            && !is_withheld(name, value)
    };
    env.iter().filter(leads_on).flat_map(|(_, value)| std::env::split_paths(value))
}

/// Points programs that can't do without a place to write at `temporary`.
pub fn redirect(env: &mut Environment, program: &Path, temporary: &Path, layout: &Layout) {
    let writable = |path: &PathBuf| layout.access(&layout::real(path)) == Access::Write;
    let home = |rest| Some(private::variable(env, "HOME")?.join(rest));
    let cache = private::variable(env, "XDG_CACHE_HOME").or_else(|| home(".cache"));
    let config = private::variable(env, "XDG_CONFIG_HOME").or_else(|| home(".config"));
    let go = private::variable(env, "GOCACHE").or_else(|| Some(cache?.join("go-build")));
    if !go.as_ref().is_some_and(writable) {
        env.insert("GOCACHE".into(), temporary.join("go-build").into());
    }
    for name in ["TMPDIR", "TMP", "TEMP"] {
        if name == "TMPDIR" || env.contains_key(OsStr::new(name)) {
            env.insert(name.into(), temporary.into());
        }
    }
    // fish complains at every start if it can't write its history.
    if program.ends_with("fish") {
        env.insert("XDG_DATA_HOME".into(), temporary.into());
        env.insert("XDG_CACHE_HOME".into(), temporary.into());
        if !config.is_some_and(|config| config.join("fish").is_dir()) {
            env.insert("XDG_CONFIG_HOME".into(), temporary.into());
        }
    }
    // Neovim would otherwise fall back on a log in the project.
    env.insert("NVIM_LOG_FILE".into(), temporary.join("nvim.log").into());
    // zsh keeps its here-documents under this prefix.
    env.insert("TMPPREFIX".into(), temporary.join("zsh").into());
}
