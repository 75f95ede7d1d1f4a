//! News from the engine's thread, waiting for the editor's.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use runcode_engine::tools::Reply;
use runcode_engine::{Answer, Approver, BoxFuture, Decision, Event, Prompt};
use tokio::sync::oneshot;

use crate::wake::Waker;

pub enum Message {
    /// About the run with this id.
    Event(u64, Event),
    Prompt(Prompt),
    /// The prompt of the run with this id is no longer wanted.
    Withdraw(u64),
    /// To the tool call with this number.
    Reply(u64, Reply),
    /// To the question with this number.
    Answer(u64, Values),
}

/// Makes a list of Lua values, once it is on the editor's thread.
pub type Values = Box<dyn FnOnce(&mlua::Lua) -> mlua::Result<mlua::Table> + Send>;

/// A run puts in only a few messages before it has to be read from, so the engine's limit on
/// runs bounds this queue too.
#[derive(Clone)]
pub struct Mailbox(Arc<Mutex<Inner>>);

struct Inner {
    queue: VecDeque<Message>,
    /// Until the editor exits.
    waker: Option<Waker>,
    /// The open prompts, by run.
    asking: HashMap<u64, oneshot::Sender<Decision>>,
}

impl Inner {
    fn wake(&self) {
        if let Some(waker) = &self.waker {
            waker.wake();
        }
    }
}

impl Mailbox {
    pub fn new(waker: Waker) -> Self {
        let inner = Inner { queue: VecDeque::new(), waker: Some(waker), asking: HashMap::new() };
        Self(Arc::new(Mutex::new(inner)))
    }

    fn inner(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn post(&self, message: Message) {
        let mut inner = self.inner();
        inner.queue.push_back(message);
        if inner.queue.len() == 1 {
            inner.wake();
        }
    }

    /// Takes one message. Whoever handles it may wait for a later one, so the loop is woken again.
    pub fn take(&self) -> Option<Message> {
        let mut inner = self.inner();
        let message = inner.queue.pop_front();
        if !inner.queue.is_empty() {
            inner.wake();
        }
        message
    }

    pub fn answer(&self, id: u64, answer: Decision) {
        let asking = self.inner().asking.remove(&id);
        if let Some(asking) = asking {
            let _ = asking.send(answer);
        }
    }

    pub fn close(&self) {
        self.inner().waker = None;
    }
}

impl Approver for Mailbox {
    fn ask(&self, prompt: Prompt) -> BoxFuture<'static, Answer> {
        let decision = self.decide(prompt);
        Box::pin(async {
            if let Decision::Answer(answer) = decision.await { answer } else { Answer::Refuse }
        })
    }

    fn decide(&self, prompt: Prompt) -> BoxFuture<'static, Decision> {
        let (answer, answered) = oneshot::channel();
        let open = OpenPrompt(self.clone(), prompt.id);
        self.inner().asking.insert(prompt.id, answer);
        self.post(Message::Prompt(prompt));
        Box::pin(async move {
            let _open = open;
            answered.await.unwrap_or(Decision::Answer(Answer::Nobody))
        })
    }
}

/// Withdraws a prompt that is dropped unanswered.
struct OpenPrompt(Mailbox, u64);

impl Drop for OpenPrompt {
    fn drop(&mut self) {
        let unanswered = self.0.inner().asking.remove(&self.1).is_some();
        if unanswered {
            self.0.post(Message::Withdraw(self.1));
        }
    }
}
