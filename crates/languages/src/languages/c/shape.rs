//! C and C++: puts statements in a `main`, after the definitions that were mixed with them.

use std::collections::BTreeSet;

use super::headers;
use super::syntax::BLOCKS;
use crate::job::{Job, Shaped};
use crate::lex::typed::{NOT_TYPES, TYPES, free_names, is_declared};
use crate::lex::{Kind, Token, Tokens};
use crate::shape::braces::{function_name, own_words, statements};
use crate::shape::jumps;
use crate::snippet::{Edit, insert};
use crate::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Top,
    Main,
    /// `#if` and its partners.
    Both,
}

pub fn c(job: &Job) -> Shaped {
    shape(job, headers::C)
}

pub fn cpp(job: &Job) -> Shaped {
    let mut shaped = shape(job, headers::CPP);
    if job.snippet.tokens.iter().any(|token| token.text == "sync_with_stdio") {
        // cout then has a buffer of its own.
        shaped.source.plumbing(
            "#include <iostream>\nstatic auto &runcode_cout = std::cout << std::unitbuf;",
        );
    }
    shaped
}

fn shape(job: &Job, library: headers::Library) -> Shaped {
    let snippet = &job.snippet;
    let all = statements(&snippet.tokens, BLOCKS);
    // What is defined further down may use what the code defines.
    let (above, below) = job.outer.clone().split_at(job.selected.1);
    let mut missing = headers::missing(library, snippet, &job.outer.shown());
    let mut source = open_namespaces(job);
    if !job.containers.is_empty() {
        // The code's place may be within a namespace or an `#ifdef`, where no header belongs.
        source.append(std::mem::take(&mut missing));
    }
    source.append(above);
    let is_main = |index: usize| {
        let tokens = &snippet.tokens[..];
        tokens[index].depth == 0
            && crate::lex::listed(
                "{ try -> noexcept int",
                tokens.text(tokens.closer(index + 1) + 1),
            )
    };
    let mut pairs = snippet.tokens.windows(2).enumerate();
    if pairs.any(|(index, pair)| pair[0].text == "main" && pair[1].text == "(" && is_main(index))
        || headers::gives_main(snippet, &job.project)
    {
        // A program's own first lines may choose what the headers declare.
        if !snippet.tokens.iter().any(|token| token.kind == Kind::Directive) {
            source.append(missing);
        }
        source.extend([snippet.whole(&[]), below]);
        return source.into();
    }

    let mut placed = places(&all);
    let (mut edits, globals) = hoist(&mut placed);
    edits.extend(returns(job, &placed));
    edits.sort_by_key(|(range, _)| range.start);
    let (mut main, mut missing) = (Source::default(), Some(missing));
    let mut globals = globals.into_iter().peekable();
    let mut first_lines =
        placed.chunk_by(|a, b| a.1 == b.1).map(|run| (run[0].0[0], run[run.len() - 1].0[0].start));
    for (place, code) in snippet.split(&placed, &edits) {
        let Some((first, last)) = first_lines.next() else { break };
        let sets_features = first.kind == Kind::Directive && first.text.contains("_SOURCE");
        source.append(missing.take_if(|_| !sets_features).unwrap_or_default());
        while let Some((_, global)) = globals.next_if(|&(start, _)| start <= last) {
            source.scaffold(global);
        }
        if place != Place::Main {
            source.append(code.clone());
        }
        if place != Place::Top {
            main.append(code);
        }
    }
    source.extend([missing.unwrap_or_default(), below]);
    let is_argument = |token: &Token| token.among("argc argv");
    let first_argument = snippet.tokens.iter().position(is_argument);
    let has_arguments = first_argument.is_some_and(|index| !is_declared(&snippet.tokens, index));
    // GCC would take a `main` that some other macro makes for a nested function, which never runs.
    source.plumbing("#pragma GCC diagnostic error \"-Wmain\"");
    source.scaffold(if has_arguments {
        "int main(int argc, char **argv) {"
    } else {
        "int main(void) {"
    });
    // Not `return`, as a macro may hide the jump's own loop.
    let labels = jumps::labels(&jumps::stray(&snippet.tokens));
    source.extend(labels.first().map(|_| Source::scaffolding("do {")));
    source.append(main);
    let end = format!(";}} while (0); {};", labels.iter().cloned().collect::<String>());
    source.extend(labels.first().map(|_| Source::scaffolding(&end)));
    let unfinished = snippet
        .tokens
        .last()
        .is_some_and(|last| !last.among("; }") && last.kind != Kind::Directive);
    source.scaffold(if unfinished { ";}" } else { "}" });
    source.into()
}

fn places<'t, 'a>(statements: &[&'t [Token<'a>]]) -> Vec<(&'t [Token<'a>], Place)> {
    let mut undefined = false;
    let place = |statement: &&'t [Token<'a>]| {
        let first = &statement[0];
        let place = if first.kind == Kind::Directive {
            match headers::directive(first) {
                ("if" | "ifdef" | "ifndef" | "elif" | "else" | "endif", _) => Place::Both,
                ("pragma", rest) if !rest.starts_with("pack") => Place::Main,
                ("undef", _) => {
                    undefined = true;
                    Place::Main
                }
                ("define", _) if undefined => Place::Main,
                _ => Place::Top,
            }
        } else {
            let only_a_type = first.among("struct class union enum")
                && (statement.len() == 3
                    || statement.before(statement.len() - 1) == "}"
                        && statement.outer("=").is_none());
            let defines = first.among("typedef using template namespace extern")
                || only_a_type
                || defines_member(statement);
            if defines || function_name(statement).is_some() { Place::Top } else { Place::Main }
        };
        (*statement, place)
    };
    statements.iter().map(place).collect()
}

/// `int Counter::total = 0;`, which can't be in a function.
fn defines_member(statement: &[Token]) -> bool {
    let end =
        statement.iter().position(|token| token.among("= ; ( { [ . -> ,") && token.depth == 0);
    let head = &statement[..end.unwrap_or(0)];
    let [.., kind, _, scope, _] = head else { return false };
    let follows_type = kind.is_word() && !kind.among(NOT_TYPES)
        || kind.among("* >") && head.len() > 4 && !head.iter().any(|token| token.text == "cin");
    scope.text == "::" && follows_type && statement.text(head.len()) != "("
}

/// The indices of the names that a statement declares.
fn declared(statement: &[Token]) -> Vec<usize> {
    let outer = || (0..statement.len()).filter(|&index| statement[index].depth == 0);
    let mut head = outer().take_while(|&index| !statement[index].among("= ( . -> if for while"));
    let after_body = |index: usize| statement[index].is_word() && statement.before(index) == "}";
    // `int (*compare)(int, int)`
    let pointer = statement.outer("(").filter(|&at| {
        let typed = at > 0 && statement[at - 1].among(TYPES) || statement.before(at) == "*";
        let signs = [1, 3, 4].map(|by| statement.text(at + by));
        typed && signs == ["*", ")", "("] && statement[..at].outer("=").is_none()
    });
    if let Some(open) = pointer {
        return vec![open + 2];
    }
    let Some(first) = head.find(|&index| is_declared(statement, index) || after_body(index)) else {
        return vec![];
    };
    let follows_comma = |index: usize| {
        statement[..index]
            .iter()
            .rfind(|token| !token.among("* &"))
            .is_some_and(|token| token.text == ",")
    };
    let others = outer().filter(|&index| index > first && statement[index].is_word());
    [first]
        .into_iter()
        .chain(others.filter(|&index| follows_comma(index) || after_body(index)))
        .collect()
}

/// Moves the variables that definitions use out of `main`.
///
/// One whose value must be computed is only declared there. Gives the edits for that, and the declarations.
fn hoist(placed: &mut [(&[Token], Place)]) -> (Vec<Edit>, Vec<(usize, String)>) {
    let (mut edits, mut globals, mut needed) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (statement, place) in placed.iter_mut().rev() {
        let names = if *place == Place::Main { declared(statement) } else { vec![] };
        if names.iter().any(|&name| needed.contains(statement[name].text)) {
            let (head, value) = statement.split_at(names[0] + 1);
            let computed =
                value.iter().any(|token| token.is_word() && !token.among("NULL true false"));
            let assignable = names.len() == 1 && value.text(0) == "=" && value.text(1) != "{";
            let is_fixed = head.iter().any(|token| token.among("const constexpr auto & static"));
            if computed && assignable && !is_fixed && head[0].line == value[0].line {
                let kind = head[0].start..head[names[0]].start;
                globals.push((kind.start, head.joined() + ";"));
                edits.push((kind.clone(), " ".repeat(kind.len())));
            } else {
                *place = Place::Top;
            }
        }
        if *place == Place::Top {
            needed.extend(free_names(statement));
        }
    }
    globals.reverse();
    (edits, globals)
}

/// Makes a `return` end the program. Only `main`'s own gives the exit code.
fn returns(job: &Job, placed: &[(&[Token], Place)]) -> Vec<Edit> {
    let is_main = job.function_head.as_deref().is_none_or(|head| {
        head.split('(')
            .next()
            .is_some_and(|name| name.split_whitespace().next_back() == Some("main"))
    });
    let mut edits = Vec::new();
    for (statement, _) in placed.iter().filter(|(_, place)| *place == Place::Main) {
        for at in own_words(statement, "return") {
            let value = &statement[at + 1..];
            let Some(end) = value.outer(";") else { continue };
            if end == 0 {
                edits.push(insert(statement[at].end(), " 0"));
            } else if !is_main && value[0].text != "{" {
                edits.push(insert(statement[at].end(), " (void)("));
                edits.push(insert(value[end].start, "), 0"));
            }
        }
    }
    edits
}

/// Lets the code use the names of the namespaces that it comes from.
fn open_namespaces(job: &Job) -> Source {
    let names = job
        .containers
        .iter()
        .filter_map(|around| around.head.trim_start_matches("inline ").strip_prefix("namespace"));
    let (mut source, mut path) = (Source::default(), Vec::new());
    for name in
        names.flat_map(|names| names.split("::")).map(str::trim).filter(|name| !name.is_empty())
    {
        path.push(name);
        let declared: String = path.iter().map(|name| format!("namespace {name} {{ ")).collect();
        source.scaffold(format!(
            "{declared}{}using namespace {};",
            "} ".repeat(path.len()),
            path.join("::")
        ));
    }
    source
}
