//! The shell script that puts a program on the far side.
//!
//! Outside text is only ever a quoted word for one of the shell's own commands, so none of it is
//! interpreted, and none is an argument of a process.

use std::collections::BTreeMap;

use runcode_languages::Program;
use runcode_languages::quote;

use super::connect::RemoteShell;
use crate::model::checked::CheckedRequest;
use crate::model::request::Kind;
use crate::plan::environment::ON_PIPES;

/// Within any system's limit on an argument, for a shell whose `printf` is a program.
const PIECE: usize = 16 << 10;

/// Variables that some shell refuses to assign, or changes.
const RESERVED: &[&str] = &[
    "_",
    "BASHOPTS",
    "BASHPID",
    "EUID",
    "GROUPS",
    "LINENO",
    "OPTIND",
    "PPID",
    "RANDOM",
    "SECONDS",
    "SHELLOPTS",
    "SHLVL",
    "UID",
];

/// The program starts in `cwd`, or else where the shell has.
pub fn upload_script(
    checked: &CheckedRequest,
    cwd: Option<&str>,
    program: &Program,
    remote: &RemoteShell,
) -> Vec<u8> {
    let steps = [("compile", program.compile.as_ref()), ("run", Some(&program.run))];
    let steps = steps.into_iter().filter_map(|(name, argv)| {
        Some((format!("runcode_{name}"), step(name, argv?, checked, cwd, program, remote)))
    });
    let mut script = String::new();
    for (name, text) in program.files.iter().chain(&steps.collect::<Vec<_>>()) {
        let path = quote(&format!("{}/{name}", remote.folder));
        script += &format!("true >{path} || exit\n");
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let end = (0..=PIECE).rfind(|end| rest.is_char_boundary(*end)).unwrap_or(rest.len());
            script += &format!("printf %s {} >>{path} || exit\n", quote(&rest[..end]));
            rest = &rest[end..];
        }
    }
    (script + "echo whole\n").into_bytes()
}

/// The script that becomes the compiler or the program.
fn step(
    name: &str,
    argv: &[String],
    checked: &CheckedRequest,
    cwd: Option<&str>,
    program: &Program,
    remote: &RemoteShell,
) -> String {
    let RemoteShell { folder, mark, id, .. } = remote;
    let (folder, say) = (quote(folder), format!(r"printf '\036%s %s\n' {mark}"));
    let mut script = format!(
        "echo $$ >{folder}/runcode_pid\n\
         [ ! -e {folder}/runcode_stop ] || exit\n\
         {say} 'started {name}' >&3\n"
    );
    if let Some(cwd) = cwd {
        // Or `-` and CDPATH would mean something.
        let cwd = quote(&if cwd.starts_with('/') { cwd.to_owned() } else { format!("./{cwd}") });
        script += &format!("cd {cwd} || {{ {say} no-folder >&3; exit 1; }}\n");
    }

    let mut env: BTreeMap<&str, &str> = ON_PIPES.iter().copied().collect();
    env.extend(checked.request.env.iter().map(|(name, value)| (name.as_str(), value.as_str())));
    env.extend(program.env.iter().filter_map(|(name, value)| Some((&**name, value.to_str()?))));
    env.insert("RUNCODE_RUN", id);
    let assignment =
        |(name, value): (&str, &str)| format!(" {}", quote(&format!("{name}={value}")));
    let (plain, odd): (Vec<_>, Vec<_>) = env.into_iter().partition(|(name, _)| can_export(name));

    // A command's shell, and `env`, are looked up before the request's PATH applies.
    let mut words: Vec<String> = argv.iter().map(|word| quote(word)).collect();
    if let Some(shell) = words.first_mut().filter(|_| checked.kind != Kind::Code) {
        *shell = "\"$(command -v sh)\"".into();
    }
    script += &format!("set -- {}\n", words.join(" "));
    let mut shift = "";
    if !odd.is_empty() {
        let odd: String = odd.into_iter().map(assignment).collect();
        script += &format!("set -- \"$1\" \"$(command -v env)\" --{odd} \"$@\"\n");
        shift = "; shift";
    }
    let plain: String = plain.into_iter().map(assignment).collect();
    script
        + &format!(
            "export{plain}\n\
             command -v \"$1\" || {{ {say} no-program >&3; exit 127; }}{shift}\n\
             exec \"$@\" >&3 2>&4 3>&- 4>&-\n"
        )
}

fn can_export(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && !name.starts_with("BASH_")
        && !RESERVED.contains(&name)
}
