//! Values between Lua and the engine.

use std::sync::LazyLock;

use mlua::{IntoLua, Lua, LuaSerdeExt, SerializeOptions, Table, Value};
use runcode_engine::{Error, schema, tools};
use serde::Serialize;
use serde_json::Value as Json;

/// Deeper than any request or option, so that a table that contains itself is an error.
const MAX_DEPTH: usize = 8;
/// Values in all, so that a table that shares its parts many times over is an error too.
const MAX_VALUES: usize = 200_000;

pub fn to_lua(lua: &Lua, value: &impl Serialize) -> mlua::Result<Value> {
    let options = SerializeOptions::new()
        .set_array_metatable(false)
        .serialize_none_to_null(false)
        .serialize_unit_to_null(false);
    lua.to_value_with(value, options)
}

/// A value that [`to_lua`] converts when it gets to the editor's thread.
pub struct Serialized<T>(pub T);

impl<T: Serialize> IntoLua for Serialized<T> {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        to_lua(lua, &self.0)
    }
}

/// What a Lua value is meant to be.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    Options,
    Request,
    Inspect,
    HistoryEntry,
    /// With the tool's name.
    ToolArguments(&'a str),
}

impl Input<'_> {
    fn name(self) -> &'static str {
        match self {
            Self::Options => "options",
            Self::Request | Self::Inspect => "request",
            Self::HistoryEntry => "entry",
            Self::ToolArguments(_) => "arguments",
        }
    }

    /// Whether the schema has a list at this path. Lua's empty table could be a list or a map.
    fn has_list_at(self, path: &[String]) -> bool {
        static OPTIONS: LazyLock<Json> = LazyLock::new(schema::options);
        static REQUEST: LazyLock<Json> = LazyLock::new(schema::request);
        static TOOLS: LazyLock<Vec<tools::Tool>> = LazyLock::new(tools::list_without_options);
        match (self, path) {
            (Self::Options, _) => is_list(&OPTIONS, path),
            (Self::Request, _) => is_list(&REQUEST, path),
            (Self::Inspect, _) => path == ["path"],
            (Self::HistoryEntry, [key, rest @ ..]) if key == "fields" => is_list(&REQUEST, rest),
            (Self::HistoryEntry, _) => false,
            (Self::ToolArguments(name), _) => {
                TOOLS.iter().any(|tool| tool.name == name && is_list(&tool.input_schema, path))
            }
        }
    }
}

fn is_list(schema: &Json, path: &[String]) -> bool {
    let Some((key, rest)) = path.split_first() else { return schema["type"] == "array" };
    let inner = (schema["properties"].get(key))
        .or_else(|| schema.get("additionalProperties"))
        .or_else(|| schema.get("items"));
    inner.is_some_and(|inner| is_list(inner, rest))
}

/// An error gives the path of the value that has no JSON form.
pub fn to_json(input: Input, value: Value) -> Result<Json, Error> {
    let mut reader = Reader { input, path: Vec::new(), values_left: MAX_VALUES };
    reader.value(value).map_err(|problem| {
        let path = if reader.path.is_empty() { input.name().into() } else { reader.path.join(".") };
        Error::Invalid(format!("{path}: {problem}"))
    })
}

/// Why a value has no JSON form. The message follows the value's path.
#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("has too many values")]
    TooManyValues,
    #[error("is nested too deeply")]
    TooDeep,
    #[error("must be a finite number")]
    NotFinite,
    #[error("is not valid UTF-8, on line {line}")]
    NotUtf8 { line: usize },
    #[error("can't be a {0}")]
    WrongType(&'static str),
    #[error("must be a list or have named fields, not both")]
    MixedKeys,
    #[error("a key {0}")]
    InKey(Box<Problem>),
    #[error(transparent)]
    Lua(#[from] mlua::Error),
}

struct Reader<'a> {
    input: Input<'a>,
    /// The keys that lead to the value being read. After an error, to the one that is wrong.
    path: Vec<String>,
    values_left: usize,
}

impl Reader<'_> {
    fn value(&mut self, value: Value) -> Result<Json, Problem> {
        self.values_left = self.values_left.checked_sub(1).ok_or(Problem::TooManyValues)?;
        Ok(match value {
            Value::Nil => Json::Null,
            Value::Boolean(flag) => flag.into(),
            Value::Integer(number) => number.into(),
            Value::Number(number) => {
                serde_json::Number::from_f64(number).ok_or(Problem::NotFinite)?.into()
            }
            Value::String(text) => text_of(&text)?.into(),
            Value::Table(table) if self.path.len() < MAX_DEPTH => self.table(&table)?,
            Value::Table(_) => return Err(Problem::TooDeep),
            // `vim.NIL`, which is how decoded JSON says null.
            Value::UserData(_) | Value::LightUserData(_) if is_nil(&value) => Json::Null,
            other => return Err(Problem::WrongType(other.type_name())),
        })
    }

    fn table(&mut self, table: &Table) -> Result<Json, Problem> {
        let mut items = Vec::new();
        let mut fields = serde_json::Map::new();
        for pair in table.pairs::<Value, Value>() {
            let (key, value) = pair?;
            self.path.push(key_text(&key).map_err(|problem| Problem::InKey(problem.into()))?);
            let value = self.value(value)?;
            let name = self.path.pop().unwrap_or_default();
            match key {
                Value::Integer(index) => items.push((index, value)),
                _ => drop(fields.insert(name, value)),
            }
        }
        if items.is_empty() {
            let is_empty_list = fields.is_empty() && self.input.has_list_at(&self.path);
            return Ok(if is_empty_list { Json::Array(Vec::new()) } else { fields.into() });
        }
        items.sort_by_key(|(index, _)| *index);
        let counts_from_one = items.iter().map(|(index, _)| *index).eq(1..=items.len() as _);
        if !fields.is_empty() || !counts_from_one {
            return Err(Problem::MixedKeys);
        }
        Ok(items.into_iter().map(|(_, value)| value).collect())
    }
}

fn key_text(key: &Value) -> Result<String, Problem> {
    match key {
        Value::String(name) => text_of(name),
        Value::Integer(index) => Ok(index.to_string()),
        other => Err(Problem::WrongType(other.type_name())),
    }
}

fn text_of(text: &mlua::String) -> Result<String, Problem> {
    String::from_utf8(text.as_bytes().to_vec()).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        Problem::NotUtf8 { line: valid.iter().filter(|byte| **byte == b'\n').count() + 1 }
    })
}

fn is_nil(value: &Value) -> bool {
    value.is_null() || value.to_string().is_ok_and(|text| text == "vim.NIL")
}
