//! Go.

mod constraints;
mod grammar;
mod header;
mod imports;
mod module;
mod package;
mod project;
mod relax;
mod scopes;
mod shape;
mod statements;
mod syntax;
mod test_report;
mod testing;
mod value;

use crate::errors::Mark;
use crate::source::Numbering;
use crate::spec::{LanguageSpec, OTHER, driver};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "go",
    aliases: &["golang"],
    extensions: &["go"],
    compile: &["go", "build", "-o", "{output}", "{file}"],
    sandboxed_env: &[("GOCACHE", "{dir}/go-cache")],
    files: &[driver!("runcode_value.go")],
    grammar: Some(&grammar::GRAMMAR),
    syntax: &syntax::SYNTAX,
    shape: shape::shape,
    numbering: Numbering::Directive("//line {path}:{line}:1"),
    // Go would rewrite a real path as a relative one.
    called: "/runcode/{name}",
    marks: &[
        ("# command-line-arguments", Mark::Wrapper),
        ("runcode_entry", Mark::Wrapper),
        ("Runcode_entry", Mark::Wrapper),
    ],
    neighbours_need: package::neighbours_need,
    run_tests: Some(testing::run),
    adapt: project::adapt,
    ..OTHER
};
