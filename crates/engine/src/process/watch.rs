//! Following one process from its start to the end of its tree.

use std::sync::Arc;
use std::time::Duration;

use runcode_base::deadline::after;
use runcode_base::sync::spawn;
use tokio::time::sleep;

use super::ending::Ending;
use super::inputs::Inputs;
use super::outputs::Outputs;
use crate::base::signal::Signal;
use crate::capture::Capture;
use crate::model::event::Stream;
use crate::os::launch::{Change, Exit, Process, Tree};
use crate::run::activity::State;
use crate::run::handle::timeout_at;
use crate::run::task::Task;

/// How long a stop waits for a tree to go. A process that is stuck in the kernel may never.
pub const STOP_TIMEOUT: Duration = Duration::from_millis(2800);
/// How long a result waits for a process that has been killed.
pub const KILL_TIMEOUT: Duration = Duration::from_millis(700);
/// How long a program's helpers, such as the `tee` of `> >(tee log)`, get to finish after it.
pub const DRAIN_TIMEOUT: Duration = Duration::from_millis(100);

/// Waits for the program's end, a timeout or a cancel, copying its input and output meanwhile.
pub async fn watch(
    process: Process,
    mut inputs: Inputs,
    timeout_ms: u64,
    task: &mut Task,
) -> (Ending, Option<Leftovers>) {
    let mut outputs = Outputs::new(process.stdout, process.stderr);
    let mut tree = process.tree;
    let Task { controls, capture, activity, .. } = task;
    let timeout = timeout_at(after(timeout_ms), Some(&controls.lifted));
    tokio::pin!(timeout);
    let mut input_closed = tree.input_closed();

    let (ending, alone) = loop {
        tokio::select! {
            biased;
            change = tree.change() => break match change {
                Change::Exited { exit, alone } => (Ending::Exited(exit), alone),
                Change::Gone => (Ending::Exited(Exit::Lost), true),
            },
            () = activity.cancel.cancelled() => break (Ending::Cancelled, false),
            () = &mut timeout => break (Ending::TimedOut(timeout_ms), false),
            Some(signal) = controls.signals.recv() => tree.signal(signal),
            Ok(()) = controls.size.changed() => {
                if let Some(size) = *controls.size.borrow_and_update() {
                    tree.resize(size);
                }
            }
            () = &mut input_closed, if !controls.input.is_closed() => controls.input.close(),
            () = inputs.copy(&mut controls.input) => {}
            () = outputs.copy(capture) => {}
        }
    };
    let ending = tree.exceeded().map_or(ending, Ending::Exceeded);
    (ending, wind_up(ending, alone, tree, outputs, inputs, capture).await)
}

/// Stops a program that has not exited, or gives the helpers of one that has a moment to finish.
/// `alone` says that it has left nothing running.
pub async fn wind_up(
    ending: Ending,
    alone: bool,
    mut tree: Box<dyn Tree>,
    mut outputs: Outputs,
    inputs: Inputs,
    capture: &mut Capture,
) -> Option<Leftovers> {
    let gone = match ending {
        _ if alone => true,
        Ending::Exited(_) => {
            drop(inputs);
            until_gone(&mut *tree, &mut outputs, capture, DRAIN_TIMEOUT).await
        }
        // The input stays open meanwhile, or its end could let the program go on to its next line.
        _ => stop(&mut *tree, &mut outputs, capture).await,
    };
    outputs.sweep(capture);
    (!gone).then_some(Leftovers { tree, outputs })
}

/// Ends a tree, keeping what it says meanwhile, and tells whether it has gone.
async fn stop(
    tree: &mut (dyn Tree + 'static),
    outputs: &mut Outputs,
    capture: &mut Capture,
) -> bool {
    tree.stop();
    until_gone(tree, outputs, capture, STOP_TIMEOUT).await
}

async fn until_gone(
    tree: &mut (dyn Tree + 'static),
    outputs: &mut Outputs,
    capture: &mut Capture,
    timeout: Duration,
) -> bool {
    let deadline = sleep(timeout);
    tokio::pin!(deadline);
    loop {
        tokio::select! {
            biased;
            () = tree.gone() => return true,
            () = &mut deadline => return false,
            () = outputs.copy(capture) => {}
        }
    }
}

/// Ends a tree whose output nobody reads, and waits at most `timeout` for it to go.
pub async fn end_tree(tree: &mut (dyn Tree + 'static), timeout: Duration) {
    tree.stop();
    let _ = tokio::time::timeout(timeout, tree.gone()).await;
}

/// Like [`end_tree`], but gives the program no time to tidy up.
pub async fn kill_tree(tree: &mut (dyn Tree + 'static)) {
    tree.signal(Signal::KILL);
    end_tree(tree, KILL_TIMEOUT).await;
}

/// What a program left running.
pub struct Leftovers {
    tree: Box<dyn Tree>,
    outputs: Outputs,
}

impl Leftovers {
    /// Keeps the run on the list, reads its output and lets it be stopped, until it has all gone.
    /// `needs`, such as the run's folder, is dropped only then.
    pub fn follow(self, task: &Task, needs: impl Send + 'static) {
        let Self { mut tree, mut outputs } = self;
        let (activity, mut capture) = (Arc::clone(&task.activity), task.capture.split_off_late());
        activity.set(State::LeftBehind);
        spawn(async move {
            let mut stopping = false;
            loop {
                tokio::select! {
                    biased;
                    () = tree.gone() => break,
                    () = activity.cancel.cancelled(), if !stopping => {
                        stopping = true;
                        tree.stop();
                    }
                    () = outputs.copy(&mut capture) => {}
                }
            }
            outputs.sweep(&mut capture);
            if let Some(limit) = tree.exceeded() {
                capture.push(Stream::Stderr, format!("runcode: {limit}\n").as_bytes());
            }
            drop((needs, activity, capture));
        });
    }
}
