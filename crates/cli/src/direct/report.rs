//! What is printed after a run, and the exit status.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use runcode_engine::rows::Subject;
use runcode_engine::{PerCaller, RunResult, Signal, Status, Stream, Verdict};
use serde_json::json;

use super::streams;
use crate::executor::Outcome;
use crate::failure::{Failure, REFUSED};
use crate::signals;
use crate::terminal::{self, say};

/// Further changed files are only counted.
const MAX_LISTED_CHANGES: usize = 50;
const TIMED_OUT: u8 = 124;

/// If we ended the run, `stopped` is the exit status for the signal that made us.
pub fn exit_status(result: &RunResult, stopped: Option<u8>) -> u8 {
    let by_signal = |name: &str| match name.trim_start_matches("SIG").parse::<u8>() {
        Ok(number) => Some(number.saturating_add(128)),
        Err(_) => Signal::named(name).ok().map(signals::exit_status),
    };
    match result.status {
        Status::Ok | Status::DryRun => 0,
        Status::Timeout => TIMED_OUT,
        Status::Denied => REFUSED,
        Status::Cancelled => stopped.unwrap_or(signals::exit_status(Signal::INTERRUPT)),
        Status::Failed => {
            // Windows has wider codes, and a failure must not come out as 0.
            let code = result.exit_code.map(|code| u8::try_from(code).unwrap_or(1).max(1));
            code.or_else(|| by_signal(result.signal.as_deref()?)).unwrap_or(1)
        }
    }
}

/// What the report depends on, apart from the run.
pub struct Reporter {
    pub json: bool,
    /// The run was an editor's. Otherwise its files and its snapshot go with this process.
    pub has_editor: bool,
    /// `--snapshot` was given.
    pub lists_changes: bool,
    pub snapshot_option: PerCaller<bool>,
}

impl Reporter {
    /// `was_stopped` says that we ended the run, so that the person knows why it ended.
    pub fn report(&self, outcome: &Outcome, was_stopped: bool) -> Result<(), Failure> {
        let mut result = RunResult::clone(&outcome.result);
        if !self.has_editor {
            self.keep_files(&mut result);
        }
        if self.json {
            return print(&format!("{}\n", json!(result)));
        }
        if let Some(plan) = result.plan {
            let verdict = result.verdict.unwrap_or(Verdict::Ask);
            let mut subject = Subject::new(plan, verdict, result.reasons);
            subject.is_dry_run = true;
            subject.has_editor = self.has_editor;
            subject.snapshot_option = self.snapshot_option;
            return print(&terminal::draw_plan(&subject));
        }
        if !was_stopped && needs_message(outcome) {
            result.message.iter().for_each(say);
        }
        result.warnings.iter().for_each(say);
        result.images.iter().for_each(|path| say(format!("picture: {}", path.display())));
        if let Some(files) = result.changed_files.as_ref().filter(|_| self.lists_changes) {
            self.list_changes(files, result.id);
        }
        Ok(())
    }

    fn keep_files(&self, result: &mut RunResult) {
        let log = result.log_path.iter_mut().filter(|_| self.json);
        for path in result.images.iter_mut().chain(log) {
            keep(path).unwrap_or_else(|error| say(format!("{} is lost: {error}", path.display())));
        }
    }

    fn list_changes(&self, files: &[String], id: u64) {
        if files.is_empty() {
            return say("no file changed");
        }
        files.iter().take(MAX_LISTED_CHANGES).for_each(|file| say(format!("changed: {file}")));
        if files.len() > MAX_LISTED_CHANGES {
            say(format!("and {} more, which --json lists", files.len() - MAX_LISTED_CHANGES));
        }
        if self.has_editor {
            say(format!("to take that back, use :RunCode undo {id} in the editor"));
        } else {
            say("only a run with --editor can be undone");
        }
    }
}

/// Whether the result's message says more than the exit status does. If it does not, the
/// program's streams stay exactly as it wrote them.
fn needs_message(outcome: &Outcome) -> bool {
    let result = &outcome.result;
    if result.status == Status::Timeout || outcome.blames_sandbox {
        return true;
    }
    match result.signal.as_deref() {
        Some("SIGINT" | "SIGPIPE") => false,
        Some(_) => io::stderr().is_terminal(),
        None => {
            let failed_by_itself = result.exit_code.is_some_and(|code| code != 0);
            !failed_by_itself || !result.missing.is_empty()
        }
    }
}

/// Prints what a run has written, if that was not streamed.
pub fn print_output(result: &RunResult) -> Result<(), Failure> {
    print(&result.stdout)?;
    // There is nowhere to report a failure of this.
    drop(streams::write(Stream::Stderr, result.stderr.as_bytes()));
    Ok(())
}

pub fn print(text: &str) -> Result<(), Failure> {
    match streams::write(Stream::Stdout, text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::unavailable(error).about("writing the result"))
        }
        _ => Ok(()),
    }
}

/// Copies a file out of the engine's folder, to a private temporary file that stays.
fn keep(path: &mut PathBuf) -> io::Result<()> {
    let suffix = format!(".{}", path.extension().unwrap_or_default().display());
    let mut copy = tempfile::Builder::new().prefix("runcode-kept-").suffix(&suffix).tempfile()?;
    io::copy(&mut std::fs::File::open(&path)?, &mut copy)?;
    *path = copy.keep()?.1;
    Ok(())
}
