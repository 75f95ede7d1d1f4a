//! Making the reply about a run: its output, how it stands, and no more than a client takes.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use base64::Engine as _;
use runcode_base::sync::unblock;
use serde_json::{Value, json};

use super::excerpt::Excerpt;
use super::pictures::{self, Shown};
use super::reply::{Content, LONGEST_JSON, ROOM, Reply};
use super::text::{self, short_list, shorten};
use super::traces;
use crate::capture::Position;
use crate::model::event::Stream;
use crate::model::result::{RunResult, Status, exit_message};
use crate::run::background::BackgroundRun;

/// The fields of a reply that have each stream.
const STREAM_FIELDS: [&str; 2] = ["output", "error"];

/// A reply while it is being made.
pub(super) struct Replier {
    pub body: Value,
    pub is_error: bool,
    /// For a stream that may be too long. It takes the place of the stream's field.
    excerpts: [Option<Excerpt>; 2],
    /// Follows the errors, where a client that shows only those will see it.
    ending: Option<String>,
    images: Vec<Vec<u8>>,
}

impl Replier {
    pub fn new(output: &str, error: &str) -> Self {
        let body = json!({ "output": output, "error": error });
        Self { body, is_error: false, excerpts: [None, None], ending: None, images: Vec::new() }
    }

    /// With all of the output that the caller has not been given.
    pub async fn with_unread(entry: &BackgroundRun) -> Self {
        let [from, to] = entry.take_unread();
        let mut replier = Self::new("", "");
        replier.read_excerpts(entry, from, to).await;
        replier
    }

    async fn read_excerpts(
        &mut self,
        entry: &BackgroundRun,
        from: [Position; 2],
        to: [Position; 2],
    ) {
        let transcript = Arc::clone(&entry.transcript);
        let read = move |stream| {
            Some(Excerpt::of(&transcript, stream, from[stream as usize], to[stream as usize]))
        };
        self.excerpts = unblock(move || Stream::BOTH.map(read)).await;
    }

    /// With all of the output of a run that has ended, and its result.
    pub async fn with_whole(entry: &BackgroundRun, result: &RunResult) -> Self {
        let mut replier = Self::new(&result.stdout, &result.stderr);
        replier.add_state(entry, Some(result)).await;
        if replier.fits() {
            entry.take_unread();
            return replier;
        }
        let ends = entry.transcript.ends();
        replier.read_excerpts(entry, Default::default(), ends).await;
        replier.body["log_path"] = json!(result.log_path.clone().or_else(|| log(entry, result)));
        // After `server &` the next read is for what is new. Otherwise it pages through all.
        if entry.has_leftovers() {
            entry.take_unread();
        }
        replier
    }

    /// Adds the result, or without one that the run goes on.
    pub async fn add_state(&mut self, entry: &BackgroundRun, result: Option<&RunResult>) {
        let Some(result) = result else {
            self.body["status"] = "running".into();
            return;
        };
        entry.end_reported.store(true, Ordering::Relaxed);
        self.body["left_running"] = json!(entry.has_leftovers().then_some(true));
        self.add_result(result).await;
    }

    /// Adds a result, but for its output.
    pub async fn add_result(&mut self, result: &RunResult) {
        let body = &mut self.body;
        self.is_error =
            matches!(result.status, Status::Timeout | Status::Denied | Status::Cancelled);
        match result.message.as_deref().map(|message| shorten(message, 1000)) {
            message if self.is_error => self.ending = message,
            // The bare exit code is there already.
            message if message == result.exit_code.map(exit_message) => {}
            message => body["message"] = json!(message),
        }
        body["status"] = json!(result.status);
        (body["exit_code"], body["signal"]) = (json!(result.exit_code), json!(result.signal));
        (body["value"], body["edited"]) = (json!(result.value), json!(result.edited));
        if result.edited.is_some() {
            body["note"] =
                "The person changed your text at the prompt, to what is in `edited`.".into();
        }
        let paths = result.images.clone();
        let Shown { files, mut notes } = match paths.is_empty() {
            true => Shown::default(),
            false => unblock(move || pictures::choose(&paths)).await,
        };
        self.images = files;
        // A long list loses its end, so the lines about single pictures come last.
        let details = notes.split_off(notes.len().min(1));
        if result.status == Status::Timeout {
            notes.insert(
                0,
                "for longer, give a larger timeout_ms, or wait_ms and then readOutput".into(),
            );
        }
        let warnings = [notes, result.warnings.clone(), details].concat();
        if !warnings.is_empty() {
            body["warnings"] = short_list(&warnings);
        }
        if let Some(files) = &result.changed_files {
            body["changed_files"] = short_list(files);
        }
        traces::add(result, body);
    }

    /// Whether nothing has to be cut.
    pub fn fits(&self) -> bool {
        /// For the id, and for the blanks between fields.
        const SPARE: usize = 100;
        let size_of = |excerpt: &Excerpt| excerpt.whole().map_or(LONGEST_JSON, text::size);
        let excerpts: usize = self.excerpts.iter().flatten().map(size_of).sum();
        let ending = self.ending.as_deref().map_or(0, text::size);
        self.body.to_string().len() + excerpts + ending + SPARE <= LONGEST_JSON
    }

    pub fn finish(mut self) -> Reply {
        if self.fits() {
            for (field, excerpt) in STREAM_FIELDS.into_iter().zip(&self.excerpts) {
                if let Some(whole) = excerpt.as_ref().and_then(Excerpt::whole) {
                    self.body[field] = whole.into();
                }
            }
        } else {
            self.cut();
        }
        if let (Value::String(error), Some(ending)) = (&mut self.body["error"], self.ending) {
            let gap = if error.is_empty() || error.ends_with('\n') { "" } else { "\n" };
            *error += &format!("{gap}{ending}");
        }
        let mut reply = Reply::of(&self.body, self.is_error);
        reply.content.extend(self.images.into_iter().map(image));
        reply
    }

    /// Shares the room between the long fields, so that the shorter ones stay whole.
    fn cut(&mut self) {
        let Self { body, excerpts, .. } = self;
        let render = |body: &Value, field: &str, room: usize| {
            let stream = STREAM_FIELDS.iter().position(|name| *name == field);
            match stream.and_then(|index| excerpts[index].as_ref()) {
                Some(excerpt) => Some(excerpt.render(room)),
                None => Some(shorten(body[field].as_str()?, room)),
            }
        };
        let size_of = |field| Some((text::size(&render(body, field, LONGEST_JSON)?), field));
        let mut fields: Vec<_> =
            ["output", "error", "value", "edited"].into_iter().filter_map(size_of).collect();
        fields.sort_unstable();
        let lists = ["warnings", "changed_files"].iter().chain(&traces::FIELDS);
        let mut room = ROOM.saturating_sub(lists.map(|list| body[list].to_string().len()).sum());
        for (index, (_, field)) in fields.iter().enumerate() {
            let shown = render(body, field, room / (fields.len() - index)).unwrap_or_default();
            room = room.saturating_sub(text::size(&shown));
            body[field] = shown.into();
        }
        body["truncated"] = true.into();
    }
}

/// Writes the texts of a result that is too long for a reply, though not for the result itself.
fn log(entry: &BackgroundRun, result: &RunResult) -> Option<PathBuf> {
    let mut log = entry.workspace().keep("log").ok()?;
    let streams = [&result.stdout, &result.stderr].into_iter();
    let mut texts = streams.chain(&result.value).chain(&result.edited);
    texts.try_for_each(|text| log.write_all(text.as_bytes())).ok()?;
    Some(log.finish())
}

fn image(file: Vec<u8>) -> Content {
    let mime_type = if pictures::is_jpeg(&file) { "image/jpeg" } else { "image/png" }.into();
    Content::Image { data: base64::engine::general_purpose::STANDARD.encode(file), mime_type }
}
