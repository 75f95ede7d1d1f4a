//! Looking into a session, and running a document's cells.

use mlua::{Table, Value};
use runcode_engine::{Inspect, Kind, Request};
use runcode_lua::convert::{Input, Serialized, to_json};
use runcode_lua::exports::{Exports, fallible};
use runcode_lua::state::CallerContext;
use serde_json::json;

pub fn add(exports: &Exports) -> mlua::Result<()> {
    exports.add("inspect", |_, state, (inspect, caller): (Value, CallerContext)| {
        fallible(|| {
            let inspect = Inspect::from_json(to_json(Input::Inspect, inspect)?)?;
            let (context, readers) = state.context(caller);
            let (run, request) = state.engine.inspect(inspect, context)?;
            Ok(Serialized(json!({ "id": state.track(run, readers), "request": request })))
        })
    })?;
    // Each entry has a request for code, and its caller's context.
    exports.add("submit_all", |_, state, entries: Vec<Table>| {
        let read = |entry: &Table| Ok((entry.get::<Value>(1)?, entry.get::<CallerContext>(2)?));
        let entries: Vec<_> = entries.iter().map(read).collect::<mlua::Result<_>>()?;
        fallible(|| {
            let (mut requests, mut all_readers) = (Vec::new(), Vec::new());
            for (request, caller) in entries {
                let (context, readers) = state.context(caller);
                requests.push((
                    Request::parse(Kind::Code, to_json(Input::Request, request)?)?,
                    context,
                ));
                all_readers.push(readers);
            }
            let runs = state.engine.submit_all(requests)?.into_iter().zip(all_readers);
            Ok(runs.map(|(run, readers)| state.track(run, readers)).collect::<Vec<_>>())
        })
    })
}
