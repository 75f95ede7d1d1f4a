//! Shells: puts the lines of a function's or a loop's body in one again.

use super::imports::sourced;
use super::syntax::SYNTAX;
use crate::job::{Job, Shaped};
use crate::lex::{Token, Tokens, lex};
use crate::shape::{outside_functions, starts_command};
use crate::snippet::insert;
use crate::source::Source;

pub fn shape(job: &Job) -> Shaped {
    let inner = job.inner.shown();
    wrapped(
        job,
        needs_function(&job.snippet.tokens) || needs_function(&lex(&SYNTAX, &inner).tokens),
    )
}

/// zsh accepts `local` and `return` anywhere, and within a function its errors name no file.
pub fn zsh(job: &Job) -> Shaped {
    wrapped(job, false)
}

fn wrapped(job: &Job, in_function: bool) -> Shaped {
    let snippet = &job.snippet;
    let mut source = [sourced(job), job.outer.clone()].into_iter().collect::<Source>().sorted();
    let wrappers = [
        (in_function, "__fragment() { ", "}; __fragment \"$@\""),
        (needs_loop(&snippet.tokens), "for __once in 1; do ", "done"),
    ];
    let wrappers = || wrappers.iter().filter(|wrapper| wrapper.0);
    let Some(first) = snippet.tokens.first().filter(|_| wrappers().next().is_some()) else {
        source.extend([job.inner.clone(), snippet.verbatim()]);
        return source.into();
    };
    let open: String = wrappers().map(|wrapper| wrapper.1).collect();
    if job.inner.is_empty() {
        source.append(snippet.whole(&[insert(first.start, open)]));
    } else {
        source.extend([job.inner.with_prefix(&open), snippet.whole(&[])]);
    }
    source.extend(wrappers().rev().map(|wrapper| Source::scaffolding(wrapper.2)));
    source.into()
}

/// Outside a loop, most shells would go on past a `break` or a `continue`.
fn needs_loop(tokens: &[Token]) -> bool {
    let mut loops = 0_usize;
    (0..tokens.len()).any(|index| {
        match tokens[index].text {
            "do" => loops += 1,
            "done" if starts_command(tokens, index) => loops = loops.saturating_sub(1),
            _ => {}
        }
        loops == 0 && is_command(tokens, index, "break continue")
    })
}

fn is_command(tokens: &[Token], index: usize, names: &str) -> bool {
    let (token, next) = (&tokens[index], tokens.get(index + 1));
    token.among(names)
        && starts_command(tokens, index)
        && (token.first || !tokens[index - 1].among("= ( |"))
        && next.is_none_or(|next| next.start > token.end() || next.text == ";")
}

fn needs_function(tokens: &[Token]) -> bool {
    let opens_body = |index: usize| {
        let named = tokens[..index].iter().rev().skip(1).take_while(|token| !token.among("; { }"));
        let mut line = named.take_while(|token| token.line + 1 >= tokens[index].line);
        tokens.before(index) == ")" && tokens.before(index - 1) == "("
            || line.any(|token| token.text == "function")
    };
    // `return 2>/dev/null` is how a script asks whether it was sourced.
    let needs = |&at: &usize| is_command(tokens, at, "local return") && tokens.text(at + 2) != ">";
    outside_functions(tokens, opens_body).iter().any(needs)
}
