//! The requests that the person has answered with "always". They last as long as the engine.

use std::collections::HashSet;

use runcode_languages::{Include, Report};
use tokio::sync::watch;

use crate::model::inspect::Inspection;
use crate::model::plan::Plan;
use crate::plan::draft::Proposal;

/// What makes two requests the same: the plan, without the parts that differ from one run to the
/// next or that change nothing about what it does.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Identity(Plan);

impl Identity {
    pub fn of(proposal: &Proposal) -> Self {
        let mut plan = Plan {
            // The source has all that was taken from the buffer, wherever that has moved to.
            code: String::new(),
            include: Include::default(),
            report: Report::default(),
            missing_sentences: Vec::new(),
            reason: None,
            timeout_ms: 0,
            snapshot: false,
            trace: false,
            session_live: false,
            ..Plan::clone(&proposal.plan)
        };
        // One answer covers every look at a session.
        if plan.inspection == Some(Inspection::Look) {
            (plan.source, plan.cwd, plan.argv) = Default::default();
        }
        let folder = proposal.folder.path().to_string_lossy();
        for word in plan.argv.iter_mut().chain(plan.compile.iter_mut().flatten()) {
            *word = word.replace(&*folder, "");
        }
        Self(plan)
    }
}

#[derive(Default)]
pub(super) struct Remembered(watch::Sender<HashSet<Identity>>);

impl Remembered {
    pub fn add(&self, identity: Identity) {
        self.0.send_modify(|all| {
            all.insert(identity);
        });
    }

    pub fn contains(&self, identity: &Identity) -> bool {
        self.0.borrow().contains(identity)
    }

    /// Like [`Self::contains`], but copies no plan while nothing is remembered.
    pub fn covers(&self, proposal: &Proposal) -> bool {
        let is_empty = self.0.borrow().is_empty();
        !is_empty && self.contains(&Identity::of(proposal))
    }

    pub async fn wait_for(&self, identity: &Identity) {
        // The sender is in `self`, so the wait ends in no other way.
        drop(self.0.subscribe().wait_for(|all| all.contains(identity)).await);
    }
}
