//! The tool `inspect`.

use serde_json::{Value, json};

use super::call::{Begun, Call, finish};
use super::replier::Replier;
use super::reply::ROOM;
use crate::base::error::{Error, parse};
use crate::engine::Engine;
use crate::model::inspect::Inspect;
use crate::model::request::Kind;
use crate::model::result::RunResult;
use crate::run::context::Context;

/// Of what an expression prints, so much of each stream is given.
const OUTPUT_BYTES: usize = 1500;

pub(super) fn inspect(
    engine: &Engine,
    arguments: Value,
    context: Context,
    call: &mut Call,
) -> Begun {
    let mut arguments: serde_json::Map<String, Value> = parse("arguments", arguments)?;
    // A client with strict schemas gives every argument, and null for those that it leaves out.
    arguments.retain(|_, value| !value.is_null());
    if let Some(name) =
        ["confirm", "show", "timeout_ms"].iter().find(|it| arguments.contains_key(**it))
    {
        return Err(Error::invalid(name, "is not an argument of this tool"));
    }
    let inspect: Inspect = parse("arguments", arguments.into())?;
    let offset = inspect.offset;
    let (run, request) = engine.inspect(inspect, context)?;
    call.run = Some((run.clone(), Kind::Code, request));
    call.is_look = true;
    let cancel = call.cancel.clone();
    Ok(Box::pin(async move {
        let result = finish(&run, &cancel).await;
        let [output, error] =
            [&result.stdout, &result.stderr].map(|text| super::text::shorten(text, OUTPUT_BYTES));
        let mut replier = Replier::new(&output, &error);
        replier.add_result(&result).await;
        add_page(&mut replier.body, &result, offset);
        replier.finish()
    }))
}

/// Adds as many variables or rows as fit, and where the next page begins.
fn add_page(body: &mut Value, result: &RunResult, offset: u64) {
    let Some(inspected) = &result.inspected else { return };
    let described = |text: &String| (!text.is_empty()).then(|| text.clone());
    body["type"] = json!(described(&inspected.type_name));
    body["size"] = json!(inspected.size);
    body["total"] = inspected.total.into();
    let (variables, table) = (result.variables.as_deref(), result.table.as_ref());
    let mut count = table.map_or(variables.unwrap_or_default().len(), |table| table.rows.len());
    let mut table = table.cloned();
    loop {
        body["variables"] = json!(variables.map(|all| &all[..count]));
        if let Some(table) = &mut table {
            table.rows.truncate(count);
            table.labels.truncate(count);
            body["table"] = json!(table);
        }
        let size = body.to_string().len();
        match &mut table {
            _ if size <= ROOM => break,
            Some(table) if count <= 1 && table.columns.len() > 1 => {
                let half = table.columns.len() / 2;
                let lists = [&mut table.columns, &mut table.types].into_iter();
                lists.chain(&mut table.rows).for_each(|list| list.truncate(half));
            }
            _ if count == 0 => break,
            _ => count = (count * ROOM / size).clamp(usize::from(count > 1), count - 1),
        }
    }
    let next = offset + count as u64;
    body["next_offset"] = json!((next < inspected.total).then_some(next));
}
