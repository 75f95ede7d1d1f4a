//! One run in a kernel: its messages as output and a result, its input, and interrupting it.

use std::collections::HashMap;
use std::time::Duration;

use runcode_base::deadline::{after, until};
use runcode_jupyter::display::text;
use runcode_jupyter::message::{ExecuteRequest, Outgoing};
use runcode_jupyter::wire::{Incoming, Port, WireError};
use runcode_languages::drivers::r_kernel::ANSWER_MARK;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader, DuplexStream};
use tokio::time::Instant;

use super::live::{Kernel, exited};
use super::output::{Shown, payloads};
use super::{questions, traceback};
use crate::backend::resident::rules::{INTERRUPT_TIMEOUTS, START_TIME};
use crate::base::limits;
use crate::base::signal::Signal;
use crate::model::plan::Plan;
use crate::os::launch::Exit;
use crate::process::ending::Ending;
use crate::process::inputs::Inputs;
use crate::run::handle::timeout_at;
use crate::run::task::Task;

/// What a kernel takes for the end of input.
const END_OF_INPUT: &str = "\x04";
/// A flood can make a kernel drop the message that ends its output, so this much silence after its
/// reply counts as the end too.
const QUIET_MS: u64 = 3000;
/// As a kernel begins a cell it ignores an interrupt, or dies of it. So one that is due waits this long.
const BEGINNING: Duration = Duration::from_millis(100);

/// How the wait for a cell ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CellEnd {
    Done,
    /// The code asked the kernel to exit.
    Leaving,
    Died(Exit),
    /// It took no notice of interrupts.
    Stuck,
}

/// What a wait for the kernel's next message gave.
enum Received {
    Message(Incoming),
    /// Nothing came for [`QUIET_MS`].
    Silence,
    HungUp,
}

pub struct Cell {
    pub shown: Shown,
    pub exit_code: i32,
    pub stopping: Option<Ending>,
    /// The id of the request that is being waited for.
    pub request: String,
    /// What its tracebacks should call it.
    pub name: Option<String>,
    /// What the kernel has answered to a question, in its reply or by printing.
    pub answer: String,
    /// The kernel is waited for, and not given up on, if it takes no notice of interrupts.
    pub is_patient: bool,
    /// The current request is a question.
    is_asking: bool,
    /// Its code is under `%%time`.
    is_timed: bool,
    /// Its execution count, which the kernel calls it by.
    number: u64,
    /// The kernel has taken up the current request.
    begun: bool,
    interruptible_from: Instant,
    /// The kernel has sent all of its output for that request.
    idle: bool,
    /// Set by the reply to that request.
    end: Option<CellEnd>,
    timeout_ms: u64,
    deadline: Option<Instant>,
    interrupts: usize,
    inputs: Inputs,
    /// The run's input, which is read a line at a time when the kernel asks.
    typed: BufReader<DuplexStream>,
    line: Vec<u8>,
    /// The header of a request for input.
    question: Option<Value>,
}

impl Cell {
    pub fn new(plan: &Plan) -> Self {
        let (sink, typed) = tokio::io::duplex(64 << 10);
        let sink = plan.stdin.as_ref().map(|_| Box::new(sink) as _);
        Self {
            shown: Shown::default(),
            exit_code: 0,
            stopping: None,
            request: String::new(),
            name: None,
            answer: String::new(),
            is_patient: false,
            is_asking: false,
            is_timed: false,
            number: 0,
            begun: false,
            interruptible_from: Instant::now(),
            idle: false,
            end: None,
            timeout_ms: plan.timeout_ms,
            deadline: after(plan.timeout_ms).map(|at| at.max(Instant::now() + START_TIME)),
            interrupts: 0,
            inputs: Inputs::new(plan.stdin.as_ref(), sink, None),
            typed: BufReader::new(typed),
            line: Vec::new(),
            question: None,
        }
    }

    /// Runs the `settings` silently, and then each piece of code, until one fails.
    pub async fn run(
        &mut self,
        settings: String,
        pieces: Vec<String>,
        kernel: &mut Kernel,
        task: &mut Task,
    ) -> CellEnd {
        let silent = (!settings.is_empty()).then(|| ExecuteRequest::silent(settings));
        let requests = pieces.into_iter().map(|code| ExecuteRequest {
            code,
            silent: false,
            store_history: true,
            allow_stdin: true,
            user_expressions: HashMap::new(),
        });
        self.is_asking = false;
        let end = self.try_run(silent.into_iter().chain(requests).collect(), kernel, task).await;
        end.unwrap_or(CellEnd::Died(Exit::Lost))
    }

    /// Sends a question, for [`Self::answer`].
    pub async fn ask(
        &mut self,
        request: ExecuteRequest,
        kernel: &mut Kernel,
        task: &mut Task,
    ) -> CellEnd {
        self.is_asking = true;
        self.try_run(vec![request], kernel, task).await.unwrap_or(CellEnd::Died(Exit::Lost))
    }

    async fn try_run(
        &mut self,
        requests: Vec<ExecuteRequest>,
        kernel: &mut Kernel,
        task: &mut Task,
    ) -> Result<CellEnd, WireError> {
        if kernel.process.is_none() {
            self.await_turn(kernel, task).await?;
        }
        let mut end = CellEnd::Done;
        for request in requests {
            if end != CellEnd::Done || self.stopping.is_some() || self.exit_code != 0 {
                break;
            }
            self.is_timed = request.code.starts_with("%%time");
            self.request = kernel.wire.send(Port::Shell, Outgoing::Execute(request)).await?;
            self.begun = false;
            self.idle = false;
            self.end = None;
            end = self.follow(kernel, task).await?;
        }
        Ok(end)
    }

    /// Waits until a kernel that others use too is free, since code that has been sent to it can't be
    /// taken back.
    async fn await_turn(&mut self, kernel: &mut Kernel, task: &Task) -> Result<(), WireError> {
        let request = kernel.wire.send(Port::Shell, Outgoing::KernelInfo).await?;
        let deadline = after(self.timeout_ms);
        loop {
            self.stopping = tokio::select! {
                () = task.activity.cancel.cancelled() => Some(Ending::Cancelled),
                () = kernel.ended.cancelled() => Some(Ending::Cancelled),
                () = until(deadline) => Some(Ending::TimedOut(self.timeout_ms)),
                incoming = kernel.wire.receive() => match incoming.ok_or(WireError::HungUp)? {
                    reply if reply.parent == request && reply.kind() == "kernel_info_reply" => None,
                    _ => continue,
                },
            };
            return Ok(());
        }
    }

    /// Serves the current request until the kernel has finished it, or has to be given up on.
    async fn follow(&mut self, kernel: &mut Kernel, task: &mut Task) -> Result<CellEnd, WireError> {
        let mut quiet = None;
        loop {
            if let Some(end) = self.end.filter(|_| self.idle) {
                return Ok(end);
            }
            let Task { controls, capture, activity, .. } = &mut *task;
            let Kernel { wire, process, ended, .. } = &mut *kernel;
            let receive = async {
                capture.room().await;
                tokio::select! {
                    biased;
                    incoming = wire.receive() => incoming.map_or(Received::HungUp, Received::Message),
                    () = until(quiet) => Received::Silence,
                }
            };
            let mut line = (&mut self.typed).take((limits::UNREAD_INPUT - self.line.len()) as u64);
            let why = tokio::select! {
                biased;
                () = ended.cancelled() => {
                    self.stopping = Some(Ending::Cancelled);
                    return Ok(CellEnd::Stuck);
                }
                () = activity.cancel.cancelled(), if self.stopping.is_none() => Ending::Cancelled,
                () = timeout_at(self.deadline, self.stopping.is_none().then_some(&controls.lifted)) => self.stopping.unwrap_or(Ending::TimedOut(self.timeout_ms)),
                Some(signal) = controls.signals.recv(), if self.begun => {
                    self.signal(signal, kernel).await?;
                    continue;
                }
                _ = line.read_until(b'\n', &mut self.line), if self.question.is_some() => {
                    self.send_input(kernel).await?;
                    continue;
                }
                () = self.inputs.copy(&mut controls.input) => continue,
                received = receive => {
                    match received {
                        Received::Message(incoming) => self.take(incoming, kernel, task),
                        Received::Silence => self.idle = true,
                        Received::HungUp => return Ok(CellEnd::Died(kernel.exit().await)),
                    }
                    quiet = self.end.and(after(QUIET_MS));
                    continue;
                }
                exit = exited(process) => return Ok(CellEnd::Died(exit)),
            };
            self.stopping = Some(why);
            // ipykernel sends no reply if an interrupt comes just before or after the code, but it is free.
            if self.idle && self.interrupts > 0 {
                return Ok(CellEnd::Done);
            }
            if Instant::now() < self.interruptible_from {
                self.deadline = Some(self.interruptible_from);
                continue;
            }
            let Some(timeout) = INTERRUPT_TIMEOUTS.get(self.interrupts) else {
                if self.is_patient && self.end.is_none() && kernel.process.is_some() {
                    self.deadline = None;
                    continue;
                }
                return Ok(self.end.unwrap_or(CellEnd::Stuck));
            };
            self.deadline = Some(Instant::now() + *timeout);
            self.interrupts += 1;
            // At any other time an interrupt would hit nothing, or someone else's cell.
            if self.begun && self.end.is_none() {
                interrupt(kernel).await?;
            }
        }
    }

    async fn signal(&mut self, signal: Signal, kernel: &mut Kernel) -> Result<(), WireError> {
        match &mut kernel.process {
            _ if signal == Signal::INTERRUPT => interrupt(kernel).await?,
            Some(process) => process.tree.signal(signal),
            None => self.shown.warn(format!("an attached kernel can't be sent {signal}")),
        }
        Ok(())
    }

    async fn send_input(&mut self, kernel: &mut Kernel) -> Result<(), WireError> {
        let (line, question) = (std::mem::take(&mut self.line), self.question.take());
        let text = String::from_utf8_lossy(&line);
        let value = if text.is_empty() { END_OF_INPUT } else { text.lines().next().unwrap_or("") };
        let reply = Outgoing::Input(value.to_owned());
        kernel.wire.answer(Port::Stdin, reply, &question.unwrap_or_default()).await.map(drop)
    }

    /// Has a traceback call the cell by its buffer's name.
    fn rename_frames(&self, content: &mut Value) {
        let Some(name) = &self.name else { return };
        let frames = content.get_mut("traceback").and_then(Value::as_array_mut);
        for frame in frames.into_iter().flatten() {
            let renamed = frame
                .as_str()
                .and_then(|text| traceback::renamed(text, self.number, self.is_timed, name));
            if let Some(renamed) = renamed {
                *frame = renamed.into();
            }
        }
    }

    /// Acts on one message from the kernel.
    fn take(&mut self, mut incoming: Incoming, kernel: &mut Kernel, task: &mut Task) {
        if incoming.parent != self.request {
            return kernel.take_late(&incoming);
        }
        self.rename_frames(&mut incoming.content);
        let content = &incoming.content;
        let printed =
            text(&content["text"]).filter(|_| self.is_asking && content["name"] == "stdout");
        match printed.filter(|text| !self.answer.is_empty() || text.contains(ANSWER_MARK)) {
            Some(printed) => self.answer += &printed,
            None => self.shown.take(&incoming, &mut task.capture, &task.workspace),
        }
        match incoming.kind() {
            "status" if content["execution_state"] == "idle" => self.idle = true,
            "status" if !self.begun => {
                self.begun = true;
                self.interruptible_from = Instant::now() + BEGINNING;
                self.deadline =
                    self.stopping.map_or(after(self.timeout_ms), |_| Some(self.interruptible_from));
                // None has been sent yet, and on a busy machine the first may still come too soon.
                self.interrupts = 0;
                task.running(kernel.process.as_ref().and_then(|process| process.pid));
            }
            "execute_input" => self.number = content["execution_count"].as_u64().unwrap_or(0),
            "input_request" => self.question = Some(incoming.header.clone()),
            "execute_reply" => {
                self.exit_code = if content["status"] == "ok" { 0 } else { exit_code(content) };
                self.answer += questions::python_answer(content).unwrap_or_default();
                let leaves = payloads(content, "ask_exit").any(|exit| exit["keepkernel"] != true);
                self.end = Some(if leaves { CellEnd::Leaving } else { CellEnd::Done });
            }
            _ => {}
        }
    }
}

async fn interrupt(kernel: &mut Kernel) -> Result<(), WireError> {
    match &mut kernel.process {
        Some(process) if !process.interrupts_by_message => process.tree.signal(Signal::INTERRUPT),
        _ => drop(kernel.wire.send(Port::Control, Outgoing::Interrupt).await?),
    }
    Ok(())
}

/// A shell's kernel, and Python's `sys.exit`, give the code as the error's value.
fn exit_code(error: &Value) -> i32 {
    match (error["ename"].as_str(), error["evalue"].as_str()) {
        (Some("SystemExit"), Some("" | "None")) => 0,
        (Some("" | "SystemExit"), Some(code)) => code.parse().map_or(1, |code: i32| code & 0xFF),
        _ => 1,
    }
}
