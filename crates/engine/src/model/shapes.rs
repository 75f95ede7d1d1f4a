//! The JSON Schemas of the types that come from the languages crate.

use schemars::JsonSchema;

/// The shape of an [`Override`](crate::Override).
#[derive(JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "only its schema is used")]
pub(crate) struct LanguageShape {
    /// The extension of its source files.
    extension: Option<String>,
    /// The command that runs `{file}` or `{output}`, as a list of words.
    run: Option<Vec<String>>,
    /// A command that makes `{output}` from `{file}` first.
    compile: Option<Vec<String>>,
    /// More names for it.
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
