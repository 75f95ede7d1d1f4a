//! The functions for snapshots. Paths stay bytes, as a file's name need not be text.

use std::path::PathBuf;

use mlua::{IntoLua, IntoLuaMulti, Lua, Table, Value};
use runcode_engine::{Error, Snapshot, Undone};

use crate::convert::to_lua;
use crate::exports::Exports;
use crate::mailbox::Message;
use crate::state::State;

pub fn functions(exports: &Exports) -> mlua::Result<()> {
    exports.add("undoable", |_, state, ()| Ok(state.engine.undoable()))?;
    exports.add("snapshot", |lua, state, id: u64| {
        Ok(match state.engine.snapshot(id) {
            Ok(snapshot) => Ok(describe(lua, snapshot)?),
            Err(error) => Err(error.to_string()),
        })
    })?;
    exports.add("diff", |_, state, id: u64| {
        let (number, done) = answer(state);
        state.engine.diff(id, done);
        Ok(number)
    })?;
    exports.add("undo", |_, state, (id, spared): (u64, Vec<PathBuf>)| {
        let (number, done) = answer(state);
        state.engine.undo_with_report(id, spared, |outcome| done(Ok(Outcome(outcome))));
        Ok(number)
    })?;
    exports.add("finish_undos", |_, state, ()| {
        let (number, done) = answer::<Vec<_>>(state);
        let done = |all: Vec<_>| done(Ok(all.into_iter().map(Outcome).collect()));
        state.engine.finish_undos(std::env::vars_os().collect(), done);
        Ok(number)
    })?;
    exports.add("undo_progress", |_, state, ()| Ok(state.engine.undo_progress()))
}

/// `runcode.Undone`.
struct Outcome(Result<Undone, Error>);

impl IntoLua for Outcome {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        let table = lua.create_table()?;
        match self.0 {
            Ok(undone) => {
                table.set("shortfall", undone.shortfall())?;
                table.set("root", undone.root)?;
                table.set("files", undone.files)?;
                table.set("trash", undone.trash)?;
                table.set("oversized", undone.oversized)?;
            }
            Err(error) => table.set("problem", error.to_string())?,
        }
        Ok(Value::Table(table))
    }
}

fn describe(lua: &Lua, snapshot: Snapshot) -> mlua::Result<Table> {
    let (files, changes): (Vec<_>, Vec<_>) = snapshot.files.into_iter().unzip();
    let table = lua.create_table()?;
    table.set("id", snapshot.id)?;
    table.set("title", snapshot.title)?;
    table.set("root", snapshot.root)?;
    table.set("files", files)?;
    table.set("changes", to_lua(lua, &changes)?)?;
    table.set("warnings", snapshot.warnings)?;
    Ok(table)
}

/// A number, and a function that sends Lua the value, or nil and the reason, under that number.
fn answer<T: IntoLua + Send + 'static>(
    state: &State,
) -> (u64, impl FnOnce(Result<T, Error>) + Send + use<T>) {
    let (number, mailbox) = (state.next_call(), state.mailbox.clone());
    let done = move |outcome: Result<T, Error>| {
        let outcome = outcome.map_err(|error| error.to_string());
        let make = |lua: &Lua| lua.create_sequence_from(outcome.into_lua_multi(lua)?);
        mailbox.post(Message::Answer(number, Box::new(make)));
    };
    (number, done)
}
