//! Which interpreter a request gets, and the command that starts it.

use std::path::Path;

use runcode_base::environment::{Env, resolve};
use runcode_languages::session::{self, Protocol, REQUESTS, SHELL_DIALECTS, SHELL_DRIVER, Speech};
use runcode_languages::{Program, Site};

use crate::model::caller::Host;
use crate::model::checked::CheckedRequest;
use crate::model::request::Kind;
use crate::plan::draft::{Draft, PlanError, far_site, local_site};
use crate::plan::{environment, shell};

pub fn protocol_of(checked: &CheckedRequest) -> Protocol {
    let language = checked.language().ok().filter(|_| checked.kind == Kind::Code);
    language.and_then(Protocol::of).unwrap_or(Protocol::SHELL)
}

/// The shell for a command or a script.
fn shell_of(checked: &CheckedRequest) -> shell::ChosenShell {
    if checked.destination.is_local() {
        shell::choose(checked)
    } else {
        shell::ChosenShell("sh".into())
    }
}

/// The language that the interpreter is known by.
pub fn language_of(checked: &CheckedRequest) -> Result<String, PlanError> {
    if checked.kind == Kind::Code {
        return Ok(checked.language()?.name().into());
    }
    // The table's name for the shell, so that a command for dash and code in sh share a session.
    let shell = shell_of(checked).name();
    Ok(match checked.settings.languages.resolve(Some(&shell), "") {
        Ok(language) => language.name().into(),
        Err(_) => shell,
    })
}

/// The command that a plan shows for a new interpreter.
pub fn shown_command(draft: &Draft) -> Result<Vec<String>, PlanError> {
    let dir = draft.folder.path();
    let program = match draft.checked.destination.is_local() {
        true => interpreter_program(draft.checked, draft.host, dir, draft.plan.sandbox)?.0,
        false => program_at(draft.checked, &far_site(dir))?,
    };
    Ok(without_driver(&program.run, dir))
}

/// What starts an interpreter whose own folder is `dir`, and its whole environment.
pub fn interpreter_program(
    checked: &CheckedRequest,
    host: &Host,
    dir: &Path,
    sandbox: bool,
) -> Result<(Program, Env), PlanError> {
    let mut env = environment::for_run(checked);
    let mut program = program_at(checked, &local_site(checked, host, dir, &env, sandbox))?;
    env.extend(program.env.drain(..).map(|(name, value)| (name.into(), value)));
    resolve(&mut program.run, &env, &checked.cwd);
    Ok((program, env))
}

/// What starts an interpreter on a target, whose own folder there is `dir`.
pub fn far_program(checked: &CheckedRequest, dir: &str) -> Result<Program, PlanError> {
    program_at(checked, &far_site(Path::new(dir)))
}

fn program_at(checked: &CheckedRequest, site: &Site) -> Result<Program, PlanError> {
    let mut program = if checked.kind == Kind::Code {
        let language = checked.language()?;
        let program = session::program(language, checked.request.origin.as_ref(), site)?;
        program.ok_or_else(|| PlanError::NoSessionDriver { language: language.name().into() })?
    } else {
        let shell = shell_of(checked);
        let run = vec![shell.0.clone(), site.dir.join(REQUESTS).to_string_lossy().into_owned()];
        Program { run, ..shell.program("", site.dir) }
    };
    if protocol_of(checked).speech == Speech::Shell {
        let files = SHELL_DIALECTS.iter().chain([&SHELL_DRIVER]);
        program.files.extend(files.map(|&(name, text)| (name.into(), text.into())));
    }
    Ok(program)
}

/// An interpreter's command without its driver, whose path differs each time.
pub fn without_driver(argv: &[String], dir: &Path) -> Vec<String> {
    argv.iter().filter(|word| !Path::new(word).starts_with(dir)).cloned().collect()
}
