//! Several requests behind one prompt, which then run one after another until one fails.
//!
//! Each is a run of its own. They are planned in order, and the first then asks for all.

use std::sync::Arc;

use runcode_policy::Verdict;
use tokio::sync::watch;

use crate::model::not_run::NotRun;
use crate::model::plan::{BatchSummary, Plan};
use crate::model::result::Status;

/// What the prompt needs to know of one request.
pub(super) struct Entry {
    pub plan: Arc<Plan>,
    /// Where its code is, such as `notes.md:12`.
    pub place: String,
    pub verdict: Verdict,
    pub reasons: Vec<String>,
    pub needs_prompt: bool,
}

#[derive(Default)]
struct Progress {
    entries: Vec<Entry>,
    is_approved: bool,
    /// How many have succeeded.
    done: usize,
    /// The first that has not: its index, its place and how it ended.
    stop: Option<(usize, String, Status)>,
}

impl Progress {
    /// The stop that holds back the member at `index`: an earlier one's, or any before the approval.
    fn obstacle(&self, index: usize) -> Option<&(usize, String, Status)> {
        self.stop.as_ref().filter(|(stopped, ..)| *stopped < index || !self.is_approved)
    }
}

/// One request's part in a batch.
pub(crate) struct Member {
    index: usize,
    count: usize,
    progress: Arc<watch::Sender<Progress>>,
}

/// The combined plan, with the gravest verdict and all reasons.
pub(super) struct Combined {
    pub plan: Arc<Plan>,
    pub verdict: Verdict,
    pub reasons: Vec<String>,
    pub needs_prompt: bool,
}

impl Member {
    /// The members of a new batch.
    pub fn all(count: usize) -> impl Iterator<Item = Self> {
        let progress = Arc::new(watch::Sender::default());
        (0..count).map(move |index| Self { index, count, progress: Arc::clone(&progress) })
    }

    pub(super) fn is_first(&self) -> bool {
        self.index == 0
    }

    /// Waits for a condition, unless the batch has stopped short of this member.
    async fn wait_until(&self, condition: impl Fn(&Progress) -> bool) -> Result<(), NotRun> {
        let mut changes = self.progress.subscribe();
        let seen =
            changes.wait_for(|now| condition(now) || now.obstacle(self.index).is_some()).await;
        match seen.ok().and_then(|now| now.obstacle(self.index).cloned()) {
            Some((_, place, status)) => Err(NotRun::AfterFailure { place, status }),
            None => Ok(()),
        }
    }

    /// Waits until those before it have been planned.
    pub async fn turn_to_plan(&self) -> Result<(), NotRun> {
        self.wait_until(|now| now.entries.len() == self.index).await
    }

    pub(super) fn add(&self, entry: Entry) {
        self.progress.send_modify(|now| now.entries.push(entry));
    }

    /// Waits until all have been planned.
    pub(super) async fn combined(&self) -> Result<Combined, NotRun> {
        self.wait_until(|now| now.entries.len() == self.count).await?;
        Ok(combine(&self.progress.borrow().entries))
    }

    /// Resolves if another member ends while the first is asking.
    pub(super) async fn stopped(&self) -> NotRun {
        self.wait_until(|_| false).await.err().unwrap_or(NotRun::Cancelled)
    }

    pub(super) fn approve(&self) {
        self.progress.send_modify(|now| now.is_approved = true);
    }

    /// Waits until the batch has been approved, and those before this member have succeeded.
    pub(super) async fn turn_to_run(&self) -> Result<(), NotRun> {
        self.wait_until(|now| now.is_approved && now.done == self.index).await
    }

    /// Lets the next member go on, or stops the rest.
    pub fn end(&self, place: String, status: Status) {
        self.progress.send_modify(|now| match status {
            Status::Ok | Status::DryRun => now.done += 1,
            _ if now.obstacle(self.index).is_some() => {}
            _ => now.stop = Some((self.index, place, status)),
        });
    }
}

/// There is at least one entry.
fn combine(entries: &[Entry]) -> Combined {
    let without_text = |plan: &Plan| Plan {
        code: String::new(),
        source: String::new(),
        report: Default::default(),
        missing_sentences: Vec::new(),
        ..plan.clone()
    };
    let mut all = without_text(&entries[0].plan);
    let mut setups: Vec<Plan> = Vec::new();
    let mut reasons = Vec::new();
    for (index, Entry { plan, place, reasons: own, .. }) in entries.iter().enumerate() {
        let source = plan.source.strip_suffix('\n').unwrap_or(&plan.source);
        let heading =
            format!("── {} of {}: {}, {place} ──", index + 1, entries.len(), plan.language);
        all.source += &format!("{heading}\n{source}\n");
        all.report.append(&plan.report, source.split('\n').count() as u32);
        all.missing_sentences.extend_from_slice(&plan.missing_sentences);
        reasons.extend(own.iter().map(|reason| format!("{place}: {reason}")));
        if all.language != plan.language {
            all.language.clear();
        }
        // The rest of a command names the run's own folder, and so differs each time.
        let mut setup = without_text(plan);
        setup.argv.truncate(1);
        setup.compile.iter_mut().for_each(|words| words.truncate(1));
        if !setups.contains(&setup) {
            setups.push(setup);
        }
    }
    all.batch = Some(BatchSummary { count: entries.len(), setups });
    Combined {
        plan: Arc::new(all),
        verdict: entries.iter().map(|entry| entry.verdict).max().unwrap_or(Verdict::Ask),
        reasons,
        needs_prompt: entries.iter().any(|entry| entry.needs_prompt),
    }
}
