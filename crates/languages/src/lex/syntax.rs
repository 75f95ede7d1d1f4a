//! What tells the lexer of a language, and the parts that several languages share.

use super::{Kind, Lexer};

/// What is code in a language, and what is not.
#[derive(Debug)]
pub(crate) struct Syntax {
    pub line_comments: &'static [&'static str],
    pub block_comment: Option<(&'static str, &'static str)>,
    pub comments_nest: bool,
    pub quotes: &'static [Quote<'static>],
    /// What a word may hold besides letters, digits and `_`.
    pub word_extras: &'static str,
    pub specials: &'static [Special],
    pub blocks: Blocks,
    /// What opens a heredoc whose closing word may be indented.
    pub indented_heredoc: Option<&'static str>,
}

/// Reads a token that the rest of a [`Syntax`] can't describe, if one starts here.
type Special = fn(&mut Lexer) -> Option<Kind>;

/// One way to write a string.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quote<'a> {
    pub open: &'a str,
    pub close: &'a str,
    pub escapes: bool,
    pub multiline: bool,
    /// What opens code within the string. Each ends in a bracket.
    pub holes: &'a [&'a str],
}

impl<'a> Quote<'a> {
    /// The rest of a string that has been opened already.
    pub fn closed_by(close: &'a str) -> Self {
        Self { open: "", close, escapes: true, multiline: true, holes: &[] }
    }
}

/// How a language writes its blocks, for mending a selection that cuts across them.
#[derive(Debug)]
pub(crate) enum Blocks {
    Unknown,
    Indented,
    Delimited(&'static Delimiters),
}

/// The words or brackets around blocks.
#[derive(Debug)]
pub(crate) struct Delimiters {
    pub openers: &'static str,
    pub closers: &'static str,
    /// The words that begin a later branch of an `if`.
    pub branches: &'static str,
    /// An `if` whose first branch runs, one whose first is passed over, and their end.
    pub taken: &'static str,
    pub skipped: &'static str,
    pub end: &'static str,
    /// The words count only where a command may begin, and not in `echo done` or `a if b`.
    pub by_position: bool,
}

pub const BRACES: Delimiters = Delimiters {
    openers: "{",
    closers: "}",
    branches: "else elseif elsif",
    taken: "if (1 == 1) { ",
    skipped: "if (1 == 0) { ",
    end: "}",
    by_position: false,
};

pub const END_WORDS: Delimiters = Delimiters {
    openers: "function do if",
    closers: "end",
    branches: "else elseif",
    taken: "if true then ",
    skipped: "if false then ",
    end: "end",
    by_position: false,
};

pub const fn line(mark: &'static str) -> Quote<'static> {
    Quote { open: mark, close: mark, escapes: true, multiline: false, holes: &[] }
}

pub const fn long(mark: &'static str, holes: &'static [&'static str]) -> Quote<'static> {
    Quote { multiline: true, holes, ..line(mark) }
}

pub const fn raw(mark: &'static str) -> Quote<'static> {
    Quote { escapes: false, ..long(mark, &[]) }
}

pub const TRIPLE: &str = "\"\"\"";

pub const NONE: Syntax = Syntax {
    line_comments: &[],
    block_comment: None,
    comments_nest: false,
    quotes: &[],
    word_extras: "",
    specials: &[],
    blocks: Blocks::Unknown,
    indented_heredoc: None,
};

pub const HASH: Syntax = Syntax { line_comments: &["#"], ..NONE };

pub const SLASHES: Syntax = Syntax {
    line_comments: &["//"],
    block_comment: Some(("/*", "*/")),
    blocks: Blocks::Delimited(&BRACES),
    ..NONE
};
