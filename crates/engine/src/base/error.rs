//! The engine's one error type.

use runcode_base::suggestion::did_you_mean;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::limits;

/// Why a call was refused before anything began. Whatever goes wrong later is in a result.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A request or an option is wrong. The text begins with the field's path.
    #[error("{0}")]
    Invalid(String),
    /// A field is past one of the [`limits`](crate::limits).
    #[error("{field}: is {size} bytes, and the limit is {limit}")]
    TooLarge {
        /// The field's name.
        field: &'static str,
        /// Its size.
        size: usize,
        /// The most that it may be.
        limit: usize,
    },
    /// The engine or the run can't take this now.
    #[error("{0}")]
    Unavailable(String),
}

/// What sort of [`Error`] it is, for a caller that has to decide what to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// A request or an option is wrong.
    Invalid,
    /// A field is past a limit.
    TooLarge,
    /// The program has too much unread input. The same write can succeed later.
    InputFull,
    /// For another reason, the engine or the run can't take this now.
    Unavailable,
}

// Two of the variants have only a text, and are public. These methods are the one place that knows
// how that text is laid out.
impl Error {
    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Invalid(_) => ErrorKind::Invalid,
            Self::TooLarge { .. } => ErrorKind::TooLarge,
            Self::Unavailable(_) if *self == Self::input_full() => ErrorKind::InputFull,
            Self::Unavailable(_) => ErrorKind::Unavailable,
        }
    }

    /// The path of the field that is wrong, such as `cwd` or `env.PATH`. The message begins with it.
    pub fn field(&self) -> Option<&str> {
        match self {
            Self::Invalid(text) => {
                let (path, _) = text.split_once(": ")?;
                let name = path.split(['.', '[']).next()?;
                (!name.contains(' ')).then_some(path)
            }
            Self::TooLarge { field, .. } => Some(field),
            Self::Unavailable(_) => None,
        }
    }

    pub(crate) fn input_full() -> Self {
        let limit = limits::UNREAD_INPUT;
        Self::Unavailable(format!("the program has {limit} bytes of unread input"))
    }

    pub(crate) fn invalid(field: &str, problem: impl std::fmt::Display) -> Self {
        Self::Invalid(format!("{field}: {problem}"))
    }
}

/// Reads an object, in which a null is the same as nothing. An error gives the field's path.
pub(crate) fn parse<T: DeserializeOwned>(what: &str, value: Value) -> Result<T, Error> {
    let mut fields = match value {
        Value::Object(fields) => fields,
        Value::Null => serde_json::Map::new(),
        _ => return Err(Error::invalid(what, "must be a table of named fields")),
    };
    fields.retain(|_, value| !value.is_null());
    // Some clients write every number with a fraction, as in `"timeout_ms": 100.0`.
    for value in fields.values_mut().filter(|value| value.is_f64()) {
        let real = value.as_f64().unwrap_or(f64::NAN);
        let whole = real as u64;
        if whole as f64 == real {
            *value = whole.into();
        }
    }
    for (name, value) in fields.iter_mut().filter(|(name, _)| name.ends_with("_ms")) {
        if let Some(text) = value.as_str().filter(|text| {
            text.ends_with(char::is_alphabetic) && text.starts_with(char::is_numeric)
        }) {
            *value = milliseconds(text).map_err(|problem| Error::invalid(name, problem))?.into();
        }
    }
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| {
        let path = error.path().to_string();
        // It may quote the value, which may be huge.
        let problem: String =
            with_suggestion(error.inner().to_string()).chars().take(400).collect();
        let problem = problem.replace("expected u64", "expected a whole number from 0");
        Error::invalid(if path == "." { what } else { &path }, problem)
    })
}

/// Adds a guess to serde's "unknown field `a`, expected one of `b`, `c`".
fn with_suggestion(problem: String) -> String {
    let Some((unknown, expected)) =
        problem.split_once("`, expected").filter(|_| problem.starts_with("unknown "))
    else {
        return problem;
    };
    let typed = unknown.split_once('`').map_or("", |(_, typed)| typed);
    format!(
        "{unknown}`{}, expected{expected}",
        did_you_mean(typed, expected.split('`').skip(1).step_by(2))
    )
}

/// Reads a number of milliseconds, or a duration with units, such as `10m` or `1h30m`.
pub fn milliseconds(text: &str) -> Result<u64, &'static str> {
    let with_units =
        || u64::try_from(humantime::parse_duration(text).ok()?.as_nanos().div_ceil(1_000_000)).ok();
    text.parse()
        .ok()
        .or_else(with_units)
        .ok_or("expected milliseconds, or a duration such as 30s, 10m or 1h")
}

#[cfg(test)]
mod tests {
    use super::{Error, ErrorKind};

    #[test]
    fn a_duration_takes_units() {
        let read = super::milliseconds;
        assert_eq!(
            ["250", "1.5s", "10m", "1h30m", "1us"].map(read),
            [250, 1500, 600_000, 5_400_000, 1].map(Ok)
        );
        assert!(["", "-1s", "ten", "5 parsecs"].map(read).iter().all(Result::is_err));
    }

    #[test]
    fn an_error_tells_its_kind_and_its_field() {
        let too_large = Error::TooLarge { field: "code", size: 2, limit: 1 };
        for (error, kind, field) in [
            (Error::invalid("cwd", "a: b"), ErrorKind::Invalid, Some("cwd")),
            (Error::invalid("env.A B", "bad"), ErrorKind::Invalid, Some("env.A B")),
            (Error::Invalid("no tool is named \"a: b\"".into()), ErrorKind::Invalid, None),
            (too_large, ErrorKind::TooLarge, Some("code")),
            (Error::input_full(), ErrorKind::InputFull, None),
            (Error::Unavailable("cwd: busy".into()), ErrorKind::Unavailable, None),
        ] {
            assert_eq!((error.kind(), error.field()), (kind, field), "{error}");
        }
    }
}
