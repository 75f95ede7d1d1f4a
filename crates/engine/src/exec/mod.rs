//! Carrying out an approved plan.

pub(crate) mod artifacts;
pub(crate) mod conclude;
pub(crate) mod ending;
pub(crate) mod inputs;
pub(crate) mod one_off;
pub(crate) mod outputs;
pub(crate) mod watch;

use crate::gate::Approved;
use crate::order::real_path;
use crate::pipeline::Task;
use crate::plan::Work;
use crate::{RunResult, Status};

/// The result gets its output, id and verdict afterwards.
pub(crate) async fn execute(approved: Approved, task: &mut Task) -> RunResult {
    let Approved { order, prepared, .. } = &approved;
    // The prompt may have been open for a long time.
    if real_path(&order.cwd).ok().as_ref() != Some(&order.cwd) {
        let message = format!("the folder {} has been moved or removed", order.cwd.display());
        return RunResult::new(Status::Failed, message);
    }
    match &prepared.work {
        Work::OneOff(program) => one_off::run(program.clone(), approved, task).await,
        Work::Remote(route) => crate::remote::run(route, &approved, task).await,
        Work::Live(entry) => crate::session::run(entry.clone(), approved, task).await,
        Work::Kernel(choice) => crate::kernel::run(choice.clone(), approved, task).await,
        Work::Input(input) => match input.run.write(prepared.plan.source.clone().into_bytes()) {
            Ok(()) => RunResult::default(),
            Err(error) => RunResult::new(Status::Failed, error.to_string()),
        },
    }
}
