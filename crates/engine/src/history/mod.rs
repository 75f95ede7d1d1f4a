//! The record of past requests. A thread of its own writes it, so that no run waits for the disk.

mod entry;
mod file;
mod other_fields;
mod piped;
#[cfg(test)]
mod tests;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use runcode_base::sync::lock;

pub use self::entry::HistoryEntry;
use crate::model::checked::CheckedRequest;
use crate::model::destination::Destination;
use crate::model::plan::Plan;
use crate::model::result::{RunResult, Status};

/// If the disk stalls until this many entries are waiting, later ones are dropped.
const QUEUE_LENGTH: usize = 1024;
/// Trimming reads and rewrites the file, so it is put off until no entry has come for this long,
/// a flush is asked for, or [`QUEUE_LENGTH`] entries have been written.
const IDLE_BEFORE_TRIM: Duration = Duration::from_millis(500);
/// The writer rests for this long after a write, so that a burst of runs shares the next one.
const PAUSE: Duration = Duration::from_millis(5);
/// The longest that an exit or a listing waits for entries to be written.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

enum WriterMessage {
    Add {
        entry: Box<HistoryEntry>,
        max_entries: u64,
    },
    /// The writer drops this sender once it has dealt with all earlier messages.
    Flush(mpsc::Sender<()>),
}

pub(crate) struct History {
    path: Option<PathBuf>,
    /// The queue to the writer thread, which is started for the first entry.
    writer: OnceLock<SyncSender<WriterMessage>>,
    /// Held from a run's end until it is recorded, so that a listing has every run that has ended.
    pub recording: Mutex<()>,
    /// Why the last write failed.
    failure: Arc<Mutex<Option<io::Error>>>,
}

impl History {
    pub fn new(state: Option<&Path>) -> Self {
        let path = state.map(|state| state.join("history.jsonl"));
        Self { path, writer: OnceLock::new(), recording: Mutex::default(), failure: Arc::default() }
    }

    /// Records a request that has ended. Left out are a dry run and a look, as they run nothing;
    /// tests whose file was not saved, as they are requested again once it is; and input for a
    /// running program, as input is never kept.
    pub fn record(&self, checked: &CheckedRequest, plan: Option<&Plan>, result: &RunResult) {
        let options = &checked.settings.options.history;
        let is_enabled = options.enabled && options.max_entries > 0;
        let is_input = matches!(checked.destination, Destination::Input(_));
        let is_run = result.status != Status::DryRun
            && !is_input
            && !result.unsaved
            && !checked.is_watched
            && !checked.is_in_editor
            && !checked.only_looks();
        let Some(path) = self.path.as_ref().filter(|_| is_enabled && is_run) else { return };
        let writer = self.writer.get_or_init(|| {
            let (sender, messages) = mpsc::sync_channel(QUEUE_LENGTH);
            let path = path.clone();
            let failure = Arc::clone(&self.failure);
            let thread = std::thread::Builder::new().name("runcode-history".into());
            if let Err(error) = thread.spawn(move || run_writer(&path, &messages, &failure)) {
                *lock(&self.failure) = Some(error);
            }
            sender
        });
        let entry = Box::new(HistoryEntry::new(checked, plan, result));
        let _ = writer.try_send(WriterMessage::Add { entry, max_entries: options.max_entries });
    }

    /// The last `max_entries` entries, newest first. It fails once after an entry could not be
    /// written.
    pub fn read(&self, max_entries: u64) -> io::Result<Vec<HistoryEntry>> {
        let Some(path) = &self.path else { return Ok(Vec::new()) };
        self.flush();
        let entries = match lock(&self.failure).take() {
            Some(error) => Err(error),
            None => file::read(path, max_entries),
        };
        entries
            .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
    }

    /// Waits until what has been recorded is in the file.
    pub fn flush(&self) {
        drop(lock(&self.recording));
        let Some(writer) = self.writer.get() else { return };
        let (done, wait) = mpsc::channel();
        drop(writer.try_send(WriterMessage::Flush(done)));
        let _ = wait.recv_timeout(FLUSH_TIMEOUT);
    }
}

/// Appends the entries that are waiting, and trims the file once they stop coming.
fn run_writer(path: &Path, messages: &Receiver<WriterMessage>, failure: &Mutex<Option<io::Error>>) {
    let (mut untrimmed, mut trim_to) = (0, 0);
    loop {
        let patience = if untrimmed > 0 { IDLE_BEFORE_TRIM } else { Duration::MAX };
        let first = match messages.recv_timeout(patience) {
            Err(RecvTimeoutError::Disconnected) if untrimmed == 0 => return,
            first => first.ok(),
        };
        let is_idle = first.is_none();
        let (mut entries, mut flushes) = (Vec::new(), Vec::new());
        for message in first.into_iter().chain(messages.try_iter()).take(QUEUE_LENGTH) {
            match message {
                WriterMessage::Add { entry, max_entries } => {
                    entries.push(entry.masked());
                    trim_to = max_entries;
                }
                WriterMessage::Flush(done) => flushes.push(done),
            }
        }
        if !entries.is_empty() {
            *lock(failure) = file::append(path, &entries).err();
            untrimmed += entries.len();
        }
        if untrimmed >= QUEUE_LENGTH || untrimmed > 0 && (is_idle || !flushes.is_empty()) {
            untrimmed = 0;
            if let Err(error) = file::trim(path, trim_to) {
                lock(failure).get_or_insert(error);
            }
        }
        if flushes.is_empty() {
            std::thread::sleep(PAUSE);
        }
    }
}
