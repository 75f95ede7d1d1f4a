//! What the Lisps share: their tokens, and their outermost forms.

use runcode_source::draft::{Draft, Shaped};
use runcode_source::imports::{Import, Item, each};
use runcode_source::lex::syntax::{NONE, Syntax, long};
use runcode_source::lex::{Kind, Lexer, Token, Tokens, listed};
use runcode_source::snippet::Snippet;

pub const SYNTAX: Syntax = Syntax {
    line_comments: &[";"],
    block_comment: Some(("#|", "|#")),
    comments_nest: true,
    quotes: &[long("\"", &[])],
    word_extras: "-+*/<>=!?.:$%&",
    custom_tokens: &[character],
    ..NONE
};

/// `#\(`, or in Clojure `\(`.
fn character(lexer: &mut Lexer) -> Option<Kind> {
    lexer.eat("#");
    lexer.expect("\\")?;
    lexer.bump().map(|_| Kind::Text)
}

/// The outermost lists.
pub fn lists<'t, 'a>(snippet: &'t Snippet<'a>) -> impl Iterator<Item = &'t [Token<'a>]> {
    let parts = snippet.tokens.chunk_by(|_, next| next.depth > 0 || next.kind == Kind::Close);
    parts.filter(|part| part[0].kind == Kind::Open)
}

/// The outermost lists that begin with one of the words, as imports.
pub fn imports(context: &Snippet, words: &str) -> Vec<Import> {
    each(lists(context), |list, text| {
        listed(words, &list.text(1).to_lowercase()).then(|| Item::open(text))
    })
}

/// The code as it is, with the names of its functions if it only defines things.
pub fn shape(draft: &Draft) -> Shaped {
    let snippet = &draft.snippet;
    let function = |list: &[Token]| {
        let defines = listed("defn defn- defun defmacro", list.text(1))
            || (list.text(1), list.text(2)) == ("define", "(");
        Some(list.iter().skip(2).find(|token| token.is_word()).filter(|_| defines)?.text.to_owned())
    };
    let has_atoms = snippet
        .tokens
        .iter()
        .any(|it| it.depth == 0 && !matches!(it.kind, Kind::Open | Kind::Close));
    let names: Option<Vec<_>> = lists(snippet).map(function).collect();
    Shaped { only_defines: names.filter(|_| !has_atoms).unwrap_or_default(), ..draft.plain() }
}

/// How the drivers report an error.
pub const DRIVERS_ERROR: &str = r"^{name}:(?<line>\d+):(?:\d+:)? (?<message>.*)";
