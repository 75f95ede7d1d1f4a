//! The plugin's files that are generated from the engine are current. `RUNCODE_UPDATE=1` rewrites
//! them.
#![allow(clippy::unwrap_used)]

use runcode_engine::fields::{self, Field, Shape};
use serde_json::Value;

const UPDATE: &str = "run RUNCODE_UPDATE=1 cargo test -p runcode-engine --test schema";

/// The text of a file in `lua/runcode/`, after any update.
fn kept_text(name: &str, current: &str) -> String {
    let path = format!("{}/../../lua/runcode/{name}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("RUNCODE_UPDATE").is_some() {
        std::fs::write(&path, current).unwrap();
    }
    std::fs::read_to_string(path).unwrap().replace("\r\n", "\n")
}

#[test]
fn the_plugin_has_the_current_schemas() {
    let current = runcode_engine::schema::all();
    let kept = kept_text("schema.json", &format!("{current:#}\n"));
    let kept: serde_json::Value = serde_json::from_str(&kept).unwrap();
    assert!(kept == current, "run RUNCODE_UPDATE=1 cargo test -p runcode-engine --test schema");
}

#[test]
fn the_plugin_has_the_current_table_of_characters() {
    let current = format!("{}\n", runcode_engine::rows::character_table());
    assert!(kept_text("ui/characters.json", &current) == current, "{UPDATE}");
}

#[test]
fn the_plugin_has_the_current_annotations_of_a_request() {
    let mut current = "---@meta\n\
        -- Generated from `Request` by crates/engine/tests/schema.rs.\n\n\
        ---@class runcode.RequestFields\n"
        .to_owned();
    current.extend(fields::all().iter().map(annotation));
    assert!(kept_text("request_types.lua", &current) == current, "{UPDATE}");
}

#[test]
fn the_plugin_has_the_current_annotations_of_the_options() {
    let mut classes = Vec::new();
    option_type("runcode.Config", &runcode_engine::schema::options(), &mut classes);
    let head = "---@meta\n-- What `setup()` takes. Generated from `Options` by crates/engine/tests/schema.rs.\n\n";
    let root = "---Returns the project root. Default: the global current directory.\n---@field root? fun(): string?\n";
    let current = format!("{head}{}{root}", classes.join("\n"));
    assert!(kept_text("option_types.lua", &current) == current, "{UPDATE}");
}

/// The LuaCATS type of an option. One with named fields is added to `classes`, as `name`.
fn option_type(name: &str, schema: &Value, classes: &mut Vec<String>) -> String {
    let Some(fields) = schema["properties"].as_object() else {
        return match (schema["enum"].as_array(), schema["type"].as_str().unwrap()) {
            (Some(choices), _) => {
                choices.iter().map(Value::to_string).collect::<Vec<_>>().join("|")
            }
            (_, "array") => option_type(name, &schema["items"], classes) + "[]",
            (_, "object") => format!(
                "table<string, {}>",
                option_type(name, &schema["additionalProperties"], classes)
            ),
            (_, "integer") if name.ends_with("_ms") => "integer|string".to_owned(),
            (_, plain) => plain.to_owned(),
        };
    };
    let mut class = format!("---@class {name}\n");
    for (key, field) in fields {
        let lua_type = option_type(&format!("{name}.{key}"), field, classes);
        let description = field["description"].as_str().unwrap().replace('\n', " ");
        class += &format!("---{description}\n---@field {key}? {lua_type}\n");
    }
    classes.push(class);
    name.to_owned()
}

fn annotation(field: &Field) -> String {
    let lua_type = match &field.shape {
        Shape::Boolean => "boolean".into(),
        Shape::Integer if field.name.ends_with("_ms") => "integer|string".into(),
        Shape::Integer => "integer".into(),
        Shape::Text => "string".into(),
        Shape::TextOrBoolean => "string|boolean".into(),
        Shape::Choice { choices } => format!("\"{}\"", choices.join("\"|\"")),
        Shape::List => "string[]".into(),
        Shape::Map => "table<string, string>".into(),
        Shape::Json => "any".into(),
    };
    let description = field.description.replace('\n', " ");
    format!("---{description}\n---@field {}? {lua_type}\n", field.name)
}

#[test]
fn agents_get_only_the_fields_that_are_declared_for_them() {
    let schemas = runcode_engine::schema::all();
    assert!(!schemas["request"].to_string().contains("\"usage\""));
    for tool in schemas["tools"].as_array().unwrap() {
        for field in fields::all().iter().filter(|field| !field.is_in_tools) {
            assert!(tool["inputSchema"]["properties"].get(&field.name).is_none(), "{}", field.name);
        }
    }
    for name in ["confirm", "sandbox", "snapshot", "dry_run"] {
        assert!(!fields::named(name).unwrap().is_in_tools, "{name}");
    }
}

#[test]
fn a_field_that_is_not_given_is_not_in_a_requests_json() {
    let empty = serde_json::json!(runcode_engine::Request::default());
    assert_eq!(empty, serde_json::json!({}), "give the field a `skip_serializing_if`");
}
