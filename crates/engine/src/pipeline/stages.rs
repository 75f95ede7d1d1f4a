//! The steps of a run, which are the same for every backend: plan, gate, queue, snapshot, run, finish.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use runcode_base::sync::unblock;

use crate::backend::contract::{AnyBackend, Runner};
use crate::gate::batch::Member;
use crate::gate::review::Review;
use crate::gate::{Admission, Approved, Gate};
use crate::history::History;
use crate::model::checked::CheckedRequest;
use crate::model::event::Event;
use crate::model::not_run::NotRun;
use crate::model::plan::Plan;
use crate::model::result::{RunResult, Status};
use crate::plan::capabilities::Queueing;
use crate::plan::draft::Proposal;
use crate::run::queue::{Line, Queue};
use crate::run::shared_runs::SharedRuns;
use crate::run::task::{Services, Task};
use crate::undo::recording::Recording;
use crate::undo::snapshots::Snapshots;

/// What all runs share.
pub(crate) struct Pipeline {
    pub services: Arc<Services>,
    pub queue: Arc<Queue>,
    pub gate: Gate,
    pub snapshots: Arc<Snapshots>,
    pub history: History,
    pub shared_runs: SharedRuns,
}

#[derive(Debug, thiserror::Error)]
#[error("the folder {} has been moved or removed", .0.display())]
struct FolderMoved(PathBuf);

impl Pipeline {
    /// Takes a request as far as it may go.
    pub async fn carry_out(
        &self,
        backend: &Arc<dyn AnyBackend>,
        member: Option<&Member>,
        replaces: Option<u64>,
        review: &mut Review,
        task: &mut Task,
    ) -> Result<RunResult, NotRun> {
        let queueing = backend.capabilities().queue;
        if let Some(member) = member {
            task.unless_cancelled(member.turn_to_plan()).await??;
        } else if queueing == Queueing::Resident || may_ask(&review.checked) {
            task.wait_in(Line::Planning).await?;
        }
        let cancel = task.activity.cancel.clone();
        let (approved, runner) = loop {
            let (proposal, runner) = plan(backend, &review.checked, task).await?;
            task.activity.update(|activity| {
                activity.language.clone_from(&proposal.plan.language);
                activity.sandbox = proposal.plan.sandbox;
            });
            log_plan(&proposal, &review.checked, task);
            let admitting = cancel.run_until_cancelled(async {
                match member {
                    Some(member) => self.gate.admit_in_batch(member, proposal, review, task).await,
                    None => self.gate.admit(proposal, review, task).await,
                }
            });
            match admitting.await.ok_or(NotRun::Cancelled)?? {
                Admission::Approved(_) if cancel.is_cancelled() => return Err(NotRun::Cancelled),
                Admission::Approved(approved) => break (approved, runner),
                Admission::DryRun(plan) => return Ok(dry_run_result(plan)),
                Admission::Revised => {}
            }
        };
        task.log.write("approved", &[]);
        if let Some(id) = replaces {
            self.services.activities.stop(|activity| activity.id == id);
            task.unless_cancelled(self.services.activities.gone(id)).await?;
            // It is no cell that was queued behind the one that has now been stopped.
            task.sent = Instant::now();
        }
        task.observer.tell(Event::Approved(Arc::clone(&approved.plan)));
        check_folder(&approved.checked)?;

        let Some(line) = line_for(queueing, &approved) else {
            task.ticket.leave();
            return self.run_between_snapshots(runner, approved, task).await;
        };
        let cell =
            approved.checked.is_cell().then(|| (line.clone(), Arc::clone(&approved.checked)));
        task.wait_in(line).await?;
        task.log.write("turn_came", &[]);
        if let Some((line, _)) = &cell {
            self.queue.check_cell(line, task.sent)?;
        }
        let result = self.run_between_snapshots(runner, approved, task).await;
        if let Some((line, checked)) = cell {
            let status = result.as_ref().map_or(Status::Failed, |result| result.status);
            self.queue.cell_ended(line, || checked.place(), status);
        }
        result
    }

    /// The snapshots are taken only if the plan wants them.
    async fn run_between_snapshots(
        &self,
        runner: Runner,
        approved: Approved,
        task: &mut Task,
    ) -> Result<RunResult, NotRun> {
        if !approved.plan.snapshot {
            return Ok(run(runner, approved, task).await);
        }
        let recording = Recording::begin(&self.snapshots, &approved, task).await?;
        task.log.write("snapshot_taken", &[]);
        // A snapshot can take seconds.
        check_folder(&approved.checked)?;
        let mut result = run(runner, approved, task).await;
        recording.finish(&mut result, task).await;
        Ok(result)
    }
}

/// Whether the request is of a sort that the person is asked about. Those are planned in turn, so
/// that the prompts come in the order of the requests.
fn may_ask(checked: &CheckedRequest) -> bool {
    let request = &checked.request;
    !request.dry_run && (checked.wants_prompt(false) || !request.permissions.is_empty())
}

/// Has the backend make a plan, on another thread unless that is sure to be quick.
async fn plan(
    backend: &Arc<dyn AnyBackend>,
    checked: &Arc<CheckedRequest>,
    task: &Task,
) -> Result<(Proposal, Runner), NotRun> {
    let is_quick = backend.plans_quickly(checked);
    let (backend, checked) = (Arc::clone(backend), Arc::clone(checked));
    let (services, folder) = (Arc::clone(&task.services), task.workspace.folder());
    let propose = move || backend.propose(&checked, &services.host, folder);
    let planning = async { if is_quick { propose() } else { unblock(propose).await } };
    Ok(task.unless_cancelled(planning).await??)
}

fn log_plan(proposal: &Proposal, checked: &CheckedRequest, task: &Task) {
    let plan = &proposal.plan;
    // A kernel's language may be any text of the request's, so only one in the table is named.
    let language = checked.settings.languages.resolve(Some(&plan.language), "").ok();
    task.log.write(
        "planned",
        &[
            ("language", &language),
            ("verdict", &proposal.verdict()),
            ("sandbox", &plan.sandbox),
            ("snapshot", &plan.snapshot),
            ("session_live", &plan.session_live),
            ("missing", &plan.report.missing.len()),
        ],
    );
}

fn dry_run_result(plan: Arc<Plan>) -> RunResult {
    RunResult {
        missing: plan.report.missing.iter().map(Into::into).collect(),
        warnings: plan.report.notes.clone(),
        plan: Some(plan),
        ..RunResult::new(Status::DryRun, "dry run: nothing was run")
    }
}

fn check_folder(checked: &CheckedRequest) -> Result<(), NotRun> {
    if checked.cwd_is_unmoved() {
        return Ok(());
    }
    Err(NotRun::failed(FolderMoved(checked.cwd.clone())))
}

fn line_for(queueing: Queueing, approved: &Approved) -> Option<Line> {
    match queueing {
        Queueing::None => None,
        Queueing::Programs => Some(Line::Programs),
        Queueing::Resident => Some(Line::Resident {
            destination: approved.checked.destination.name(),
            name: approved.plan.resident_name().to_owned(),
            language: approved.plan.language.clone(),
            target: approved.plan.target.clone(),
        }),
    }
}

/// Has the backend run the plan, and makes a result of however that ends.
async fn run(runner: Runner, mut approved: Approved, task: &mut Task) -> RunResult {
    let (checked, calls) = (Arc::clone(&approved.checked), std::mem::take(&mut approved.calls));
    let mut result = match runner(approved, task).await {
        Ok(outcome) => outcome.into_result(&checked, &calls, &mut task.capture).await,
        Err(not_run) => not_run.into_result(),
    };
    result.warnings.append(&mut task.warnings);
    // Now, so that the snapshot after it does not count.
    result.duration_ms = task.elapsed_ms();
    result
}
