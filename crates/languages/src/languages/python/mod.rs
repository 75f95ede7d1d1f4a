//! Python.

mod conda;
mod drivers;
mod grammar;
mod imports;
pub mod kernel;
mod magics;
mod poetry;
mod project;
mod shape;
mod syntax;
mod testing;

use runcode_source::prompts::Prompt;

pub use self::drivers::FRAGMENT_DRIVER;
pub use self::project::python_environment;
use crate::probes::Tracing;
use crate::spec::{
    Channel, DEFAULTS, LanguageSpec, PIPED_FIELDS, Protocol, SessionSpec, Start, driver,
};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "python",
    aliases: &["py", "python3", "py3", "pypy", "ipython"],
    extensions: &["py", "pyw"],
    run: &["python3", "{file}"],
    launch: &["{dir}/runcode_main.py"],
    programs: "python pypy py",
    files: &[driver!("runcode_main.py"), FRAGMENT_DRIVER],
    env: testing::ENV,
    sandboxed_env: &[("MPLCONFIGDIR", "{dir}/matplotlib")],
    session: Some(&SESSION),
    grammar: Some(&grammar::GRAMMAR),
    syntax: &syntax::SYNTAX,
    prompt: Some(Prompt::Python),
    keeps_shebang: true,
    imports: Some(&imports::IMPORTS),
    shape: shape::shape,
    tracing: Some(Tracing::ByDriver),
    run_tests: Some(testing::run_tests),
    adapt: project::adapt,
    ..DEFAULTS
};

static SESSION: SessionSpec = SessionSpec {
    protocol: Protocol { channel: Channel::Socket, runs_on_targets: true, ..PIPED_FIELDS },
    start: Start::Replacing("runcode_main.py"),
    files: &[
        driver!("runcode_session.py"),
        driver!("runcode_far.py"),
        driver!("runcode_look.py"),
        driver!("runcode_magics.py"),
        driver!("runcode_tables.py"),
    ],
    rewrite: |code| code.into(),
};
