//! Calling a tool, and cancelling the call.

use mlua::{Lua, Value};
use runcode_engine::tools::Reply;
use runcode_lua::convert::{Input, to_json, to_lua};
use runcode_lua::exports::Exports;
use runcode_lua::mailbox::Message;
use runcode_lua::state::{CallerContext, State};
use serde_json::json;

pub fn add(exports: &Exports) -> mlua::Result<()> {
    exports.add("call_tool", call_tool)?;
    exports.add("cancel_call", |_, state, number: u64| {
        if let Some(call) = state.tool_calls.borrow().get(&number) {
            call.cancel();
        }
        Ok(())
    })
}

/// Gives the call's number, and a `runcode.native.CallRun` if it has started a run.
fn call_tool(
    lua: &Lua,
    state: &State,
    (name, arguments, caller): (mlua::String, Value, CallerContext),
) -> mlua::Result<(u64, Value)> {
    let name = name.to_string_lossy();
    let number = state.next_call_number();
    let mailbox = state.mailbox.clone();
    let on_reply = move |reply| mailbox.post(Message::Reply(number, reply));
    let arguments = match to_json(Input::ToolArguments(&name), arguments) {
        Ok(arguments) => arguments,
        Err(error) => {
            on_reply(Reply::invalid(&error.to_string()));
            return Ok((number, Value::Nil));
        }
    };
    let (context, readers) = state.context(caller);
    let mut call = state.engine.call_tool(&name, arguments, context, on_reply);
    let started = call.run.take().map(|(run, kind, request)| {
        json!({
            "id": state.track(run, readers),
            "kind": kind,
            "request": request,
            "background": call.background,
            "quiet": call.is_input,
            "is_look": call.is_look,
        })
    });
    state.tool_calls.borrow_mut().insert(number, call);
    Ok((number, to_lua(lua, &started)?))
}
