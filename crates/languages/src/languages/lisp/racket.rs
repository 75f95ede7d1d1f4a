//! Racket.

use runcode_source::draft::{Draft, Shaped};
use runcode_source::imports::ImportRules;
use runcode_source::lex::Tokens;
use runcode_source::source::Source;

use super::forms::{self, DRIVERS_ERROR, SYNTAX, imports};
use crate::spec::{LanguageSpec, REPLACEABLE, driver, utf8_locale};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "racket",
    aliases: &["rkt"],
    extensions: &["rkt"],
    run: &["racket", "-u", "{dir}/runcode_main.rkt", "{file}", "{folder}"],
    files: &[driver!("runcode_main.rkt")],
    syntax: &SYNTAX,
    imports: Some(&ImportRules::new(|context, _| imports(context, "require"), "", "+ - * define displayln let")),
    shape,
    error_patterns: &[DRIVERS_ERROR],
    adapt: utf8_locale,
    ..REPLACEABLE
};

/// Forms become a module, in the language of their buffer.
fn shape(draft: &Draft) -> Shaped {
    let tokens = &draft.snippet.tokens;
    if (tokens.text(0), tokens.text(1)) == ("#", "lang") || tokens.text(1) == "module" {
        return draft.snippet.verbatim().into();
    }
    let own = draft.context.unwrap_or_default().lines().find(|line| line.starts_with("#lang "));
    let language = Source::scaffolding(own.unwrap_or("#lang racket"));
    let shaped = forms::shape(draft);
    Shaped { source: [language, shaped.source].into_iter().collect(), ..shaped }
}
