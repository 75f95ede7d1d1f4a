//! Reading the arguments of `executeCode` and `executeCommand`.

use runcode_base::suggestion::did_you_mean;
use runcode_base::text::title;
use serde_json::{Map, Value, json};

use super::definitions::{LONGEST_MS, Manner, check_wait};
use crate::base::error::{self, Error};
use crate::model::fields;
use crate::model::request::{Display, Kind, Request, Stdin};

/// Takes only what the tool's schema has, so that no argument can skip a prompt or the sandbox.
pub(super) fn parse(kind: Kind, arguments: Value) -> Result<(Request, Manner), Error> {
    let mut fields: Map<String, Value> = error::parse("arguments", arguments)?;
    let own = Manner::FIELDS.into_iter().filter_map(|name| fields.remove_entry(name));
    let manner: Manner = error::parse("arguments", Value::Object(own.collect()))?;
    check_wait(manner.wait_ms)?;
    let known = |name: &str| fields::named(name).is_some_and(|field| field.is_in_tool_for(kind));
    if let Some(unknown) = fields.keys().find(|name| !known(name)) {
        let names =
            fields::all().iter().map(|field| field.name.as_str()).filter(|name| known(name));
        let guess = did_you_mean(unknown, names.chain(Manner::FIELDS));
        return Err(Error::invalid(
            &title(unknown),
            format!("is not an argument of this tool{guess}"),
        ));
    }
    if fields.get("stdin").is_some_and(|stdin| !stdin.is_string()) {
        return Err(Error::invalid("stdin", "must be text"));
    }
    if let Some(env) = fields.get_mut("env")
        && let Value::Array(list) = env
    {
        let problem = || Error::invalid("env", "each item must be NAME=value");
        *env = list.iter().map(variable).collect::<Option<_>>().ok_or_else(problem)?;
    }
    if let Some(permissions) = fields.get_mut("permissions") {
        match permissions {
            Value::Array(list) => *permissions = permissions_of(list)?,
            Value::Object(parts) => parts.retain(|_, part| !part.is_null()),
            _ => {}
        }
    }
    let mut request = Request::parse(kind, fields.into())?;
    if request.timeout_ms.is_some_and(|ms| !(1..=LONGEST_MS).contains(&ms)) {
        return Err(Error::invalid("timeout_ms", format!("must be from 1 to {LONGEST_MS}")));
    }
    if manner.background {
        request.stdin.get_or_insert(Stdin::Open(true));
    }
    request.display = manner.tty.then_some(Display::Terminal);
    Ok((request, manner))
}

/// An item of `env` as a list, which is how a client whose schemas have no maps gives it.
fn variable(item: &Value) -> Option<(&str, &str)> {
    match item {
        Value::String(text) => text.split_once('='),
        _ => item["name"].as_str().zip(item["value"].as_str()),
    }
}

/// Such a client gives `permissions` as a list too.
fn permissions_of(list: &[Value]) -> Result<Value, Error> {
    let (mut hosts, mut write, mut unsandboxed) = (Vec::new(), Vec::new(), false);
    for item in list.iter().map(|item| item.as_str().unwrap_or_default()) {
        match item.split_once('=') {
            Some(("hosts", host)) => hosts.push(host),
            Some(("write", path)) => write.push(path),
            None if item == "unsandboxed" => unsandboxed = true,
            _ => {
                let problem = "each item must be hosts=HOST, write=PATH or unsandboxed";
                return Err(Error::invalid("permissions", problem));
            }
        }
    }
    Ok(json!({ "hosts": hosts, "write": write, "unsandboxed": unsandboxed }))
}
