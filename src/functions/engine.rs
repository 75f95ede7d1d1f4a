//! The options, the lists, the history and the answer to a prompt.

use std::path::PathBuf;
use std::time::Duration;

use mlua::{LuaSerdeExt, Value};
use runcode_engine::{Answer, Decision, Error, HistoryEntry, Options, Protocol, can_keep_session};
use runcode_lua::convert::{Input, to_json, to_lua};
use runcode_lua::exports::{Exports, Fallible, fallible};
use runcode_lua::state::State;
use serde_json::json;

/// How long quitting waits for runs to end. Their supervisors end any that are left.
const EXIT_PATIENCE: Duration = Duration::from_millis(200);

pub fn add(exports: &Exports) -> mlua::Result<()> {
    exports.add("configure", |_, state, options: Value| {
        fallible(|| {
            state.engine.configure(Options::parse(to_json(Input::Options, options)?)?)?;
            Ok(true)
        })
    })?;
    exports.add("options", |_, state, ()| Ok(json!(state.engine.options()).to_string()))?;
    exports.add("languages", |_, state, ()| Ok(state.engine.with_languages(|all| all.names())))?;
    exports.add("language", |lua, state, name: mlua::String| {
        to_lua(lua, &describe_language(state, &name.to_string_lossy()))
    })?;
    exports.add("kernels", |_, _, root: PathBuf| {
        Ok(runcode_engine::kernel_names(&std::env::vars_os().collect(), &root))
    })?;
    exports.add("kernel_language", |_, _, (name, root): (String, PathBuf)| {
        Ok(runcode_engine::kernel_language(&name, &std::env::vars_os().collect(), &root))
    })?;
    exports.add("list", |lua, state, ()| to_lua(lua, &state.engine.list()))?;
    exports.add("stop", |_, state, id: Option<u64>| Ok(state.engine.stop(id)))?;
    exports.add("reset", |_, state, (name, language): (Option<String>, Option<String>)| {
        Ok(state.engine.reset(name.as_deref(), language.as_deref()))
    })?;
    exports.add("history", |lua, state, ()| {
        Ok(Fallible(match state.engine.history() {
            Ok(entries) => Ok(to_lua(lua, &entries)?),
            Err(error) => Err(Error::Unavailable(error.to_string())),
        }))
    })?;
    exports.add("recorded_request", |lua, _, entry: Value| {
        let entry = to_json(Input::HistoryEntry, entry).map_err(mlua::Error::external)?;
        let entry: HistoryEntry = serde_json::from_value(entry).map_err(mlua::Error::external)?;
        Ok(Fallible(match entry.request() {
            Ok(request) => Ok(to_lua(lua, &request)?),
            Err(error) => Err(error),
        }))
    })?;
    exports.add("answer", |lua, state, (id, answer): (u64, Value)| {
        // Whatever is not understood is a refusal.
        let answer = lua.from_value(answer).unwrap_or(Decision::Answer(Answer::Refuse));
        state.mailbox.answer(id, answer);
        Ok(())
    })?;
    exports.add("shutdown", |_, state, ()| {
        state.mailbox.close();
        state.engine.shutdown(EXIT_PATIENCE);
        Ok(())
    })
}

fn describe_language(state: &State, name: &str) -> Option<serde_json::Value> {
    // The engine would take an empty name for the default language.
    if name.is_empty() {
        return None;
    }
    state.engine.with_languages(|all| {
        let language = all.resolve(Some(name), "").ok()?;
        Some(json!({
            "name": language.name(),
            "toolchain": language.toolchain(),
            "sessions": cfg!(unix) && can_keep_session(language),
            "far_sessions": Protocol::of(language).is_some_and(|protocol| protocol.runs_on_targets),
        }))
    })
}
