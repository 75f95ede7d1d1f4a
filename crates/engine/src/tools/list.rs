//! The tool `listRuns`.

use serde_json::{Value, json};

use super::call::Begun;
use super::definitions::ListRuns;
use super::reply::Reply;
use crate::base::error::parse;
use crate::engine::Engine;
use crate::model::caller::Caller;
use crate::run::activity::{Activity, State};
use crate::run::background::BackgroundRun;
use crate::run::shared_runs::SharedRun;

/// So that the reply fits, however many there are. The newest are listed.
const MAX_RUNS: usize = 40;
const MAX_NAME_BYTES: usize = 80;
const MAX_TEXT_BYTES: usize = 1000;

pub(super) fn list_runs(engine: &Engine, arguments: Value) -> Begun {
    let ListRuns {} = parse("arguments", arguments)?;
    let activities = engine.list();
    let sessions = activities.iter().filter(|activity| activity.state == State::Session);
    let mut runs = engine.background_runs.all();
    runs.sort_by_key(|entry| entry.is_alive());
    let unlisted = runs.drain(..runs.len().saturating_sub(MAX_RUNS)).count();
    runs.sort_by_key(|entry| entry.run.id());
    let body = json!({
        "status": "ok",
        "sessions": sessions.map(session).collect::<Vec<_>>(),
        "runs": runs.iter().map(|entry| run(entry, &activities)).collect::<Vec<_>>(),
        "unlisted_runs": (unlisted > 0).then_some(unlisted),
        "persons_runs": engine.settings().options.share_runs.then(|| persons_runs(engine)),
    });
    Ok(Box::pin(std::future::ready(Reply::of(&body, false))))
}

fn persons_runs(engine: &Engine) -> Vec<SharedRun> {
    let mut runs = engine.pipeline.shared_runs.all();
    for run in &mut runs {
        for text in [&mut run.language, &mut run.code, &mut run.error] {
            *text = super::text::shorten(text, MAX_TEXT_BYTES);
        }
    }
    runs
}

fn session(activity: &Activity) -> Value {
    let mut fields = json!({
        "id": activity.id,
        "name": super::text::start(&activity.title, MAX_NAME_BYTES),
        "language": super::text::start(&activity.language, MAX_NAME_BYTES),
        "started_by": if activity.caller == Caller::Agent { "agent" } else { "person" },
        "sandbox": activity.sandbox,
    });
    if let Some(target) = &activity.target {
        fields["target"] = target.as_str().into();
    }
    if activity.is_kernel {
        fields["kernel"] = true.into();
    }
    fields
}

fn run(entry: &BackgroundRun, activities: &[Activity]) -> Value {
    let (id, result) = (entry.run.id(), entry.run.result());
    let activity = activities.iter().find(|activity| activity.id == id);
    let mut fields = json!({
        "id": id,
        "text": super::text::start(&entry.origin.title, MAX_NAME_BYTES),
        "status": result.as_ref().map_or("running".into(), |result| json!(result.status)),
        "exit_code": result.and_then(|result| result.exit_code),
        "left_running": entry.has_leftovers().then_some(true),
        "sandbox": entry.run.plan().map(|plan| plan.sandbox),
        "elapsed_ms": activity.map(|activity| activity.elapsed_ms),
    });
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    fields
}
