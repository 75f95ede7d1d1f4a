//! awk.

use crate::job::{Job, Shaped};
use crate::lex::syntax::{HASH, Syntax, line};
use crate::lex::{Token, lines, literals};
use crate::program::Program;
use crate::source::Source;
use crate::spec::{LanguageSpec, OTHER};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "awk",
    aliases: &["gawk", "mawk", "nawk"],
    extensions: &["awk"],
    run: &["awk", "-f", "{file}", "--"],
    syntax: &SYNTAX,
    shape,
    adapt: unbuffer,
    ..OTHER
};

static SYNTAX: Syntax = Syntax { quotes: &[line("\"")], specials: &[literals::regex], ..HASH };

/// Statements with no pattern around them run once, as `BEGIN`'s.
fn shape(job: &Job) -> Shaped {
    let snippet = &job.snippet;
    let blocks = lines(&snippet.tokens);
    let is_statement =
        |token: &Token| token.depth == 0 && token.among("print printf for while if exit");
    if !snippet.tokens.iter().any(is_statement) {
        return job.plain();
    }
    let placed: Vec<_> =
        blocks.into_iter().map(|block| (block, block[0].text == "function")).collect();
    let runs = snippet.split(&placed, &[]);
    let part =
        |wanted| runs.iter().filter(move |(top, _)| *top == wanted).map(|(_, code)| code.clone());
    let (open, close) = (Source::scaffolding("BEGIN {"), Source::scaffolding("}"));
    part(true).chain([open]).chain(part(false)).chain([close]).collect::<Source>().into()
}

/// No flag stops every awk from buffering, but they all use C's streams.
fn unbuffer(job: &Job, program: &mut Program) {
    let project = &job.project;
    let words: &[&str] = if project.site.remote {
        &["sh", "-c", "command -v stdbuf >/dev/null && exec stdbuf -o0 \"$@\"; exec \"$@\"", "sh"]
    } else if project.has_program("stdbuf")
        && program.run.first().is_some_and(|awk| project.has_program(awk))
    {
        &["stdbuf", "-o0"]
    } else {
        &[]
    };
    program.run.splice(..0, words.iter().map(|&word| word.to_owned()));
}
