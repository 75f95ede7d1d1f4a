//! One run's exchange with a driver: its input and output, its timeout, and interrupting it.

use runcode_base::deadline::{after, until};
use runcode_base::sync::BoxFuture;
use runcode_languages::session::{Protocol, Speech};
use tokio::time::Instant;

use super::driver::{DriverLost, DriverProcess, copy_between};
use super::reply::{Reply, Word};
use crate::backend::resident::rules::START_TIME;
use crate::base::signal::Signal;
use crate::os::launch::{Change, Exit};
use crate::process::ending::Ending;
use crate::process::inputs::Inputs;
use crate::process::outputs::Outputs;
use crate::run::handle::timeout_at;
use crate::run::task::Task;

/// How often a shell's folder is checked during a run, as the shell can't reply while that is gone.
/// No event for a removed folder works on every system and file system.
const FOLDER_CHECK_MS: u64 = 100;

pub struct Exchange {
    pub outputs: Outputs,
    pub inputs: Inputs,
    /// Why the run is being interrupted, if it is.
    pub stopping: Option<Ending>,
    /// The code has begun.
    pub begun: bool,
    /// The interpreter is waited for, and not killed, if it takes no notice of interrupts.
    pub is_patient: bool,
    /// The driver has said that it started, and has not replied since.
    in_code: bool,
    /// The run has pipes of its own, in an interpreter that is to outlive it.
    in_session: bool,
    timeout_ms: u64,
    deadline: Option<Instant>,
    interrupts: usize,
    /// Resolves when the code has closed its input.
    input_closed: BoxFuture<'static, ()>,
}

impl Exchange {
    /// An exchange on the driver's own pipes: a session's start, or the whole of a script.
    pub fn on_own_pipes(outputs: Outputs, inputs: Inputs, timeout_ms: u64) -> Self {
        Self {
            outputs,
            inputs,
            stopping: None,
            begun: false,
            is_patient: false,
            in_code: false,
            in_session: false,
            timeout_ms,
            deadline: after(timeout_ms).map(|at| at.max(Instant::now() + START_TIME)),
            interrupts: 0,
            input_closed: Box::pin(std::future::pending()),
        }
    }

    /// An exchange on pipes of the run's own, which a stop interrupts rather than kills.
    pub fn in_session(outputs: Outputs, inputs: Inputs, timeout_ms: u64) -> Self {
        Self { in_session: true, ..Self::on_own_pipes(outputs, inputs, timeout_ms) }
    }

    /// Closes the run's input when `input_closed` resolves, so that later writes are refused.
    pub fn watching(self, input_closed: BoxFuture<'static, ()>) -> Self {
        Self { input_closed, ..self }
    }

    /// Serves the run until the driver has done what it was last sent.
    pub async fn reply(
        &mut self,
        driver: &mut DriverProcess,
        task: &mut Task,
    ) -> Result<Reply, DriverLost> {
        self.in_code = false;
        let mut folder_check =
            after(FOLDER_CHECK_MS).filter(|_| driver.protocol.speech == Speech::Shell);
        loop {
            // Until the driver has opened them, a run's own pipes look as if they had ended.
            let open = self.begun || !self.in_session;
            let reads = open || driver.protocol.shares_outputs;
            let takes_signals = if self.in_session { self.in_code } else { self.begun };
            let Task { controls, capture, activity, .. } = &mut *task;
            tokio::select! {
                biased;
                () = driver.ended.cancelled() => return Err(DriverLost::Stopped(Ending::Cancelled)),
                () = activity.cancel.cancelled(), if self.stopping.is_none() => {
                    self.stop(Ending::Cancelled, driver)?;
                }
                () = timeout_at(self.deadline, self.stopping.is_none().then_some(&controls.lifted)) => {
                    self.stop(self.stopping.unwrap_or(Ending::TimedOut(self.timeout_ms)), driver)?;
                    if self.interrupts > 1 {
                        // Not every read can be interrupted.
                        self.inputs = Inputs::default();
                        controls.input.close();
                    }
                }
                reply = driver.channel.reply() => match reply.word {
                    Word::Started => self.begin(driver, task),
                    _ => return Ok(reply),
                },
                change = driver.tree.change() => {
                    if driver.channel.final_reply().is_some_and(|reply| reply.word == Word::Started) {
                        self.begin(driver, task);
                    }
                    if let Some(limit) = driver.tree.exceeded() {
                        return Err(DriverLost::Stopped(Ending::Exceeded(limit)));
                    }
                    return Err(match change {
                        Change::Exited { exit, alone } => DriverLost::Exited { exit, alone },
                        Change::Gone => DriverLost::Exited { exit: Exit::Lost, alone: true },
                    });
                }
                Some(signal) = controls.signals.recv(), if takes_signals => match signal {
                    Signal::INTERRUPT => driver.interrupt(signal),
                    _ => driver.tree.signal(signal),
                },
                Ok(()) = controls.size.changed() => {
                    let size = *controls.size.borrow_and_update();
                    if let Some(size) = size {
                        driver.tree.resize(size);
                    }
                }
                () = &mut self.input_closed, if open => {
                    self.input_closed = Box::pin(std::future::pending());
                    controls.input.close();
                }
                () = self.inputs.copy(&mut controls.input), if open => {}
                () = until(folder_check) => {
                    driver.restore(capture)?;
                    folder_check = after(FOLDER_CHECK_MS);
                }
                () = self.outputs.copy(capture), if reads => {}
                () = copy_between(&mut driver.between) => {}
            }
        }
    }

    fn begin(&mut self, driver: &mut DriverProcess, task: &mut Task) {
        self.in_code = true;
        let first = !std::mem::replace(&mut self.begun, true);
        if self.stopping.is_some() {
            // An interrupt that was sent before the code began had no effect.
            driver.interrupt(Signal::INTERRUPT);
        } else if first {
            self.deadline = after(self.timeout_ms);
        }
        if first {
            task.running(driver.pid);
        }
    }

    /// Takes the next step towards ending the run.
    fn stop(&mut self, why: Ending, driver: &mut DriverProcess) -> Result<(), DriverLost> {
        let Protocol { interrupt_waits_ms, speech, .. } = driver.protocol;
        self.stopping = Some(why);
        let Some(wait) = interrupt_waits_ms.get(self.interrupts).filter(|_| self.in_session) else {
            self.deadline = None;
            return if self.is_patient { Ok(()) } else { Err(DriverLost::Stopped(why)) };
        };
        self.deadline = after(*wait);
        if speech == Speech::Shell && self.interrupts > 0 {
            // A shell waits for its command, so a command that ignores SIGINT gets another signal.
            driver.interrupt(Signal::ALARM);
        } else if self.in_code || speech == Speech::Fields {
            // SIGINT could end a shell that is between steps. `begin` sends it, if code is to come.
            driver.interrupt(Signal::INTERRUPT);
        }
        self.interrupts += 1;
        Ok(())
    }
}
