//! A request to look at what a session or a kernel has.

use runcode_base::text::is_shell_name;
use runcode_languages::look::{Mode, Query};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::Error;
use crate::base::limits;
use crate::model::caller::Caller;
use crate::model::request::{Request, check_size};

const DEFAULT_ROWS: u64 = 100;
const MAX_ROWS: u64 = 10_000;
/// The largest position that every interpreter can count to exactly.
const MAX_OFFSET: u64 = 1 << 48;

/// Look inside a live session or kernel without changing it. With no path or expression it lists the variables, with type, size and a preview. For a table (pandas, polars, numpy, a list of records, an R data frame, an SQL table) it gives a page of rows; for any other value, its parts. Prefer path to expression: the person can allow all looking with one answer, while each expression is code that needs approval.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Inspect {
    /// The session's name. Default: the only live one, or else "default".
    pub session: Option<String>,
    /// The name of a Jupyter kernel for Python or R, in place of a session.
    pub kernel: Option<String>,
    /// The machine that the session is on.
    pub target: Option<String>,
    /// The session's language, if sessions in several have its name.
    pub language: Option<String>,
    /// A variable's name, and then the name of each part to open, such as ["df"] or ["config", "db"].
    pub path: Vec<String>,
    /// Code to evaluate in place of a variable, such as df.describe() or an SQL query.
    pub expression: Option<String>,
    /// Use the value that this expression had the last time, and evaluate nothing. It is for further pages.
    pub kept: bool,
    /// How many rows, variables or parts to skip.
    pub offset: u64,
    /// How many to give. Default: 100 rows, or all variables.
    #[schemars(range(max = MAX_ROWS))]
    pub limit: Option<u64>,
    /// How many of a table's columns to skip. A page has up to 100.
    pub first_column: u64,
    /// The column to sort a table by.
    pub sort: Option<String>,
    /// Put the largest first.
    pub descending: bool,
    /// Which rows to give: text to look for in any column, or a comparison such as price > 5, city == Oslo or name ~ son.
    pub filter: Option<String>,
    /// What to show in place of a table's rows.
    #[schemars(skip)]
    pub show: Option<Show>,
    /// As in a [`Request`]. The person's look at a variable needs no prompt.
    #[schemars(skip)]
    pub confirm: Option<bool>,
    /// As in a [`Request`].
    #[schemars(skip)]
    pub timeout_ms: Option<u64>,
}

/// Another view of a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Show {
    /// Its parts, even if it is a table.
    Parts,
    /// The names and types of what can follow it and a dot.
    Members,
}

/// What a plan for an [`Inspect`] does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Inspection {
    /// It evaluates nothing. Its source only says what it reads.
    Look,
    /// It evaluates its source, and shows the value.
    Expression,
}

/// What a checked request has of an [`Inspect`]. An expression is that request's text.
#[derive(Clone)]
pub(crate) struct Look {
    pub query: Query,
    pub inspection: Inspection,
    /// The expression whose value must have been kept.
    pub kept: Option<String>,
    /// No such session is alive, or about to be.
    pub is_absent: bool,
}

impl Inspect {
    /// Reads one from JSON. An error gives the field's path.
    pub fn from_json(value: serde_json::Value) -> Result<Self, Error> {
        crate::base::error::parse("request", value)
    }

    fn check(&self) -> Result<(), Error> {
        for (field, number, most) in [
            ("limit", self.limit.unwrap_or(0), MAX_ROWS),
            ("offset", self.offset, MAX_OFFSET),
            ("first_column", self.first_column, MAX_OFFSET),
        ] {
            if number > most {
                return Err(Error::invalid(field, format!("must be at most {most}")));
            }
        }
        if self.kept && self.expression.is_none() {
            return Err(Error::invalid("kept", "needs the expression whose value was kept"));
        }
        let texts = self.path.iter().chain(&self.sort).chain(&self.filter);
        check_size("path", texts.map(|text| text.len() + 1).sum(), limits::ARGS)
    }

    /// Splits it into the request that goes through the gate, and the rest.
    pub(crate) fn into_parts(mut self, caller: Caller) -> Result<(Request, Look), Error> {
        self.expression = self.expression.map(|text| text.trim().to_owned());
        self.expression.take_if(|text| text.is_empty());
        self.check()?;
        let mut query = Query::default();
        query.path = self.path;
        // To show the person a variable, nothing needs to be evaluated.
        let is_r = self.language.as_deref() == Some("r");
        let is_name =
            |text: &mut String| is_shell_name(&text.replace('.', if is_r { "_" } else { "." }));
        if let Some(name) = self.expression.take_if(|text| caller == Caller::User && is_name(text))
        {
            query.path.insert(0, name);
        }
        if self.expression.is_some() {
            query.slot = if caller == Caller::User { "user" } else { "agent" };
        }
        let is_listing = query.path.is_empty() && self.expression.is_none();
        query.mode = match self.show {
            None => Mode::Auto,
            Some(Show::Parts) => Mode::Parts,
            Some(Show::Members) => Mode::Members,
        };
        query.limit = self.limit.unwrap_or(if is_listing { MAX_ROWS } else { DEFAULT_ROWS });
        (query.offset, query.first_column) = (self.offset, self.first_column);
        (query.sort, query.descending) = (self.sort.unwrap_or_default(), self.descending);
        query.filter = self.filter.unwrap_or_default();

        let kept = self.expression.take_if(|_| self.kept);
        let inspection =
            if self.expression.is_some() { Inspection::Expression } else { Inspection::Look };
        let read = || match kept.iter().chain(&query.path).cloned().collect::<Vec<_>>().join(" › ")
        {
            names if names.trim().is_empty() => "(the list of variables)".to_owned(),
            names => names,
        };
        let request = Request {
            code: Some(self.expression.unwrap_or_else(read)),
            language: self.language,
            session: self.session,
            kernel: self.kernel,
            target: self.target,
            confirm: self.confirm.or((inspection == Inspection::Look).then_some(false)),
            timeout_ms: self.timeout_ms,
            ..Request::default()
        };
        Ok((request, Look { query, inspection, kept, is_absent: false }))
    }
}
