//! What a kernel's messages show, as text and pictures.

use std::path::PathBuf;
use std::sync::Arc;

use runcode_jupyter::display::{Display, text};
use runcode_jupyter::wire::Incoming;
use serde_json::Value;

use crate::capture::{Capture, clean};
use crate::model::event::Stream;
use crate::model::result::RunResult;
use crate::os::workspace::Workspace;
use crate::process::artifacts::{IMAGES, keep_picture, value_text};

/// Past this much output an update is added to it, as replacing a part means writing all again.
const MAX_REWRITTEN_BYTES: usize = 128 << 10;

/// The payloads of one kind in a reply.
pub fn payloads<'a>(content: &'a Value, source: &'a str) -> impl Iterator<Item = &'a Value> {
    content["payload"].as_array().into_iter().flatten().filter(move |item| item["source"] == source)
}

/// The text of a message that is no display.
fn plain_text(incoming: &Incoming) -> Option<(Stream, String)> {
    let content = &incoming.content;
    let line = |value: &Value| text(value).map(|text| format!("{text}\n")).unwrap_or_default();
    Some(match incoming.kind() {
        "stream" if content["name"] == "stderr" => (Stream::Stderr, text(&content["text"])?.into()),
        "stream" => (Stream::Stdout, text(&content["text"])?.into()),
        "input_request" => (Stream::Stdout, text(&content["prompt"])?.into()),
        "execute_reply" => {
            let pages = payloads(content, "page").map(|page| line(&page["data"]["text/plain"]));
            (Stream::Stdout, pages.collect())
        }
        "error" => match (content["traceback"].as_array(), content["ename"].as_str()) {
            (Some(lines), _) if !lines.is_empty() => {
                (Stream::Stderr, lines.iter().map(line).collect())
            }
            (_, None | Some("")) => return None,
            (_, Some(name)) => (Stream::Stderr, format!("{name}: {}", line(&content["evalue"]))),
        },
        _ => return None,
    })
    .filter(|(_, text)| !text.is_empty())
}

/// Writes in pieces, as from a pipe, or each reader would copy all of a huge text.
fn write(stream: Stream, text: &str, capture: &mut Capture) {
    text.as_bytes().chunks(64 << 10).for_each(|piece| capture.push(stream, piece));
}

/// Shows a message that belongs to a run that has ended.
pub fn print_late(incoming: &Incoming, capture: &mut Capture) {
    if let Some((stream, text)) = plain_text(incoming) {
        write(stream, &text, capture);
    } else if incoming.kind().ends_with("display_data") {
        let Display { text, picture, warning } = Display::of(&incoming.content["data"]);
        let late =
            picture.map(|_| "a picture came after its run had ended, and is not shown".into());
        for line in text.into_iter().chain(late).chain(warning) {
            write(Stream::Stdout, &(line + "\n"), capture);
        }
    }
}

struct Piece {
    stream: Stream,
    text: String,
    /// By which the kernel can replace it.
    display_id: Option<String>,
}

/// One run's output, which the kernel can clear or update.
#[derive(Default)]
pub struct Shown {
    /// Has the value, the pictures and the warnings.
    pub result: RunResult,
    /// All of the text, until there is too much.
    pieces: Vec<Piece>,
    bytes: usize,
    /// The pictures that have a display id.
    pictures: Vec<(String, PathBuf)>,
    /// All is cleared when more comes.
    clears_next: bool,
}

impl Shown {
    pub fn take(&mut self, incoming: &Incoming, capture: &mut Capture, workspace: &Arc<Workspace>) {
        let (kind, content) = (incoming.kind(), &incoming.content);
        if kind == "clear_output" {
            self.clears_next = true;
            if content["wait"] != true {
                self.clear_if_due(capture);
            }
        } else if let Some((stream, text)) = plain_text(incoming) {
            self.add(Piece { stream, text, display_id: None }, capture);
        } else if kind.ends_with("display_data") || kind == "execute_result" {
            self.clear_if_due(capture);
            let Display { text, picture, warning } = Display::of(&content["data"]);
            warning.into_iter().for_each(|warning| self.warn(warning));
            let display_id = content["transient"]["display_id"].as_str().map(str::to_owned);
            let updated = display_id.as_deref().filter(|_| kind == "update_display_data");
            let has_picture = picture.is_some();
            self.show_picture(picture, display_id.as_deref(), updated.is_some(), workspace);
            if kind == "execute_result" {
                self.result.value = text.map(|text| value_text(clean(text.as_bytes()).as_bytes()));
                return;
            }
            let text = text.filter(|_| !has_picture).map(|text| text + "\n").unwrap_or_default();
            if !updated.is_some_and(|id| self.update(id, &text, capture)) {
                self.add(Piece { stream: Stream::Stdout, text, display_id }, capture);
            }
        }
    }

    pub fn warn(&mut self, warning: String) {
        if !self.result.warnings.contains(&warning) && self.result.warnings.len() < IMAGES {
            self.result.warnings.push(warning);
        }
    }

    fn clear_if_due(&mut self, capture: &mut Capture) {
        if std::mem::take(&mut self.clears_next) {
            capture.replace(&[]);
            (self.pieces, self.bytes, self.pictures) = Default::default();
            // An animation would otherwise fill the disk with its frames.
            self.result.images.drain(..).for_each(|path| drop(std::fs::remove_file(path)));
        }
    }

    fn add(&mut self, piece: Piece, capture: &mut Capture) {
        self.clear_if_due(capture);
        write(piece.stream, &piece.text, capture);
        self.bytes += piece.text.len() + size_of::<Piece>();
        if self.bytes <= MAX_REWRITTEN_BYTES {
            self.pieces.push(piece);
        } else {
            self.pieces = Vec::new();
        }
    }

    /// Replaces the text of a display, and says whether there was one to replace.
    fn update(&mut self, id: &str, text: &str, capture: &mut Capture) -> bool {
        let is_it = |piece: &Piece| piece.display_id.as_deref() == Some(id);
        if text.len() > MAX_REWRITTEN_BYTES || !self.pieces.iter().any(is_it) {
            return false;
        }
        self.pieces
            .iter_mut()
            .filter(|piece| is_it(piece))
            .for_each(|piece| piece.text = text.into());
        // Those who can't take text back get only what is new.
        write(Stream::Stdout, text, capture);
        let all: Vec<_> = self.pieces.iter().map(|it| (it.stream, it.text.as_bytes())).collect();
        capture.replace(&all);
        true
    }

    fn show_picture(
        &mut self,
        picture: Option<(&str, Vec<u8>)>,
        display_id: Option<&str>,
        is_update: bool,
        workspace: &Arc<Workspace>,
    ) {
        let is_replaced =
            |(id, _): &mut (String, PathBuf)| is_update && Some(id.as_str()) == display_id;
        for (_, old) in self.pictures.extract_if(.., is_replaced) {
            self.result.images.retain(|path| *path != old);
            drop(std::fs::remove_file(old));
        }
        let Some((extension, bytes)) = picture else { return };
        let count = self.result.images.len();
        if count >= IMAGES {
            return self.warn(format!("only the first {IMAGES} pictures were kept"));
        }
        keep_picture(&bytes[..], extension, workspace, &mut self.result);
        let kept = display_id.map(str::to_owned).zip(self.result.images.get(count).cloned());
        self.pictures.extend(kept);
    }
}
