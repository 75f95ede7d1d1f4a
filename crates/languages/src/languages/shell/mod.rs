//! The POSIX shells.

mod grammar;
mod imports;
mod itself;
mod shape;
mod syntax;

use runcode_source::prompts::Prompt;

use crate::spec::{DEFAULTS, LanguageSpec, SHELL_LINES, SessionSpec, Shell, Start, driver};

const POSIX: LanguageSpec = LanguageSpec {
    shell: Some(Shell::Posix),
    session: Some(&SESSION),
    grammar: Some(&grammar::GRAMMAR),
    syntax: &syntax::SYNTAX,
    prompt: Some(Prompt::Shell),
    keeps_shebang: true,
    shape: shape::shape,
    adapt: itself::adapt,
    ..DEFAULTS
};

#[rustfmt::skip]
pub static SH: LanguageSpec = LanguageSpec {
    name: "sh",
    aliases: &["shell", "dash", "ash", "posix"],
    extensions: &["sh"],
    run: &["sh", "{file}"],
    ..POSIX
};

pub static BASH: LanguageSpec =
    LanguageSpec { name: "bash", extensions: &["bash"], run: &["bash", "{file}"], ..POSIX };
pub static ZSH: LanguageSpec = LanguageSpec {
    name: "zsh",
    extensions: &["zsh"],
    run: &["zsh", "{file}"],
    shape: shape::zsh,
    ..POSIX
};

/// The functions that a live shell's requests call, in a file for it to source first.
pub const SESSION_FUNCTIONS: (&str, &str) = driver!("runcode_session.sh");
/// The files from which bash and zsh take their own versions of some of those.
pub const SESSION_DIALECTS: [(&str, &str); 2] =
    [driver!("runcode_session.bash"), driver!("runcode_session.zsh")];

static SESSION: SessionSpec = SessionSpec {
    protocol: SHELL_LINES,
    start: Start::ReadingRequests,
    files: &[],
    rewrite: |code| code.into(),
};
