//! One request's way through the gate: when it needs a prompt, and what the person changes there.

use std::collections::BTreeMap;
use std::sync::Arc;

use runcode_languages::Include;
use runcode_policy::{Judgement, Verdict};

use super::denial::Denial;
use crate::model::caller::Caller;
use crate::model::checked::CheckedRequest;
use crate::model::inspect::Inspection;
use crate::model::permissions::Permissions;
use crate::model::plan::Plan;
use crate::model::request::{Kind, check_text, check_values};
use crate::plan::draft::Proposal;

/// What the gate knows of a request. The result and the history get it, however the run ends.
pub(crate) struct Review {
    /// The request, with what the person has changed at the prompt.
    pub checked: Arc<CheckedRequest>,
    /// Its latest plan, and what the rules said of that.
    pub plan: Option<Arc<Plan>>,
    pub judgement: Option<Judgement>,
    /// Its text, if the person has edited that.
    pub edited: Option<String>,
    consent: Consent,
}

/// What earlier prompts for this request mean for its next plan.
#[derive(Clone, Copy)]
enum Consent {
    NotAsked,
    /// The person has changed the request, and has yet to see what that makes of it.
    Pending,
    /// The person has said to run it in the sandbox, which needs no second look.
    Given,
}

/// Whether a plan needs its own prompt, whatever the options and earlier answers say.
pub(super) fn always_asks(proposal: &Proposal) -> bool {
    let only_looks = proposal.plan.inspection == Some(Inspection::Look);
    proposal.verdict() == Verdict::Danger || (widens_sandbox(proposal) && !only_looks)
}

/// Whether it wants more than the sandbox gives, and more than the person has granted for good.
fn widens_sandbox(proposal: &Proposal) -> bool {
    let wants_more = proposal.plan.leaves_sandbox || !proposal.plan.permissions.is_empty();
    wants_more && !proposal.is_granted
}

impl Review {
    pub fn new(checked: CheckedRequest) -> Self {
        let checked = Arc::new(checked);
        Self { checked, plan: None, judgement: None, edited: None, consent: Consent::NotAsked }
    }

    pub(super) fn record(&mut self, proposal: &Proposal) {
        self.plan = Some(Arc::clone(&proposal.plan));
        self.judgement = Some(proposal.assessment.judgement.clone());
    }

    pub(super) fn needs_prompt(&self, proposal: &Proposal) -> bool {
        if widens_sandbox(proposal) || self.must_confirm_danger(proposal) {
            return true;
        }
        match self.consent {
            Consent::Given => false,
            Consent::Pending => true,
            Consent::NotAsked => {
                let is_allowed = proposal.verdict() == Verdict::Allow;
                !is_allowed && self.checked.wants_prompt(proposal.plan.sandbox)
            }
        }
    }

    /// A person who skips the prompt is only warned of some kinds of danger, so their scripts go on.
    fn must_confirm_danger(&self, proposal: &Proposal) -> bool {
        let is_waived = proposal.assessment.can_be_waived
            && self.checked.caller == Caller::User
            && !self.checked.wants_prompt(false);
        proposal.verdict() == Verdict::Danger && !is_waived
    }

    /// From now on, any new plan for the request is shown too.
    pub(super) fn note_asked(&mut self) {
        self.consent = Consent::Pending;
    }

    pub(super) fn choose_sandbox(&mut self) {
        let request = &mut Arc::make_mut(&mut self.checked).request;
        request.sandbox = Some(true);
        request.permissions = Permissions::default();
        self.consent = Consent::Given;
    }

    /// Replaces the text of the request, whose plan was `shown`.
    pub(super) fn edit(&mut self, code: String, shown: &Plan) -> Result<(), Denial> {
        check_text(self.checked.kind, &code).map_err(Denial::InvalidEdit)?;
        // The text of a look is no code.
        if code != self.checked.text && !self.checked.only_looks() {
            self.edited = Some(code.clone());
            let runs_tests = shown.report.runner.is_some();
            Arc::make_mut(&mut self.checked).edit(code, runs_tests);
        }
        Ok(())
    }

    pub(super) fn include_work(&mut self) {
        if self.checked.kind == Kind::Code {
            Arc::make_mut(&mut self.checked).request.include = Some(Include::All);
        }
    }

    pub(super) fn add_values(&mut self, values: BTreeMap<String, String>) -> Result<(), Denial> {
        if self.checked.kind == Kind::Code {
            Arc::make_mut(&mut self.checked).request.values.extend(values);
        }
        check_values(&self.checked.request.values).map_err(Denial::InvalidValues)
    }
}
