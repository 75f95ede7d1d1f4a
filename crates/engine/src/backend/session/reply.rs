//! A driver's replies, as [`runcode_languages::session`] describes them.

use std::collections::VecDeque;

use crate::backend::resident::code::parse_answer;
use crate::process::artifacts::value_text;

/// A field is cut here, which is past what a result keeps of a value.
const LONGEST_FIELD: usize = 2 << 20;
/// The most exit codes of one pipeline that are kept.
const MAX_PIPELINE: usize = 64;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub word: Word,
    pub status: i32,
    /// The driver's working folder. Empty if that has been removed.
    pub cwd: String,
    pub value: Option<String>,
}

/// What a reply says.
#[derive(Debug, Default, PartialEq, Eq)]
pub enum Word {
    /// The driver takes requests. Only a shell gives the details.
    Ready { dialect: Dialect, shadowed: bool },
    /// A run's code has begun.
    Started,
    /// It has ended. Only a shell gives the details.
    Done(AfterCode),
    /// SQL has had no error. `Done` follows.
    Succeeded,
    /// It has ended, and left pictures.
    Drew,
    /// For each name that the driver was asked about, whether it has it.
    Has(Vec<bool>),
    /// A shell has taken a run's pipes, folder and variables.
    Connected,
    /// It could not take them.
    Refused,
    /// It has let go of the pipes.
    Closed,
    /// No driver says this, but code can write to the driver's pipe.
    #[default]
    Unknown,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Posix,
    Bash,
    Zsh,
}

/// The state that some code has left a shell in.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct AfterCode {
    /// `set -x` is on.
    pub tracing: bool,
    /// There is a function named `command`, or in zsh `builtin`.
    pub shadowed: bool,
    /// The exit codes of the last pipeline.
    pub pipeline: Vec<u8>,
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        let mut parts = text.split(' ');
        match parts.next().unwrap_or_default() {
            "ready" => Self::Ready {
                dialect: match parts.next() {
                    Some("bash") => Dialect::Bash,
                    Some("zsh") => Dialect::Zsh,
                    _ => Dialect::Posix,
                },
                shadowed: parts.next() == Some("1"),
            },
            "started" => Self::Started,
            "done" => Self::Done(AfterCode {
                tracing: parts.next().is_some_and(|flags| flags.contains('x')),
                shadowed: parts.next() == Some("1"),
                pipeline: parts.flat_map(str::parse).take(MAX_PIPELINE).collect(),
            }),
            "succeeded" => Self::Succeeded,
            "drew" => Self::Drew,
            "has" => Self::Has(parse_answer(parts.next().unwrap_or_default())),
            "connected" => Self::Connected,
            "refused" => Self::Refused,
            "closed" => Self::Closed,
            _ => Self::Unknown,
        }
    }
}

/// Finds the replies in a stream.
#[derive(Default)]
pub struct Replies {
    fields: [Vec<u8>; 4],
    /// The index of the field that is being read.
    current: usize,
    /// The replies that are complete, oldest first.
    pub whole: VecDeque<Reply>,
}

impl Replies {
    pub fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == 0) {
            let ended = piece.strip_suffix(&[0]);
            let field = &mut self.fields[self.current];
            field.extend(ended.unwrap_or(piece).iter().take(LONGEST_FIELD - field.len()));
            if ended.is_some() {
                self.end_field();
            }
        }
    }

    fn end_field(&mut self) {
        self.current += 1;
        if self.current < self.fields.len() {
            return;
        }
        self.current = 0;
        let [word, status, cwd, value] = std::mem::take(&mut self.fields);
        let text = String::from_utf8_lossy;
        self.whole.push_back(Reply {
            word: Word::from(&*text(&word)),
            status: text(&status).parse().unwrap_or(1),
            cwd: text(cwd.strip_suffix(b"\n").unwrap_or(&cwd)).into_owned(),
            value: value.strip_prefix(b"=").map(value_text),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_split_gives_the_same_replies() {
        let stream = "started\x000\0/a\n\0\0done\x003\0/b\0=é\n\0done\0x\0\0=\0".as_bytes();
        let reply = |word: &str, status, cwd: &str, value: Option<&str>| Reply {
            word: word.into(),
            status,
            cwd: cwd.into(),
            value: value.map(Into::into),
        };
        let expected = [
            reply("started", 0, "/a", None),
            reply("done", 3, "/b", Some("é\n")),
            reply("done", 1, "", Some("")),
        ];
        for size in 1..=stream.len() {
            let mut replies = Replies::default();
            stream.chunks(size).for_each(|chunk| replies.push(chunk));
            assert_eq!(replies.whole, expected, "{size}");
        }
    }

    #[test]
    fn a_word_brings_its_details() {
        assert_eq!(
            Word::from("ready zsh 1"),
            Word::Ready { dialect: Dialect::Zsh, shadowed: true }
        );
        assert_eq!(Word::from("has 101"), Word::Has(vec![true, false, true]));
        // A shell with no flags set leaves their place empty.
        let after = AfterCode { tracing: false, shadowed: true, pipeline: vec![0, 141] };
        assert_eq!(Word::from("done  1 0 141"), Word::Done(after));
        assert_eq!(Word::from("101"), Word::Unknown);
    }

    #[test]
    fn an_endless_field_is_cut() {
        let mut replies = Replies::default();
        replies.push(b"done\x000\0/\0=");
        replies.push(&vec![b'x'; 2 * LONGEST_FIELD]);
        assert_eq!(replies.fields[3].len(), LONGEST_FIELD);
        replies.push(b"\0");
        assert!(replies.whole[0].value.as_ref().is_some_and(|text| text.ends_with("1 MiB]")));
    }
}
