//! The built-in languages. Each has one file or folder, and none imports another.

mod awk;
mod c;
mod csharp;
mod d;
mod dart;
mod elixir;
mod erlang;
mod fish;
mod fortran;
mod go;
mod haskell;
mod java;
pub mod javascript;
mod julia;
mod kotlin;
mod lisp;
pub mod lua;
mod nim;
mod nushell;
mod ocaml;
mod perl;
mod php;
mod powershell;
pub mod python;
pub mod r;
mod ruby;
mod rust;
mod scala;
pub mod shell;
pub mod sql;
mod tcl;
mod vim;
mod zig;

use crate::spec::LanguageSpec;

pub static BUILTIN: &[&LanguageSpec] = &[
    &awk::SPEC,
    &c::C,
    &c::CPP,
    &csharp::SPEC,
    &d::SPEC,
    &dart::SPEC,
    &elixir::SPEC,
    &erlang::SPEC,
    &fish::SPEC,
    &fortran::SPEC,
    &go::SPEC,
    &haskell::SPEC,
    &java::SPEC,
    &javascript::JAVASCRIPT,
    &javascript::TYPESCRIPT,
    &julia::SPEC,
    &kotlin::SPEC,
    &lisp::clojure::SPEC,
    &lisp::common::SPEC,
    &lisp::racket::SPEC,
    &lisp::scheme::SPEC,
    &lua::SPEC,
    &nim::SPEC,
    &nushell::SPEC,
    &ocaml::SPEC,
    &perl::SPEC,
    &php::SPEC,
    &powershell::SPEC,
    &python::SPEC,
    &r::SPEC,
    &ruby::SPEC,
    &rust::SPEC,
    &scala::SPEC,
    &shell::SH,
    &shell::BASH,
    &shell::ZSH,
    &sql::SPEC,
    &tcl::SPEC,
    &vim::SPEC,
    &zig::SPEC,
];
