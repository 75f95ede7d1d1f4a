//! Why the gate refuses a plan.

use crate::base::error::Error;
use crate::base::limits;
use crate::base::words::quoted_words;
use crate::model::approval::{Answer, Decision};
use crate::model::not_run::NotRun;

#[derive(Debug, thiserror::Error)]
pub(super) enum Denial {
    #[error("denied: {}", reasons.join("; "))]
    Rule { reasons: Vec<String> },
    #[error("refused at the prompt")]
    Refused,
    #[error("refused at the prompt. The person says: {0}")]
    RefusedWith(String),
    #[error("denied: this needs approval, and nobody is there to ask")]
    NobodyToAsk,
    #[error("denied: {} prompts are waiting already", limits::PROMPTS)]
    TooManyPrompts,
    #[error("the edit was not run: {0}")]
    InvalidEdit(Error),
    #[error("nothing was run: {0}")]
    InvalidValues(Error),
}

impl Denial {
    /// For a decision that is taken as a refusal.
    pub fn of(decision: Decision) -> Self {
        match decision {
            Decision::Answer(Answer::Nobody) => Self::NobodyToAsk,
            Decision::RefuseWith { reason } => {
                quoted_words(&reason).map_or(Self::Refused, Self::RefusedWith)
            }
            _ => Self::Refused,
        }
    }
}

impl From<Denial> for NotRun {
    fn from(denial: Denial) -> Self {
        Self::denied(denial)
    }
}
