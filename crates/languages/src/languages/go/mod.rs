//! Go.

mod project;
mod shape;
mod syntax;

use crate::errors::Mark;
use crate::source::Numbering;
use crate::spec::{LanguageSpec, OTHER};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "go",
    aliases: &["golang"],
    extensions: &["go"],
    compile: &["go", "build", "-o", "{output}", "{file}"],
    sandboxed_env: &[("GOCACHE", "{dir}/go-cache")],
    syntax: &syntax::SYNTAX,
    shape: shape::shape,
    numbering: Numbering::Directive("//line {path}:{line}:1"),
    // Go would rewrite a real path as a relative one.
    called: "/runcode/{name}",
    marks: &[("# command-line-arguments", Mark::Wrapper)],
    adapt: project::adapt,
    ..OTHER
};
