//! The command that reaches a target.

use std::path::Path;

use runcode_base::environment::{Env, find_program};
use runcode_base::suggestion::did_you_mean;

use crate::base::error::Error;
use crate::model::checked::CheckedRequest;
use crate::model::options::Target;

/// These override the person's ssh config, so that ssh never prompts, never waits for ever and passes
/// bytes as they are.
/// Port forwardings are left to the person's own sessions, with which they would clash.
const SSH_OPTIONS: &[&str] = &[
    "-T",
    "-oBatchMode=yes",
    "-oConnectTimeout=10",
    "-oServerAliveInterval=10",
    "-oServerAliveCountMax=3",
    "-oClearAllForwardings=yes",
    "-oRemoteCommand=none",
    "-oControlPersist=no",
];

/// A command that ends in one of these gives a shell as it is.
const SHELLS: &[&str] = &["sh", "ash", "dash", "bash"];
/// These get `-c sh`: they would take a bare `sh` for a file to run, and may not understand our script.
const OTHER_SHELLS: &[&str] = &["zsh", "ksh", "mksh", "fish", "csh", "tcsh"];

/// The target of this name in the options.
pub fn configured<'a>(name: &str, checked: &'a CheckedRequest) -> Result<&'a Target, Error> {
    let all = &checked.settings.options.targets;
    all.get(name).ok_or_else(|| {
        let names = all.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        let known = if all.is_empty() { "is empty".into() } else { format!("has {names}") };
        let guess = did_you_mean(name, all.keys().map(String::as_str));
        Error::invalid(
            "target",
            format!("{name:?} is not configured{guess}: the targets option {known}"),
        )
    })
}

/// How a target is reached.
#[derive(Clone)]
pub struct Route {
    /// The local program: its whole path, if it was found.
    pub(super) program: String,
    pub(super) transport: Transport,
}

#[derive(Clone)]
pub(super) enum Transport {
    /// To this destination.
    Ssh(String),
    /// With these arguments.
    Exec(Vec<String>),
}

impl Route {
    pub fn new(name: &str, checked: &CheckedRequest) -> Result<Self, Error> {
        let target = configured(name, checked)?;
        let (program, transport) = match target.exec.as_deref() {
            Some([program, rest @ ..]) => (program.as_str(), Transport::Exec(rest.to_vec())),
            _ => ("ssh", Transport::Ssh(target.ssh.clone().unwrap_or_default())),
        };
        let found = find_program(program, &checked.env, &checked.root);
        let program = found.as_deref().and_then(Path::to_str).unwrap_or(program).to_owned();
        Ok(Self { program, transport })
    }

    /// The command as the person configured it.
    pub(super) fn shown(&self) -> Vec<String> {
        let rest = match &self.transport {
            Transport::Ssh(destination) => std::slice::from_ref(destination),
            Transport::Exec(arguments) => arguments,
        };
        [std::slice::from_ref(&self.program), rest].concat()
    }

    /// The command with `options` of ours, which only ssh takes.
    pub(super) fn command(&self, options: &[&str]) -> Vec<String> {
        let Transport::Ssh(destination) = &self.transport else { return self.shown() };
        let words = [&[self.program.as_str()], SSH_OPTIONS, options, &["--", destination]];
        words.concat().into_iter().map(String::from).collect()
    }

    /// The command that gives a shell, over ssh through the connection at `socket`.
    ///
    /// Only plain words are added, which mean the same whether they are passed on or joined for a
    /// login shell of whatever family.
    pub(super) fn shell(&self, socket: Option<&str>) -> Vec<String> {
        let mut argv = self.command(&["-oControlMaster=no", "-S", socket.unwrap_or("none")]);
        let more = match self.transport {
            Transport::Ssh(_) => &["sh"],
            Transport::Exec(_) => words_for_a_shell(&argv),
        };
        argv.extend(more.iter().map(ToString::to_string));
        argv
    }

    /// The local program's environment. The request's variables are for the far side alone.
    pub(super) fn env(checked: &CheckedRequest) -> Env {
        let mut env = Env::clone(&checked.env);
        // A jump host's ssh does not inherit BatchMode.
        env.insert("SSH_ASKPASS_REQUIRE".into(), "never".into());
        env.insert("SSH_ASKPASS".into(), "false".into());
        env.insert("PWD".into(), checked.root.clone().into());
        env
    }
}

/// What a command still needs to give `sh`. It may end in a shell already, with options.
fn words_for_a_shell(argv: &[String]) -> &'static [&'static str] {
    let is_option = |word: &&String| word.starts_with('-') && *word != "--";
    let options = argv.iter().rev().take_while(is_option).count();
    let (words, options) = argv.split_at(argv.len() - options);
    let has_c =
        |word: &String| word.starts_with('-') && !word.starts_with("--") && word.ends_with('c');
    let name = |word: &String| word.rsplit('/').next().unwrap_or_default().to_owned();
    match words {
        _ if options.iter().any(has_c) => &["sh"],
        // In `sh -c 'exec "$@"' sh` the last word is only the script's name.
        [.., option, script, _] if has_c(option) && script.contains('$') => &["sh"],
        [.., last] if SHELLS.contains(&&*name(last)) => &[],
        [.., last] if OTHER_SHELLS.contains(&&*name(last)) => &["-c", "sh"],
        _ => &["sh"],
    }
}
