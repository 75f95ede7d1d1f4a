//! JSON Schemas of the options and of a request, made from their one definition.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::{Options, Request};

/// The shape of an [`Override`](crate::Override).
#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "only its schema is used")]
pub(crate) struct LanguageShape {
    extension: Option<String>,
    run: Option<Vec<String>>,
    compile: Option<Vec<String>>,
    aliases: Option<Vec<String>>,
}

/// The shape of an [`Include`](crate::Include).
#[derive(JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(dead_code, reason = "only its schema is used")]
pub(crate) enum IncludeShape {
    Imports,
    Definitions,
    All,
}

/// The options, a request and the tools. The plugin keeps a copy in `lua/runcode/schema.json`,
/// so that it can check options and list tools without loading the native library.
pub fn all() -> Value {
    let defaults = Options::default();
    let tools = crate::tools::list(&defaults);
    json!({ "options": of::<Options>(), "defaults": defaults, "request": of::<Request>(), "tools": tools })
}

/// In the plain form that every client understands: no references, no nulls, no lists of types.
pub(crate) fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    simplify(&mut schema);
    schema
}

fn simplify(schema: &mut Value) {
    let Value::Object(fields) = schema else { return };
    fields.retain(|key, _| !["title", "format", "default"].contains(&key.as_str()));
    if let Some(Value::Array(types)) = fields.get("type") {
        fields["type"] = types.first().cloned().unwrap_or_default();
    }
    if let Some(Value::Array(choices)) = fields.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
        if let [Value::Object(only)] = choices.as_slice() {
            let only = only.clone();
            fields.remove("anyOf");
            for (key, value) in only {
                fields.entry(key).or_insert(value);
            }
        }
    }
    if let Some(Value::Array(choices)) = fields.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(Value::Array(choices)) = fields.remove("oneOf") {
        fields.insert("type".into(), "string".into());
        fields
            .insert("enum".into(), choices.iter().map(|choice| choice["const"].clone()).collect());
    }
    for (key, value) in fields {
        match (key.as_str(), value) {
            ("properties", Value::Object(inner)) => inner.values_mut().for_each(simplify),
            ("anyOf", Value::Array(inner)) => inner.iter_mut().for_each(simplify),
            ("items" | "additionalProperties", inner) => simplify(inner),
            _ => {}
        }
    }
}
