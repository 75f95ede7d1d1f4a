//! Ruby.

mod grammar;
mod imports;
mod shape;
mod syntax;

use crate::errors::Mark;
use crate::spec::{LanguageSpec, OTHER, driver};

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
    marks: &[("{dir}/runcode_main.rb:", Mark::Wrapper), ("<compiled>'", Mark::Becomes("<main>'"))],
    ..OTHER
};
