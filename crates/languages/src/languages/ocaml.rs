//! OCaml.

use runcode_source::draft::{Draft, Shaped};
use runcode_source::imports::{Import, ImportRules, Item, each};
use runcode_source::lex::syntax::{NONE, Quote, Syntax, long};
use runcode_source::lex::{Kind, Lexer, Token, Tokens, lex, literals};
use runcode_source::project::Project;
use runcode_source::shape::blocks;
use runcode_source::snippet::Snippet;
use runcode_source::source::{Numbering, Source};

use crate::spec::{DEFAULTS, LanguageSpec};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "ocaml",
    aliases: &["ml"],
    extensions: &["ml"],
    // The code is compiled, because the interpreter can't tell the line of an exception.
    compile: &["ocamlc", "-g", "-I", "{dir}", "-o", "{output}", "{more}", "{file}"],
    env: &[("OCAMLRUNPARAM", "b")],
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    numbering: Numbering::Directive("# {line} \"{path}\""),
    directive_path: "{lines}",
    ..DEFAULTS
};

static SYNTAX: Syntax = Syntax {
    quotes: &[long("\"", &[])],
    word_extras: "'",
    custom_tokens: &[ocaml_comment, ocaml_raw, literals::character],
    ..NONE
};

/// `(* "*)" *)`: a comment in which strings count.
fn ocaml_comment(lexer: &mut Lexer) -> Option<Kind> {
    lexer.expect("(*")?;
    let mut depth = 1;
    while depth > 0 && !lexer.rest().is_empty() {
        if lexer.eat("*)") {
            depth -= 1;
        } else if lexer.eat("(*") {
            depth += 1;
        } else if !lexer.eat("'\"'") && lexer.bump() == Some('"') {
            lexer.read_string(&Quote::closed_by("\""));
        }
    }
    Some(Kind::Skip)
}

/// `{id|text|id}`
fn ocaml_raw(lexer: &mut Lexer) -> Option<Kind> {
    lexer.expect("{")?;
    let tag = lexer.eat_while(|c| c.is_ascii_lowercase() || c == '_');
    lexer.expect("|")?;
    lexer.eat_through(&format!("|{tag}}}"));
    Some(Kind::Text)
}

static IMPORTS: ImportRules = ImportRules::new(
    find_imports,
    ".",
    "Array List Printf String begin do done else end false for fun if in \
    let match print_endline print_int print_string rec string_of_int then to true with",
);

fn find_imports(context: &Snippet, _: &Project) -> Vec<Import> {
    each(blocks(context, ""), |tokens, text| {
        let text = format!("{};;", text.trim_end_matches([';', ' ']));
        let is_path = |tokens: &[Token]| {
            tokens
                .iter()
                .all(|token| token.text.starts_with(char::is_uppercase) || token.among(". ( ) ; !"))
        };
        match tokens {
            [first, path @ ..] if first.text == "open" && is_path(path) => Some(Item::open(text)),
            [first, name, _, path @ ..] if first.text == "module" && is_path(path) => {
                Some(Item::named(text, name.text))
            }
            _ => None,
        }
    })
}

/// Makes OCaml's printing functions flush.
const OCAML_FLUSHING: &str = "\
[@@@warning \"-a\"] let print_string s = print_string s; flush stdout
let print_char c = print_string (String.make 1 c) and print_int n = print_string (string_of_int n)
let print_float x = print_string (string_of_float x);;";
/// This is apart, as linking `Printf` takes as long as all else.
const FLUSHING_PRINTF: &str =
    "module Printf = struct include Printf let printf format = kfprintf flush stdout format end;;";

const MAX_OCAML_SIBLINGS: usize = 50;

fn shape(draft: &Draft) -> Shaped {
    let snippet = &draft.snippet;
    let tokens = &draft.snippet.tokens[..];
    // Remove each `#load`, which only the interpreter knows. `link_ocaml` links those libraries
    // instead.
    let loads = tokens
        .windows(3)
        .filter(|three| three[0].text == "#" && three[0].starts_line && three[1].text == "load");
    let edits: Vec<_> =
        loads.map(|three| (three[0].start..three[2].end(), String::new())).collect();
    let mut source = Source::default();
    source.plumbing(OCAML_FLUSHING);
    let code = draft.after_taken(snippet.whole(&edits));
    if code.shown().contains("Printf") {
        source.plumbing(FLUSHING_PRINTF);
    }
    source.append(code);
    if tokens.last().is_some_and(|last| last.text == "in") {
        source.scaffold("()");
    }
    let mut shaped = Shaped::from(source);
    link_ocaml(draft, &shaped.source.shown(), &mut Vec::new(), &mut shaped);
    shaped
}

/// Adds the libraries and the sibling modules that `code` names, each after those that it needs.
fn link_ocaml(draft: &Draft, code: &str, seen: &mut Vec<String>, shaped: &mut Shaped) {
    let tokens = lex(&SYNTAX, code).tokens;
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
        let path = draft.project.folder.join(format!("{name}.ml"));
        let is_other = draft.project.file != Some(&path) && name != "snippet";
        if let Some(text) = draft.project.read(&path).filter(|_| is_other) {
            link_ocaml(draft, &text, seen, shaped);
            // The compiler writes beside its sources, so it gets a copy.
            shaped.more.push(
                draft.project.site.dir.join(format!("{name}.ml")).to_string_lossy().into_owned(),
            );
            shaped.files.push((format!("{name}.ml"), text));
        } else if name == "unix" || name == "str" {
            shaped.more.extend(["-I".to_owned(), format!("+{name}"), format!("{name}.cma")]);
        }
    }
}
