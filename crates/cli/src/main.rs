//! The `runcode` command.
//!
//! An [`executor`] is either an engine of this process's own or a running editor. [`direct`]
//! (`exec`, `run`, `script`), [`mcp`] and the two servers in [`serve`] each translate onto it.

mod arguments;
mod direct;
mod executor;
mod failure;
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

/// With this first argument the binary is its own supervisor, so that a copy of it works alone.
const SUPERVISOR: &str = "--as-supervisor";

fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    if words.get(1).is_some_and(|first| first == SUPERVISOR) {
        return runcode_supervisor::main(&words[2..]);
    }
    let outcome = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = outcome.map_err(Failure::unavailable).and_then(|runtime| {
        let outcome = runtime.block_on(run(Arguments::read(&words)));
        // A read of the standard input can't be called off.
        runtime.shutdown_background();
        outcome
    });
    ExitCode::from(outcome.unwrap_or_else(|failure| {
        terminal::say(&failure);
        failure.exit_status()
    }))
}

async fn run(Arguments { setup, mode }: Arguments) -> Result<u8, Failure> {
    match mode {
        Mode::Direct(what) => direct::run(&setup, what).await,
        Mode::Mcp => mcp::on_stdio(&setup).await,
        Mode::Serve(serving) => serve::run(&setup, serving).await,
        Mode::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "runcode", &mut script);
            Ok(std::io::stdout().write_all(&script).is_err().into())
        }
    }
}
