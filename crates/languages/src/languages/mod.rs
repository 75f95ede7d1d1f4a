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
pub mod r;
mod ruby;
mod rust;
pub mod shell;
pub mod sql;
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
