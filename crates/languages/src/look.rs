//! Looking at a session's variables: the query that a driver gets, and its answer.
//!
//! Some interpreters have no JSON, so both are plain text, with U+001F between fields. A query is one
//! list of fields: see [`Query::encode`]. An answer is a list of records, each ended by U+001E:
//!
//! - `error` and a message; or
//! - `parts`, their total, `0`, and the value's type, size, preview and documentation, of which the
//!   last ones may be left out. Then for each part its name, type, size, preview and [`Shape`]; or
//! - `table`, the total of rows, that of columns, and the same about the value. Then the names of
//!   the columns, their types, and for each row its label and its cells.

use serde::{Deserialize, Serialize};

const FIELD: &str = "\x1f";
const RECORD: char = '\x1e';
/// The most columns in one answer.
pub const MAX_COLUMNS: usize = 100;

/// What is wanted of a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// A page of it if it is a table, and else its parts.
    #[default]
    Auto,
    /// Its parts.
    Parts,
    /// The names and types of what can follow it and a dot.
    Members,
}

/// One question to a driver.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Query {
    /// What is wanted.
    pub mode: Mode,
    /// Where the driver keeps an expression's value. If this is empty, `path` begins at a variable.
    pub slot: &'static str,
    /// The names that lead to the value, each that of a part of the last.
    pub path: Vec<String>,
    /// How many rows or parts are skipped.
    pub offset: u64,
    /// How many are wanted.
    pub limit: u64,
    /// How many columns are skipped.
    pub first_column: u64,
    /// The column to sort by, or nothing.
    pub sort: String,
    /// The largest comes first.
    pub descending: bool,
    /// Which rows are wanted: see [`Self::filter_parts`].
    pub filter: String,
}

impl Query {
    /// The filter's column, comparison and operand. `price > 5` has all three. Text with no
    /// comparison is looked for, as with `~`, in every column.
    pub fn filter_parts(&self) -> [&str; 3] {
        const COMPARISONS: [&str; 8] = ["==", "!=", "<=", ">=", "<", ">", "~", "="];
        let text = self.filter.trim();
        let at_start = |rest: &str| COMPARISONS.into_iter().find(|sign| rest.starts_with(sign));
        match text.char_indices().find_map(|(at, _)| Some((at, at_start(&text[at..])?))) {
            Some((at, sign)) => {
                let [column, operand] = [&text[..at], &text[at + sign.len()..]].map(unquoted);
                [column, if sign == "=" { "==" } else { sign }, operand]
            }
            None if text.is_empty() => ["", "", ""],
            None => ["", "~", text],
        }
    }

    /// The fields are the mode, slot, offset, limit, first column, most columns, column to sort by,
    /// `1` if descending, the filter's three parts, a token, and the path.
    ///
    /// Queries with the same token have the same rows in the same order, so a driver can keep those.
    /// `version` must change whenever code has run.
    pub fn encode(&self, version: u64) -> String {
        let mode = match self.mode {
            Mode::Auto => "auto",
            Mode::Parts => "parts",
            Mode::Members => "members",
        };
        let numbers = [self.offset, self.limit, self.first_column, MAX_COLUMNS as u64];
        let Self { slot, path, sort, descending, filter, .. } = self;
        let token = format!("{:?}", (version, slot, path, sort, descending, filter));
        let fields = [mode.to_owned(), (*slot).to_owned()]
            .into_iter()
            .chain(numbers.map(|number| number.to_string()))
            .chain([sort.clone(), if *descending { "1" } else { "" }.to_owned()])
            .chain(self.filter_parts().map(str::to_owned))
            .chain([token])
            .chain(path.iter().cloned());
        fields.map(|field| field.replace(FIELD, "?")).collect::<Vec<_>>().join(FIELD)
    }

    /// The token in what [`Self::encode`] has given.
    pub(crate) fn token_in(encoded: &str) -> &str {
        encoded.split(FIELD).nth(11).unwrap_or_default()
    }
}

fn unquoted(text: &str) -> &str {
    let text = text.trim();
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    ['"', '\'', '`'].into_iter().find_map(inside).unwrap_or(text)
}

/// What opening a value shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shape {
    /// Its items, keys or attributes.
    Parts,
    /// Rows and columns.
    Table,
}

/// A variable, or a part of a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Variable {
    /// Its name, key or index.
    pub name: String,
    /// Its type, as its language calls it.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Its length, or its shape, such as `150×5`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<String>,
    /// The start of its value.
    pub preview: String,
    /// Set if it can be opened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shape: Option<Shape>,
}

/// A page of a table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TablePage {
    /// The names of the columns that the page has.
    pub columns: Vec<String>,
    /// Their types.
    pub types: Vec<String>,
    /// The cells of each row.
    pub rows: Vec<Vec<String>>,
    /// Each row's index or name.
    pub labels: Vec<String>,
    /// How many rows pass the filter.
    pub total: u64,
    /// How many columns the table has.
    pub total_columns: u64,
}

/// The value that was looked at.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Inspected {
    /// Its type. It is empty for the session itself.
    #[serde(rename = "type")]
    pub type_name: String,
    /// As in a [`Variable`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<String>,
    /// The start of its value.
    pub preview: String,
    /// Its documentation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doc: Option<String>,
    /// How many variables, parts or rows there are on all pages.
    pub total: u64,
}

/// What a driver has answered. It has either `variables` or `table`.
#[derive(Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Answer {
    /// The value itself.
    pub inspected: Inspected,
    /// Its parts.
    pub variables: Option<Vec<Variable>>,
    /// A page of it.
    pub table: Option<TablePage>,
}

/// Why an answer has nothing to show.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoAnswer {
    /// The driver's own words.
    #[error("{0}")]
    Refused(String),
    /// The text is no answer.
    #[error("the session gave no answer; :RunCode reset starts a new one")]
    Unreadable,
}

impl Answer {
    /// Reads an answer. If its end has been cut off, it has fewer rows.
    pub fn parse(text: &str) -> Result<Self, NoAnswer> {
        let (whole, _) = text.rsplit_once(RECORD).ok_or(NoAnswer::Unreadable)?;
        let mut records = whole.split(RECORD).map(|record| record.split(FIELD).map(str::to_owned));
        let [kind, total, total_columns, type_name, size, preview, doc] =
            first_fields(records.next().into_iter().flatten());
        if kind == "error" {
            return Err(NoAnswer::Refused(total));
        }
        // R writes a round number as `1e+06`.
        let number = |text: &str| text.parse::<f64>().map_err(|_| NoAnswer::Unreadable);
        let (total, total_columns) = (number(&total)? as u64, number(&total_columns)? as u64);
        let inspected = Inspected { type_name, size: given(size), preview, doc: given(doc), total };
        if kind != "table" {
            let variables = Some(records.map(variable).collect());
            return Ok(Self { inspected, variables, table: None });
        }
        let mut list = || records.next().into_iter().flatten().collect::<Vec<_>>();
        let (mut columns, mut types) = (list(), list());
        // A record of no fields reads as one empty field.
        if total_columns == 0 {
            (columns, types) = Default::default();
        }
        let (labels, rows) =
            records.map(|mut row| (row.next().unwrap_or_default(), row.collect())).unzip();
        let table = TablePage { columns, types, rows, labels, total, total_columns };
        Ok(Self { inspected, variables: None, table: Some(table) })
    }
}

fn first_fields<const N: usize>(mut fields: impl Iterator<Item = String>) -> [String; N] {
    std::array::from_fn(|_| fields.next().unwrap_or_default())
}

fn given(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}

fn variable(fields: impl Iterator<Item = String>) -> Variable {
    let [name, type_name, size, preview, shape] = first_fields(fields);
    let shape = match shape.as_str() {
        "parts" => Some(Shape::Parts),
        "table" => Some(Shape::Table),
        _ => None,
    };
    Variable { name, type_name, size: given(size), preview, shape }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_is_a_comparison_or_a_search() {
        for (filter, parts) in [
            ("", ["", "", ""]),
            (" Oslo ", ["", "~", "Oslo"]),
            ("unit price>=5", ["unit price", ">=", "5"]),
            ("city = 'a > b'", ["city", "==", "a > b"]),
            ("żółw != \"\"", ["żółw", "!=", ""]),
            ("~ a=b", ["", "~", "a=b"]),
        ] {
            let query = Query { filter: filter.into(), ..Query::default() };
            assert_eq!(query.filter_parts(), parts, "{filter}");
        }
    }

    #[test]
    fn an_answer_that_was_cut_off_has_its_whole_rows() {
        let text = "table\x1f1e+06\x1f2\x1flist\x1ea\x1fb\x1eint\x1fstr\x1e0\x1f1\x1fx\x1e1\x1f2";
        let table = Answer::parse(text).unwrap().table.unwrap();
        assert_eq!((table.total, table.rows), (1_000_000, vec![vec!["1".to_owned(), "x".into()]]));
        assert_eq!(Answer::parse("error\x1fno\x1e"), Err(NoAnswer::Refused("no".into())));
        for text in ["", "table", "what\x1e"] {
            assert_eq!(Answer::parse(text), Err(NoAnswer::Unreadable));
        }
    }
}
