//! The code that gives a running kernel a request's folder and variables, and a buffer's place.

use std::collections::BTreeMap;

use runcode_base::text::is_shell_name;
use runcode_languages::{Shell, quote};
use serde_json::Value;

use super::choice::KernelChoice;
use crate::model::not_run::NotRun;

#[derive(Debug, thiserror::Error)]
#[error("nothing was run: this kernel takes that cwd or env only when it starts")]
struct SettingsFixed;

/// The statements that enter `cwd` and set the variables.
pub fn statements(
    choice: &KernelChoice,
    cwd: Option<&str>,
    env: &BTreeMap<String, String>,
) -> Result<Vec<String>, NotRun> {
    // A string in JSON is one in Python and in R too.
    let (folder, mut lines) = (cwd.map(Value::from), Vec::new());
    let variables = env.iter().map(|(name, value)| (Value::from(&**name), Value::from(&**value)));
    match choice.key.language.as_str() {
        "python" => {
            let os = "__import__('os')";
            lines.extend(folder.map(|folder| format!("{os}.chdir({folder})")));
            lines.extend(variables.map(|(name, value)| format!("{os}.environ[{name}] = {value}")));
        }
        "r" => {
            lines.extend(folder.map(|folder| format!("base::setwd({folder})")));
            lines.extend(
                variables.map(|(name, value)| format!("base::Sys.setenv({name} = {value})")),
            );
        }
        _ if cwd.is_none() && env.is_empty() => {}
        _ if choice.shell == Some(Shell::Posix) && env.keys().all(|name| is_shell_name(name)) => {
            let exports = env.iter().map(|(name, value)| format!("export {name}={}", quote(value)));
            let all: Vec<_> =
                cwd.map(|cwd| format!("cd {}", quote(cwd))).into_iter().chain(exports).collect();
            lines.push(all.join(" && "));
        }
        _ => return Err(NotRun::failed(SettingsFixed)),
    }
    Ok(lines)
}

/// The statement that tells the kernel how wide the person's window is, if its language has one.
pub fn width_statement(language: &str, columns: u16) -> Option<String> {
    match language {
        "python" => Some(format!("__import__('os').environ['COLUMNS'] = '{columns}'")),
        "r" => Some(format!("base::options(width = {})", columns.clamp(10, 10_000))),
        _ => None,
    }
}
