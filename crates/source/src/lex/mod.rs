//! One lexer for every language, driven by a [`syntax::Syntax`].
//!
//! It knows just enough to tell code from strings and comments, and it accepts any text.

mod blocks;
mod lexer;
pub mod literals;
mod quote;
mod search;
pub mod syntax;
mod token;
pub mod typed;

pub use self::lexer::{Lexed, Lexer, lex};
pub use self::search::lines_outside_strings;
pub use self::token::{Kind, Token, Tokens, by_commas, is_word, lines, listed};
