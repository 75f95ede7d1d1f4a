//! What sessions and kernels do alike when they are looked at.

use std::collections::BTreeMap;

use runcode_base::text::title;
use runcode_languages::look::Answer;

use crate::gate::Approved;
use crate::model::caller::Caller;
use crate::model::inspect::{Inspection, Look};
use crate::model::not_run::NotRun;
use crate::model::plan::Plan;
use crate::model::result::{RunResult, Status};
use crate::plan::draft::{Draft, PlanError};

/// What the engine knows of the looks at one interpreter.
#[derive(Default)]
pub struct Looks {
    /// Changes whenever code has run.
    version: u64,
    /// The expression whose value each of the driver's slots has.
    kept: BTreeMap<&'static str, String>,
}

#[derive(Debug, thiserror::Error)]
#[error("the value of that expression is no longer kept: evaluate it again")]
struct NotKept;

/// Completes the plan of a look, once that knows its interpreter.
pub fn plan_look(look: &Look, draft: &mut Draft) -> Result<(), PlanError> {
    let plan = &mut draft.plan;
    if look.is_absent {
        return Err(nothing_to_look_at(plan));
    }
    plan.inspection = Some(look.inspection);
    plan.session_live = true;
    // Nothing runs that a sandbox could confine, and the person may see all.
    if look.inspection == Inspection::Look && plan.caller == Caller::User {
        plan.leaves_sandbox = false;
    }
    Ok(())
}

pub fn nothing_to_look_at(plan: &Plan) -> PlanError {
    PlanError::NoResident { language: plan.language.clone(), name: plan.resident_name().into() }
}

/// The code that a look evaluates, or nothing.
pub fn expression_of(plan: &Plan) -> &str {
    if plan.inspection == Some(Inspection::Expression) { &plan.source } else { "" }
}

impl Looks {
    pub fn code_ran(&mut self) {
        self.version += 1;
    }

    /// Gives the encoded query.
    pub fn begin(&mut self, look: &Look) -> Result<String, NotRun> {
        if look.kept.is_some() && look.kept.as_ref() != self.kept.get(look.query.slot) {
            return Err(NotRun::failed(NotKept));
        }
        if look.inspection == Inspection::Expression {
            self.kept.remove(look.query.slot);
            self.code_ran();
        }
        Ok(look.query.encode(self.version))
    }

    /// Turns the result's value, which is the driver's answer, into its variables or its table.
    pub fn finish(&mut self, look: &Look, approved: &Approved, result: &mut RunResult) {
        let answer = result.value.take().unwrap_or_default();
        if result.status != Status::Ok {
            return;
        }
        if look.inspection == Inspection::Expression {
            self.kept.insert(look.query.slot, approved.plan.source.clone());
        }
        match Answer::parse(&answer) {
            Ok(Answer { inspected, variables, table, .. }) => {
                result.value = Some(inspected.preview.clone()).filter(|text| !text.is_empty());
                (result.inspected, result.variables, result.table) =
                    (Some(inspected), variables, table);
            }
            Err(problem) => *result = RunResult::new(Status::Failed, title(&problem.to_string())),
        }
    }
}
