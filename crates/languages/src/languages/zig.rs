//! Zig.

use std::collections::BTreeSet;

use runcode_source::draft::{Draft, Shaped};
use runcode_source::errors::Rewrite;
use runcode_source::imports::{ImportRules, Item, each};
use runcode_source::lex::syntax::{SLASHES, Syntax, line};
use runcode_source::lex::{Kind, Lexer, Token, Tokens, lex};
use runcode_source::shape::braces;
use runcode_source::snippet::insert;

use crate::spec::{LanguageSpec, REPLACEABLE};
use crate::wrapping::{Main, Place, Placed, declared, has_main};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "zig",
    extensions: &["zig"],
    compile: &["zig", "{more}", "--cache-dir", "{dir}/cache", "-femit-bin={output}", "{file}"],
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    rewrites: &[("{relative}", Rewrite::TemporaryName)],
    error_patterns: &[
        r"{name}:(?<line>\d+):(?<column>\d+): (?<severity>error|note): (?<message>.*)",
        r"(?:^|\.\.\.)(?:thread \d+ )?(?<message>(?:panic|error): .*|FAIL .*|expected .*|Segmentation fault.*)(?:\n.*)*?\n{name}:(?<line>\d+):(?<column>\d+): 0x",
    ],
    ..REPLACEABLE
};

static SYNTAX: Syntax = Syntax {
    quotes: &[line("\""), line("'")],
    block_comment: None,
    custom_tokens: &[line_string],
    ..SLASHES
};

/// `\\text`
fn line_string(lexer: &mut Lexer) -> Option<Kind> {
    lexer.expect("\\\\")?;
    lexer.eat_while(|c| c != '\n');
    Some(Kind::Text)
}

const MAX_SIBLINGS: usize = 50;

static IMPORTS: ImportRules = ImportRules::new(
    |context, _| {
        each(statements(&context.tokens), |tokens, text| {
            is_import(tokens).then(|| declared(tokens).map(|name| Item::named(text, name)))?
        })
    },
    ".",
    "",
);

/// `const a = @import("a");`, or `const print = std.debug.print;`
fn is_import(statement: &[Token]) -> bool {
    let value = statement.outer("=").map_or(&[][..], |at| &statement[at + 1..]);
    let is_path = value.text(0) == "std" && value.iter().all(|it| it.is_word() || it.among(". ;"));
    statement[0].among("const pub") && (value.text(1) == "import" || is_path)
}

const MAIN: Main = Main {
    open: "pub fn main() !void {",
    close: "}",
    usual_imports: &[("std", "const std = @import(\"std\");")],
};

fn shape(draft: &Draft) -> Shaped {
    let tokens = &draft.snippet.tokens;
    let mut shaped = if has_main(tokens, |head| head == "fn") {
        draft.plain()
    } else if is_library(tokens) {
        Shaped { more: vec!["test".to_owned(), "--test-no-exec".to_owned()], ..draft.plain() }
    } else {
        wrapped(draft)
    };
    if shaped.more.is_empty() {
        shaped.more.push("build-exe".to_owned());
    }
    copy_siblings(draft, &shaped.source.shown(), &mut shaped.files);
    shaped
}

fn wrapped(draft: &Draft) -> Shaped {
    let place = |statement: &[Token]| match statement {
        _ if is_import(statement) => Place::Head,
        _ if is_definition(statement) => Place::Outside,
        _ => Place::Inside,
    };
    let all = statements(&draft.snippet.tokens);
    let mut placed: Placed =
        all.into_iter().map(|statement| (statement, place(statement))).collect();
    // No function can be inside another, so the variables that one names move out to it.
    let words =
        |statement: &[Token]| statement.iter().map(|it| it.text.to_owned()).collect::<Vec<_>>();
    let outside = placed.iter().filter(|(_, place)| *place == Place::Outside);
    let mut named: BTreeSet<_> = outside.flat_map(|(statement, _)| words(statement)).collect();
    let mut edits = Vec::new();
    for (statement, place) in placed.iter_mut().rev().filter(|(_, place)| *place == Place::Inside) {
        let Some(name) = declared(statement).filter(|_| statement[0].among("const var")) else {
            continue;
        };
        let is_own = |all: &[Token]| {
            all.windows(2)
                .any(|pair| pair[0].text == name && pair[1].text == ":" && pair[0].depth > 0)
        };
        if named.contains(name) && !is_own(&draft.snippet.tokens) {
            *place = Place::Outside;
            named.extend(words(statement));
        } else if let Some(end) = statement.last().filter(|last| last.text == ";") {
            // A variable that is not used would be an error.
            edits.push((end.start..end.end(), format!("; _ = &{name};")));
        }
    }
    edits.reverse();
    let ends_early = draft.snippet.tokens.last().filter(|last| !last.among("; }"));
    edits.extend(ends_early.map(|last| insert(last.end(), ";")));
    MAIN.around(draft, &placed, &edits)
}

/// Whether the code is for `zig test`: it has tests, or it is a struct's file.
fn is_library(tokens: &[Token]) -> bool {
    let is_field = |it: &&[Token]| {
        it.text(1) == ":" && !it.get(2).is_some_and(|next| next.among("{ for while switch inline"))
    };
    tokens.outer("test").is_some() || statements(tokens).iter().any(is_field)
}

/// The outermost statements. A brace ends no declaration, and no function whose result is a type
/// such as `error{A}!void`.
fn statements<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let (mut all, mut start, mut end) = (Vec::new(), 0, 0);
    for piece in braces::statements(tokens, "fn test comptime") {
        end += piece.len();
        let so_far = &tokens[start..end];
        let is_declaration = so_far.iter().take(2).any(|it| it.among("const var") && it.depth == 0);
        let is_head = is_definition(so_far) && ["!", "{"].contains(&tokens.text(end));
        if end == tokens.len() || tokens[end - 1].text == ";" || !(is_declaration || is_head) {
            all.push(so_far);
            start = end;
        }
    }
    all
}

/// Whether a statement can't stand inside a function.
fn is_definition(statement: &[Token]) -> bool {
    statement[0].among("pub fn export extern test threadlocal") || statement.text(1) == "fn"
}

/// Zig imports only from below the folder of the first file, so that folder gets copies.
fn copy_siblings(draft: &Draft, code: &str, files: &mut Vec<(String, String)>) {
    for four in lex(&SYNTAX, code).tokens.windows(4).filter(|four| four[0].text == "@") {
        let name = four[3].unquoted().trim_start_matches("./");
        let is_new = name != "snippet.zig" && files.iter().all(|(copied, _)| copied != name);
        if four[1].among("import embedFile")
            && is_new
            && !name.contains(['/', '\\'])
            && name.contains('.')
            && files.len() < MAX_SIBLINGS
            && let Some(text) = draft.project.read(&draft.project.folder.join(name))
        {
            files.push((name.to_owned(), text.clone()));
            copy_siblings(draft, &text, files);
        }
    }
}
