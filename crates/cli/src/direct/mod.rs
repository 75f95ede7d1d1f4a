//! `exec`, `run` and `script`: one run or a document, on this process's own streams.

mod cells;
mod relay;
mod report;
mod request;
mod streams;
mod wiring;

use runcode_engine::{Caller, Display, Request, Stdin};

use self::relay::Ending;
use self::report::Reporter;
use self::request::Invocation;
use self::wiring::{Circumstances, Input, Wiring};
use crate::arguments::{Direct, ExecutorOptions};
use crate::executor::{Executor, StartOptions, supervisor};
use crate::failure::{Failure, REFUSED};

/// Runs it, and gives the exit status. `flags` has the fields that the flags have set.
pub async fn run(
    executor_options: &ExecutorOptions,
    subcommand: Direct,
    flags: Request,
) -> Result<u8, Failure> {
    let editor = match &executor_options.editor {
        Some(address) => Some(executor_options.connect(address).await?),
        None => None,
    };
    let options = match &editor {
        Some(editor) => editor.options().await?,
        None => executor_options.engine_options()?,
    };
    let Invocation { request, cells, check, json, input_was_read } =
        Invocation::read(subcommand, flags, &options, &executor_options.folder()?)?;
    let has_editor = editor.is_some();
    let is_sandboxed = request.sandbox.unwrap_or(options.sandbox.user);
    let is_unconfined_child = !has_editor && !is_sandboxed && cells.is_none();
    let wiring =
        Wiring::choose(&request, Circumstances { json, input_was_read, is_unconfined_child });
    let lists_changes = request.snapshot == Some(true);
    let reporter = Reporter { json, has_editor, lists_changes, snapshot_option: options.snapshot };
    let executor = match editor {
        Some(editor) => editor,
        None => {
            let launcher = wiring.launcher(supervisor()?);
            executor_options.embed(Caller::User, options, launcher, true)?
        }
    };
    let status = match cells {
        Some(cells) => cells::run(&*executor, cells, check, &reporter).await,
        None => run_and_report(&*executor, request, wiring, &reporter).await,
    };
    executor.close().await;
    status
}

async fn run_and_report(
    executor: &(dyn Executor + 'static),
    mut request: Request,
    mut wiring: Wiring,
    reporter: &Reporter,
) -> Result<u8, Failure> {
    let caller = if reporter.has_editor { Caller::Agent } else { Caller::User };
    keep_allow_rules_working(executor, caller, &mut request, &mut wiring).await;
    request.stdin = (wiring.input != Input::None).then_some(Stdin::Open(true));
    request.display = wiring.terminal.is_some().then_some(Display::Terminal);
    let terminal_size = wiring.terminal.as_ref().map(|terminal| terminal.size());
    let options = StartOptions { stream_output: !reporter.json, terminal_size };

    // A busy editor may be slow to take the request. Until it has, Ctrl-C must still end us.
    let early_signals = (!reporter.has_editor).then(relay::catch_signals);
    let execution = executor.start(request, options).await?;
    let mut signals = early_signals.unwrap_or_else(relay::catch_signals);

    let Ending { outcome, stopped } = relay::until_end(execution, wiring, &mut signals).await?;
    let Some(outcome) = outcome else { return Ok(stopped.unwrap_or(REFUSED)) };
    reporter.report(&outcome, stopped.is_some())?;
    Ok(report::exit_status(&outcome.result, stopped))
}

/// No allow rule covers a request with input, and nearly every one from a shell has some. This
/// spares the prompt for a request that a rule would otherwise allow, where that is safe.
async fn keep_allow_rules_working(
    executor: &(dyn Executor + 'static),
    caller: Caller,
    request: &mut Request,
    wiring: &mut Wiring,
) {
    // What an agent pipes in is always asked about.
    let is_piped_by_agent = caller == Caller::Agent && !wiring.input_is_keyboard;
    if wiring.input == Input::None || is_piped_by_agent {
        return;
    }
    if executor.allows_without_input(request, caller).await {
        match caller {
            // The input is the person's own, and they could have given --yes.
            Caller::User => request.confirm = Some(false),
            // The program does without the keyboard.
            Caller::Agent => *wiring = Wiring::default(),
        }
    }
}
