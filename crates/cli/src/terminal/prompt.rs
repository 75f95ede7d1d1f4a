//! Asking on the terminal, whatever the standard streams are.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use runcode_engine::{Answer, Approver, BoxFuture, Caller, Prompt, Verdict};
use tokio::sync::Mutex;

use super::{Terminal, plan};

/// macOS can't wait on /dev/tty by kqueue or poll, so an open question looks this often.
const LOOK: Duration = Duration::from_millis(15);
/// More than a terminal's line holds.
const LINE: usize = 8192;

pub struct Asker {
    /// One question at a time. None if the terminal is not ours to use.
    turn: Option<Arc<Mutex<()>>>,
    /// Only a server lasts long enough to remember an answer.
    remembers: bool,
}

impl Asker {
    pub fn new(may_ask: bool, caller: Caller) -> Self {
        Self { turn: may_ask.then(Arc::default), remembers: caller == Caller::Agent }
    }
}

impl Approver for Asker {
    fn ask(&self, prompt: Prompt) -> BoxFuture<'static, Answer> {
        let (turn, remembers) = (self.turn.clone(), self.remembers);
        Box::pin(async move {
            let Some(turn) = turn else { return Answer::Nobody };
            let _turn = turn.lock().await;
            let Some(terminal) = Terminal::open() else { return Answer::Nobody };
            let mut question = Question { terminal, is_open: true };
            question.ask(&prompt, remembers).await.unwrap_or(Answer::Nobody)
        })
    }
}

struct Question {
    terminal: Terminal,
    is_open: bool,
}

impl Question {
    async fn ask(&mut self, prompt: &Prompt, remembers: bool) -> io::Result<Answer> {
        let is_danger = prompt.verdict == Verdict::Danger;
        let question = match (is_danger, remembers) {
            (true, _) => "This is dangerous. Type yes to run it: ",
            (false, true) => "Run it? [y/N, or a for this very request from now on] ",
            (false, false) => "Run it? [y/N] ",
        };
        let _modes = self.terminal.for_question()?;
        let text = plan::describe(&prompt.plan, "Danger", &prompt.reasons) + question;
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            rest = &rest[patiently(|| self.terminal.0.write(rest)).await?..];
        }
        let mut line = [0; LINE];
        let size = patiently(|| self.terminal.0.read(&mut line)).await?;
        self.is_open = false;
        Ok(answer(&line[..size], is_danger, remembers))
    }
}

impl Drop for Question {
    fn drop(&mut self) {
        if self.is_open {
            drop(self.terminal.0.write(b"(withdrawn)\n"));
        }
    }
}

fn answer(line: &[u8], is_danger: bool, remembers: bool) -> Answer {
    match &line.trim_ascii().to_ascii_lowercase()[..] {
        b"yes" => Answer::Run,
        b"y" if !is_danger => Answer::Run,
        b"a" if !is_danger && remembers => Answer::Always,
        _ => Answer::Refuse,
    }
}

async fn patiently(mut attempt: impl FnMut() -> io::Result<usize>) -> io::Result<usize> {
    loop {
        match attempt() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                tokio::time::sleep(LOOK).await;
            }
            outcome => return outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use runcode_engine::Answer::{Always, Refuse, Run};

    #[test]
    fn danger_needs_yes_typed_out() {
        let lines = ["yes\n", "Y\n", "a\n", "yess\n", "\n"];
        let answers = |is_danger| lines.map(|line| super::answer(line.as_bytes(), is_danger, true));
        assert_eq!(answers(false), [Run, Run, Always, Refuse, Refuse]);
        assert_eq!(answers(true), [Run, Refuse, Refuse, Refuse, Refuse]);
    }
}
