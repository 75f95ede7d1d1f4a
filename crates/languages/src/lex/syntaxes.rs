//! The comments and strings of each language.

use super::{Quote, Syntax, literals as read};
use crate::shape::clauses;

const fn line(mark: &'static str) -> Quote<'static> {
    Quote { open: mark, close: mark, escapes: true, multiline: false, holes: &[] }
}

const fn long(mark: &'static str, holes: &'static [&'static str]) -> Quote<'static> {
    Quote { multiline: true, holes, ..line(mark) }
}

const fn raw(mark: &'static str) -> Quote<'static> {
    Quote { escapes: false, ..long(mark, &[]) }
}

const TRIPLE: &str = "\"\"\"";
const NONE: Syntax = Syntax {
    line_comments: &[],
    block_comment: None,
    comments_nest: false,
    quotes: &[],
    word_extras: "",
    specials: &[],
    blocks: None,
};
const HASH: Syntax = Syntax { line_comments: &["#"], ..NONE };
const SLASHES: Syntax = Syntax {
    line_comments: &["//"],
    block_comment: Some(("/*", "*/")),
    blocks: Some(&clauses::BRACES),
    ..NONE
};

pub static UNKNOWN: Syntax = NONE;
pub static PYTHON: Syntax = Syntax {
    quotes: &[long(TRIPLE, &[]), long("'''", &[]), line("\""), line("'")],
    specials: &[read::python_format],
    ..HASH
};
pub static JAVASCRIPT: Syntax = Syntax {
    quotes: &[line("\""), line("'"), long("`", &["${"])],
    word_extras: "$",
    specials: &[read::regex, read::number],
    ..SLASHES
};
pub static LUA: Syntax = Syntax {
    line_comments: &["--"],
    // `\z` lets a string go on over a line break.
    quotes: &[long("\"", &[]), long("'", &[])],
    specials: &[read::lua_long, read::number],
    blocks: Some(&clauses::LUA),
    ..NONE
};
pub static SHELL: Syntax = Syntax {
    quotes: &[
        Quote { open: "$'", ..long("'", &[]) },
        raw("'"),
        long("\"", &["$("]),
        long("`", &[]),
    ],
    specials: &[read::shell],
    blocks: Some(&clauses::SHELL),
    ..HASH
};
pub static RUBY: Syntax = Syntax {
    quotes: &[long("\"", &["#{"]), long("'", &[]), long("`", &["#{"])],
    specials: &[read::perl_or_ruby, read::ruby_percent, read::regex],
    blocks: Some(&clauses::RUBY),
    ..HASH
};
pub static PERL: Syntax = Syntax {
    quotes: &[long("\"", &["@{", "${"]), long("'", &[]), long("`", &[])],
    word_extras: "$@",
    specials: &[read::perl_or_ruby, read::perl_quote, read::regex],
    blocks: Some(&clauses::BRACES),
    ..HASH
};
pub static PHP: Syntax = Syntax {
    line_comments: &["//", "#"],
    quotes: &[long("\"", &[]), long("'", &[])],
    word_extras: "$",
    specials: &[read::php],
    ..SLASHES
};
pub static R: Syntax = Syntax {
    quotes: &[long("\"", &[]), long("'", &[]), raw("`")],
    word_extras: ".",
    specials: &[read::r_raw],
    blocks: Some(&clauses::BRACES),
    ..HASH
};
pub static JULIA: Syntax = Syntax {
    block_comment: Some(("#=", "=#")),
    comments_nest: true,
    quotes: &[long(TRIPLE, &["$("]), long("\"", &["$("]), long("`", &["$("])],
    specials: &[read::character],
    ..HASH
};
pub static GO: Syntax =
    Syntax { quotes: &[line("\""), line("'"), raw("`")], specials: &[read::number], ..SLASHES };
pub static RUST: Syntax = Syntax {
    comments_nest: true,
    specials: &[read::rust_format, read::rust_raw, read::character],
    ..SLASHES
};
pub static C: Syntax = Syntax {
    quotes: &[line("\""), line("'")],
    specials: &[read::directive, read::cpp_raw, read::number],
    ..SLASHES
};
pub static JAVA: Syntax =
    Syntax { quotes: &[long(TRIPLE, &[]), line("\""), line("'")], word_extras: "$", ..SLASHES };
pub static HASKELL: Syntax = Syntax {
    line_comments: &["--"],
    block_comment: Some(("{-", "-}")),
    comments_nest: true,
    quotes: &[long(TRIPLE, &[]), line("\"")],
    word_extras: "'",
    specials: &[read::haskell, read::character],
    blocks: None,
};
pub static OCAML: Syntax = Syntax {
    quotes: &[long("\"", &[])],
    word_extras: "'",
    specials: &[read::ocaml_comment, read::ocaml_raw, read::character],
    ..NONE
};
pub static ELIXIR: Syntax = Syntax {
    quotes: &[long(TRIPLE, &["#{"]), long("'''", &["#{"]), long("\"", &["#{"]), long("'", &["#{"])],
    specials: &[read::elixir],
    ..HASH
};
pub static TCL: Syntax = Syntax { quotes: &[long("\"", &["["])], ..HASH };
pub static AWK: Syntax = Syntax { quotes: &[line("\"")], specials: &[read::regex], ..HASH };
