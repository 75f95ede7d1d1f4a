//! Why nothing was started.

use std::fmt::Display;

/// The exit status for a refusal, and for a fault of runcode's own, as `env` and `timeout` have it.
pub const REFUSED: u8 = 125;
const USAGE: u8 = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Invalid,
    TooLarge,
    /// Nothing is wrong with the request.
    Unavailable,
}

#[derive(Debug, Clone)]
pub struct Failure {
    pub cause: Cause,
    pub text: String,
}

impl Failure {
    pub fn invalid(text: impl Display) -> Self {
        Self { cause: Cause::Invalid, text: text.to_string() }
    }

    pub fn unavailable(text: impl Display) -> Self {
        Self { cause: Cause::Unavailable, text: text.to_string() }
    }

    /// The same, with what it is about in front.
    pub fn about(self, subject: impl Display) -> Self {
        Self { text: format!("{subject}: {}", self.text), ..self }
    }

    pub fn exit_status(&self) -> u8 {
        if self.cause == Cause::Unavailable { REFUSED } else { USAGE }
    }
}

impl Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.text)
    }
}

impl From<runcode_engine::Error> for Failure {
    fn from(error: runcode_engine::Error) -> Self {
        let cause = match error {
            runcode_engine::Error::Invalid(_) => Cause::Invalid,
            runcode_engine::Error::TooLarge { .. } => Cause::TooLarge,
            _ => Cause::Unavailable,
        };
        Self { cause, text: error.to_string() }
    }
}
