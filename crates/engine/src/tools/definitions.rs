//! What a model is told about each tool.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::facts::{self, Facts};
use crate::base::error::Error;
use crate::model::inspect::Inspect;
use crate::model::json_schema::schema_of;
use crate::model::options::Options;
use crate::model::request::{Kind, Request};

/// The longest timeout or wait that a call can ask for.
pub const LONGEST_MS: u64 = 600_000;
/// How long `until` waits by default. Some clients give up on a call after a minute.
pub const UNTIL_MS: u64 = 50_000;

const EXECUTE_CODE: &str = "Run code on the person's machine, in their project. They may be asked to \
    approve or edit it first. Takes a whole program or a fragment; for shell commands, give language \
    \"bash\". Replies with JSON: output, error, status and exit_code, and value if the code ends in \
    an expression. matplotlib figures come back as images. Name a session to keep variables; use the \
    session \"default\" to work with what the person has computed.";

const EXECUTE_COMMAND: &str = "Run a shell command on the person's machine, in their project. They \
    may be asked to approve or edit it first. There is no terminal unless you set tty, and no input \
    unless you give stdin. Replies with JSON: output, error, status and exit_code. Long output keeps \
    its start, its end and its errors, so it needs no `| tail`: readOutput searches all of it by the \
    reply's id. For a server, set background; for a slow build, wait_ms.";

const INSTRUCTIONS: &str = "runcode runs commands and code in the person's project, where they can \
    see, stop and undo them. Prefer executeCommand to any other shell tool. If a call is refused, \
    read the reason and do not work around it.";

const NO_OPTIONS: &str = "The person's editor decides on the sandbox and the timeout, and it has not \
    been reached yet. The tools' descriptions state those once it has.";

/// A tool, as MCP lists it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Tool {
    /// What to call it by.
    pub name: String,
    /// What it does, for a model.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Value,
    /// MCP's hints about what it can do.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub annotations: Value,
}

/// The arguments of `executeCode` and `executeCommand` that are not a request's.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Manner {
    /// Reply as soon as it has started, with an id for readOutput, sendInput and stopRun. It then has no timeout unless given one.
    pub background: bool,
    /// Wait at most this many milliseconds for the end. After that the reply has the status "running" and an id, and the run goes on with no default timeout.
    #[schemars(range(max = LONGEST_MS))]
    pub wait_ms: Option<u64>,
    /// Give it a terminal, which the person sees and can type into, as for a password or a question that is theirs to answer.
    pub tty: bool,
}

impl Manner {
    pub const FIELDS: [&str; 3] = ["background", "tty", "wait_ms"];

    /// Whether the run may go on after the reply.
    pub fn may_go_on(self) -> bool {
        self.background || self.wait_ms.is_some()
    }
}

pub fn check_wait(wait_ms: Option<u64>) -> Result<(), Error> {
    match wait_ms {
        Some(ms) if ms > LONGEST_MS => {
            Err(Error::invalid("wait_ms", format!("must be at most {LONGEST_MS}")))
        }
        _ => Ok(()),
    }
}

/// Read, search or wait for the output of a run whose reply had an id. With only the id, it gives what is new since the last read, and the status; if the reply has "more": true, call again. Rather than poll, give until. Use this and not log_path, which a sandboxed run can't read.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadOutput {
    /// The id that the run's reply gave.
    pub id: u64,
    /// Wait up to this many milliseconds: for until, or else for anything new. Default: 50000 with until, or else 0.
    #[schemars(range(max = LONGEST_MS))]
    pub wait_ms: Option<u64>,
    /// "end" waits for the run's end. Anything else is a regular expression, and waits for an unread line that matches it. All that is unread then comes in one reply.
    pub until: Option<String>,
    /// A regular expression. Gives only the matching lines of the whole output, read or not, with their numbers.
    pub pattern: Option<String>,
    /// Gives the lines from this number on, or with pattern the matching ones. The reply's next_line says where to go on.
    pub from_line: Option<u64>,
}

/// List what is alive: the sessions, and your runs that have an id, with their status. If the person has turned on share_runs, also their latest runs, with code and errors.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListRuns {}

/// Type text into a background run. The person may be asked to approve it. Use readOutput to see the answer.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SendInput {
    /// The id that a reply gave.
    pub id: u64,
    /// Sent exactly as it is, so end a line with a newline.
    pub text: String,
}

/// Stop a run and all that it started, or a session that you started. Replies with its unread output and its status.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StopRun {
    /// The id that a reply gave.
    pub id: u64,
}

/// The tools that these options give.
pub fn list(options: &Options) -> Vec<Tool> {
    if !options.tools.enabled {
        return Vec::new();
    }
    let (facts, mut tools) = (Facts::of(options), list_without_options());
    // The tools that take a folder are those that start something.
    for tool in tools.iter_mut().filter(|tool| tool.input_schema["properties"]["cwd"].is_object()) {
        tool.description = format!("{} {}", tool.description, facts.text());
        tool.annotations = facts.annotations();
        if !options.targets.is_empty() {
            tool.input_schema["properties"]["target"]["enum"] =
                options.targets.keys().cloned().collect();
        }
    }
    tools
}

/// What an MCP server tells its client's model about the tools as a whole.
pub fn instructions(options: Option<&Options>) -> String {
    let facts = options.map_or_else(|| NO_OPTIONS.to_owned(), |options| Facts::of(options).text());
    format!("{INSTRUCTIONS} {facts}")
}

/// What the Lua needs in order to do as [`list`] does: the tools, and the facts to add to them.
pub fn schema() -> (Vec<Tool>, Value) {
    (list_without_options(), facts::as_json())
}

/// The tools, with nothing said about the options. It is for a server that does not know them yet.
pub fn list_without_options() -> Vec<Tool> {
    let mut request = schema_of::<Request>();
    let fields = &mut request["properties"];
    fields["stdin"] = json!({ "type": "string", "description": fields["stdin"]["description"] });
    fields["timeout_ms"]["minimum"] = 1.into();
    fields["timeout_ms"]["maximum"] = LONGEST_MS.into();
    let manner = schema_of::<Manner>();
    for name in Manner::FIELDS {
        fields[name] = manner["properties"][name].clone();
    }
    let execute = |name: &str, description: &str, kind: Kind| {
        let offered = crate::model::fields::all().iter().filter(|field| field.is_in_tool_for(kind));
        let names = offered.map(|field| field.name.as_str()).chain(Manner::FIELDS);
        let properties: Map<_, _> = names.map(|name| (name.into(), fields[name].clone())).collect();
        let input_schema = json!({
            "type": "object",
            "properties": properties,
            "required": [kind.field()],
            "additionalProperties": false,
        });
        Tool {
            name: name.into(),
            description: description.into(),
            input_schema,
            annotations: Value::Null,
        }
    };
    let only_reads = || json!({ "readOnlyHint": true, "openWorldHint": false });
    vec![
        execute("executeCode", EXECUTE_CODE, Kind::Code),
        execute("executeCommand", EXECUTE_COMMAND, Kind::Command),
        described::<ReadOutput>("readOutput", only_reads()),
        described::<SendInput>("sendInput", json!({ "readOnlyHint": false })),
        described::<StopRun>("stopRun", json!({ "idempotentHint": true, "openWorldHint": false })),
        described::<ListRuns>("listRuns", only_reads()),
        // An expression can do anything.
        described::<Inspect>("inspect", json!({ "readOnlyHint": false })),
    ]
}

fn described<T: JsonSchema>(name: &str, annotations: Value) -> Tool {
    let mut input_schema = schema_of::<T>();
    let mut description = None;
    if let Some(fields) = input_schema.as_object_mut() {
        description = fields.remove("description");
        // Some providers want both, even for a tool with no arguments.
        fields.entry("properties").or_insert(json!({}));
        fields.entry("required").or_insert(json!([]));
    }
    let description = description.as_ref().and_then(Value::as_str).unwrap_or_default().into();
    Tool { name: name.into(), description, input_schema, annotations }
}
