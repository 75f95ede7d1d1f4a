//! Hands a run to an interpreter, in whichever way that takes one.

use std::collections::BTreeMap;
use std::sync::Arc;

use runcode_base::sync::unblock;
use runcode_languages::look::Query;
use runcode_languages::session::{Manner, Speech, look_request, shell_errors, sql, sql_look};
use runcode_languages::{ErrorMap, Fragment, Report, trace};
use runcode_policy::Statement;

use super::driver::{DriverLost, DriverProcess};
use super::exchange::Exchange;
use super::reply::{Reply, Word};
use super::shell::ShellState;
use super::steps::Steps;
use crate::backend::resident::code::FinalCode;
use crate::backend::resident::looks::expression_of;
use crate::gate::Approved;
use crate::model::plan::Plan;
use crate::run::task::Task;

/// What an interpreter is given to run.
#[derive(Clone, Copy)]
pub enum Text<'a> {
    Code(&'a FinalCode<'a>),
    /// The plan's source.
    Command,
    Script(&'a [Statement]),
    /// A query, and the same as a driver gets it.
    Look(&'a Query, &'a str),
}

impl<'a> Text<'a> {
    /// How its errors relate to its origin, and its report.
    pub fn explanation(self, driver: &DriverProcess, plan: &'a Plan) -> (ErrorMap, &'a Report) {
        let dir = &driver.channel.dir;
        let errors = match (self, driver.protocol.speech) {
            (Self::Code(code), Speech::Shell) => shell_errors(dir, &code.fragment.name),
            (Self::Code(code), Speech::Sql) => sql::errors(&code.fragment.name),
            (Self::Code(code), _) => code.fragment.errors.clone(),
            (Self::Command, _) => shell_errors(dir, &plan.language),
            (Self::Script(_), _) => shell_errors(dir, "script"),
            (Self::Look(..), _) => ErrorMap::default(),
        };
        (errors, if let Self::Code(code) = self { &code.report } else { &plan.report })
    }
}

/// One run on its way to an interpreter.
pub struct Sending<'a> {
    pub text: Text<'a>,
    pub approved: &'a Approved,
    /// The names of its pipes.
    pub streams: [&'a str; 3],
    /// The folder that it enters first, and the variables that it sets.
    pub cwd: Option<&'a str>,
    pub env: &'a BTreeMap<String, String>,
    pub exchange: &'a mut Exchange,
    pub driver: &'a mut DriverProcess,
    pub task: &'a mut Task,
}

impl Sending<'_> {
    /// Sends it, and serves it until it has ended.
    pub async fn send(
        self,
        shell: &mut ShellState,
        steps: &mut Steps,
    ) -> Result<Reply, DriverLost> {
        let Self { text, approved, streams, cwd, env, .. } = self;
        let plan = &approved.plan;
        let request = match (text, self.driver.protocol.speech) {
            (Text::Code(code), Speech::Sql) => {
                let code = &code.fragment.text;
                return super::sql::run_with_value(
                    code,
                    cwd,
                    self.exchange,
                    self.driver,
                    self.task,
                )
                .await;
            }
            (Text::Look(query, encoded), Speech::Sql) => {
                let code = sql_look(expression_of(plan), query, encoded, &self.driver.channel.dir);
                return super::sql::run(&code, None, self.exchange, self.driver, self.task).await;
            }
            (Text::Code(code), Speech::Fields) => {
                let mut manner = Manner::default();
                manner.is_cell = approved.checked.is_cell();
                manner.is_traced = plan.trace && write_probes(code, approved, self.driver).await;
                code.fragment.request_as(manner, &plan.language, streams, cwd, env)
            }
            (Text::Look(_, query), _) => {
                look_request(&plan.language, streams, expression_of(plan), query)
            }
            _ => return self.send_to_shell(shell, steps).await,
        };
        self.driver.channel.send_run(&request).map_err(|error| {
            DriverLost::unreachable(&format!("nothing was run: {error}"), &mut self.task.capture)
        })?;
        self.exchange.reply(self.driver, self.task).await
    }

    /// Connects a shell to the run's pipes, has it run the text, and disconnects it.
    async fn send_to_shell(
        self,
        shell: &mut ShellState,
        steps: &mut Steps,
    ) -> Result<Reply, DriverLost> {
        let Self { text, approved, streams, cwd, env, exchange, driver, task } = self;
        driver.channel.send(&shell.connect(streams, cwd, env));
        let is_connected = exchange.reply(driver, task).await?.word == Word::Connected;
        let reply = match text {
            _ if !is_connected || exchange.stopping.is_some() => {
                Reply { status: 1, ..Reply::default() }
            }
            Text::Code(code) => shell.run(&code.fragment.text, 1, exchange, driver, task).await?,
            Text::Script(statements) => {
                let stop_on_error = approved.checked.request.stop_on_error;
                shell.script(statements, stop_on_error, steps, exchange, driver, task).await?
            }
            _ => shell.run(&approved.plan.source, 1, exchange, driver, task).await?,
        };
        driver.await_pending_signal().await;
        driver.channel.send(&shell.disconnect());
        Ok(Reply { cwd: exchange.reply(driver, task).await?.cwd, ..reply })
    }
}

/// Writes the files of a traced run, and says whether there are any.
async fn write_probes(
    code: &FinalCode<'_>,
    approved: &Approved,
    driver: &mut DriverProcess,
) -> bool {
    let (fragment, checked) = (Fragment::clone(&code.fragment), Arc::clone(&approved.checked));
    let files = unblock(move || trace::files_for(&fragment, checked.language().ok()?)).await;
    let link = &driver.channel.link;
    files.is_some_and(|files| files.iter().all(|(name, text)| link.write_file(name, text).is_ok()))
}
