//! Getting a shell on a target.

use std::time::Duration;

use runcode_base::text::random_name;
use runcode_languages::quote;
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc::{self, Receiver};

use super::failure::{ConnectFailure, start_command};
use super::master::Masters;
use super::notice::Notice;
use super::route::Route;
use crate::backend::marked::{Marked, Message};
use crate::gate::Approved;
use crate::os::launch::{Launch, Process, Sink, Tree};
use crate::run::task::Task;

const FAR_SIDE: &str = include_str!("far.sh");
/// More than one read can bring: the files of a run, and a few words.
const MESSAGES: usize = 1024;
/// How long a command that has failed gets to say why.
const EXPLAIN_TIMEOUT: Duration = Duration::from_millis(500);

/// What both sides know of the shell on the target.
#[derive(Clone)]
pub struct RemoteShell {
    /// The run's private folder there.
    pub folder: String,
    /// What its messages begin with.
    pub mark: String,
    /// What the run's processes are known by.
    pub id: String,
    /// For how long it goes on without hearing from us.
    pub silence: Duration,
}

/// A shell that waits for its upload.
pub struct Connection {
    pub remote: RemoteShell,
    pub input: Sink,
    pub stdout: Marked,
    pub stderr: Marked,
    pub messages: Receiver<Message>,
    /// The command has been seen to carry the shell's standard error. Not every command does.
    pub has_errors: bool,
    pub tree: Box<dyn Tree>,
}

/// The command that makes a shell, which reads it from its input, run `far.sh`.
///
/// bash 3.2, the `sh` of macOS, crashes if a script that it reads from its input copies that
/// descriptor, so a second shell gets the script in a variable. As an argument, it would fill the
/// process list and match a `pkill -f sleep`.
fn first_input(mark: &str, id: &str) -> String {
    let code = FAR_SIDE.lines().map(str::trim_start).filter(|line| !line.starts_with('#'));
    let code = code.collect::<Vec<_>>().join("\n");
    let script = quote(&format!("unset RUNCODE_FAR; rc_mark={mark} rc_id={id}\n{code}"));
    format!("RUNCODE_FAR={script}; export RUNCODE_FAR; exec sh -c 'eval \"$RUNCODE_FAR\"'\n")
}

pub async fn connect(
    route: &Route,
    masters: &Masters,
    approved: &Approved,
    task: &Task,
) -> Result<Connection, ConnectFailure> {
    let checked = &approved.checked;
    let (socket, logins) = masters.socket(route, approved, task).await?.unzip();
    let _login = match &logins {
        Some(logins) => logins.acquire().await.ok(),
        None => None,
    };
    let argv = route.shell(socket.as_deref());
    let mut launch = Launch::new(&argv, Route::env(checked), &checked.root);
    launch.piped_input = true;
    let Process { stdin, stdout, stderr, tree, .. } =
        start_command(&**approved.launcher(), route, launch).await?;

    let (mark, id) = (random_name(), random_name());
    let (sender, mut messages) = mpsc::channel(MESSAGES);
    let mut stdout = Marked::new(Some(stdout), true, &mark, sender.clone());
    let mut stderr = Marked::new(stderr, false, &mark, sender);
    let mut input = stdin.unwrap_or_else(|| Box::new(tokio::io::sink()));
    let script = first_input(&mark, &id);

    let exchange = async {
        let (mut out, mut err) = (tokio::io::sink(), tokio::io::sink());
        // Whatever fails here, the outputs end, and say why.
        let _ = tokio::join!(
            input.write_all(script.as_bytes()),
            tokio::io::copy(&mut stdout, &mut out),
            tokio::io::copy(&mut stderr, &mut err),
        );
        std::future::pending().await
    };
    let Greeting { silence, folder, has_errors } = tokio::select! {
        heard = greeting(route, &mut messages) => heard?,
        never = exchange => never,
    };
    if !folder.starts_with('/') {
        return Err(ConnectFailure::NoFolder);
    }
    let remote = RemoteShell { folder, mark, id, silence };
    Ok(Connection { remote, input, stdout, stderr, messages, has_errors, tree })
}

/// What is known of the shell once it is ready.
struct Greeting {
    silence: Duration,
    folder: String,
    has_errors: bool,
}

/// Waits until the shell is ready, or until the command has ended and said why.
async fn greeting(
    route: &Route,
    messages: &mut Receiver<Message>,
) -> Result<Greeting, ConnectFailure> {
    let mut has_errors = false;
    // What each of the command's outputs had, once it has closed.
    let (mut stdout, mut stderr) = (None, None);
    while stdout.is_none() || stderr.is_none() {
        let timeout = if stdout.is_some() { EXPLAIN_TIMEOUT } else { Duration::MAX };
        match tokio::time::timeout(timeout, messages.recv()).await {
            Ok(Some(Message::Line(line))) => match Notice::parse(&line) {
                Notice::Ready { silence, folder } => {
                    return Ok(Greeting { silence, folder, has_errors });
                }
                _ => has_errors = true,
            },
            Ok(Some(Message::Closed { is_stdout: true, greeting })) => stdout = Some(greeting),
            Ok(Some(Message::Closed { is_stdout: false, greeting })) => stderr = Some(greeting),
            _ => break,
        }
    }
    let said = [stderr, stdout].into_iter().flatten().find(|text| !text.trim_ascii().is_empty());
    Err(ConnectFailure::of_command(route, &said.unwrap_or_default()))
}
