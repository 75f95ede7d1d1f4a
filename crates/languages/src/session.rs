//! Interpreters that stay alive between runs.
//!
//! A driver talks through named pipes in [`Site::dir`], which all of these languages can open and
//! none of their children inherits. It takes requests from [`REQUESTS`], and answers on [`REPLIES`]
//! with four fields, each ended by a NUL: a word, an exit code, its folder and a value. The word is
//! `ready` once, then for each run `started` and `done`, or `drew` if it left pictures. A value
//! that exists begins with `=`.
//!
//! A request to a shell is a line of shell. Any other is its length, a newline, and fields with NULs
//! between them: see [`Fragment::request`]. SIGINT interrupts a run and is harmless between runs.
//! Drivers that can't act on a signal while they are busy also get a byte on [`INTERRUPTS`]:
//! the number of the request, modulo 256.

use std::collections::BTreeMap;
use std::path::Path;

use crate::drivers::driver;
use crate::errors::{Mark, Rules};
use crate::lex::syntaxes;
use crate::snippet::{Snippet, insert};
use crate::source::LineMap;
use crate::{Error, ErrorMap, Fragment, Language, Origin, Program, Shell, Site, shape};

/// The pipe that a driver reads.
pub const REQUESTS: &str = "runcode_requests";
/// The pipe that it writes.
pub const REPLIES: &str = "runcode_replies";
/// The pipe that tells it of an interrupt.
pub const INTERRUPTS: &str = "runcode_interrupts";
/// The file from which a shell takes a run's code.
pub const SHELL_CODE: &str = "runcode_code";
/// The functions that a shell's requests call, in a file for it to source first.
pub const SHELL_DRIVER: (&str, &str) = driver!("runcode_session.sh");

/// Which driver keeps a language alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// Python's.
    Python,
    /// That of JavaScript and TypeScript.
    Node,
    /// Lua's, which runs in Neovim.
    Lua,
    /// That of the POSIX shells.
    Shell,
}

impl Driver {
    /// The language's driver, if it has one.
    pub fn of(language: &Language) -> Option<Self> {
        match language.row.filter(|_| language.compile.is_none())?.name {
            "python" => Some(Self::Python),
            "javascript" | "typescript" => Some(Self::Node),
            "lua" => Some(Self::Lua),
            _ => (language.shell() == Some(Shell::Posix)).then_some(Self::Shell),
        }
    }

    /// The program that starts an interpreter, if the language's command allows for a driver.
    pub fn program(
        self,
        language: &Language,
        origin: Option<&Origin>,
        site: &Site,
    ) -> Result<Option<Program>, Error> {
        let mut program = crate::prepare(language, "", origin, site)?;
        let (name, text) = match self {
            Self::Python => driver!("runcode_session.py"),
            Self::Node => driver!("runcode_session.cjs"),
            Self::Lua => driver!("runcode_session.lua"),
            Self::Shell => (REQUESTS, ""),
        };
        let one_off = match self {
            Self::Shell => format!("snippet.{}", language.extension),
            _ => name.replace("session", "main"),
        };
        let Some(word) = program.run.iter_mut().find(|word| Path::new(word).ends_with(&one_off))
        else {
            return Ok(None);
        };
        word.replace_range(word.len() - one_off.len().., name);
        // The one-off driver stays, for the copies that the code starts of itself.
        let is_driver = |name: &str| {
            ["runcode_fragment", "runcode_main"].iter().any(|stem| name.starts_with(stem))
        };
        program.files.retain(|(name, _)| is_driver(name));
        let more = match self {
            Self::Shell => vec![],
            Self::Node => vec![(name, text), driver!("runcode_globals.cjs")],
            _ => vec![(name, text)],
        };
        program.files.extend(more.into_iter().map(|(name, text)| (name.into(), text.into())));
        Ok(Some(program))
    }
}

impl Fragment {
    /// The request that runs this. `streams` names the pipes for stdin, stdout and stderr, the first
    /// of which is empty if there is no input. `cwd` and `env` are changed first, for good.
    pub fn request(
        &self,
        language: &str,
        streams: [&str; 3],
        cwd: Option<&str>,
        env: &BTreeMap<String, String>,
    ) -> String {
        let file = self.file.as_deref().and_then(Path::to_str).unwrap_or_default();
        let texts = [&self.text, self.valued.as_deref().unwrap_or_default()];
        let kept = (language == "lua").then(|| texts.map(keeping_locals));
        let texts = kept.as_ref().map_or(texts, |[text, valued]| [text, valued]);
        let folder = self.folder.to_string_lossy();
        let kind = format!("{language} {}", if self.module { "module" } else { "script" });
        let fields = (streams.into_iter())
            .chain([cwd.unwrap_or_default(), &self.name, file, &folder, &kind])
            .chain(texts)
            .chain(env.iter().flat_map(|(name, value)| [name.as_str(), value]));
        // Only imports taken from a buffer could hold one.
        let fields: Vec<_> = fields.map(|field| field.replace('\0', "\u{fffd}")).collect();
        let body = fields.join("\0");
        format!("{:09}\n{body}", body.len())
    }
}

/// Follows each outermost `local` with a call that hands its variables to the driver.
fn keeping_locals(code: &str) -> String {
    let snippet = Snippet::new(&syntaxes::LUA, code, None);
    let mut edits = Vec::new();
    for statement in shape::lua::statements(&snippet.tokens) {
        let ([first, rest @ ..], Some(last)) = (statement, statement.last()) else { continue };
        let names: Vec<_> = match rest {
            _ if first.text != "local" => continue,
            [keyword, name, ..] if keyword.text == "function" => vec![name.text],
            _ => {
                let declared = rest.iter().take_while(|token| token.text != "=");
                declared.filter(|token| token.is_word()).map(|token| token.text).collect()
            }
        };
        let end = if last.text == ";" { "" } else { ";" };
        let keep = format!("{end} __runcode_keep(function() return {} end);", names.join(", "));
        edits.push(insert(last.end(), keep));
    }
    snippet.edited(0..code.len(), &edits)
}

/// Makes the errors of a shell that lives in `dir` call their code `name`.
pub fn shell_errors(dir: &str, name: &str) -> ErrorMap {
    let marks = vec![
        // dash names the script that it was started with, the line, and then the sourced file.
        (format!(": {dir}/{SHELL_CODE}:"), Mark::Becomes(":")),
        (format!("{dir}/{SHELL_CODE}"), Mark::Temporary),
        (format!("{dir}/{REQUESTS}"), Mark::Temporary),
    ];
    ErrorMap::new(Rules { name: name.to_owned(), marks, lines: LineMap::default() })
}
