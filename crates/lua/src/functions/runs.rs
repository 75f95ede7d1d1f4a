//! Starting a run, and controlling it.

use mlua::{LuaSerdeExt, Value};
use runcode_engine::{Error, Request, Run, Signal, Size};

use crate::convert::{Input, to_json};
use crate::exports::{Exports, fallible};
use crate::state::{CallerContext, State};

pub fn add(exports: &Exports) -> mlua::Result<()> {
    exports.add(
        "submit",
        |lua, state, (kind, request, caller): (Value, Value, CallerContext)| {
            let kind = lua.from_value(kind)?;
            fallible(|| {
                let request = Request::parse(kind, to_json(Input::Request, request)?)?;
                let is_in_editor = caller.in_editor;
                let (context, readers) = state.context(caller);
                let run = match is_in_editor {
                    true => state.engine.approve_for_editor(request, context),
                    false => state.engine.submit(request, context),
                };
                Ok(state.track(run?, readers))
            })
        },
    )?;
    exports.add("write", |_, state, (id, text): (u64, Option<mlua::String>)| {
        fallible(|| {
            let run = find(state, id)?;
            match text {
                Some(text) => run.write(text.as_bytes().to_vec())?,
                None => run.close_input(),
            }
            Ok(true)
        })
    })?;
    exports.add("when_writable", |_, state, (id, size): (u64, usize)| {
        let (number, answer) = state.answer_later();
        match state.run(id) {
            Some(run) => state.engine.when_writable(&run, size, move || answer.send(())),
            None => answer.send(()),
        }
        Ok(number)
    })?;
    exports.add("signal", |_, state, (id, name): (u64, mlua::String)| {
        fallible(|| {
            let signal = Signal::named(&name.to_string_lossy())?;
            find(state, id)?.signal(signal)?;
            Ok(true)
        })
    })?;
    exports.add("lift_timeout", |_, state, id: u64| {
        state.run(id).inspect(Run::lift_timeout);
        Ok(())
    })?;
    exports.add("resize", |_, state, (id, columns, rows): (u64, u16, u16)| {
        if let Some(run) = state.run(id) {
            run.resize(Size { columns, rows });
        }
        Ok(())
    })?;
    exports.add("blames_sandbox", |_, state, id: u64| {
        let result = state.run(id).and_then(|run| run.result());
        Ok(result.is_some_and(|result| result.blames_sandbox()))
    })?;
    exports.add("forget", |_, state, id: u64| {
        state.forget(id);
        Ok(())
    })
}

fn find(state: &State, id: u64) -> Result<Run, Error> {
    state.run(id).ok_or_else(|| Error::Unavailable("the run has ended".into()))
}
