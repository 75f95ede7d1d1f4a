//! Ruby.

mod grammar;
mod imports;
mod shape;
mod syntax;

use runcode_source::errors::Rewrite;

use crate::spec::{DEFAULTS, LanguageSpec, PIPED_FIELDS, SessionSpec, Start, driver};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "ruby",
    aliases: &["rb"],
    extensions: &["rb"],
    run: &["ruby", "{file}"],
    launch: &["-Eutf-8", "{dir}/runcode_main.rb"],
    programs: "ruby",
    files: &[driver!("runcode_main.rb"), driver!("runcode_value.rb")],
    grammar: Some(&grammar::GRAMMAR),
    syntax: &syntax::SYNTAX,
    imports: Some(&imports::IMPORTS),
    shape: shape::shape,
    rewrites: &[("{dir}/runcode_main.rb:", Rewrite::DropLine), ("<compiled>'", Rewrite::ReplaceWith("<main>'"))],
    session: Some(&SESSION),
    ..DEFAULTS
};

static SESSION: SessionSpec = SessionSpec {
    protocol: PIPED_FIELDS,
    start: Start::Replacing("runcode_main.rb"),
    files: &[driver!("runcode_session.rb"), driver!("runcode_look.rb")],
    rewrite: |code| code.into(),
};
