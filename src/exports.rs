//! The functions that Lua calls. `lua/runcode/native.lua` has their types.

use std::path::PathBuf;
use std::time::Duration;

use mlua::{FromLuaMulti, IntoLuaMulti, Lua, LuaSerdeExt, MultiValue, Table, Value};
use runcode_engine::tools::Reply;
use runcode_engine::{
    Answer, Decision, Engine, Error, Event, Options, Request, Signal, Size, Supervisor,
};
use serde_json::json;

use crate::convert::{to_json, to_lua};
use crate::mailbox::{Mailbox, Message};
use crate::state::{Setting, State};
use crate::wake::Waker;

/// The most output in one call, which keeps the editor's work on it short.
const TEXT_PORTION: usize = 128 << 10;
const TERMINAL_PORTION: usize = 32 << 10;
/// How long quitting waits for runs to end. Their supervisors see to the rest.
const EXIT_PATIENCE: Duration = Duration::from_millis(200);

/// In Lua, the value, or nil and the reason.
type Fallible<T> = Result<T, String>;

fn fallible<T>(attempt: impl FnOnce() -> Result<T, Error>) -> mlua::Result<Fallible<T>> {
    Ok(attempt().map_err(|error| error.to_string()))
}

/// Starts the engine, and gives the table of functions.
pub fn open(
    lua: &Lua,
    (options, host, supervisor, waker): (Value, Value, PathBuf, Waker),
) -> mlua::Result<Fallible<Table>> {
    let options = match fallible(|| Options::parse(to_json("options", options)?))? {
        Ok(options) => options,
        Err(problem) => return Ok(Err(problem)),
    };
    let mailbox = Mailbox::new(waker);
    let host = lua.from_value(host)?;
    let engine = match Engine::new(options, host, Supervisor::new(supervisor), mailbox.clone()) {
        Ok(engine) => engine,
        Err(error) => return Ok(Err(error.to_string())),
    };
    let (environment, runs, calls, last_call) = Default::default();
    // Never dropped: that would wait for every run, in whatever state Lua is by then.
    let state = Box::leak(Box::new(State { engine, mailbox, environment, runs, calls, last_call }));
    let exports = Exports { lua, state, table: lua.create_table()? };
    engine_functions(&exports)?;
    run_functions(&exports)?;
    output_functions(&exports)?;
    tool_functions(&exports)?;
    crate::source::functions(&exports)?;
    crate::undo::functions(&exports)?;
    Ok(Ok(exports.table))
}

pub struct Exports<'a> {
    lua: &'a Lua,
    state: &'static State,
    table: Table,
}

impl Exports<'_> {
    pub fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        function: impl Fn(&Lua, &State, A) -> mlua::Result<R> + 'static,
    ) -> mlua::Result<()> {
        let state = self.state;
        self.table.set(name, self.lua.create_function(move |lua, args| function(lua, state, args))?)
    }
}

fn engine_functions(exports: &Exports) -> mlua::Result<()> {
    exports.add("configure", |_, state, options: Value| {
        let options = || Options::parse(to_json("options", options)?);
        fallible(|| state.engine.configure(options()?).map(|()| true))
    })?;
    exports.add("options", |_, state, ()| Ok(json!(state.engine.options()).to_string()))?;
    exports.add("languages", |_, state, ()| Ok(state.engine.with_languages(|all| all.names())))?;
    exports.add("language", |lua, state, name: mlua::String| {
        let found = state.engine.with_languages(|all| {
            let language = all.resolve(Some(&name.to_string_lossy()), "").ok()?;
            let sessions = cfg!(unix) && runcode_engine::Driver::of(language).is_some();
            Some(json!({ "name": language.name(), "toolchain": language.toolchain(), "sessions": sessions }))
        });
        to_lua(lua, &found.filter(|_| !name.as_bytes().is_empty()))
    })?;
    exports.add("list", |lua, state, ()| to_lua(lua, &state.engine.list()))?;
    exports.add("history", |lua, state, ()| match state.engine.history() {
        Ok(entries) => to_lua(lua, &entries).map(Ok),
        Err(error) => Ok(Err(error.to_string())),
    })?;
    exports.add("stop", |_, state, id: Option<u64>| Ok(state.engine.stop(id)))?;
    exports.add("kernels", |_, _, root: PathBuf| {
        Ok(runcode_engine::kernel_names(&std::env::vars_os().collect(), &root))
    })?;
    exports.add("reset", |_, state, (name, language): (Option<String>, Option<String>)| {
        Ok(state.engine.reset(name.as_deref(), language.as_deref()))
    })?;
    exports.add("answer", |lua, state, (id, answer): (u64, Value)| {
        // Whatever is not understood is a refusal.
        let answer = lua.from_value(answer).unwrap_or(Decision::Answer(Answer::Refuse));
        state.mailbox.answer(id, answer);
        Ok(())
    })?;
    exports.add("next", |lua, state, ()| match state.mailbox.take() {
        Some(message) => unpack(lua, state, message),
        None => Ok(MultiValue::new()),
    })?;
    exports.add("shutdown", |_, state, ()| {
        state.mailbox.close();
        state.engine.shutdown(EXIT_PATIENCE);
        Ok(())
    })
}

/// A message as its name, its run's id or its call's number, and what it carries.
fn unpack(lua: &Lua, state: &State, message: Message) -> mlua::Result<MultiValue> {
    let (name, id, data) = match message {
        Message::Prompt(prompt) => ("prompt", prompt.id, to_lua(lua, &prompt)?),
        Message::Answer(number, make) => ("answer", number, Value::Table(make(lua)?)),
        Message::Withdraw(id) => ("withdraw", id, Value::Nil),
        Message::Reply(number, reply) => {
            state.calls.borrow_mut().remove(&number);
            ("reply", number, to_lua(lua, &reply)?)
        }
        Message::Event(id, Event::Approved(plan)) => ("approved", id, to_lua(lua, &plan)?),
        Message::Event(id, Event::Started { pid }) => ("started", id, to_lua(lua, &pid)?),
        Message::Event(id, Event::Step { step, steps }) => {
            ("step", id, to_lua(lua, &[step, steps])?)
        }
        Message::Event(id, Event::Finished(result)) => ("finished", id, to_lua(lua, &result)?),
        Message::Event(id, Event::Closed) => ("closed", id, Value::Nil),
        Message::Event(id, _) => ("output", id, Value::Nil),
    };
    (name, id, data).into_lua_multi(lua)
}

fn run_functions(exports: &Exports) -> mlua::Result<()> {
    exports.add("submit", |lua, state, (kind, request, setting): (Value, Value, Setting)| {
        let kind = lua.from_value(kind)?;
        fallible(|| {
            let request = Request::parse(kind, to_json("request", request)?)?;
            let (context, readers) = state.context(setting);
            Ok(state.keep(state.engine.submit(request, context)?, readers))
        })
    })?;
    exports.add("write", |_, state, (id, text): (u64, Option<mlua::String>)| {
        fallible(|| {
            let run = state.run(id).ok_or_else(ended)?;
            match text {
                Some(text) => run.write(text.as_bytes().to_vec())?,
                None => run.close_input(),
            }
            Ok(true)
        })
    })?;
    exports.add("signal", |_, state, (id, name): (u64, mlua::String)| {
        let signal = Signal::named(&name.to_string_lossy());
        let is_invalid = signal.is_err();
        let sent = signal.and_then(|signal| state.run(id).ok_or_else(ended)?.signal(signal));
        Ok((sent.is_ok(), sent.err().map(|error| error.to_string()), is_invalid))
    })?;
    exports.add("resize", |_, state, (id, columns, rows): (u64, u16, u16)| {
        state.run(id).iter().for_each(|run| run.resize(Size { columns, rows }));
        Ok(())
    })?;
    exports.add("forget", |_, state, id: u64| {
        state.runs.borrow_mut().remove(&id);
        Ok(())
    })
}

fn ended() -> Error {
    Error::Unavailable("the run has ended".into())
}

/// Each gives the next portion of one feed, and whether more is waiting.
fn output_functions(exports: &Exports) -> mlua::Result<()> {
    exports.add("text", |lua, state, id: u64| {
        let read = state.read(id, |readers| {
            let (feed, reader) = readers.text.as_mut()?;
            let taken = feed.take(TEXT_PORTION);
            Some((reader.read(&taken), taken.more))
        });
        let (pieces, more) = read.unwrap_or_default();
        Ok((to_lua(lua, &pieces)?, more))
    })?;
    exports.add("bytes", |lua, state, id: u64| {
        let taken = state.read(id, |readers| Some(readers.bytes.as_ref()?.take(TERMINAL_PORTION)));
        let taken = taken.unwrap_or_default();
        let bytes: Vec<u8> = taken.chunks.into_iter().flat_map(|chunk| chunk.bytes).collect();
        Ok((lua.create_string(bytes)?, taken.more))
    })?;
    exports.add("raw", |lua, state, id: u64| {
        let taken = state.read(id, |readers| Some(readers.raw.as_ref()?.take(TEXT_PORTION)));
        let (taken, pieces) = (taken.unwrap_or_default(), lua.create_table()?);
        for chunk in taken.chunks {
            pieces.push([
                to_lua(lua, &chunk.stream)?,
                Value::String(lua.create_string(chunk.bytes)?),
            ])?;
        }
        Ok((pieces, taken.more))
    })?;
    exports.add("frame", |lua, state, id: u64| {
        let frame = state.read(id, |readers| {
            let (feed, reader) = readers.frames.as_mut()?;
            reader.read(feed)
        });
        Ok((to_lua(lua, &frame)?, frame.is_some_and(|frame| frame.more)))
    })
}

fn tool_functions(exports: &Exports) -> mlua::Result<()> {
    exports.add(
        "call_tool",
        |lua, state, (name, arguments, setting): (mlua::String, Value, Setting)| {
            let number = state.next_call();
            let mailbox = state.mailbox.clone();
            let on_reply = move |reply| mailbox.post(Message::Reply(number, reply));
            let arguments = match to_json("arguments", arguments) {
                Ok(arguments) => arguments,
                Err(error) => {
                    on_reply(Reply::invalid(&error.to_string()));
                    return Ok((number, Value::Nil));
                }
            };
            let (context, readers) = state.context(setting);
            let mut call =
                state.engine.call_tool(&name.to_string_lossy(), arguments, context, on_reply);
            let started = call.run.take().map(|(run, kind, request)| {
                json!({
                    "id": state.keep(run, readers), "kind": kind, "request": request,
                    "background": call.background, "quiet": call.is_input,
                })
            });
            state.calls.borrow_mut().insert(number, call);
            Ok((number, to_lua(lua, &started)?))
        },
    )?;
    exports.add("cancel_call", |_, state, number: u64| {
        state.calls.borrow().get(&number).iter().for_each(|call| call.cancel());
        Ok(())
    })
}
