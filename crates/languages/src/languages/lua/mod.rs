//! Lua.

mod grammar;
mod imports;
mod session;
mod shape;
mod syntax;
mod tracing;

use crate::probes::Tracing;
use crate::spec::{
    Channel, DEFAULTS, LanguageSpec, PIPED_FIELDS, Protocol, SessionSpec, Start, driver,
    editors_binary,
};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "lua",
    aliases: &["luajit", "nvim"],
    extensions: &["lua"],
    run: &["nvim", "--clean", "-l", "{file}"],
    launch: &["{dir}/runcode_main.lua"],
    programs: "nvim lua luajit",
    files: &[driver!("runcode_main.lua"), FRAGMENT_DRIVER, driver!("runcode_previews.lua"), driver!("runcode_tracer.lua")],
    tracing: Some(Tracing::Text(&tracing::RULES)),
    // Without this, Neovim would write its log to the working folder.
    sandboxed_env: &[("NVIM_LOG_FILE", "{dir}/nvim.log")],
    session: Some(&SESSION),
    grammar: Some(&grammar::GRAMMAR),
    syntax: &syntax::SYNTAX,
    imports: Some(&imports::IMPORTS),
    shape: shape::shape,
    adapt: editors_binary,
    ..DEFAULTS
};

/// Has `compile`, `run`, `use_stdout` and `enter_project`.
pub const FRAGMENT_DRIVER: (&str, &str) = driver!("runcode_fragment.lua");

static SESSION: SessionSpec = SessionSpec {
    protocol: Protocol { channel: Channel::Socket, has_interrupt_pipe: true, ..PIPED_FIELDS },
    start: Start::Replacing("runcode_main.lua"),
    files: &[
        driver!("runcode_session.lua"),
        driver!("runcode_callbacks.lua"),
        driver!("runcode_look.lua"),
        driver!("runcode_stopping.lua"),
        driver!("runcode_variables.lua"),
    ],
    rewrite: |code| session::keeping_locals(code).into(),
};
