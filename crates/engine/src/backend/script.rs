//! Runs a script statement by statement, in a shell of its own that ends with it.

use std::convert::Infallible;

use runcode_languages::Shell;
use runcode_languages::session::shell_errors;
use runcode_policy::Statement;

use crate::backend::contract::Backend;
use crate::backend::resident::rules::check_system;
use crate::backend::session::driver::{DriverLost, DriverProcess};
use crate::backend::session::exchange::Exchange;
use crate::backend::session::program::{language_of, shown_command};
use crate::backend::session::shell::ShellState;
use crate::backend::session::start::Started;
use crate::backend::session::steps::{Script, Steps, parse_script, unreadable_script};
use crate::base::error::Error;
use crate::gate::Approved;
use crate::model::checked::CheckedRequest;
use crate::model::event::Stream;
use crate::model::not_run::NotRun;
use crate::plan::capabilities::{Capabilities, Queueing, Sandboxing};
use crate::plan::draft::{Draft, PlanError};
use crate::process::outcome::Outcome;
use crate::process::watch::wind_up;
use crate::run::task::Task;

pub(super) struct ScriptBackend;

impl Backend for ScriptBackend {
    const CAPABILITIES: Capabilities = Capabilities {
        allow_rules: true,
        sandbox: Sandboxing::Own,
        undo: true,
        queue: Queueing::Programs,
    };

    type Work = Script;

    fn check(&self, checked: &CheckedRequest) -> Result<(), Error> {
        check_system(checked)
    }

    fn plan(&self, draft: &mut Draft) -> Result<Script, PlanError> {
        draft.plan.language = language_of(draft.checked)?;
        draft.plan.argv = shown_command(draft)?;
        draft.shell = Some(Shell::Posix);
        Ok(parse_script(&mut draft.plan))
    }

    async fn run(
        &self,
        script: Script,
        mut approved: Approved,
        task: &mut Task,
    ) -> Result<Outcome, NotRun> {
        let statements = match script {
            Ok(statements) => statements,
            Err(problem) => return Ok(unreadable_script(&problem, task)),
        };
        let Started { mut driver, outputs, inputs, confinement, folder } =
            Started::for_script(&mut approved, task).await?;
        let Approved { checked, plan, .. } = &approved;
        let error_stream = if checked.is_terminal() { Stream::Stdout } else { Stream::Stderr };
        task.capture.filter(error_stream, shell_errors(&driver.channel.dir, "script").filter());

        let mut exchange = Exchange::on_own_pipes(outputs, inputs, plan.timeout_ms)
            .watching(driver.tree.input_closed());
        let mut steps = Steps::default();
        let stop_on_error = checked.request.stop_on_error;
        let Err(lost) =
            until_exit(&statements, stop_on_error, &mut steps, &mut exchange, &mut driver, task)
                .await;

        let ending = lost.ending();
        let alone = matches!(lost, DriverLost::Exited { alone: true, .. });
        let Exchange { outputs, inputs, .. } = exchange;
        let leftovers =
            wind_up(ending, alone, driver.tree, outputs, inputs, &mut task.capture).await;
        steps.end(ending, task);
        if let Some(leftovers) = leftovers {
            leftovers.follow(task, (folder, confinement.clone()));
        }
        let mut result = ending.result(true);
        steps.report(&mut result);
        Ok(Outcome { confinement, ..result.into() })
    }
}

/// Runs the statements and lets the shell exit. It returns only with how the shell was lost.
async fn until_exit(
    statements: &[Statement],
    stop_on_error: bool,
    steps: &mut Steps,
    exchange: &mut Exchange,
    driver: &mut DriverProcess,
    task: &mut Task,
) -> Result<Infallible, DriverLost> {
    let mut shell = ShellState::new(&exchange.reply(driver, task).await?);
    driver.channel.link.remove_control_names();
    shell.script(statements, stop_on_error, steps, exchange, driver, task).await?;
    if let Some(why) = exchange.stopping {
        return Err(DriverLost::Stopped(why));
    }
    driver.channel.send(&shell.last_line());
    driver.channel.close();
    loop {
        exchange.reply(driver, task).await?;
    }
}
