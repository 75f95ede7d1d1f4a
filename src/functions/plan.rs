//! Describing a plan, for the prompt and for a dry run.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use mlua::{Lua, LuaSerdeExt, Table, Value};
use runcode_engine::rows::{self, FrontEnd, LongTexts, Subject};
use runcode_engine::{Error, Plan};
use runcode_lua::convert::{Serialized, to_lua};
use runcode_lua::exports::{Exports, Fallible};

/// A plan with up to so many bytes of text is described at once, on the editor's thread.
const QUICK_BYTES: usize = 32 << 10;

pub fn add(exports: &Exports) -> mlua::Result<()> {
    exports.add("describe", |lua, state, (judged, is_dry_run): (Table, bool)| {
        let (plan, texts) = read_plan(lua, &judged.get("plan")?)?;
        let is_quick = texts.size() + size_of_lists(&plan) <= QUICK_BYTES;
        let verdict = lua.from_value(judged.get("verdict")?)?;
        let reasons = judged.get::<Option<_>>("reasons")?.unwrap_or_default();
        let mut subject = Subject::new(Arc::new(plan), verdict, reasons);
        subject.is_dry_run = is_dry_run;
        subject.leading_words = judged.get::<Option<_>>("leading_words")?.unwrap_or_default();
        subject.program_words = judged.get::<Option<_>>("program_words")?.unwrap_or_default();
        subject.is_detailed = judged.get("is_detailed")?;
        subject.host = judged.get("host")?;
        subject.snapshot_option = state.engine.options().snapshot;

        let describe = move || rows::describe_with(&subject, &texts, FrontEnd::Editor);
        if is_quick {
            return Ok((to_lua(lua, &describe())?, None));
        }
        let (number, answer) = state.answer_later();
        std::thread::Builder::new().name("runcode-describe".into()).spawn(move || {
            let described = std::panic::catch_unwind(AssertUnwindSafe(describe));
            let panicked = |_| Error::Unavailable("runcode hit an internal error".into());
            answer.send(Fallible(described.map(Serialized).map_err(panicked)));
        })?;
        Ok((Value::Nil, Some(number)))
    })
}

/// Reads a `runcode.Plan`. Its long texts are read apart, so that only what is shown is copied.
fn read_plan(lua: &Lua, whole: &Table) -> mlua::Result<(Plan, LongTexts)> {
    let rest = lua.create_table()?;
    whole.for_each(|key: Value, value: Value| rest.set(key, value))?;
    rest.set("code", "")?;
    rest.set("source", "")?;
    let source = whole.get::<mlua::String>("source")?;
    let texts = match whole.get("stdin")? {
        Value::String(input) => {
            rest.set("stdin", Value::Nil)?;
            LongTexts::new(&source.as_bytes(), &input.as_bytes())
        }
        _ => LongTexts::new(&source.as_bytes(), b""),
    };
    Ok((lua.from_value(Value::Table(rest))?, texts))
}

/// The bytes of the arguments and the variables.
fn size_of_lists(plan: &Plan) -> usize {
    let variables = plan.env.iter().flat_map(|(name, value)| [name, value]);
    plan.argv.iter().chain(variables).map(|text| text.len() + 1).sum()
}
