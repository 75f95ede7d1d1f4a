//! The sandbox of a watched run, which can change nothing and reach nothing.
//!
//! It shares no `/tmp`, cache or loopback with other runs, so it needs no [`Confinement`](super::confinement::Confinement).

use std::path::Path;

use runcode_base::sync::unblock;
use runcode_sandbox::Sandbox;

use super::spec::Blueprint;
use crate::model::not_run::NotRun;
use crate::os::launch::{Launch, Launcher, Process};

#[derive(Debug, thiserror::Error)]
#[error("{program} could not be started: {why}")]
struct NotStarted {
    program: String,
    why: String,
}

/// Starts a program in a new sandbox. The blueprint must be a watched request's.
pub(crate) async fn launch(
    blueprint: Blueprint,
    mut launch: Launch,
    launcher: &dyn Launcher,
) -> Result<Process, NotRun> {
    let program =
        launch.argv.first().map(|it| it.to_string_lossy().into_owned()).unwrap_or_default();
    let is_found = Path::new(&program).is_absolute();
    let failed = |why: String| NotRun::failed(NotStarted { program, why });
    if !is_found {
        return Err(failed("it was not found".into()));
    }
    let sandbox = unblock(move || blueprint.with(Sandbox::with)).await?;
    let wrapped = sandbox.wrap(&launch.argv, std::mem::take(&mut launch.env));
    let (argv, env, linked) = (wrapped.argv, wrapped.env, wrapped.linked);
    let launched = launcher.launch(Launch { argv, env, linked, ..launch }).await;
    launched.map_err(|error| failed(error.to_string()))
}
