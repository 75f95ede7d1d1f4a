//! The built-in languages. Each has one file or folder, and none imports another.

mod awk;
mod c;
mod elixir;
mod fish;
mod go;
mod haskell;
mod java;
pub mod javascript;
mod julia;
pub mod lua;
mod ocaml;
mod perl;
mod php;
pub mod python;
mod r;
mod ruby;
mod rust;
pub mod shell;
mod sql;
mod tcl;

use crate::spec::LanguageSpec;

pub static BUILTIN: &[&LanguageSpec] = &[
    &awk::SPEC,
    &c::C,
    &c::CPP,
    &elixir::SPEC,
    &fish::SPEC,
    &go::SPEC,
    &haskell::SPEC,
    &java::SPEC,
    &javascript::JAVASCRIPT,
    &javascript::TYPESCRIPT,
    &julia::SPEC,
    &lua::SPEC,
    &ocaml::SPEC,
    &perl::SPEC,
    &php::SPEC,
    &python::SPEC,
    &r::SPEC,
    &ruby::SPEC,
    &rust::SPEC,
    &shell::SH,
    &shell::BASH,
    &shell::ZSH,
    &sql::SPEC,
    &tcl::SPEC,
];

#[cfg(test)]
mod tests {
    #[test]
    fn every_query_compiles() {
        let grammars = super::BUILTIN.iter().filter_map(|spec| Some((spec.name, spec.grammar?)));
        let broken: Vec<_> = grammars
            .flat_map(|(name, grammar)| {
                ["", "<a/>"].map(|text| (name, (grammar.dialect)(text).compile().err()))
            })
            .filter_map(|(name, error)| Some(format!("{name}: {}", error?)))
            .collect();
        assert!(broken.is_empty(), "{}", broken.join("\n"));
    }
}
