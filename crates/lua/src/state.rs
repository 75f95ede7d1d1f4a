//! What the editor's thread keeps: the engine, and a handle for each run and call that Lua knows.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;

use mlua::{FromLua, Lua, Table, Value};
use runcode_engine::tools::Call;
use runcode_engine::{
    Caller, Context, Engine, Env, Feed, FrameReader, Run, Size, TextReader, Watch,
};

use crate::environment::Environment;
use crate::mailbox::{Mailbox, Message, PendingAnswer};

pub struct State {
    pub engine: Engine,
    pub mailbox: Mailbox,
    /// The tool calls that have no reply yet, by number.
    pub tool_calls: RefCell<HashMap<u64, Call>>,
    /// The watch of each buffer that has one.
    pub watches: RefCell<HashMap<u64, Watch>>,
    environment: RefCell<Environment>,
    runs: RefCell<HashMap<u64, TrackedRun>>,
    last_call_number: Cell<u64>,
}

struct TrackedRun {
    run: Run,
    readers: Readers,
}

/// A feed for each way in which Lua wants a run's output.
#[derive(Default)]
pub struct Readers {
    pub text: Option<(Feed, TextReader)>,
    pub frames: Option<(Feed, FrameReader)>,
    pub bytes: Option<Feed>,
    pub raw: Option<Feed>,
}

/// Who asks from where, and in which forms they want the output: `runcode.CallerContext`.
pub struct CallerContext {
    caller: Caller,
    root: PathBuf,
    folder: Option<PathBuf>,
    server: Option<PathBuf>,
    columns: Option<u16>,
    replaces: Option<u64>,
    /// The editor will run the code in itself.
    pub in_editor: bool,
    text: bool,
    frames: bool,
    bytes: bool,
    raw: bool,
}

impl FromLua for CallerContext {
    fn from_lua(value: Value, lua: &Lua) -> mlua::Result<Self> {
        let table = Table::from_lua(value, lua)?;
        let is_user = table.get::<Option<String>>("caller")?.as_deref() == Some("user");
        Ok(Self {
            caller: if is_user { Caller::User } else { Caller::Agent },
            root: table.get("root")?,
            folder: table.get("folder")?,
            server: table.get("server")?,
            columns: table.get("columns")?,
            replaces: table.get("replaces")?,
            in_editor: table.get("in_editor")?,
            text: table.get("text")?,
            frames: table.get("frames")?,
            bytes: table.get("bytes")?,
            raw: table.get("raw")?,
        })
    }
}

impl State {
    pub fn new(engine: Engine, mailbox: Mailbox) -> Self {
        Self {
            engine,
            mailbox,
            tool_calls: RefCell::default(),
            watches: RefCell::default(),
            environment: RefCell::default(),
            runs: RefCell::default(),
            last_call_number: Cell::default(),
        }
    }

    /// The engine's context for a caller, and the readers of the output that it wants.
    pub fn context(&self, caller: CallerContext) -> (Context, Readers) {
        let mut context = Context::new(caller.caller, caller.root, Env::new());
        context.env = self.environment.borrow_mut().now(caller.server);
        (context.folder, context.replaces) = (caller.folder, caller.replaces);
        context.size = caller.columns.map(|columns| Size { columns, rows: 24 });
        let mut attach = |feed: Feed| {
            context.feeds.push(feed.clone());
            feed
        };
        let readers = Readers {
            text: caller.text.then(|| (attach(Feed::lossless()), TextReader::default())),
            frames: caller.frames.then(|| (attach(Feed::lossy()), FrameReader::default())),
            bytes: caller.bytes.then(|| attach(Feed::lossless())),
            raw: caller.raw.then(|| attach(Feed::lossless())),
        };
        let mailbox = self.mailbox.clone();
        context.on_event = Some(Box::new(move |id, event| mailbox.post(Message::Event(id, event))));
        (context, readers)
    }

    /// A number for a call whose answer comes through the mailbox.
    pub fn next_call_number(&self) -> u64 {
        self.last_call_number.set(self.last_call_number.get() + 1);
        self.last_call_number.get()
    }

    /// For a slow function: the number that it returns at once, and the way to answer under it.
    pub fn answer_later(&self) -> (u64, PendingAnswer) {
        let number = self.next_call_number();
        (number, PendingAnswer { mailbox: self.mailbox.clone(), number })
    }

    /// Keeps a run until Lua forgets it, and gives its id.
    pub fn track(&self, run: Run, readers: Readers) -> u64 {
        let id = run.id();
        self.runs.borrow_mut().insert(id, TrackedRun { run, readers });
        id
    }

    pub fn forget(&self, id: u64) {
        self.runs.borrow_mut().remove(&id);
    }

    pub fn run(&self, id: u64) -> Option<Run> {
        self.runs.borrow().get(&id).map(|tracked| tracked.run.clone())
    }

    /// `read` must not call Lua, where a finalizer could call this module while the runs are borrowed.
    pub fn read<T>(&self, id: u64, read: impl FnOnce(&mut Readers) -> Option<T>) -> Option<T> {
        read(&mut self.runs.borrow_mut().get_mut(&id)?.readers)
    }
}
