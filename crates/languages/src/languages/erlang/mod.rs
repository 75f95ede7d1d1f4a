//! Erlang.

use runcode_source::draft::{Draft, Shaped};
use runcode_source::imports::{ImportRules, Item, each};
use runcode_source::lex::syntax::{NONE, Syntax, TRIPLE, long, raw};
use runcode_source::lex::{Kind, Lexer, Token, Tokens};
use runcode_source::snippet::{Snippet, insert};
use runcode_source::source::Source;

use crate::spec::{LanguageSpec, REPLACEABLE, driver, utf8_locale};
use crate::wrapping::{Place, Placed, only_defines, part};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "erlang",
    aliases: &["erl", "escript"],
    extensions: &["erl", "escript"],
    run: &["escript", "{dir}/runcode_main.escript", "{file}", "{folder}", "{root}"],
    files: &[driver!("runcode_main.escript")],
    // Without this, a crash would leave a dump in the project.
    env: &[("ERL_CRASH_DUMP_SECONDS", "0")],
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    error_patterns: &[r"^{name}:(?<line>\d+):(?:(?<column>\d+):)? (?<message>.*)"],
    adapt: utf8_locale,
    ..REPLACEABLE
};

static SYNTAX: Syntax = Syntax {
    line_comments: &["%"],
    quotes: &[raw(TRIPLE), long("\"", &[]), long("'", &[])],
    word_extras: "@",
    custom_tokens: &[character],
    ..NONE
};

/// `$"` and `$\n`
fn character(lexer: &mut Lexer) -> Option<Kind> {
    lexer.expect("$")?;
    lexer.eat("\\");
    lexer.bump().map(|_| Kind::Text)
}

/// Splits the code after each full stop.
fn forms<'t, 'a>(snippet: &'t Snippet<'a>) -> Vec<&'t [Token<'a>]> {
    snippet.tokens.chunk_by(|last, next| last.text != "." || last.end() == next.start).collect()
}

static IMPORTS: ImportRules = ImportRules::new(
    |context, _| {
        each(forms(context), |tokens, text| match (tokens.text(0), tokens.text(1)) {
            ("-", "define" | "record") => Some(Item::named(text, tokens.text(3))),
            ("-", "include" | "include_lib" | "import") => Some(Item::open(text)),
            _ => None,
        })
    },
    ":",
    "case end format fun if io lists of when",
);

fn is_function(form: &[Token]) -> bool {
    form.text(1) == "("
        && !form[0].among("fun case if")
        && ["->", "when"].contains(&form.text(form.closer(1) + 1))
}

/// Expressions become a function of their own, which the driver calls in place of `main`.
fn shape(draft: &Draft) -> Shaped {
    let snippet = &draft.snippet;
    let place = |form: &[Token]| match (form.text(0), form.text(1)) {
        ("-", "module") => Place::Head,
        ("-", _) if form.get(1).is_some_and(Token::is_word) => Place::Outside,
        _ if is_function(form) => Place::Outside,
        _ => Place::Inside,
    };
    let placed: Placed = forms(snippet).into_iter().map(|form| (form, place(form))).collect();
    let expressions = placed.iter().filter(|(_, place)| *place == Place::Inside);
    let commas =
        expressions.filter_map(|(form, _)| form.last()).map(|last| match last.among(". , ;") {
            true => (last.start..last.end(), ",".to_owned()),
            false => insert(last.end(), ","),
        });
    let runs = snippet.split(&placed, &commas.collect::<Vec<_>>());
    let [module, definitions, body] =
        [Place::Head, Place::Outside, Place::Inside].map(|it| part(&runs, it));
    let mut source =
        if module.is_empty() { Source::scaffolding("-module(snippet).") } else { module };
    source.append(draft.after_taken(definitions));
    if !body.is_empty() {
        source.scaffold("statements_(Args) ->");
        source.append(body);
        source.scaffold("ok.");
    }
    let mut defined =
        only_defines(&placed, |form| is_function(form).then(|| form[0].text.to_owned()));
    if defined.iter().any(|name| name == "main") {
        defined.clear();
    }
    Shaped { only_defines: defined, ..source.into() }
}
