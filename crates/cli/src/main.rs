//! The `runcode` command.
//!
//! An [`executor`] is either an engine of this process's own or a running editor. [`direct`]
//! (`exec`, `run`, `script`), [`mcp`] and the two servers in [`serve`] each translate onto it.

mod arguments;
mod direct;
mod document;
mod executor;
mod failure;
mod flags;
mod mcp;
mod mcp_stdio;
mod outbox;
mod serve;
mod signals;
mod terminal;
mod text_file;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;

use crate::arguments::{Arguments, Mode};
use crate::failure::Failure;

fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    if words.get(1).is_some_and(|first| first == executor::AS_SUPERVISOR) {
        return runcode_supervisor::main(&words[2..]);
    }
    let status = run_to_end(&words).unwrap_or_else(|failure| {
        terminal::say(&failure);
        failure.exit_status()
    });
    ExitCode::from(status)
}

/// Gives the exit status.
fn run_to_end(words: &[OsString]) -> Result<u8, Failure> {
    let arguments = Arguments::read(words)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(Failure::unavailable)?;
    let outcome = runtime.block_on(run(arguments));
    // Dropping the runtime would wait for a read of the standard input, which can't be cancelled.
    runtime.shutdown_background();
    outcome
}

async fn run(Arguments { mode, executor, request }: Arguments) -> Result<u8, Failure> {
    match mode {
        Mode::Direct(subcommand) => direct::run(&executor, subcommand, request).await,
        Mode::Mcp => mcp_stdio::serve(&executor).await,
        Mode::Serve(options) => serve::run(&executor, options).await,
        Mode::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "runcode", &mut script);
            Ok(std::io::stdout().write_all(&script).is_err().into())
        }
    }
}
