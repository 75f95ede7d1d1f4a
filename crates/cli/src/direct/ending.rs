//! What is said after a run, and the exit status.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use runcode_engine::{RunResult, Signal, Status, Stream};
use serde_json::json;

use super::streams;
use crate::failure::{Failure, REFUSED};
use crate::signals;
use crate::terminal::{plan, say};

const TIMED_OUT: u8 = 124;

/// `stopped` is the status for the reason why we ended the run, if we did.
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

/// `is_ours` says that the result's files would go with this process.
pub fn report(result: &RunResult, json: bool, is_ours: bool, quietly: bool) -> Result<(), Failure> {
    let mut result = result.clone();
    if is_ours {
        let log = result.log_path.iter_mut().filter(|_| json);
        for path in result.images.iter_mut().chain(log) {
            keep(path).unwrap_or_else(|error| say(format!("{} is lost: {error}", path.display())));
        }
    }
    if json {
        return print(&format!("{}\n", json!(result)));
    }
    if let Some(plan) = &result.plan {
        let (text, verdict) =
            (plan::describe(plan, "Reason", &result.reasons), json!(result.verdict));
        return print(&format!("{text}Verdict  {}\n", verdict.as_str().unwrap_or_default()));
    }
    // A program's own failure is told by its exit status, and its streams stay as it wrote them.
    let is_news = match result.signal.as_deref() {
        _ if result.status == Status::Timeout => true,
        _ if result.message.as_ref().is_some_and(|text| text.contains("; the sandbox ")) => true,
        Some("SIGINT" | "SIGPIPE") => false,
        Some(_) => io::stderr().is_terminal(),
        // After an exit with 0 a message is all that tells of trouble, or that nothing was called.
        None => result.exit_code.is_none_or(|code| code == 0) || !result.missing.is_empty(),
    };
    result.message.iter().filter(|_| is_news && !quietly).for_each(say);
    result.warnings.iter().for_each(say);
    result.images.iter().for_each(|path| say(format!("picture: {}", path.display())));
    Ok(())
}

fn print(text: &str) -> Result<(), Failure> {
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
