//! Explains a command that failed because the project's virtualenv is not on its `PATH`.

use runcode_base::environment::find_program;
use runcode_languages::python_environment;

use crate::model::checked::CheckedRequest;
use crate::model::result::RunResult;
use crate::plan::rows::command_line;

/// How many of the last lines of each stream are read.
const LINES: usize = 40;
/// What shells say of a missing program. dash says the last if it can't read a folder of `PATH`.
const ABSENCES: [&str; 4] = ["not found", "No such file", "nknown command", "Permission denied"];

/// How to use the virtualenv, if the output says that something is missing. `calls` are the
/// commands in the run's text.
pub fn advice(
    checked: &CheckedRequest,
    calls: &[Vec<String>],
    result: &RunResult,
) -> Option<String> {
    let lines = || {
        [&result.stderr, &result.stdout].into_iter().flat_map(|text| text.lines().rev().take(LINES))
    };
    let is_absence = |line: &&str| ABSENCES.iter().any(|it| line.contains(it));
    let lacks_module = lines().any(|line| line.contains("No module named"));
    if !lacks_module && !lines().any(|line| is_absence(&line)) {
        return None;
    }
    let programs = python_environment(&checked.root, &checked.cwd, &checked.env)?.join("bin");
    let shown = programs.strip_prefix(&checked.cwd).unwrap_or(&programs);
    let names_it = checked.text.contains(&*shown.parent()?.to_string_lossy());
    let is_active = find_program("python", &checked.env, &checked.cwd)
        .is_some_and(|it| it.starts_with(&programs));
    let has = |name: &str| !name.contains('/') && programs.join(name).is_file();
    let mut absent = lines()
        .filter(is_absence)
        .flat_map(|line| line.split([' ', ':', '\'']))
        .filter(|word| has(word) && find_program(word, &checked.env, &checked.cwd).is_none());
    let absent = absent.next();
    if names_it
        || is_active
        || checked.request.env.contains_key("PATH")
        || !lacks_module && absent.is_none()
    {
        return None;
    }
    let mut called = calls.iter().filter_map(|words| words.first()).filter(|name| has(name));
    let word = |name: &str| command_line(&[shown.join(name).display().to_string()]);
    match called.find(|name| absent.is_none_or(|absent| absent == *name)) {
        Some(name) => Some(format!("run {}, as the virtualenv is not active", word(name))),
        None => has("activate")
            .then(|| format!("begin with `. {};` to use the virtualenv", word("activate"))),
    }
}
