//! D.

use runcode_source::draft::{Draft, Shaped};
use runcode_source::errors::Rewrite;
use runcode_source::imports::{ImportRules, Item, each};
use runcode_source::lex::syntax::{Quote, SLASHES, Syntax, line, long, raw};
use runcode_source::lex::{Kind, Lexer, Token, Tokens};
use runcode_source::program::Program;
use runcode_source::shape::braces::{function_name, statements};

use crate::spec::{LanguageSpec, REPLACEABLE};
use crate::wrapping::{Main, Place, Placed, has_main, keep_closures_inside};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "d",
    aliases: &["dlang", "rdmd"],
    extensions: &["d"],
    compile: &["ldc2", "-g", "-i", "-I{folder}", "-I{root}/source", "-od={dir}", "-of={output}", "{file}"],
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    rewrites: &[("{relative}", Rewrite::TemporaryName), ("{file_name}", Rewrite::RealName)],
    error_patterns: &[
        r"{name}\((?<line>\d+)(?:,(?<column>\d+))?\): (?:(?<severity>Error|Warning|Deprecation): )?(?<message>\S.*)",
    ],
    adapt: |draft: &Draft, program: &mut Program| {
        // The reference compiler takes the same options.
        let has = |name| draft.project.has_program(name);
        if let Some(compile) = program.compile.as_mut().filter(|_| !has("ldc2") && has("dmd")) {
            compile[0] = "dmd".to_owned();
        }
    },
    ..REPLACEABLE
};

static SYNTAX: Syntax = Syntax {
    quotes: &[Quote { open: "r\"", ..raw("\"") }, raw("`"), long("\"", &[]), line("'")],
    custom_tokens: &[comment],
    ..SLASHES
};

/// `/+ text +/`
fn comment(lexer: &mut Lexer) -> Option<Kind> {
    lexer.expect("/+")?;
    lexer.eat_through("+/");
    Some(Kind::Skip)
}

const TYPES: &str = "class struct interface union enum template unittest";

static IMPORTS: ImportRules = ImportRules::new(
    |context, _| {
        each(statements(&context.tokens, TYPES), |tokens, text| {
            (tokens[0].text == "import" || tokens.text(1) == "import").then(|| Item::open(text))
        })
    },
    // Any function can be called as a method.
    "",
    "auto else false for foreach if int return string true void while",
);

const MAIN: Main = Main {
    open: "void main(string[] args) {",
    close: "}",
    usual_imports: &[
        ("write writeln writef writefln readln stdin stdout stderr", "import std.stdio;"),
        ("map filter reduce sort sum", "import std.algorithm;"),
        ("array join split", "import std.array;"),
        ("to text", "import std.conv;"),
        ("iota", "import std.range;"),
    ],
};

const UNBUFFER: &str = "shared static this() { import core.stdc.stdio : setvbuf, stdout, _IONBF; setvbuf(stdout, null, _IONBF, 0); }";

fn shape(draft: &Draft) -> Shaped {
    let tokens = &draft.snippet.tokens;
    let place = |statement: &[Token]| match statement[0].text {
        "module" | "import" => Place::Head,
        _ if statement[0].among(TYPES) || statement[0].text == "alias" => Place::Outside,
        _ if function_name(statement).is_some() => Place::Outside,
        _ => Place::Inside,
    };
    let mut shaped = if has_main(tokens, |head| ["void", "int", "auto"].contains(&head)) {
        draft.plain()
    } else {
        let all = statements(tokens, TYPES);
        let mut placed: Placed =
            all.into_iter().map(|statement| (statement, place(statement))).collect();
        keep_closures_inside(&mut placed);
        MAIN.around(draft, &placed, &[])
    };
    shaped.source.plumbing(UNBUFFER);
    shaped
}
