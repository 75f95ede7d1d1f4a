//! JavaScript and TypeScript.

mod imports;
mod shape;
mod syntax;

use crate::spec::{Driver, LanguageSpec, OTHER, SessionSpec, driver};

const NODE: LanguageSpec = LanguageSpec {
    run: &["node", "{file}"],
    launch: &["{dir}/runcode_main.cjs"],
    programs: "node nodejs",
    files: &[driver!("runcode_main.cjs"), FRAGMENT_DRIVER],
    session: Some(&SESSION),
    syntax: &syntax::SYNTAX,
    imports: Some(&imports::IMPORTS),
    shape: shape::shape,
    ..OTHER
};

#[rustfmt::skip]
pub static JAVASCRIPT: LanguageSpec = LanguageSpec {
    name: "javascript",
    aliases: &["js", "node", "nodejs", "mjs", "cjs", "javascriptreact"],
    extensions: &["js", "mjs", "cjs"],
    ..NODE
};

#[rustfmt::skip]
pub static TYPESCRIPT: LanguageSpec = LanguageSpec {
    name: "typescript",
    aliases: &["ts", "mts", "cts", "ts-node", "tsx", "typescriptreact"],
    extensions: &["ts", "mts", "cts"],
    ..NODE
};

/// Has `run`, `compileScript`, `describe`, `printError`, `hideWrapperFrames` and `unbuffer`.
pub const FRAGMENT_DRIVER: (&str, &str) = driver!("runcode_fragment.cjs");

static SESSION: SessionSpec = SessionSpec {
    driver: Driver::Node,
    files: &[driver!("runcode_session.cjs"), driver!("runcode_globals.cjs")],
    replaces: "runcode_main.cjs",
    rewrite: |code| code.into(),
};
