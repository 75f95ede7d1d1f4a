//! Speaking to a live shell: the lines that it is sent, and a script's statements.

use std::collections::BTreeMap;

use runcode_languages::quote;
use runcode_languages::session::{SHELL_CODE, SHELL_DRIVER};
use runcode_policy::Statement;

use super::channel::Channel;
use super::driver::{DriverLost, DriverProcess, UNDELIVERED};
use super::exchange::Exchange;
use super::reply::{AfterCode, Dialect, Reply, Word};
use super::steps::Steps;
use crate::base::limits;
use crate::model::event::{Event, Stream};
use crate::os::launch::Exit;
use crate::process::ending::Ending;
use crate::run::task::Task;

/// Says that the code begins, and gives `$?` back without tripping `set -e`.
const BEGIN: &str = r"{ \__runcode_begin; } 2>/dev/null && __runcode_spare=";
/// Marks the code as over while an interrupt can still be caught. Later, one that unwound the code
/// would end the shell.
const OVER: &str = "{ __runcode_code=$? __runcode_busy=; } 2>/dev/null";

/// Code without any of these can't define `command`, nor leave anything that does so later.
const MAY_SHADOW: [&str; 5] = ["command", "eval", "source", ". ", ".\t"];

impl Dialect {
    /// What goes before a special built-in such as `set`, so that no function or alias is called.
    fn special(self) -> &'static str {
        match self {
            Self::Posix => r"\",
            Self::Bash => r"\command ",
            Self::Zsh => r"\builtin ",
        }
    }

    /// What follows the code in its file, so that `.` succeeds and only the code can trip `set -e`.
    fn trailer(self) -> &'static str {
        match self {
            Self::Posix => "{ __runcode_status=$? __runcode_word=${_-}; }",
            Self::Bash => {
                r"{ __runcode_status=$? __runcode_word=${_-} __runcode_pipe=${PIPESTATUS[@]}; \__runcode_after; }"
            }
            // Braces or an assignment would clear `$_` first.
            Self::Zsh => {
                r#"() { __runcode_status=$1 __runcode_word=$2 __runcode_pipe=$3; } $? "$_" "${(j: :)pipestatus[@]}""#
            }
        }
    }
}

/// Loads the driver into a shell that has just started.
pub fn load_driver(channel: &mut Channel, in_session: bool) {
    let stay = if in_session { r"\__runcode_settle;" } else { "" };
    let (dir, driver) = (quote(&channel.dir), SHELL_DRIVER.0);
    channel.send(&format!(
        "__runcode_dir={dir}; \\. \"$__runcode_dir/{driver}\"; {stay} \
         \\__runcode_reply \"ready $__runcode_dialect $__runcode_shadowed\"\n"
    ));
}

/// What the driver's own commands disturb in a shell, and is restored before each statement.
#[derive(Default)]
pub struct ShellState {
    dialect: Dialect,
    /// The code has a function named `command`, or in zsh `builtin`.
    shadowed: bool,
    /// Some code may have defined such a function. Checking costs a fork, so it waits until then.
    may_shadow: bool,
    /// The last code never reached the shell.
    undelivered: bool,
    tracing: bool,
    /// The exit codes of the last pipeline.
    pipeline: Vec<u8>,
    last: i32,
}

impl ShellState {
    pub fn new(ready: &Reply) -> Self {
        let (dialect, shadowed) = match ready.word {
            Word::Ready { dialect, shadowed } => (dialect, shadowed),
            _ => (Dialect::Posix, false),
        };
        Self {
            dialect,
            shadowed,
            may_shadow: shadowed || dialect == Dialect::Zsh,
            ..Self::default()
        }
    }

    /// Like [`Dialect::special`], and where possible it keeps a failure from ending the shell.
    fn careful(&self) -> &'static str {
        match self.dialect {
            Dialect::Posix if !self.shadowed => r"\command ",
            dialect => dialect.special(),
        }
    }

    /// Gives a session's shell a run's pipes, and its folder and variables.
    pub fn connect(
        &self,
        streams: [&str; 3],
        cwd: Option<&str>,
        env: &BTreeMap<String, String>,
    ) -> String {
        let [input, output, errors] = streams.map(|name| match name {
            "" => "/dev/null".to_owned(),
            name => format!("\"$__runcode_dir/{name}\""),
        });
        let mut changes = Vec::new();
        changes.extend(cwd.map(|cwd| format!("\\__runcode_do 'cd' {}", quote(cwd))));
        let export = |(name, value)| format!("\\__runcode_do 'export' {name}={}", quote(value));
        changes.extend(env.iter().map(|(name, value)| export((name, value.as_str()))));
        // A subshell tries them first, as assigning a read-only variable would end the shell.
        let changes = match changes.join(" && ") {
            changes if changes.is_empty() => changes,
            changes => format!("( {changes} ) && {changes} &&"),
        };
        format!(
            "{}exec <{input} >|{output} 2>|{errors} && {changes} \
             \\__runcode_reply 'connected' || \\__runcode_reply 'refused'\n",
            self.careful()
        )
    }

    /// Ends a run in a session, and its trap on SIGINT, which would keep later runs from being stopped.
    pub fn disconnect(&self) -> String {
        let exec = format!("{}exec </dev/null >/dev/null 2>&1", self.careful());
        format!("{exec}; \\__runcode_stay; \\__runcode_reply 'closed'\n")
    }

    /// The last line for a script's own shell, which sets the code that it exits with.
    pub fn last_line(&self) -> String {
        let status = if self.undelivered { UNDELIVERED } else { self.last };
        format!("\\__runcode_put_back; \\__runcode_return {status} && __runcode_spare=\n")
    }

    /// Runs `code`, which begins at `line`.
    pub async fn run(
        &mut self,
        code: &str,
        line: u32,
        exchange: &mut Exchange,
        driver: &mut DriverProcess,
        task: &mut Task,
    ) -> Result<Reply, DriverLost> {
        driver.restore(&mut task.capture)?;
        let written = driver.channel.link.write_file(SHELL_CODE, &self.file(code, line));
        self.undelivered = written.is_err();
        if let Err(error) = written {
            let message = format!("could not write to {}: {error}\n", driver.channel.dir);
            task.capture.push(Stream::Stderr, message.as_bytes());
            return Ok(Reply { status: UNDELIVERED, ..Reply::default() });
        }
        let file = format!("\"${{__runcode_instead-$__runcode_dir/{SHELL_CODE}}}\"");
        // An error or an interrupt gets no further than `always`, or `command`.
        let (careful, special) = (self.careful(), self.dialect.special());
        let source = if self.dialect == Dialect::Zsh {
            format!(
                "{{ {BEGIN}; {careful}. {file}; {OVER}; }} always \
                 {{ {{ __runcode_busy= TRY_BLOCK_ERROR=0 TRY_BLOCK_INTERRUPT=0; }} 2>/dev/null; }}"
            )
        } else {
            format!("{careful}eval '{BEGIN}; {careful}. {file}; {OVER}'")
        };
        self.may_shadow |= MAY_SHADOW.iter().any(|word| code.contains(word));
        let looks = u8::from(self.may_shadow);
        // Tracing goes off until the next statement, or it would show the driver's commands.
        let end = format!(r#"\__runcode_end "${{__runcode_code-$?}}" {looks}; {special}set +x"#);
        driver.channel.send(&format!("{source}\n{{ {end}; }} 2>/dev/null\n"));
        let mut reply = exchange.reply(driver, task).await?;
        let after = match &mut reply.word {
            Word::Done(after) => std::mem::take(after),
            _ => AfterCode::default(),
        };
        self.tracing = after.tracing;
        self.shadowed = after.shadowed;
        self.pipeline = after.pipeline;
        self.last = reply.status;
        Ok(reply)
    }

    /// The text of the file that the shell sources, in which `code` begins at `line`.
    fn file(&self, code: &str, line: u32) -> String {
        // Past the limit, padding every statement to its line would take for ever.
        let mut text = "\n".repeat((line as usize).saturating_sub(1).min(limits::STATEMENTS));
        let piped = self.pipeline.len() > 1 && code.to_ascii_lowercase().contains("pipestatus");
        let asks_word = code.contains("$_") || code.contains("${_");
        if self.tracing || self.shadowed || piped || asks_word {
            let codes: Vec<i32> = match piped {
                true => self.pipeline.iter().copied().map(i32::from).collect(),
                false => vec![self.last],
            };
            // The last argument becomes `$_`.
            let call = |code| format!("\\__runcode_return {code} \"${{__runcode_word-}}\"");
            let returns: Vec<_> = codes.iter().map(call).collect();
            // Failing on the left of `&&` does not trip `set -e`.
            let spare = if self.last == 0 { "" } else { "&& __runcode_spare=" };
            let start = format!(r"\__runcode_put_back; {} {spare};", returns.join(" | "));
            // Not always in braces, which clear zsh's `pipestatus`.
            text += &match self.tracing {
                true => format!("{{ {}set -x; {start} }} 2>/dev/null; ", self.dialect.special()),
                false => start + " ",
            };
        }
        text += code;
        // The trailer is left out if it would become part of something unfinished, such as a
        // here-document.
        let probe = runcode_policy::statements(&format!("{code}\n\n:")).unwrap_or_default();
        if probe.last().is_some_and(|last| last.text == ":") {
            text += &format!("\n\n{} 2>/dev/null\n", self.dialect.trailer());
        }
        text
    }

    /// Runs statements until one ends the script, and adds their results to `steps`.
    pub async fn script(
        &mut self,
        statements: &[Statement],
        stop_on_error: bool,
        steps: &mut Steps,
        exchange: &mut Exchange,
        driver: &mut DriverProcess,
        task: &mut Task,
    ) -> Result<Reply, DriverLost> {
        let mut last = Reply::default();
        for (index, Statement { text, line }) in statements.iter().enumerate() {
            task.observer.tell(Event::Step { step: index + 1, steps: statements.len() });
            steps.begin(text, *line, task);
            last = self.run(text, *line, exchange, driver, task).await?;
            exchange.outputs.sweep(&mut task.capture);
            steps.end(exchange.stopping.unwrap_or(Ending::Exited(Exit::Code(last.status))), task);
            // What follows a `cd` that never ran must not run either.
            if exchange.stopping.is_some()
                || self.undelivered
                || (stop_on_error && last.status != 0)
            {
                break;
            }
            // A sweep ignores whether the feeds are full, so wait here for a reader that is behind.
            task.activity.cancel.run_until_cancelled(task.capture.room()).await;
            if task.activity.cancel.is_cancelled() {
                exchange.stopping = Some(Ending::Cancelled);
                break;
            }
        }
        Ok(last)
    }
}
