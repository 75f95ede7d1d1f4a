//! Rust.

mod imports;
mod shape;
mod syntax;

use crate::spec::{LanguageSpec, OTHER};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "rust",
    aliases: &["rs"],
    extensions: &["rs"],
    compile: &["rustc", "--edition=2021", "--color=never", "-o", "{output}", "{file}"],
    syntax: &syntax::SYNTAX,
    imports: Some(&imports::IMPORTS),
    shape: shape::shape,
    ..OTHER
};
