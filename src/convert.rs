//! Values between Lua and the engine.

use mlua::{Lua, LuaSerdeExt, SerializeOptions, Table, Value};
use runcode_engine::Error;
use serde::Serialize;
use serde_json::Value as Json;

/// Deeper than any request or option, so that a table that contains itself is an error.
const DEPTH: usize = 8;
/// Values in all, so that a table that shares its parts many times over is an error too.
const VALUES: usize = 200_000;
/// Lua has one empty table. Under these keys it is a list.
const LISTS: &[&str] = &[
    "args",
    "allow",
    "deny",
    "writable",
    "run",
    "compile",
    "aliases",
    "exec",
    "hidden",
    "protected",
];

pub fn to_lua(lua: &Lua, value: &impl Serialize) -> mlua::Result<Value> {
    let options = SerializeOptions::new()
        .set_array_metatable(false)
        .serialize_none_to_null(false)
        .serialize_unit_to_null(false);
    lua.to_value_with(value, options)
}

/// An error gives the path of the value that has no JSON form. `what` names the whole.
pub fn to_json(what: &str, value: Value) -> Result<Json, Error> {
    let mut reader = Reader { path: Vec::new(), left: VALUES };
    reader.value(value).map_err(|problem| {
        let path = if reader.path.is_empty() { what.to_owned() } else { reader.path.join(".") };
        Error::Invalid(format!("{path}: {problem}"))
    })
}

struct Reader {
    path: Vec<String>,
    left: usize,
}

impl Reader {
    fn value(&mut self, value: Value) -> Result<Json, String> {
        self.left = self.left.checked_sub(1).ok_or("has too many values")?;
        Ok(match value {
            Value::Nil => Json::Null,
            Value::Boolean(flag) => flag.into(),
            Value::Integer(number) => number.into(),
            Value::Number(number) => {
                serde_json::Number::from_f64(number).ok_or("must be a finite number")?.into()
            }
            Value::String(text) => text_of(&text)?.into(),
            Value::Table(table) if self.path.len() < DEPTH => self.table(&table)?,
            Value::Table(_) => return Err("is nested too deeply".into()),
            // `vim.NIL`, which is how decoded JSON says null.
            Value::UserData(_) | Value::LightUserData(_) if is_nil(&value) => Json::Null,
            other => return Err(format!("can't be a {}", other.type_name())),
        })
    }

    fn table(&mut self, table: &Table) -> Result<Json, String> {
        let (mut items, mut fields) = (Vec::new(), serde_json::Map::new());
        for pair in table.pairs::<Value, Value>() {
            let (key, value) = pair.map_err(|error| error.to_string())?;
            self.path.push(match &key {
                Value::String(name) => {
                    text_of(name).map_err(|problem| format!("a key {problem}"))?
                }
                Value::Integer(index) => index.to_string(),
                other => return Err(format!("a key can't be a {}", other.type_name())),
            });
            let value = self.value(value)?;
            match (key, self.path.pop()) {
                (Value::Integer(index), _) => items.push((index, value)),
                (_, name) => drop(fields.insert(name.unwrap_or_default(), value)),
            }
        }
        if items.is_empty() {
            let is_list = self.path.last().is_some_and(|key| LISTS.contains(&key.as_str()));
            return Ok(if is_list && fields.is_empty() {
                Json::Array(Vec::new())
            } else {
                fields.into()
            });
        }
        items.sort_by_key(|(index, _)| *index);
        if !fields.is_empty() || !items.iter().map(|(index, _)| *index).eq(1..=items.len() as _) {
            return Err("must be a list or have named fields, not both".into());
        }
        Ok(items.into_iter().map(|(_, value)| value).collect())
    }
}

fn text_of(text: &mlua::String) -> Result<String, String> {
    String::from_utf8(text.as_bytes().to_vec()).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.iter().filter(|byte| **byte == b'\n').count() + 1;
        format!("is not valid UTF-8, on line {line}")
    })
}

fn is_nil(value: &Value) -> bool {
    value.is_null() || value.to_string().is_ok_and(|text| text == "vim.NIL")
}
