//! Running a buffer while it is being typed.

use mlua::Value;
use runcode_engine::{Kind, Request};
use runcode_lua::convert::{Input, to_json};
use runcode_lua::exports::{Exports, fallible};
use runcode_lua::state::CallerContext;

pub fn add(exports: &Exports) -> mlua::Result<()> {
    exports.add("watch", |_, state, (buffer, request, caller): (u64, Value, CallerContext)| {
        fallible(|| {
            let request = Request::parse(Kind::Code, to_json(Input::Request, request)?)?;
            let (context, readers) = state.context(caller);
            let mut watches = state.watches.borrow_mut();
            let run = state.engine.watch(watches.entry(buffer).or_default(), request, context)?;
            Ok(state.track(run, readers))
        })
    })?;
    exports.add("end_watch", |_, state, buffer: u64| {
        state.watches.borrow_mut().remove(&buffer);
        Ok(())
    })
}
