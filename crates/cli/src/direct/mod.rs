//! `exec`, `run` and `script`: one run, on this process's own streams.

mod attend;
mod ending;
mod streams;
mod wiring;

use std::path::Path;

use runcode_engine::{Caller, Display, Options, Origin, Request, Stdin, Table};

use self::wiring::{Input, Wiring};
use crate::arguments::{Direct, How, Setup};
use crate::executor::{Executor, Wants, supervisor};
use crate::failure::Failure;
use crate::{terminal, text_file};

pub async fn run(setup: &Setup, what: Direct) -> Result<u8, Failure> {
    let editor = match &setup.editor {
        Some(address) => Some(setup.connect(address).await?),
        None => None,
    };
    let options = match &editor {
        Some(editor) => editor.options().await?,
        None => setup.options()?,
    };
    let (request, json, took_stdin) = request(what, &options)?;
    let is_ours = editor.is_none() && !options.sandbox.user && request.sandbox.is_none();
    let wiring = Wiring::choose(&request, json, took_stdin, is_ours);
    let (executor, caller) = match editor {
        Some(editor) => (editor, Caller::Agent),
        None => {
            let launcher = wiring.launcher(supervisor()?);
            (setup.own(Caller::User, options, launcher, true)?, Caller::User)
        }
    };
    let outcome = carry_out(&*executor, caller, request, wiring, json).await;
    executor.close().await;
    outcome
}

async fn carry_out(
    executor: &(dyn Executor + 'static),
    caller: Caller,
    mut request: Request,
    mut wiring: Wiring,
    json: bool,
) -> Result<u8, Failure> {
    // No allow rule covers input. The person's own is no reason to ask, as they could give --yes.
    // In an editor the keyboard is given up for the rule, but what is piped in is asked about.
    let is_optional = caller == Caller::User || wiring.is_typed;
    if wiring.input != Input::None
        && is_optional
        && executor.allows_without_input(&request, caller).await
    {
        match caller {
            Caller::User => request.confirm = Some(false),
            Caller::Agent => wiring = Wiring::default(),
        }
    }
    request.stdin = (wiring.input != Input::None).then_some(Stdin::Open(true));
    request.display = wiring.terminal.is_some().then_some(Display::Terminal);
    let wants = Wants { output: !json, size: wiring.terminal.as_ref().map(|tty| tty.size()) };

    // A busy editor may take its time over this, and Ctrl-C must work meanwhile.
    let is_ours = caller == Caller::User;
    let signals = is_ours.then(attend::catch_signals);
    let job = executor.start(request, wants).await?;
    let signals = signals.unwrap_or_else(attend::catch_signals);
    match attend::attend(job, wiring, signals).await? {
        (Some(result), stopped) => {
            ending::report(&result, json, is_ours, stopped.is_some())?;
            Ok(ending::exit_status(&result, stopped))
        }
        (None, stopped) => Ok(stopped.unwrap_or(crate::failure::REFUSED)),
    }
}

/// The request, whether its result is wanted as JSON, and whether its text was the standard input.
fn request(what: Direct, options: &Options) -> Result<(Request, bool, bool), Failure> {
    let (request, how, file) = match what {
        Direct::Exec { command, how } => match &command[..] {
            [text] => (Request::command(text), how, None),
            words => (Request::command(terminal::plan::command_line(words)), how, None),
        },
        Direct::Run { file, args, test, language, kernel, how } => {
            let test = test.then_some(true);
            (Request { args, test, kernel, ..code(&file, language, options)? }, how, Some(file))
        }
        Direct::Script { file, stop_on_error, how } => {
            (Request { stop_on_error, ..Request::script(source(&file)?) }, how, Some(file))
        }
    };
    let How { json, timeout, dry_run, sandbox, cwd, env, session, target } = how;
    let request = Request {
        timeout_ms: Some(timeout.unwrap_or(0)),
        sandbox: sandbox.then_some(true),
        env: env.into_iter().collect(),
        dry_run,
        cwd,
        session,
        target,
        ..request
    };
    Ok((request, json, file.as_deref().is_some_and(text_file::is_stdin)))
}

fn source(file: &Path) -> Result<String, Failure> {
    let text = text_file::read(file)?;
    if text.trim().is_empty() {
        return Err(Failure::invalid("is empty").about(text_file::name(file)));
    }
    Ok(text)
}

fn code(file: &Path, language: Option<String>, options: &Options) -> Result<Request, Failure> {
    let text = source(file)?;
    if text_file::is_stdin(file) {
        return Ok(Request { code: Some(text), language, ..Request::default() });
    }
    let name = text_file::name(file);
    let table = Table::new(&options.languages).map_err(Failure::invalid)?;
    let found = || Some(table.for_file(file, &text)?.name().to_owned());
    let language = language.or_else(found).ok_or_else(|| {
        Failure::invalid("neither its name nor a #! line tells its language: give --language")
            .about(&name)
    })?;
    // A pipe such as /dev/fd/63 has no folder to import from.
    let path =
        dunce::canonicalize(file).ok().filter(|path| path.is_file() && path.to_str().is_some());
    let origin = Some(Origin { name, path, line: 1, column: 0, context: None });
    Ok(Request { origin, ..Request::code(text, language) })
}
