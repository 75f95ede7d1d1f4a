//! R.

mod grammar;
pub mod kernel;

use runcode_source::draft::{Draft, Shaped};
use runcode_source::imports::{Import, ImportRules, Item, each};
use runcode_source::lex::syntax::{BRACES, Blocks, HASH, Syntax, long, raw};
use runcode_source::lex::{Kind, Lexer, Tokens, lines, listed};
use runcode_source::project::Project;
use runcode_source::snippet::Snippet;
use runcode_source::source::Source;

use crate::spec::{
    DEFAULTS, LanguageSpec, PIPED_FIELDS, Protocol, SessionSpec, Start, driver, utf8_locale,
};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "r",
    aliases: &["rscript"],
    extensions: &["R"],
    run: &["Rscript", "{file}"],
    launch: &["{dir}/runcode_main.R"],
    programs: "Rscript",
    files: &[driver!("runcode_main.R"), driver!("runcode_fragment.R")],
    grammar: Some(&grammar::GRAMMAR),
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    adapt: utf8_locale,
    prints_value: true,
    session: Some(&SESSION),
    ..DEFAULTS
};

static SESSION: SessionSpec = SessionSpec {
    protocol: Protocol { shares_outputs: true, ..PIPED_FIELDS },
    start: Start::Replacing("runcode_main.R"),
    files: &[driver!("runcode_session.R"), driver!("runcode_look.R"), driver!("runcode_plots.R")],
    rewrite: |code| code.into(),
};

static SYNTAX: Syntax = Syntax {
    quotes: &[long("\"", &[]), long("'", &[]), raw("`")],
    word_extras: ".",
    custom_tokens: &[r_raw],
    blocks: Blocks::Delimited(&BRACES),
    ..HASH
};

/// `r"-(text)-"`
fn r_raw(lexer: &mut Lexer) -> Option<Kind> {
    if !lexer.eat("r") && !lexer.eat("R") {
        return None;
    }
    let quote = lexer.bump().filter(|&c| c == '"' || c == '\'')?;
    let dashes = lexer.eat_while(|c| c == '-');
    let close = ")]}".chars().nth("([{".find(lexer.bump()?)?)?;
    lexer.eat_through(&format!("{close}{dashes}{quote}"));
    Some(Kind::Text)
}

static IMPORTS: ImportRules = ImportRules::new(
    find_imports,
    "$ @ ::",
    "FALSE NA NULL TRUE c cat else for function if in length list mean \
    paste paste0 print return seq sprintf sum while",
);

fn find_imports(context: &Snippet, _: &Project) -> Vec<Import> {
    each(lines(&context.tokens), |tokens, text| {
        let quiet =
            tokens[0].text.starts_with("suppress") && listed("library require", tokens.text(2));
        (quiet || tokens[0].among("library require source") && tokens.text(1) == "(")
            .then(|| Item::open(text))
    })
}

/// Wraps lines from a function in a function again if their variables would overwrite globals that
/// the taken code uses.
fn shape(draft: &Draft) -> Shaped {
    if draft.shadowed.is_empty() {
        return draft.plain();
    }
    let open = Source::scaffolding("(function() {");
    let close = Source::scaffolding("})()");
    [draft.outer.clone(), open, draft.inner.clone(), draft.snippet.verbatim(), close]
        .into_iter()
        .collect::<Source>()
        .into()
}
