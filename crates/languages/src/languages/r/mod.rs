//! R.

mod grammar;

use crate::imports::{Import, Item, Rules, each};
use crate::job::{Job, Shaped};
use crate::lex::syntax::{BRACES, Blocks, HASH, Syntax, long, raw};
use crate::lex::{Kind, Lexer, Tokens, lines, listed};
use crate::project::Project;
use crate::snippet::Snippet;
use crate::source::Source;
use crate::spec::{LanguageSpec, OTHER, driver, utf8_locale};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "r",
    aliases: &["rscript"],
    extensions: &["R"],
    run: &["Rscript", "{file}"],
    launch: &["{dir}/runcode_main.R"],
    programs: "Rscript",
    files: &[driver!("runcode_main.R")],
    grammar: Some(&grammar::GRAMMAR),
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    adapt: utf8_locale,
    ..OTHER
};

static SYNTAX: Syntax = Syntax {
    quotes: &[long("\"", &[]), long("'", &[]), raw("`")],
    word_extras: ".",
    specials: &[r_raw],
    blocks: Blocks::Delimited(&BRACES),
    ..HASH
};

/// `r"-(text)-"`
fn r_raw(lexer: &mut Lexer) -> Option<Kind> {
    (lexer.eat("r") || lexer.eat("R")).then_some(())?;
    let quote = lexer.bump().filter(|&c| c == '"' || c == '\'')?;
    let dashes = lexer.eat_while(|c| c == '-');
    let close = ")]}".chars().nth("([{".find(lexer.bump()?)?)?;
    lexer.eat_through(&format!("{close}{dashes}{quote}"));
    Some(Kind::Text)
}

static IMPORTS: Rules = Rules::new(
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

/// Lines from a function get one again if its variables would hide those that its helpers use.
fn shape(job: &Job) -> Shaped {
    if job.shadowed.is_empty() {
        return job.plain();
    }
    let (open, close) = (Source::scaffolding("(function() {"), Source::scaffolding("})()"));
    [job.outer.clone(), open, job.inner.clone(), job.snippet.verbatim(), close]
        .into_iter()
        .collect::<Source>()
        .into()
}
