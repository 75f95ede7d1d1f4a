//! An interpreter that outlives its runs.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use runcode_languages::session::{Driver, names_request, shell_errors};
use runcode_policy::Statement;
use tokio::task::AbortHandle;
use tokio_util::sync::CancellationToken;

use super::Entry;
use super::channel::{Channel, Reply};
use super::names::Fitted;
use super::registry::Resident;
use super::shell::{self, Steps};
use super::turn::{Gone, INPUT, Link, Turn, copy_between};
use crate::confine::Confinement;
use crate::exec::conclude::conclude;
use crate::exec::ending::Ending;
use crate::exec::inputs::Inputs;
use crate::exec::outputs::Outputs;
use crate::exec::watch::{DRAIN, GIVE_UP};
use crate::exec::{artifacts, one_off};
use crate::gate::Approved;
use crate::launch::{Change, Exit, Tree};
use crate::pipeline::Task;
use crate::workspace::Folder;
use crate::{RunResult, Signal, Status, Stream};

/// For how many earlier runs the output of what they left running is still read.
const FOLLOWED: usize = 64;
/// How long a result waits for an interpreter that has been killed.
pub const KILL_TIME: Duration = Duration::from_millis(700);

/// A driver that has been launched, and has yet to say that it is ready.
pub struct Started {
    pub link: Link,
    pub outputs: Outputs,
    pub inputs: Inputs,
    pub confinement: Confinement,
    pub folder: Folder,
}

impl Started {
    pub async fn new(
        entry: &Entry,
        approved: &mut Approved,
        task: &mut Task,
    ) -> Result<Self, Box<RunResult>> {
        let failed = |message: String| Box::new(RunResult::new(Status::Failed, message));
        let Approved { order, prepared, .. } = &mut *approved;
        let (folder, sandbox) = (&mut prepared.folder, prepared.plan.sandbox);
        let (program, env) =
            super::plan::program(order, &task.shared, folder.path(), sandbox).map_err(failed)?;
        if super::plan::shown(&program.run, folder.path()) != prepared.plan.argv {
            return Err(failed(
                "nothing was run: the interpreter is no longer the one shown".into(),
            ));
        }
        let mut files = program.files.iter();
        let channel = (files.try_for_each(|(name, text)| folder.write(name, text.as_bytes())))
            .and_then(|()| Channel::open(folder.path(), entry.driver));
        let mut channel = channel.map_err(|error| {
            failed(format!("could not write to {}: {error}", folder.path().display()))
        })?;
        let in_session = entry.key.is_some();
        if entry.driver == Driver::Shell {
            shell::greet(&mut channel, in_session);
        }
        prepared.env = env;
        let confinement = Confinement::new(order, prepared, task).await?;
        let started = one_off::start(&program.run, !in_session, approved, &confinement, task);
        let (process, inputs) = started.await?;
        let (driver, pid, ended) = (entry.driver, process.pid, CancellationToken::new());
        Ok(Self {
            link: Link {
                driver,
                channel,
                tree: process.tree,
                pid,
                between: None,
                signalled: false,
                ended,
            },
            outputs: Outputs::new(process.stdout, process.stderr),
            inputs,
            confinement,
            folder: std::mem::replace(&mut approved.prepared.folder, task.workspace.folder()),
        })
    }
}

/// What an interpreter is given to run.
#[derive(Clone, Copy)]
pub enum Text<'a> {
    Code(&'a Fitted<'a>),
    /// The plan's source.
    Command,
    Script(&'a [Statement]),
}

/// A run's result, and the interpreter's folder if it is still alive. An empty one has not changed.
type Ended = (RunResult, Option<String>);

pub struct Interpreter {
    pub link: Link,
    shell: shell::State,
    confinement: Confinement,
    /// What the sandbox last warned of, which is said once.
    warned: Vec<String>,
    /// Names the pipes for output. They serve run after run, until something holds on to them.
    generation: u64,
    has_pipes: bool,
    followed: VecDeque<AbortHandle>,
    folder: Folder,
}

impl Resident for Interpreter {
    async fn idle(&mut self) {
        loop {
            tokio::select! {
                biased;
                _ = self.link.tree.change() => return,
                () = copy_between(&mut self.link.between) => {}
            }
        }
    }

    async fn end(mut self) {
        // The end of its requests lets it exit in good order.
        drop(self.link.channel);
        let _ = tokio::time::timeout(DRAIN, self.link.tree.change()).await;
        stop(&mut *self.link.tree, GIVE_UP).await;
    }
}

/// Ends a tree, and waits a while for that.
pub async fn stop(tree: &mut (dyn Tree + 'static), patience: Duration) {
    tree.stop();
    let gone =
        async { while matches!(tree.change().await, Change::Exited { alone: false, .. }) {} };
    let _ = tokio::time::timeout(patience, gone).await;
}

/// Adds to a result that its session has gone.
pub fn lost(result: &mut RunResult, how: &str) {
    let lost = format!("{how}, so its state was lost and the next run starts a new one");
    match &mut result.message {
        Some(message) => *message = format!("{message}; {lost}"),
        None => {
            result.warnings.push(lost.clone());
            result.message = Some(lost);
        }
    }
}

impl Interpreter {
    /// Waits until it is ready. What it prints until then is the run's.
    pub async fn ready(
        started: Started,
        timeout_ms: u64,
        task: &mut Task,
    ) -> Result<Self, Box<RunResult>> {
        let Started { mut link, outputs, inputs, confinement, folder } = started;
        let mut turn = Turn::new(outputs, inputs, timeout_ms, false);
        let ready = turn.reply(&mut link, task).await;
        turn.outputs.sweep(&mut task.capture);
        let ready = match ready {
            Ok(ready) => ready,
            Err(gone) => {
                stop(&mut *link.tree, KILL_TIME).await;
                return Err(Box::new(match gone.ending().result(false) {
                    result if matches!(gone, Gone::Stopped(_)) => result,
                    RunResult { exit_code, .. } => RunResult {
                        exit_code,
                        ..RunResult::new(Status::Failed, "the session's interpreter did not start")
                    },
                }));
            }
        };
        link.between = Some((turn.outputs, task.capture.split_off_late()));
        let (shell, warned, followed) = (shell::State::new(&ready), Vec::new(), VecDeque::new());
        Ok(Self {
            link,
            shell,
            confinement,
            warned,
            generation: 0,
            has_pipes: false,
            followed,
            folder,
        })
    }

    fn streams(&self) -> [String; 2] {
        ["stdout", "stderr"].map(|name| format!("runcode_{name}{}", self.generation))
    }

    fn open(&mut self, approved: &Approved) -> io::Result<Turn> {
        let (plan, pipes, names) =
            (&approved.prepared.plan, &self.link.channel.pipes, self.streams());
        if !std::mem::replace(&mut self.has_pipes, true) {
            names.iter().try_for_each(|name| pipes.make(name))?;
        }
        let outputs = Outputs::new(pipes.reader(&names[0])?, Some(pipes.reader(&names[1])?));
        // Always a new one, or an earlier run's child could read it.
        let input = plan.stdin.as_ref().map(|_| pipes.writer(INPUT)).transpose()?;
        Ok(Turn::new(outputs, Inputs::new(plan.stdin.as_ref(), input, None), plan.timeout_ms, true))
    }

    async fn fail_to_open(&mut self, error: io::Error) -> Ended {
        self.kill().await;
        let mut result = RunResult::new(Status::Failed, format!("nothing was run: {error}"));
        lost(&mut result, "the session's pipes could not be opened");
        (result, None)
    }

    fn why_gone(&self, gone: Gone) -> &'static str {
        match gone {
            Gone::Exited { .. } => "the session ended",
            _ if self.link.ended.is_cancelled() => "the session was stopped",
            _ => "the session was killed as it could not be interrupted",
        }
    }

    /// Asks which of the names it has, as [`names_request`] describes.
    pub(super) async fn ask(
        &mut self,
        names: &[(&str, bool)],
        approved: &Approved,
        task: &mut Task,
    ) -> Result<String, Box<Ended>> {
        if names.is_empty() {
            return Ok(String::new());
        }
        // What an earlier run left may keep it busy, so this wait too can be interrupted.
        let mut turn = match self.open(approved) {
            Ok(turn) => turn,
            Err(error) => return Err(self.fail_to_open(error).await.into()),
        };
        let language = &approved.prepared.plan.language;
        self.link.channel.ask(&names_request(self.link.driver, language, names));
        match (turn.reply(&mut self.link, task).await, turn.stopping) {
            (Ok(reply), None) => Ok(reply.word.trim_start_matches("has ").to_owned()),
            (Ok(reply), Some(why)) => {
                self.link.settle().await;
                Err((why.result(false), Some(reply.cwd)).into())
            }
            (Err(gone), why) => {
                let mut result = match why.unwrap_or(gone.ending()) {
                    Ending::Exited(_) => RunResult::new(Status::Failed, "nothing was run"),
                    ending => ending.result(false),
                };
                lost(&mut result, self.why_gone(gone));
                self.kill().await;
                Err((result, None).into())
            }
        }
    }

    pub(super) async fn run(
        &mut self,
        text: Text<'_>,
        approved: &Approved,
        task: &mut Task,
    ) -> Ended {
        let mut turn = match self.open(approved) {
            Ok(turn) => turn,
            Err(error) => return self.fail_to_open(error).await,
        };
        let in_shell = self.link.driver == Driver::Shell;
        let (dir, plan) = (&self.link.channel.dir, &approved.prepared.plan);
        let (errors, report) = match text {
            Text::Code(code) if !in_shell => (code.fragment.errors.clone(), &*code.report),
            Text::Code(code) => (shell_errors(dir, &code.fragment.name), &*code.report),
            Text::Command => (shell_errors(dir, &plan.language), &plan.report),
            Text::Script(_) => (shell_errors(dir, "script"), &plan.report),
        };
        task.capture.filter(Stream::Stderr, errors.filter());

        let mut steps = Steps::default();
        let outcome = self.converse(text, approved, &mut steps, &mut turn, task).await;
        let ending = turn.stopping.unwrap_or(match &outcome {
            Ok(reply) => Ending::Exited(Exit::Code(reply.status)),
            Err(gone) => gone.ending(),
        });
        match outcome {
            Ok(_) => self.link.settle().await,
            Err(_) => self.kill().await,
        }
        self.finish_output(turn.outputs, task).await;
        steps.end(ending, task);
        let mut result = ending.result(in_shell);
        if matches!(text, Text::Script(_)) {
            steps.report(&mut result);
        }
        if outcome.as_ref().map_or(turn.begun, |reply| reply.word == "drew") {
            artifacts::collect(self.folder.path(), &task.workspace, &mut result);
        }
        let cwd = match outcome {
            Ok(reply) => {
                result.value = reply.value;
                Some(reply.cwd)
            }
            Err(gone) => {
                lost(&mut result, self.why_gone(gone));
                None
            }
        };
        task.capture.finish(&mut result);
        conclude(&mut result, &errors, report, &approved.order);
        self.add_sandbox_report(&mut result).await;
        (result, cwd)
    }

    async fn converse(
        &mut self,
        text: Text<'_>,
        Approved { order, prepared, .. }: &Approved,
        steps: &mut Steps,
        turn: &mut Turn,
        task: &mut Task,
    ) -> Result<Reply, Gone> {
        let ([output, errors], link, plan) = (self.streams(), &mut self.link, &prepared.plan);
        let streams = [if plan.stdin.is_some() { INPUT } else { "" }, &output, &errors];
        let cwd = order.request.cwd.as_ref().map(|_| plan.cwd.as_str());
        if let (Text::Code(Fitted { fragment, .. }), false) = (text, link.driver == Driver::Shell) {
            link.channel.send(&fragment.request(&plan.language, streams, cwd, &plan.env));
            return turn.reply(link, task).await;
        }
        link.channel.send(&shell::connect(streams, cwd, &plan.env));
        let connected = turn.reply(link, task).await?;
        let reply = match text {
            _ if connected.word != "connected" || turn.stopping.is_some() => {
                Reply { status: 1, ..Reply::default() }
            }
            Text::Code(code) => self.shell.run((&code.fragment.text, 1), turn, link, task).await?,
            Text::Command => self.shell.run((&plan.source, 1), turn, link, task).await?,
            Text::Script(statements) => {
                let script = (statements, order.request.stop_on_error);
                self.shell.script(script, steps, turn, link, task).await?
            }
        };
        link.settle().await;
        link.channel.send(shell::DISCONNECT);
        Ok(Reply { cwd: turn.reply(link, task).await?.cwd, ..reply })
    }

    async fn kill(&mut self) {
        self.link.tree.signal(Signal::KILL);
        stop(&mut *self.link.tree, KILL_TIME).await;
    }

    /// Takes the rest of a run's output. If something still has its pipes, they stay with that run.
    async fn finish_output(&mut self, mut outputs: Outputs, task: &mut Task) {
        outputs.sweep(&mut task.capture);
        if !outputs.has_ended() {
            let _ = tokio::time::timeout(DRAIN, outputs.copy_all(&mut task.capture)).await;
            outputs.sweep(&mut task.capture);
        }
        if let Some((between, capture)) = &mut self.link.between {
            between.sweep(capture);
            *capture = task.capture.split_off_late();
        }
        if outputs.has_ended() {
            return;
        }
        self.streams().iter().for_each(|name| self.link.channel.pipes.remove(name));
        (self.generation, self.has_pipes) = (self.generation + 1, false);
        let (mut capture, ended) = (task.capture.split_off_late(), self.link.ended.clone());
        let follow = async move { ended.run_until_cancelled(outputs.copy_all(&mut capture)).await };
        self.followed.retain(|follower| !follower.is_finished());
        self.followed.push_back(tokio::spawn(follow).abort_handle());
        if self.followed.len() > FOLLOWED {
            self.followed.pop_front().iter().for_each(AbortHandle::abort);
        }
    }

    async fn add_sandbox_report(&mut self, result: &mut RunResult) {
        let own = result.warnings.len();
        self.confinement.report(result).await;
        let warnings = result.warnings.split_off(own);
        if warnings != self.warned {
            result.warnings.extend(warnings.iter().cloned());
            self.warned = warnings;
        }
    }
}
