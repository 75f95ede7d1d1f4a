//! Haskell, OCaml and Elixir: gives definitions and statements each a place where they are allowed.

use super::{Job, Shaped};
use crate::lex::{Kind, Token, Tokens};
use crate::snippet::{Edit, Snippet};
use crate::source::Source;

/// Makes OCaml's printing functions flush.
const OCAML_FLUSHING: &str = "\
[@@@warning \"-a\"] let print_string s = print_string s; flush stdout
let print_char c = print_string (String.make 1 c) and print_int n = print_string (string_of_int n)
let print_float x = print_string (string_of_float x)
module Printf = struct include Printf let printf format = kfprintf flush stdout format end;;";
const MAX_OCAML_SIBLINGS: usize = 50;

/// Splits the code before each line at its margin, unless that begins with one of `continuations`.
pub fn blocks<'t, 'a>(snippet: &'t Snippet<'a>, continuations: &str) -> Vec<&'t [Token<'a>]> {
    let margin = snippet.margin();
    let starts = |token: &Token| {
        let at_margin = token.first && token.depth == 0 && snippet.column_of(token) <= margin;
        at_margin && token.kind != Kind::Close && !token.among(continuations)
    };
    snippet.tokens.chunk_by(|_, next| !starts(next)).collect()
}

fn is_haskell_definition(block: &[Token]) -> bool {
    let is_alone = |index: usize| {
        let touches =
            |other: &Token| other.kind == Kind::Punct && other.start == block[index].end();
        !block.get(index + 1).is_some_and(touches)
    };
    let decides = |&index: &usize| {
        let token = &block[index];
        token.depth == 0
            && (token.among("let do <- \\ if case") || token.among("= ::") && is_alone(index))
    };
    let is_signature = |at: usize| {
        block[..at].iter().filter(|token| token.is_word() && token.depth == 0).count()
            <= block[..at].iter().filter(|token| token.text == ",").count() + 1
    };
    block[0].among("data type newtype class instance infix infixl infixr deriving foreign")
        || block[0].kind == Kind::Directive
        || (0..block.len())
            .find(decides)
            .is_some_and(|at| block[at].text == "=" || block[at].text == "::" && is_signature(at))
}

pub fn haskell(job: &Job) -> Shaped {
    #[derive(Clone, Copy, PartialEq)]
    enum Place {
        Head,
        Top,
        Main,
    }
    let snippet = &job.snippet;
    let blocks = blocks(snippet, "where then else in |");
    let has_main =
        blocks.iter().any(|block| block[0].text == "main" && is_haskell_definition(block));
    let place = |block: &[Token]| match block[0].text {
        "module" => Place::Head,
        pragma
            if pragma.starts_with("{-#")
                && (pragma.contains("LANGUAGE") || pragma.contains("OPTIONS")) =>
        {
            Place::Head
        }
        word if word == "import" || has_main || is_haskell_definition(block) => Place::Top,
        _ => Place::Main,
    };
    let placed: Vec<_> = blocks.into_iter().map(|block| (block, place(block))).collect();
    let margin = snippet.margin();
    let mut edits: Vec<Edit> = Vec::new();
    for (block, place) in &placed {
        for token in block.iter().filter(|token| token.first) {
            let left = snippet.left_of(token.start);
            let indent = &left[..left.len() - left.trim_start().len()];
            let start = token.start - left.len();
            // Statements keep their columns if those are within a `do`.
            match place {
                Place::Main if margin > 0 => {}
                Place::Main => edits.push((start..start, "  ".to_owned())),
                _ => edits.push((start..start + indent.len().min(margin), String::new())),
            }
        }
    }
    let mut runs = snippet.split(&placed, &edits);
    if let Some((_, first)) = runs.first_mut().filter(|(place, _)| *place != Place::Main) {
        first.unindent_first(snippet.column);
    }
    let part = |wanted| {
        runs.iter().filter(move |(place, _)| *place == wanted).map(|(_, code)| code.clone())
    };
    let mut source: Source =
        part(Place::Head).chain([job.imports.clone()]).chain(part(Place::Top)).collect();
    if !has_main {
        source.scaffold("main :: IO ()\nmain = do");
        source.extend(part(Place::Main));
        let left =
            placed.iter().find(|(_, place)| *place == Place::Main).map(|(block, _)| &block[0]);
        let indent = left.filter(|_| margin > 0).map_or("  ".to_owned(), |first| {
            " ".repeat(snippet.column_of(first) - snippet.left_of(first.start).len())
                + snippet.left_of(first.start)
        });
        source.scaffold(indent + "return ()");
    }
    source.into()
}

pub fn ocaml(job: &Job) -> Shaped {
    let (snippet, tokens) = (&job.snippet, &job.snippet.tokens[..]);
    // The libraries that a script loads are linked instead.
    let loads = tokens
        .windows(3)
        .filter(|three| three[0].text == "#" && three[0].first && three[1].text == "load");
    let edits: Vec<_> =
        loads.map(|three| (three[0].start..three[2].end(), String::new())).collect();
    let mut source = Source::default();
    source.plumbing(OCAML_FLUSHING);
    source.append(job.after_imports(snippet.whole(&edits)));
    if tokens.last().is_some_and(|last| last.text == "in") {
        source.scaffold("()");
    }
    let mut shaped = Shaped::from(source);
    link_ocaml(job, &shaped.source.shown(), &mut Vec::new(), &mut shaped);
    shaped
}

/// Adds the libraries and the sibling modules that `code` names, each after those that it needs.
fn link_ocaml(job: &Job, code: &str, seen: &mut Vec<String>, shaped: &mut Shaped) {
    let tokens = crate::lex::lex(&crate::lex::syntaxes::OCAML, code).tokens;
    for (index, token) in tokens.iter().enumerate() {
        let is_module =
            tokens.text(index + 1) == "." || ["open", "include"].contains(&tokens.before(index));
        if !is_module || !token.text.starts_with(|c: char| c.is_ascii_uppercase()) {
            continue;
        }
        let name = token.text[..1].to_lowercase() + &token.text[1..];
        if seen.contains(&name) || shaped.files.len() >= MAX_OCAML_SIBLINGS {
            continue;
        }
        seen.push(name.clone());
        let path = job.project.folder.join(format!("{name}.ml"));
        let is_other = job.project.file != Some(&path) && name != "snippet";
        if let Some(text) = job.project.read(&path).filter(|_| is_other) {
            link_ocaml(job, &text, seen, shaped);
            // The compiler writes beside its sources, so it gets a copy.
            shaped.more.push(
                job.project.site.dir.join(format!("{name}.ml")).to_string_lossy().into_owned(),
            );
            shaped.files.push((format!("{name}.ml"), text));
        } else if name == "unix" || name == "str" {
            shaped.more.extend(["-I".to_owned(), format!("+{name}"), format!("{name}.cma")]);
        }
    }
}

/// Functions need a module, and then so do the statements that call them.
pub fn elixir(job: &Job) -> Shaped {
    let snippet = &job.snippet;
    let blocks = blocks(snippet, "end else rescue catch after do |");
    if !blocks.iter().any(|block| block[0].among("def defp defmacro defguard")) {
        return super::plain(job);
    }
    let in_module =
        "@ def defp defmacro defmacrop defguard defstruct defmodule alias import require use";
    let placed: Vec<_> =
        blocks.into_iter().map(|block| (block, block[0].among(in_module))).collect();
    let runs = snippet.split(&placed, &[]);
    let part =
        |wanted| runs.iter().filter(move |(top, _)| *top == wanted).map(|(_, code)| code.clone());
    let mut source = job.after_imports(Source::scaffolding("defmodule Snippet do"));
    source.extend(part(true));
    source.scaffold("def __main__ do");
    source.extend(part(false));
    source.scaffold("end end; Snippet.__main__()");
    source.into()
}
