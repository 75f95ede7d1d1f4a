//! Tracing: each line's first values and how often it ran, and the variables after an error.
//!
//! A *probe* is code beside one statement or header. Python's driver adds its own to the syntax tree. For
//! the other languages `probes.rs` adds them as text, on the same lines.
//!
//! A driver appends to [`TRACE_FILE`] as things happen, so a crash loses no value. Its records are like
//! those of [`crate::look`], and probes are numbered from 0:
//!
//! | Record | Meaning |
//! |---|---|
//! | `probes`, their places | For each `FIRST:LAST`, its lines, and perhaps `:N` if it has probe N's count |
//! | `value`, a probe, a text | One of its first values |
//! | `count`, a probe, a number | It has run at least so often. These come at ever longer intervals |
//! | `end`, all counts | The run has ended, and these are exact |
//!
//! [`LOCALS_FILE`] has a record for each variable: its name, its type and a preview.

mod reading;

use runcode_source::program::Program;

pub use self::reading::{TracedLine, read, read_locals};
use crate::commands::has_driver;
use crate::fragment::Fragment;
use crate::probes::{self, Tracing};
use crate::table::Language;

/// If a run's folder has this file, the run is traced.
pub const TRACE_FILE: &str = "runcode_trace";
/// A driver writes this after an uncaught error.
pub const LOCALS_FILE: &str = "runcode_locals";
/// If a run's folder has this file, with the language's name in it, the driver loads itself and then
/// waits for one byte of input. Only then does it read its other files.
pub const STANDBY_FILE: &str = "runcode_standby";

/// Names in a run's folder, and what to write there.
pub type Files = Vec<(String, String)>;

/// Why a language's code can't be traced, if it can't.
pub fn obstacle(language: &Language) -> Option<String> {
    let name = language.name();
    if language.spec.and_then(|spec| spec.tracing).is_none() {
        return Some(format!("{name} can't be traced; python, javascript, typescript and lua can"));
    }
    (!has_driver(language) || language.compile.is_some())
        .then(|| format!("languages.{name}.run must name the usual interpreter, and {{file}}"))
}

/// There are none if the parser can't read the code.
fn files(language: &Language, text: &str, valued: Option<&str>) -> Option<Files> {
    let spec = language.spec?;
    let Tracing::Text(rules) = spec.tracing? else {
        return Some(vec![(TRACE_FILE.into(), String::new())]);
    };
    let traced = probes::add(spec.grammar?, rules, text, valued)?;
    Some(vec![
        (TRACE_FILE.into(), traced.header),
        ("runcode_traced".into(), traced.text),
        ("runcode_traced_valued".into(), traced.valued.unwrap_or_default()),
    ])
}

/// Makes a program a traced one, unless the parser can't read its code.
pub fn add_to(program: &mut Program, language: &Language) {
    let named = |wanted: &str| program.files.iter().find(|(name, _)| name == wanted);
    let text = program.files.first().map_or("", |(_, text)| text);
    let more = files(language, text, named("runcode_valued").map(|(_, text)| text.as_str()));
    program.files.extend(more.unwrap_or_default());
}

/// The files that a session needs before the request for a traced run.
pub fn files_for(fragment: &Fragment, language: &Language) -> Option<Files> {
    let rewrite = language.spec?.session?.rewrite;
    files(language, &rewrite(&fragment.text), fragment.valued.as_deref().map(rewrite).as_deref())
}

/// The files with which the language's interpreter waits for its code.
pub fn standby_files(language: &Language) -> Files {
    let drivers = language.spec.map_or(&[][..], |spec| spec.files).iter().copied();
    let all = drivers.chain([(STANDBY_FILE, language.name())]);
    all.map(|(name, text)| (name.to_owned(), text.to_owned())).collect()
}
