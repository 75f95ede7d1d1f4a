//! awk.

use std::path::Path;

use runcode_source::draft::{Draft, Shaped};
use runcode_source::lex::syntax::{HASH, Syntax, line};
use runcode_source::lex::{Token, lines, literals};
use runcode_source::program::Program;
use runcode_source::source::Source;

use crate::spec::{DEFAULTS, LanguageSpec};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "awk",
    aliases: &["gawk", "mawk", "nawk"],
    extensions: &["awk"],
    run: &["awk", "-f", "{file}", "--"],
    syntax: &SYNTAX,
    shape,
    adapt: unbuffer,
    ..DEFAULTS
};

static SYNTAX: Syntax = Syntax { quotes: &[line("\"")], custom_tokens: &[literals::regex], ..HASH };

/// Statements with no pattern around them run once, as `BEGIN`'s.
fn shape(draft: &Draft) -> Shaped {
    let snippet = &draft.snippet;
    let blocks = lines(&snippet.tokens);
    let is_statement =
        |token: &Token| token.depth == 0 && token.among("print printf for while if exit");
    if !snippet.tokens.iter().any(is_statement) {
        return draft.plain();
    }
    let placed: Vec<_> =
        blocks.into_iter().map(|block| (block, block[0].text == "function")).collect();
    let runs = snippet.split(&placed, &[]);
    let part =
        |wanted| runs.iter().filter(move |(top, _)| *top == wanted).map(|(_, code)| code.clone());
    let open = Source::scaffolding("BEGIN {");
    let close = Source::scaffolding("}");
    part(true).chain([open]).chain(part(false)).chain([close]).collect::<Source>().into()
}

const STDBUF_LIBRARY: &str = "/usr/libexec/coreutils/libstdbuf.so";

/// Runs awk under `stdbuf`. No flag turns buffering off in every awk, but they all use C's streams.
fn unbuffer(draft: &Draft, program: &mut Program) {
    let project = &draft.project;
    // All that GNU's stdbuf does is to set these two, and starting it takes a third as long as awk.
    if !project.site.remote
        && project.var("LD_PRELOAD").is_none()
        && Path::new(STDBUF_LIBRARY).is_file()
    {
        program.env.extend([
            ("LD_PRELOAD".into(), STDBUF_LIBRARY.into()),
            ("_STDBUF_O".into(), "0".into()),
        ]);
        return;
    }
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
