//! What a caller asks for.
//!
//! A field is declared only here. Its type and its `usage()` decide how Lua, `:RunCode`, the command
//! line, the tools and the history take it. Its doc comment is its description for agents.

use std::collections::BTreeMap;

use runcode_languages::{Include, Origin};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::permissions::Permissions;
use super::usage::usage;
use crate::base::error::Error;
use crate::base::limits;
use crate::base::words::quoted_words;

/// What sort of text a request holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Code in some language.
    Code,
    /// A line for the shell.
    Command,
    /// Shell text to run statement by statement.
    Script,
}

impl Kind {
    /// The name of the request field that holds the text.
    pub fn field(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Command => "command",
            Self::Script => "script",
        }
    }
}

/// Where the editor shows a run. The engine only cares whether it is a terminal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Display {
    /// A split.
    Scratch,
    /// A terminal buffer. The program runs on a PTY.
    Terminal,
    /// Virtual lines under the code.
    Inline,
    /// Nowhere.
    None,
}

/// A program's input.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text, or true to keep it open")]
pub enum Stdin {
    /// All of it.
    Text(String),
    /// Whether it stays open for [`Run::write`](crate::Run::write).
    Open(bool),
}

/// Something to run. It has exactly one of `code`, `command` and `script`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    /// The code to run: a whole program or a fragment.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().code_only().in_tools()))]
    pub code: Option<String>,
    /// The shell command to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().command_only().in_tools()))]
    pub command: Option<String>,
    /// Shell text to run statement by statement.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().script_only()))]
    pub script: Option<String>,
    /// The code's language, such as python (the default), bash, javascript, typescript, lua, go or rust.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().code_only().in_tools().short('l').value_name("LANGUAGE")
        .help("Its language [default: from its name or its #! line]")))]
    pub language: Option<String>,
    /// The working folder, inside the project. Default: the project root.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().in_tools().value_name("DIR")
        .help("The working folder, inside the project")))]
    pub cwd: Option<String>,
    /// Environment variables to add.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("usage" = usage().in_tools().help("Add an environment variable")))]
    pub env: BTreeMap<String, String>,
    /// Text for standard input. Default: none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().in_tools().no_flag()))]
    pub stdin: Option<Stdin>,
    /// Stop the program after this many milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().in_tools().long("timeout").value_name("MS")
        .help("Stop the program after this many milliseconds, or as in 30s or 10m [default: never]")))]
    pub timeout_ms: Option<u64>,
    /// Where the editor shows the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().no_flag()))]
    pub display: Option<Display>,
    /// False skips the ordinary prompt, for the person only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().not_replayed().no_flag()))]
    pub confirm: Option<bool>,
    /// Report the plan and the verdict, and run nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(extend("usage" = usage().not_replayed()
        .help("Show the plan and the verdict, and run nothing")))]
    pub dry_run: bool,
    /// Run in the sandbox. An agent can't turn it off.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().help("Run in the sandbox")))]
    pub sandbox: Option<bool>,
    /// Ask the person to widen the sandbox for this call. They are always asked, unless they have granted the same for this command's leading words. Ask for the least that will do.
    #[serde(skip_serializing_if = "Permissions::is_empty")]
    #[schemars(extend("usage" = usage().in_tools().value_name("JSON")
        .help(r#"Ask to widen the sandbox, as in {"hosts": ["pypi.org"], "write": [".venv"]}"#)))]
    pub permissions: Permissions,
    /// Why you want this, in one sentence. The person sees it at the prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().in_tools().not_replayed().value_name("TEXT")
        .help("Why it is needed, which the prompt shows")))]
    pub reason: Option<String>,
    /// Record the project's files first, so that the run can be undone.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage()
        .help("List the files that the run changes. With --editor, it can be undone there")))]
    pub snapshot: Option<bool>,
    /// End a script at the first statement that fails.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(extend("usage" = usage().script_only().help("End at the first statement that fails")))]
    pub stop_on_error: bool,
    /// The name of a live interpreter that keeps its variables between calls, and that the person shares. Theirs is usually "default". For python, javascript, typescript, lua, r, julia, ruby, sql and shells.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().in_tools().value_name("NAME")
        .help("Run in this live interpreter of the editor's")))]
    pub session: Option<String>,
    /// The name of a Jupyter kernel spec to run in, such as python3. It keeps its variables.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().not_for_scripts().in_tools().value_name("NAME")
        .help("Run it in this Jupyter kernel")))]
    pub kernel: Option<String>,
    /// The name of another machine to run on, from those that the person has configured.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().in_tools().value_name("NAME")
        .help("Run on this configured machine")))]
    pub target: Option<String>,
    /// What the code takes from the buffer around it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<super::shapes::IncludeShape>")]
    #[schemars(extend("usage" = usage().code_only().no_flag()))]
    pub include: Option<Include>,
    /// The program's arguments. Not for a session or a kernel.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("usage" = usage().code_only().in_tools().no_flag()))]
    pub args: Vec<String>,
    /// Whether the code's tests run through the project's runner. Default: if it only defines tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().code_only()
        .help("Run its tests through the project's runner [default: if it only defines tests]")))]
    pub test: Option<bool>,
    /// Call the function that the code defines with these arguments, in the language's own syntax.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("usage" = usage().code_only().no_flag()))]
    pub call: Option<String>,
    /// An expression for each parameter that the code uses. With call, self is the method's object.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("usage" = usage().code_only().no_flag()))]
    pub values: BTreeMap<String, String>,
    /// Also give each line's first values and how often it ran, in place of adding print statements. For python, javascript, typescript and lua.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(extend("usage" = usage().code_only().in_tools()
        .help("Record each line's first values, which --json gives")))]
    pub trace: bool,
    /// Where in a buffer the code comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub origin: Option<Origin>,
}

impl Request {
    /// A request to run code in a language.
    pub fn code(code: impl Into<String>, language: impl Into<String>) -> Self {
        Self { code: Some(code.into()), language: Some(language.into()), ..Self::default() }
    }

    /// A request to run a shell command.
    pub fn command(command: impl Into<String>) -> Self {
        Self { command: Some(command.into()), ..Self::default() }
    }

    /// A request to run a script.
    pub fn script(script: impl Into<String>) -> Self {
        Self { script: Some(script.into()), ..Self::default() }
    }

    /// The first field that it gives, other than its code, its origin and the `allowed` ones.
    pub(crate) fn field_beyond(&self, allowed: &[&str]) -> Option<String> {
        let given = serde_json::to_value(Self { code: None, origin: None, ..self.clone() }).ok()?;
        given.as_object()?.keys().find(|name| !allowed.contains(&name.as_str())).cloned()
    }

    /// Reads a request's fields from JSON. An error gives the field's path.
    pub fn from_json(value: serde_json::Value) -> Result<Self, Error> {
        crate::base::error::parse("request", value)
    }

    /// Reads a request of the given kind from JSON.
    pub fn parse(kind: Kind, value: serde_json::Value) -> Result<Self, Error> {
        let mut request = Self::from_json(value)?;
        match request.text_mut(kind) {
            Some(_) => Ok(request),
            None => Err(Error::invalid(kind.field(), "is required")),
        }
    }

    pub(crate) fn text_mut(&mut self, kind: Kind) -> &mut Option<String> {
        match kind {
            Kind::Code => &mut self.code,
            Kind::Command => &mut self.command,
            Kind::Script => &mut self.script,
        }
    }

    /// Makes the checks that need neither the options nor the disk. It takes the text out of the
    /// request, and treats an empty name as absent.
    pub(crate) fn check(&mut self) -> Result<(Kind, String), Error> {
        let kinds = [Kind::Code, Kind::Command, Kind::Script].into_iter();
        let mut texts = kinds.filter_map(|kind| Some((kind, self.text_mut(kind).take()?)));
        let (kind, text) = texts.next().ok_or_else(|| Error::invalid("code", "is required"))?;
        if let Some((other, _)) = texts.next() {
            let problem = format!("can't be given together with {}", kind.field());
            return Err(Error::invalid(other.field(), problem));
        }
        check_text(kind, &text)?;

        for (field, name) in [
            ("language", &mut self.language),
            ("cwd", &mut self.cwd),
            ("session", &mut self.session),
            ("kernel", &mut self.kernel),
            ("target", &mut self.target),
        ] {
            name.take_if(|name| name.is_empty());
            check_plain(field, name.as_deref().unwrap_or_default(), limits::NAME)?;
        }
        self.stdin.take_if(|stdin| *stdin == Stdin::Open(false));
        if let Some(Stdin::Text(text)) = &self.stdin {
            check_size("stdin", text.len(), limits::STDIN)?;
        }
        check_size("args", self.args.iter().map(|word| word.len() + 1).sum(), limits::ARGS)?;
        self.args.iter().try_for_each(|word| check_plain("args", word, limits::ARGS))?;
        check_plain("call", self.call.as_deref().unwrap_or_default(), limits::ARGS)?;
        check_values(&self.values)?;
        self.check_env()?;
        self.permissions.check()?;
        self.reason = self.reason.as_deref().and_then(quoted_words);
        Ok((kind, text))
    }

    fn check_env(&self) -> Result<(), Error> {
        let size = self.env.iter().map(|(name, value)| name.len() + value.len()).sum();
        check_size("env", size, limits::ENV)?;
        for (name, value) in &self.env {
            if name.is_empty() || name.contains(['=', '\0']) {
                return Err(Error::invalid("env", format!("{name:?} can't be a variable's name")));
            }
            if value.contains('\0') {
                return Err(Error::invalid(&format!("env.{name}"), "must not contain a NUL byte"));
            }
        }
        Ok(())
    }
}

/// Checks the text of a request, or what the person changed it to.
pub(crate) fn check_text(kind: Kind, text: &str) -> Result<(), Error> {
    if text.trim().is_empty() {
        return Err(Error::invalid(kind.field(), "must not be empty"));
    }
    check_plain(kind.field(), text, limits::TEXT)
}

/// Checks the values of a request, or those that the person typed at the prompt.
pub(crate) fn check_values(values: &BTreeMap<String, String>) -> Result<(), Error> {
    let size = values.iter().map(|(name, value)| name.len() + value.len()).sum();
    check_size("values", size, limits::ARGS)?;
    for (name, value) in values {
        if name.is_empty() || name.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(Error::invalid("values", format!("{name:?} can't be a parameter's name")));
        }
        if value.trim().is_empty() {
            return Err(Error::invalid(&format!("values.{name}"), "must not be empty"));
        }
        check_plain("values", value, limits::ARGS)?;
    }
    Ok(())
}

/// A shell drops a NUL or stops at it, so it would run other text than the rules judged.
fn check_plain(field: &'static str, text: &str, limit: usize) -> Result<(), Error> {
    check_size(field, text.len(), limit)?;
    match memchr::memchr(0, text.as_bytes()) {
        Some(_) => Err(Error::invalid(field, "must not contain a NUL byte")),
        None => Ok(()),
    }
}

pub(crate) fn check_size(field: &'static str, size: usize, limit: usize) -> Result<(), Error> {
    if size > limit { Err(Error::TooLarge { field, size, limit }) } else { Ok(()) }
}
