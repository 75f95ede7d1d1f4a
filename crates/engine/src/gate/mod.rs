//! The one gate: the rules' verdict, earlier approvals and the prompt.
//!
//! The gate has the engine's only handle on the launcher, and gives it only to an [`Approved`] plan.
//! So nothing can be started that has not come through here.

mod approved;
pub(crate) mod batch;
mod denial;
mod grant_store;
mod grants;
mod hosts;
mod person;
mod remembered;
pub(crate) mod review;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use runcode_languages::{Cause, Include};
use runcode_policy::{Judgement, Verdict};

pub(crate) use self::approved::Approved;
use self::batch::{Combined, Entry, Member};
use self::denial::Denial;
use self::grant_store::GrantStore;
use self::person::Person;
use self::remembered::{Identity, Remembered};
use self::review::{Review, always_asks};
use crate::confine::shared::Shared;
use crate::confine::spec::check_sandbox;
use crate::model::approval::{Answer, Approver, Decision, Prompt};
use crate::model::grant::{Grant, Offer};
use crate::model::not_run::NotRun;
use crate::model::plan::Plan;
use crate::os::launch::Launcher;
use crate::plan::draft::Proposal;
use crate::run::activity::State;
use crate::run::task::Task;

pub(crate) struct Gate {
    launcher: Arc<dyn Launcher>,
    pub person: Arc<Person>,
    remembered: Remembered,
    sandboxes: Arc<Shared>,
}

/// What the gate does with a plan that it does not refuse.
pub(crate) enum Admission {
    Approved(Approved),
    /// The request only asked to see this plan.
    DryRun(Arc<Plan>),
    /// The person changed the request at the prompt, so it must be planned again.
    Revised,
}

#[derive(Debug, thiserror::Error)]
#[error("the edit was not run: {runner} reads the saved file")]
struct EditNotSaved {
    runner: String,
}

impl Gate {
    /// Grants are kept in the `state` folder, if there is one.
    pub fn new(
        launcher: Arc<dyn Launcher>,
        approver: Box<dyn Approver>,
        state: Option<&Path>,
    ) -> Self {
        let person = Arc::new(Person::new(approver, GrantStore::new(state)));
        let sandboxes = Arc::new(Shared::new());
        Self { launcher, person, remembered: Remembered::default(), sandboxes }
    }

    /// Decides on one plan for the request under review, and asks the person if that is due.
    pub async fn admit(
        &self,
        mut proposal: Proposal,
        review: &mut Review,
        task: &mut Task,
    ) -> Result<Admission, NotRun> {
        self.apply_earlier_approvals(&mut proposal, review).await;
        review.record(&proposal);
        if review.checked.request.dry_run {
            return Ok(Admission::DryRun(proposal.plan));
        }
        check_allowed(&proposal, review)?;
        let needs_prompt = review.needs_prompt(&proposal);
        if needs_prompt {
            check_sandbox(&review.checked, &proposal, task).await?;
            let may_run = self.consult(&proposal, review, task).await?;
            if !may_run {
                return Ok(Admission::Revised);
            }
        }
        Ok(self.approve(proposal, needs_prompt, review, task))
    }

    /// The same for a member of a batch. It returns only at that member's turn to run.
    pub async fn admit_in_batch(
        &self,
        member: &Member,
        mut proposal: Proposal,
        review: &mut Review,
        task: &mut Task,
    ) -> Result<Admission, NotRun> {
        self.apply_earlier_approvals(&mut proposal, review).await;
        review.record(&proposal);
        let is_dry_run = review.checked.request.dry_run;
        let needs_prompt = !is_dry_run && review.needs_prompt(&proposal);
        if !is_dry_run {
            check_allowed(&proposal, review)?;
        }
        if needs_prompt {
            check_sandbox(&review.checked, &proposal, task).await?;
        }
        member.add(Entry {
            plan: Arc::clone(&proposal.plan),
            place: review.checked.place(),
            verdict: proposal.verdict(),
            reasons: proposal.assessment.judgement.reasons.clone(),
            needs_prompt,
        });
        if member.is_first() {
            let all = member.combined().await?;
            if is_dry_run {
                review.judgement = Some(Judgement { verdict: all.verdict, reasons: all.reasons });
                return Ok(Admission::DryRun(all.plan));
            }
            if all.needs_prompt {
                tokio::select! {
                    biased;
                    obstacle = member.stopped() => return Err(obstacle),
                    answered = self.consult_on_all(all, task) => answered?,
                }
            }
            member.approve();
        } else if is_dry_run {
            return Ok(Admission::DryRun(proposal.plan));
        }
        task.activity.set(State::Queued);
        member.turn_to_run().await?;
        task.sent = Instant::now();
        Ok(self.approve(proposal, needs_prompt, review, task))
    }

    /// The person can only run or refuse a batch as it is.
    async fn consult_on_all(&self, all: Combined, task: &Task) -> Result<(), Denial> {
        let _permit = self.person.prompts.try_acquire().map_err(|_| Denial::TooManyPrompts)?;
        task.activity.set(State::Asking);
        task.log.write("asking", &[]);
        let verdict = all.verdict.max(Verdict::Ask);
        let prompt = Prompt::new(task.id(), all.plan, verdict, &Offer::default());
        match self.person.approver.decide(Prompt { reasons: all.reasons, ..prompt }).await {
            Decision::Answer(Answer::Run | Answer::Always) => Ok(()),
            other => Err(Denial::of(other)),
        }
    }

    fn approve(
        &self,
        proposal: Proposal,
        was_shown: bool,
        review: &Review,
        task: &mut Task,
    ) -> Admission {
        if !was_shown && proposal.verdict() == Verdict::Danger {
            let reasons = proposal.assessment.judgement.reasons.join("; ");
            task.warnings.push(format!("dangerous, and run without a prompt: {reasons}"));
        }
        task.activity.set(State::Queued);
        let Proposal { plan, folder, shell, capabilities, assessment, .. } = proposal;
        Admission::Approved(Approved {
            checked: Arc::clone(&review.checked),
            plan,
            folder,
            shell,
            calls: assessment.calls,
            capabilities,
            launcher: Arc::clone(&self.launcher),
            person: Arc::clone(&self.person),
            sandboxes: Arc::clone(&self.sandboxes),
        })
    }

    /// Allows a plan that an "always" or the person's grants cover. Neither ever covers danger.
    async fn apply_earlier_approvals(&self, proposal: &mut Proposal, review: &Review) {
        if proposal.verdict() != Verdict::Ask {
            return;
        }
        let is_repeated = !always_asks(proposal) && self.remembered.covers(proposal);
        // To look at a session outside the sandbox is asked about only once.
        proposal.is_granted = is_repeated && review.checked.only_looks();
        // The grants are on disk, so they are read only where they could make a difference.
        let matters = review.checked.request.dry_run || review.needs_prompt(proposal);
        if !is_repeated && matters && proposal.shell.is_some() {
            let (all, case) = (self.person.grants().await, proposal.case(&review.checked));
            proposal.is_granted = grants::cover(&all, &case, &proposal.plan.permissions);
        }
        if is_repeated || proposal.is_granted {
            proposal.assessment.judgement.verdict = Verdict::Allow;
        }
    }

    /// Asks, and acts on the decision. Says whether this plan may run, or else must be made again.
    async fn consult(
        &self,
        proposal: &Proposal,
        review: &mut Review,
        task: &mut Task,
    ) -> Result<bool, Denial> {
        let offered = match proposal.verdict() {
            Verdict::Danger => Offer::default(),
            _ => grants::to_offer(&proposal.case(&review.checked), &proposal.plan.permissions),
        };
        let decision = self.ask(proposal, &offered, task).await?;
        review.note_asked();
        task.sent = Instant::now();
        match decision {
            Decision::Answer(Answer::Run) => return Ok(true),
            Decision::Answer(Answer::Always) => {
                if proposal.verdict() != Verdict::Danger {
                    self.remembered.add(Identity::of(proposal));
                }
                return Ok(true);
            }
            Decision::Remember => return Ok(self.remember(offered.for_words, task).await),
            Decision::RememberProgram => return Ok(self.remember(offered.for_program, task).await),
            Decision::Answer(Answer::Refuse | Answer::Nobody) | Decision::RefuseWith { .. } => {
                return Err(Denial::of(decision));
            }
            Decision::Answer(Answer::Sandbox) if can_sandbox(proposal) => review.choose_sandbox(),
            // It was not on offer, so the same question is asked again.
            Decision::Answer(Answer::Sandbox) => {}
            Decision::Answer(Answer::Edit { code }) => review.edit(code, &proposal.plan)?,
            Decision::IncludeWork => review.include_work(),
            Decision::Values { values } => review.add_values(values)?,
        }
        Ok(false)
    }

    /// Stores the grants, and says whether the plan may run. It may not if none were on offer.
    async fn remember(&self, grants: Vec<Grant>, task: &mut Task) -> bool {
        if grants.is_empty() {
            return false;
        }
        if let Err(error) = self.person.grant(grants).await {
            task.warnings.push(format!("it was allowed only this once: {error}"));
        }
        true
    }

    /// Shows the prompt, until it is answered or an identical request's prompt gets "always".
    async fn ask(
        &self,
        proposal: &Proposal,
        offered: &Offer,
        task: &mut Task,
    ) -> Result<Decision, Denial> {
        let _permit = self.person.prompts.try_acquire().map_err(|_| Denial::TooManyPrompts)?;
        task.activity.set(State::Asking);
        task.ticket.leave();
        task.log.write("asking", &[]);
        let (plan, verdict) = (Arc::clone(&proposal.plan), proposal.verdict().max(Verdict::Ask));
        let prompt = Prompt {
            reasons: proposal.assessment.judgement.reasons.clone(),
            can_sandbox: can_sandbox(proposal),
            can_include: can_include(&proposal.plan),
            can_repeat: !always_asks(proposal),
            ..Prompt::new(task.id(), plan, verdict, offered)
        };
        let identity = Identity::of(proposal);
        // A revised request is shown even if it has been remembered, and only its own answer counts.
        let follows_others = !always_asks(proposal) && !self.remembered.contains(&identity);
        Ok(tokio::select! {
            biased;
            decision = self.person.approver.decide(prompt) => decision,
            () = self.remembered.wait_for(&identity), if follows_others => {
                Decision::Answer(Answer::Run)
            }
        })
    }
}

/// Refuses what no answer could allow.
fn check_allowed(proposal: &Proposal, review: &Review) -> Result<(), NotRun> {
    if proposal.verdict() == Verdict::Deny {
        return Err(Denial::Rule { reasons: proposal.assessment.judgement.reasons.clone() }.into());
    }
    check_saved(&proposal.plan, review)
}

/// A test runner reads the saved file, so it may run only if that is what the plan shows.
fn check_saved(plan: &Plan, review: &Review) -> Result<(), NotRun> {
    if !plan.report.unsaved {
        return Ok(());
    }
    let runner = plan.report.runner.clone().unwrap_or_else(|| "the test runner".into());
    if review.edited.is_some() {
        return Err(NotRun::failed(EditNotSaved { runner }));
    }
    Err(NotRun::Unsaved { runner })
}

fn can_sandbox(proposal: &Proposal) -> bool {
    !proposal.plan.sandbox && proposal.can_make_sandbox()
}

fn can_include(plan: &Plan) -> bool {
    plan.include != Include::All
        && plan.report.missing.iter().any(|missing| missing.cause != Cause::Parameter)
}
