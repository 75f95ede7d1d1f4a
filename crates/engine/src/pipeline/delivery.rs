//! Gives each run exactly one result, even if its task panics or is dropped at shutdown.

use std::sync::Arc;
use std::time::Instant;

use runcode_base::sync::lock;
use runcode_base::text::title;

use crate::backend::contract::AnyBackend;
use crate::base::error::Error;
use crate::capture::{Capture, Feed, Transcript};
use crate::gate::batch::Member;
use crate::gate::review::Review;
use crate::model::checked::CheckedRequest;
use crate::model::event::Event;
use crate::model::not_run::NotRun;
use crate::model::result::{RunResult, Status};
use crate::pipeline::stages::Pipeline;
use crate::run::activity::ActivityHandle;
use crate::run::context::Context;
use crate::run::handle::{Controls, Observer, Run};
use crate::run::log::RunLog;
use crate::run::task::Task;

/// A run that has been accepted. Dropping it before its end delivers a result too.
pub(crate) struct Delivery {
    pipeline: Arc<Pipeline>,
    review: Review,
    stage: Stage,
    /// Set if it is one of a batch.
    pub member: Option<Member>,
    replaces: Option<u64>,
}

enum Stage {
    /// Making a task touches the disk, so that is left to the engine's thread.
    Accepted(Box<Channels>),
    Running(Box<Task>),
    Delivered,
}

/// What connects a run with its caller.
struct Channels {
    activity: ActivityHandle,
    controls: Controls,
    feeds: Vec<Feed>,
    transcript: Option<Arc<Transcript>>,
    observer: Observer,
}

impl Delivery {
    /// Puts a request on the list of activities, and gives the caller's handle too.
    pub fn accept(
        pipeline: &Arc<Pipeline>,
        checked: CheckedRequest,
        context: Context,
    ) -> Result<(Self, Run), Error> {
        let activity = pipeline.services.activities.add(checked.caller, title(&checked.text))?;
        let (run, controls) =
            Run::new(activity.id, activity.cancel.clone(), checked.takes_input(), context.size);
        activity.attach(run.clone());
        let observer = Observer::new(run.clone(), context.on_event);
        let (feeds, transcript) = (context.feeds, context.transcript);
        let channels = Channels { activity, controls, feeds, transcript, observer };
        let delivery = Self {
            pipeline: Arc::clone(pipeline),
            review: Review::new(checked),
            stage: Stage::Accepted(Box::new(channels)),
            member: None,
            replaces: context.replaces,
        };
        Ok((delivery, run))
    }

    /// The whole of the run, as a task for the engine's thread.
    pub async fn run(mut self, backend: Arc<dyn AnyBackend>) {
        let Some(task) = self.take_task() else { return };
        self.stage = Stage::Running(task);
        let Stage::Running(task) = &mut self.stage else { return };
        let result = self
            .pipeline
            .carry_out(&backend, self.member.as_ref(), self.replaces, &mut self.review, task)
            .await;
        if let Some(task) = self.take_task() {
            self.deliver(*task, result.unwrap_or_else(NotRun::into_result));
        }
    }

    /// Takes the run's task, making it if need be. There is none once the result is delivered.
    fn take_task(&mut self) -> Option<Box<Task>> {
        match std::mem::replace(&mut self.stage, Stage::Delivered) {
            Stage::Accepted(channels) => Some(Box::new(self.new_task(*channels))),
            Stage::Running(task) => Some(task),
            Stage::Delivered => None,
        }
    }

    fn new_task(&self, channels: Channels) -> Task {
        let Channels { activity, controls, feeds, transcript, observer } = channels;
        let (services, checked) = (&self.pipeline.services, &self.review.checked);
        let workspace = services.workspaces.choose(&checked.env, &checked.root);
        let on_event = {
            let observer = observer.clone();
            move |event| observer.tell(event)
        };
        let log = RunLog::new(activity.id, checked, &services.host);
        log.write(
            "accepted",
            &[
                ("caller", &checked.caller),
                ("kind", &checked.kind),
                ("destination", &checked.destination.name()),
                ("bytes", &checked.text.len()),
            ],
        );
        Task {
            log,
            services: Arc::clone(services),
            capture: Capture::new(feeds, transcript, on_event, Arc::clone(&workspace)),
            workspace,
            ticket: self.pipeline.queue.ticket(activity.id),
            activity: Arc::new(activity),
            controls,
            observer,
            sent: Instant::now(),
            started: None,
            warnings: Vec::new(),
        }
    }

    fn deliver(&mut self, mut task: Task, mut result: RunResult) {
        task.capture.finish(&mut result);
        result.id = task.id();
        result.duration_ms = result.duration_ms.or(task.elapsed_ms());
        result.edited = self.review.edited.take();
        if let Some(judgement) = self.review.judgement.take() {
            result.verdict = Some(judgement.verdict);
            result.reasons = judgement.reasons;
        }
        task.log.write(
            "finished",
            &[
                ("status", &result.status),
                ("exit_code", &result.exit_code),
                ("duration_ms", &result.duration_ms),
                ("stdout_bytes", &result.stdout.len()),
                ("stderr_bytes", &result.stderr.len()),
                ("truncated", &result.truncated),
                ("leftovers", &task.has_leftovers()),
            ],
        );
        let result = Arc::new(result);

        self.pipeline.shared_runs.record(
            &self.review.checked,
            self.review.plan.as_deref(),
            &result,
        );
        let history = &self.pipeline.history;
        let _recording = lock(&history.recording);
        // By the time that the caller hears of the end, the run is off the list and takes no input.
        let Task { activity, controls, capture, observer, .. } = task;
        drop((activity, controls));
        observer.tell(Event::Finished(Arc::clone(&result)));
        drop(capture);
        if let Some(member) = &self.member {
            member.end(self.review.checked.place(), result.status);
        }
        // Record the history after notifying the caller, so that the writer thread doesn't delay
        // the callback.
        history.record(&self.review.checked, self.review.plan.as_deref(), &result);
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        let Some(task) = self.take_task() else { return };
        task.log.write("abandoned", &[("cancelled", &task.activity.cancel.is_cancelled())]);
        let result = if task.activity.cancel.is_cancelled() {
            RunResult::cancelled()
        } else {
            RunResult::new(Status::Failed, "runcode hit an internal error")
        };
        self.deliver(*task, result);
    }
}
