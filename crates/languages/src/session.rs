//! Interpreters that stay alive between runs.
//!
//! | Driver | Requests | Replies | A run's pipes |
//! |---|---|---|---|
//! | Python, Lua | A socket, as its standard input | The same socket | Passed with the request |
//! | Node | A pipe, as its standard input | [`REPLIES`] | Named in the request |
//! | Ruby | [`REQUESTS`] | [`REPLIES`] | Named in the request |
//! | R, Julia | [`REQUESTS`] | [`REPLIES`] | Only the input, which is named |
//! | Shell | [`REQUESTS`], as its script | [`REPLIES`] | Named in the request |
//! | SQL | A pipe, as its standard input | Marked lines of its output | None: see [`sql`] |
//!
//! Most can't receive descriptors, so they open named pipes in [`Site::dir`]. On macOS neither
//! kqueue nor `poll` tells of a named pipe's end, or of a large write to it, so a driver must not
//! wait for either in that way.
//!
//! A reply is four fields, each ended by a NUL: a word, an exit code, the driver's folder and a value.
//! The word is `ready` once, then for each run `started` and `done`, or `drew` if it left pictures. A
//! value that exists begins with `=`.
//!
//! A request to a shell is a line of shell. Any other is its length, a newline, and fields with NULs
//! between them: see [`Fragment::request`]. SIGINT interrupts a run and is harmless between runs.
//! Drivers that can't act on a signal while they are busy also get a byte on [`INTERRUPTS`]:
//! the number of the request, modulo 256.
//!
//! Between runs a driver can be asked which names it has: see [`names_request`]. A look at its
//! variables is a run: see [`look_request`].

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

use runcode_source::error::Error;
use runcode_source::errors::{ErrorMap, Rewrite, RewriteRules};
use runcode_source::program::{Origin, Program, Site, quote};
use runcode_source::source::LineMap;

use crate::commands::has_driver;
use crate::fragment::Fragment;
use crate::languages::BUILTIN;
pub use crate::languages::shell::{
    SESSION_DIALECTS as SHELL_DIALECTS, SESSION_FUNCTIONS as SHELL_DRIVER,
};
pub use crate::languages::sql::look::code as sql_look;
pub use crate::languages::sql::session as sql;
use crate::look::Query;
use crate::plan::prepare;
pub use crate::spec::{Channel, Protocol, Speech};
use crate::spec::{SHELL_LINES, SessionSpec, Start};
use crate::table::Language;

/// The named pipe of requests.
pub const REQUESTS: &str = "runcode_requests";
/// The named pipe of replies.
pub const REPLIES: &str = "runcode_replies";
/// The named pipe for a run's input.
pub const INPUT: &str = "runcode_stdin";
/// The named pipe that tells a driver of an interrupt.
pub const INTERRUPTS: &str = "runcode_interrupts";
/// The file from which a shell takes a run's code.
pub const SHELL_CODE: &str = "runcode_code";
/// The request that makes a shell send the reply, if any, that it could not send while [`REPLIES`]
/// was missing.
pub const SHELL_REPEAT: &str = "\\__runcode_repeat\n";

fn session_of(language: &Language) -> Option<&'static SessionSpec> {
    language.spec.filter(|_| language.compile.is_none())?.session
}

impl Protocol {
    /// That of the POSIX shells.
    pub const SHELL: Self = SHELL_LINES;

    /// The language's, if it has sessions.
    pub fn of(language: &Language) -> Option<Self> {
        Some(session_of(language)?.protocol)
    }
}

/// Whether the language has sessions, and its command, which the person may have changed, allows
/// for one.
pub fn is_possible(language: &Language) -> bool {
    session_of(language).is_some_and(|session| match session.start {
        Start::Replacing(_) => has_driver(language),
        Start::ReadingRequests => language.run.iter().any(|word| word.ends_with("{file}")),
        Start::With(command) => command(&language.run).is_some(),
    })
}

/// The program that starts an interpreter, if the language's command allows for that.
pub fn program(
    language: &Language,
    origin: Option<&Origin>,
    site: &Site,
) -> Result<Option<Program>, Error> {
    let mut program = prepare(language, "", origin, site)?;
    let Some(session) = session_of(language) else { return Ok(None) };
    let run = match (&session.start, session.files.first()) {
        (Start::With(command), _) => command(&program.run),
        (Start::Replacing(one_off), Some((first, _))) => replaced(&program.run, one_off, first),
        _ => replaced(&program.run, &format!("snippet.{}", language.extension), REQUESTS),
    };
    let Some(run) = run else { return Ok(None) };
    program.run = run;
    // The one-off driver stays, for the copies that the code starts of itself.
    let drivers = language.spec.map_or(&[][..], |spec| spec.files);
    program.files = (drivers.iter().chain(session.files))
        .map(|&(name, text)| (name.into(), text.into()))
        .collect();
    if Driver::of(language) == Some(Driver::Node) {
        add_node_option(&mut program, site);
    }
    Ok(Some(program))
}

/// The command with `new` in place of the file that is named `old`.
fn replaced(words: &[String], old: &str, new: &str) -> Option<Vec<String>> {
    let mut words = words.to_vec();
    let word = words.iter_mut().find(|word| Path::new(word).ends_with(old))?;
    word.replace_range(word.len() - old.len().., new);
    Some(words)
}

/// Four of the drivers. [`Protocol::of`] knows all languages that have sessions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// Python's driver.
    Python,
    /// The driver of JavaScript and TypeScript.
    Node,
    /// Lua's driver, which runs in Neovim.
    Lua,
    /// The driver of the POSIX shells.
    Shell,
}

impl Driver {
    /// The language's driver, if it has one of these.
    pub fn of(language: &Language) -> Option<Self> {
        match language.spec?.name {
            _ if Protocol::of(language)?.speech == Speech::Shell => Some(Self::Shell),
            "python" => Some(Self::Python),
            "javascript" | "typescript" => Some(Self::Node),
            "lua" => Some(Self::Lua),
            _ => None,
        }
    }

    /// The same as [`program`].
    pub fn program(
        self,
        language: &Language,
        origin: Option<&Origin>,
        site: &Site,
    ) -> Result<Option<Program>, Error> {
        program(language, origin, site)
    }
}

/// Adds the option that lets Node's driver stop a busy callback. The driver removes it from
/// `NODE_OPTIONS` again, so that children don't inherit it.
fn add_node_option(program: &mut Program, site: &Site) {
    const NAME: &str = "NODE_OPTIONS";
    let own = program.env.iter().rfind(|(name, _)| name == NAME).map(|(_, value)| value);
    let mut options = own.or_else(|| site.env.get(OsStr::new(NAME))).cloned().unwrap_or_default();
    options.push(" --no-force-async-hooks-checks");
    program.env.push((NAME.into(), options));
}

/// How a session treats a run.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Manner {
    /// As a cell of a notebook: if it exits, the session goes on.
    pub is_cell: bool,
    /// Its folder has the files from [`crate::trace::files_for`].
    pub is_traced: bool,
}

impl Fragment {
    /// The request that runs this. `streams` names the pipes for stdin, stdout and stderr, the
    /// first of which is empty if there is no input. `cwd` and `env` are applied first, and last
    /// for the rest of the session.
    pub fn request(
        &self,
        language: &str,
        streams: [&str; 3],
        cwd: Option<&str>,
        env: &BTreeMap<String, String>,
    ) -> String {
        self.request_as(Manner::default(), language, streams, cwd, env)
    }

    /// The same, for code that may be a cell or be traced.
    pub fn request_as(
        &self,
        manner: Manner,
        language: &str,
        streams: [&str; 3],
        cwd: Option<&str>,
        env: &BTreeMap<String, String>,
    ) -> String {
        let file = self.file.as_deref().and_then(Path::to_str).unwrap_or_default();
        let texts = [&self.text, self.valued.as_deref().unwrap_or_default()];
        let session =
            BUILTIN.iter().find(|spec| spec.name == language).and_then(|spec| spec.session);
        let texts =
            texts.map(|text| session.map_or(text.into(), |session| (session.rewrite)(text)));
        let folder = self.folder.to_string_lossy();
        let form = if self.module { "module" } else { "script" };
        let traced = if manner.is_traced { " traced" } else { "" };
        let cell = if manner.is_cell { " cell" } else { "" };
        let kind = format!("{language}{traced} {form}{cell}");
        let fields = (streams.into_iter())
            .chain([cwd.unwrap_or_default(), &self.name, file, &folder, &kind])
            .chain(texts.iter().map(AsRef::as_ref))
            .chain(env.iter().flat_map(|(name, value)| [name.as_str(), value]));
        framed(fields)
    }
}

/// The request that evaluates `expression`, unless that is empty, and answers an encoded
/// [`Query`](crate::look::Query). The answer is the reply's value.
pub fn look_request(language: &str, streams: [&str; 3], expression: &str, query: &str) -> String {
    let kind = format!("{language} look");
    framed(streams.into_iter().chain(["", "expression", "", "", &kind, expression, query]))
}

/// The same for a shell, which has no expressions and needs no pipes for it.
pub fn shell_look_request(query: &Query) -> String {
    let names = query.path.iter().map(|name| quote(&name.replace(char::is_control, "?")));
    let names = names.collect::<Vec<_>>().join(" ");
    format!("\\__runcode_look {} {} {names} >/dev/null 2>&1\n", query.offset, query.limit)
}

/// The request that asks which of the `names` a session has as its own, and not as built-ins.
///
/// Each comes with whether the session is known to have had it, which settles the cases that an
/// interpreter can't tell apart. No code of the person's runs, and the request has no number. The
/// reply's word is `has`, a space, and a `1` or a `0` for each name. A name with dots is a member.
pub fn names_request(speech: Speech, language: &str, names: &[(&str, bool)]) -> String {
    let words = names.iter().map(|&(name, known)| format!("{}{name}", u8::from(known)));
    if speech == Speech::Shell {
        let words: Vec<_> = words.map(|word| quote(&word.replace(char::is_control, "?"))).collect();
        return format!("\\__runcode_names {} >/dev/null 2>&1\n", words.join(" "));
    }
    let words: Vec<_> = words.collect();
    framed(["names", language].into_iter().chain(words.iter().map(String::as_str)))
}

fn framed<'a>(fields: impl Iterator<Item = &'a str>) -> String {
    // NUL separates the fields. Requests are checked for it, but text that was taken from a buffer
    // may have one.
    let fields: Vec<_> = fields.map(|field| field.replace('\0', "\u{fffd}")).collect();
    let body = fields.join("\0");
    format!("{:09}\n{body}", body.len())
}

/// Makes the errors of a shell that lives in `dir` call their code `name`.
pub fn shell_errors(dir: &str, name: &str) -> ErrorMap {
    let rewrites = vec![
        // dash names the script that it was started with, the line, and then the sourced file.
        (format!(": {dir}/{SHELL_CODE}:"), Rewrite::ReplaceWith(":")),
        (format!("{dir}/{SHELL_CODE}"), Rewrite::TemporaryName),
        (format!("{dir}/{REQUESTS}"), Rewrite::TemporaryName),
    ];
    ErrorMap::new(RewriteRules { name: name.to_owned(), rewrites, lines: LineMap::default() })
}
