//! What the editor's thread keeps: the engine, and a handle for each run and call that Lua knows.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;

use mlua::{FromLua, Lua, Table, Value};
use runcode_engine::tools::Call;
use runcode_engine::{Caller, Context, Engine, Env, Feed, FrameReader, Run, TextReader};

use crate::environment::Environment;
use crate::mailbox::{Mailbox, Message};

pub struct State {
    pub engine: Engine,
    pub mailbox: Mailbox,
    pub environment: RefCell<Environment>,
    pub runs: RefCell<HashMap<u64, Entry>>,
    pub calls: RefCell<HashMap<u64, Call>>,
    pub last_call: Cell<u64>,
}

pub struct Entry {
    pub run: Run,
    pub readers: Readers,
}

/// A feed for each way in which Lua wants a run's output.
#[derive(Default)]
pub struct Readers {
    pub text: Option<(Feed, TextReader)>,
    pub frames: Option<(Feed, FrameReader)>,
    pub bytes: Option<Feed>,
    pub raw: Option<Feed>,
}

/// `runcode.native.Setting`.
pub struct Setting {
    caller: Caller,
    root: PathBuf,
    folder: Option<PathBuf>,
    server: Option<PathBuf>,
    text: bool,
    frames: bool,
    bytes: bool,
    raw: bool,
}

impl FromLua for Setting {
    fn from_lua(value: Value, lua: &Lua) -> mlua::Result<Self> {
        let table = Table::from_lua(value, lua)?;
        let is_user = table.get::<Option<String>>("caller")?.as_deref() == Some("user");
        Ok(Self {
            caller: if is_user { Caller::User } else { Caller::Agent },
            root: table.get("root")?,
            folder: table.get("folder")?,
            server: table.get("server")?,
            text: table.get("text")?,
            frames: table.get("frames")?,
            bytes: table.get("bytes")?,
            raw: table.get("raw")?,
        })
    }
}

impl State {
    pub fn context(&self, setting: Setting) -> (Context, Readers) {
        let mut context = Context::new(setting.caller, setting.root, Env::new());
        context.env = self.environment.borrow_mut().now(setting.server);
        context.folder = setting.folder;
        let mut feed = |wanted: bool, make: fn() -> Feed| {
            wanted.then(make).inspect(|feed| context.feeds.push(feed.clone()))
        };
        let readers = Readers {
            text: feed(setting.text, Feed::lossless).map(|feed| (feed, TextReader::default())),
            frames: feed(setting.frames, Feed::lossy).map(|feed| (feed, FrameReader::default())),
            bytes: feed(setting.bytes, Feed::lossless),
            raw: feed(setting.raw, Feed::lossless),
        };
        let mailbox = self.mailbox.clone();
        context.on_event = Some(Box::new(move |id, event| mailbox.post(Message::Event(id, event))));
        (context, readers)
    }

    /// A number for a call whose answer comes through the mailbox.
    pub fn next_call(&self) -> u64 {
        self.last_call.set(self.last_call.get() + 1);
        self.last_call.get()
    }

    pub fn keep(&self, run: Run, readers: Readers) -> u64 {
        let id = run.id();
        self.runs.borrow_mut().insert(id, Entry { run, readers });
        id
    }

    pub fn run(&self, id: u64) -> Option<Run> {
        self.runs.borrow().get(&id).map(|entry| entry.run.clone())
    }

    /// `read` must not call Lua: a finalizer there could come back in.
    pub fn read<T>(&self, id: u64, read: impl FnOnce(&mut Readers) -> Option<T>) -> Option<T> {
        read(&mut self.runs.borrow_mut().get_mut(&id)?.readers)
    }
}
