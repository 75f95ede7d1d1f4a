//! JavaScript and TypeScript.

mod drivers;
mod grammar;
mod imports;
mod jsx;
mod runner;
mod runtime_tests;
mod runtimes;
mod shape;
mod syntax;
mod test_names;
mod test_report;
mod testing;
mod tracing;

pub use self::drivers::FRAGMENT_DRIVER;
use crate::probes::Tracing;
use crate::spec::{
    Channel, DEFAULTS, LanguageSpec, PIPED_FIELDS, Protocol, SessionSpec, Start, driver,
};

const NODE: LanguageSpec = LanguageSpec {
    run: &["node", "{file}"],
    launch: &["{dir}/runcode_main.cjs"],
    programs: "node nodejs",
    files: drivers::ONE_OFF,
    session: Some(&SESSION),
    grammar: Some(&grammar::GRAMMAR),
    syntax: &syntax::SYNTAX,
    imports: Some(&imports::IMPORTS),
    shape: shape::shape,
    for_project: runtimes::of,
    tracing: Some(Tracing::Text(&tracing::RULES)),
    ..DEFAULTS
};

#[rustfmt::skip]
pub static JAVASCRIPT: LanguageSpec = LanguageSpec {
    name: "javascript",
    aliases: &["js", "node", "nodejs", "mjs", "cjs", "jsx", "javascriptreact"],
    extensions: &["js", "mjs", "cjs", "jsx"],
    run_tests: Some(|project, tests| testing::run_tests(project, tests, false)),
    ..NODE
};

#[rustfmt::skip]
pub static TYPESCRIPT: LanguageSpec = LanguageSpec {
    name: "typescript",
    aliases: &["ts", "mts", "cts", "ts-node", "tsx", "typescriptreact"],
    extensions: &["ts", "mts", "cts", "tsx"],
    run_tests: Some(|project, tests| testing::run_tests(project, tests, true)),
    ..NODE
};

static SESSION: SessionSpec = SessionSpec {
    protocol: Protocol { channel: Channel::Input, has_interrupt_pipe: true, ..PIPED_FIELDS },
    start: Start::Replacing("runcode_main.cjs"),
    files: &[
        driver!("runcode_session.cjs"),
        driver!("runcode_globals.cjs"),
        driver!("runcode_look.cjs"),
        driver!("runcode_scan.cjs"),
        driver!("runcode_terminate.cjs"),
        driver!("runcode_work.cjs"),
    ],
    rewrite: |code| code.into(),
};
