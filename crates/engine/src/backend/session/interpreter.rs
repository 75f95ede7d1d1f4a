//! An interpreter that outlives its runs.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use runcode_languages::session::{Channel, Speech, names_request, shell_look_request};
use tokio::task::AbortHandle;

use super::driver::{DriverLost, DriverProcess, copy_between};
use super::exchange::Exchange;
use super::reply::{Reply, Word};
use super::sending::{Sending, Text};
use super::shell::ShellState;
use super::start::Started;
use super::steps::Steps;
use crate::backend::resident::looks::{Looks, expression_of};
use crate::backend::resident::registry::Resident;
use crate::backend::resident::rules::report_lost;
use crate::confine::confinement::Confinement;
use crate::gate::Approved;
use crate::model::caller::Caller;
use crate::model::event::Stream;
use crate::model::inspect::Look;
use crate::model::not_run::NotRun;
use crate::model::plan::Plan;
use crate::model::result::{RunResult, Status};
use crate::os::launch::Exit;
use crate::process::ending::Ending;
use crate::process::inputs::Inputs;
use crate::process::outcome::Outcome;
use crate::process::outputs::Outputs;
use crate::process::traces;
use crate::process::watch::{DRAIN_TIMEOUT, KILL_TIMEOUT, STOP_TIMEOUT, end_tree, kill_tree};
use crate::run::task::Task;

/// For how many earlier runs the output of what they left running is still read.
const MAX_FOLLOWED: usize = 64;

#[derive(Debug, thiserror::Error)]
#[error("the session's interpreter did not start")]
struct NotReady;

pub struct Interpreter {
    driver: DriverProcess,
    shell: ShellState,
    confinement: Confinement,
    /// The tasks that read what earlier runs left running.
    followed: VecDeque<AbortHandle>,
    looks: Looks,
    /// The folder that it started in.
    home: String,
    /// The width of the window that it was last told of.
    columns: Option<u16>,
    /// Its working folder, as it last reported.
    cwd: Option<String>,
    is_alive: bool,
}

impl Resident for Interpreter {
    async fn idle(&mut self) {
        loop {
            tokio::select! {
                biased;
                _ = self.driver.tree.change() => return,
                () = copy_between(&mut self.driver.between) => {}
            }
        }
    }

    async fn end(mut self) {
        // A driver exits by itself when its requests end.
        drop(self.driver.channel);
        let _ = tokio::time::timeout(DRAIN_TIMEOUT, self.driver.tree.change()).await;
        end_tree(&mut *self.driver.tree, STOP_TIMEOUT).await;
    }
}

impl Interpreter {
    /// Waits until it is ready. What it prints until then is the run's.
    pub async fn ready(started: Started, timeout_ms: u64, task: &mut Task) -> Result<Self, NotRun> {
        let Started { mut driver, outputs, inputs, confinement, .. } = started;
        let mut exchange = Exchange::on_own_pipes(outputs, inputs, timeout_ms);
        let ready = exchange.reply(&mut driver, task).await;
        exchange.outputs.sweep(&mut task.capture);
        let ready = match ready {
            Ok(ready) => ready,
            Err(lost) => {
                end_tree(&mut *driver.tree, KILL_TIMEOUT).await;
                return Err(lost.ending().before_ready(NotReady.into()));
            }
        };
        driver.channel.link.remove_control_names();
        driver.between = Some((exchange.outputs, task.capture.split_off_late()));
        Ok(Self {
            driver,
            shell: ShellState::new(&ready),
            confinement,
            followed: VecDeque::new(),
            looks: Looks::default(),
            home: ready.cwd,
            columns: None,
            cwd: None,
            is_alive: true,
        })
    }

    /// Whether it can take another run.
    pub fn is_alive(&self) -> bool {
        self.is_alive
    }

    pub fn cwd(&self) -> Option<&str> {
        self.cwd.as_deref()
    }

    fn note_cwd(&mut self, reply: &Reply) {
        if !reply.cwd.is_empty() {
            self.cwd = Some(reply.cwd.clone());
        }
    }

    /// Makes a run's pipes, and gives their names too.
    fn open(&mut self, plan: &Plan) -> io::Result<(Exchange, [String; 3])> {
        let restored = self.driver.channel.restore();
        // The others can run most code without their folder.
        if self.driver.protocol.channel != Channel::Socket {
            restored?;
        }
        let has_input = plan.stdin.is_some() && self.driver.protocol.speech != Speech::Sql;
        let streams = self.driver.channel.link.streams(has_input)?;
        let outputs = match (streams.outputs, &mut self.driver.between) {
            (Some([stdout, stderr]), _) => Outputs::new(stdout, Some(stderr)),
            (None, Some((own, earlier_run))) => {
                own.sweep(earlier_run);
                std::mem::take(own)
            }
            (None, None) => Outputs::default(),
        };
        let inputs = Inputs::new(plan.stdin.as_ref(), streams.stdin, None);
        let exchange = Exchange::in_session(outputs, inputs, plan.timeout_ms);
        Ok((exchange.watching(streams.input_closed), streams.names))
    }

    fn how_lost(&self, lost: DriverLost) -> &'static str {
        match lost {
            DriverLost::Exited { .. }
            | DriverLost::Stopped(Ending::Exited(_) | Ending::Exceeded(_)) => "the session ended",
            _ if self.driver.ended.is_cancelled() => "the session was stopped",
            _ => "the session was killed as it could not be interrupted",
        }
    }

    /// Asks which of the names it has, as [`names_request`] describes. If the run is stopped or the
    /// interpreter is lost meanwhile, this breaks with the run's result.
    pub async fn ask(
        &mut self,
        names: &[(&str, bool)],
        plan: &Plan,
        task: &mut Task,
    ) -> ControlFlow<RunResult, Vec<bool>> {
        if names.is_empty() {
            return ControlFlow::Continue(Vec::new());
        }
        let request = names_request(self.driver.protocol.speech, &plan.language, names);
        self.question(&request, plan, task).await.map_continue(|reply| match reply.word {
            Word::Has(answer) => answer,
            _ => Vec::new(),
        })
    }

    /// Sends a request that needs no pipes, and waits for the reply.
    async fn question(
        &mut self,
        request: &str,
        plan: &Plan,
        task: &mut Task,
    ) -> ControlFlow<RunResult, Reply> {
        // What an earlier run left may keep it busy, so this wait too can be interrupted.
        let mut exchange =
            Exchange::in_session(Outputs::default(), Inputs::default(), plan.timeout_ms);
        self.driver.channel.send(request);
        match (exchange.reply(&mut self.driver, task).await, exchange.stopping) {
            (Ok(reply), None) => ControlFlow::Continue(reply),
            (Ok(reply), Some(why)) => {
                self.driver.await_pending_signal().await;
                self.note_cwd(&reply);
                ControlFlow::Break(why.result(false))
            }
            (Err(lost), why) => {
                let mut result = match why.unwrap_or(lost.ending()) {
                    Ending::Exited(_) => RunResult::new(Status::Failed, "nothing was run"),
                    ending => ending.result(false),
                };
                report_lost(&mut result, self.how_lost(lost));
                self.kill().await;
                ControlFlow::Break(result)
            }
        }
    }

    pub async fn look(
        &mut self,
        look: &Look,
        approved: &Approved,
        task: &mut Task,
    ) -> Result<Outcome, NotRun> {
        let encoded = self.looks.begin(look)?;
        let mut outcome = if self.driver.protocol.speech == Speech::Shell {
            // A shell has no expressions, so that can only be a variable's name.
            let mut query = look.query.clone();
            let name = look.kept.as_deref().unwrap_or(expression_of(&approved.plan));
            query.path.splice(..0, (!name.is_empty()).then(|| name.trim_start_matches('$').into()));
            match self.question(&shell_look_request(&query), &approved.plan, task).await {
                ControlFlow::Continue(Reply { value, .. }) => {
                    RunResult { value, ..RunResult::default() }.into()
                }
                ControlFlow::Break(result) => result.into(),
            }
        } else {
            self.run(Text::Look(&look.query, &encoded), approved, task).await
        };
        self.looks.finish(look, approved, &mut outcome.result);
        Ok(outcome)
    }

    /// The variables that a run sets first: its own, and the window's width if that has changed.
    fn variables<'p>(&mut self, plan: &'p Plan, task: &Task) -> Cow<'p, BTreeMap<String, String>> {
        let mut variables = Cow::Borrowed(&plan.env);
        if let Some(columns) = task.columns().filter(|_| plan.caller == Caller::User)
            && self.columns.replace(columns) != Some(columns)
        {
            variables.to_mut().entry("COLUMNS".into()).or_insert(columns.to_string());
        }
        variables
    }

    pub async fn run(&mut self, text: Text<'_>, approved: &Approved, task: &mut Task) -> Outcome {
        let plan = &approved.plan;
        let (mut exchange, streams) = match self.open(plan) {
            Ok(opened) => opened,
            Err(error) => {
                self.kill().await;
                let mut result =
                    RunResult::new(Status::Failed, format!("nothing was run: {error}"));
                report_lost(&mut result, "the session's pipes could not be opened");
                return result.into();
            }
        };
        let (errors, report) = text.explanation(&self.driver, plan);
        task.capture.filter(Stream::Stderr, errors.filter());
        exchange.is_patient = approved.checked.only_looks();
        let is_look = matches!(text, Text::Look(..));
        if !is_look {
            self.looks.code_ran();
        }

        self.confinement.ask_through(|| Some(approved.host_asker(task)));
        let mut steps = Steps::default();
        let env = if is_look { Cow::Borrowed(&plan.env) } else { self.variables(plan, task) };
        // Only a folder on a target can be relative.
        let cwd = approved.requested_cwd().map(|cwd| Path::new(&self.home).join(cwd));
        let sending = Sending {
            text,
            approved,
            streams: streams.each_ref().map(String::as_str),
            cwd: cwd.as_deref().and_then(Path::to_str),
            env: &env,
            exchange: &mut exchange,
            driver: &mut self.driver,
            task,
        };
        let reply = sending.send(&mut self.shell, &mut steps).await;
        self.confinement.ask_through(|| None);
        task.controls.input.close();
        let ending = exchange.stopping.unwrap_or(match &reply {
            Ok(reply) => Ending::Exited(Exit::Code(reply.status)),
            Err(lost) => lost.ending(),
        });
        match reply {
            Ok(_) => self.driver.await_pending_signal().await,
            Err(_) => self.kill().await,
        }
        let has_leftovers = self.finish_output(exchange.outputs, task).await;

        steps.end(ending, task);
        let speech = self.driver.protocol.speech;
        let mut result = match (ending, &plan.target) {
            (Ending::Exited(Exit::Lost), Some(target)) => {
                RunResult::new(Status::Failed, format!("the connection to {target} was lost"))
            }
            _ => ending.result(speech == Speech::Shell),
        };
        result.left_in_session = has_leftovers;
        if matches!(text, Text::Script(_)) {
            steps.report(&mut result);
        }
        let has_left_files = match &reply {
            Ok(reply) => reply.word == Word::Drew || (is_look && speech == Speech::Sql),
            Err(_) => exchange.begun,
        };
        if has_left_files {
            self.driver.channel.link.collect(&task.workspace, &mut result);
        }
        if plan.target.is_none() && matches!(text, Text::Code(_) | Text::Look(..)) {
            traces::collect(Path::new(&self.driver.channel.dir), plan.trace, &errors, &mut result);
        }
        match reply {
            Ok(reply) => {
                self.note_cwd(&reply);
                result.value = reply.value.or(result.value);
            }
            Err(lost) => report_lost(&mut result, self.how_lost(lost)),
        }
        let confinement = self.confinement.clone();
        Outcome { errors, report: report.clone(), confinement, ..result.into() }
    }

    async fn kill(&mut self) {
        self.is_alive = false;
        kill_tree(&mut *self.driver.tree).await;
    }

    /// Takes the rest of a run's output. If something still has its pipes, they stay with that run,
    /// and this is true.
    async fn finish_output(&mut self, mut outputs: Outputs, task: &mut Task) -> bool {
        outputs.sweep(&mut task.capture);
        if self.driver.protocol.shares_outputs {
            self.driver.between = Some((outputs, task.capture.split_off_late()));
            return false;
        }
        if !outputs.has_ended() {
            let _ = tokio::time::timeout(DRAIN_TIMEOUT, outputs.copy_all(&mut task.capture)).await;
            outputs.sweep(&mut task.capture);
        }
        if let Some((between, capture)) = &mut self.driver.between {
            between.sweep(capture);
            *capture = task.capture.split_off_late();
        }
        if outputs.has_ended() {
            return false;
        }
        self.driver.channel.link.leave_streams();
        let (mut capture, ended) = (task.capture.split_off_late(), self.driver.ended.clone());
        let follow = async move { ended.run_until_cancelled(outputs.copy_all(&mut capture)).await };
        self.followed.retain(|follower| !follower.is_finished());
        self.followed.push_back(tokio::spawn(follow).abort_handle());
        if self.followed.len() > MAX_FOLLOWED
            && let Some(oldest) = self.followed.pop_front()
        {
            oldest.abort();
        }
        true
    }
}
