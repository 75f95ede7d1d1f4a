//! JavaScript's comments and strings.

use crate::lex::literals;
use crate::lex::syntax::{SLASHES, Syntax, line, long};

pub static SYNTAX: Syntax = Syntax {
    quotes: &[line("\""), line("'"), long("`", &["${"])],
    word_extras: "$",
    specials: &[literals::regex, literals::number, super::jsx::element],
    ..SLASHES
};
