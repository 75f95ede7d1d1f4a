//! Kotlin.

use runcode_source::draft::{Draft, Shaped};
use runcode_source::errors::Rewrite;
use runcode_source::imports::{ImportRules, Item, each};
use runcode_source::lex::syntax::{Quote, SLASHES, Syntax, TRIPLE, line, long};
use runcode_source::lex::{Token, Tokens, lines};
use runcode_source::shape::blocks;

use crate::spec::{JVM_EXCEPTION, LanguageSpec, REPLACEABLE, utf8_locale};
use crate::wrapping::{Main, Place, Placed, has_main, keep_closures_inside};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "kotlin",
    aliases: &["kt", "kts"],
    extensions: &["kt", "kts"],
    compile: &["kotlinc", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-d", "{output}", "{file}"],
    run: &["kotlin", "-cp", "{output}", "{package}SnippetKt"],
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    rewrites: &[
        ("{relative}", Rewrite::TemporaryName),
        ("{file_name}", Rewrite::RealName),
        ("at org.jetbrains.kotlin.runner.", Rewrite::DropLine),
        ("at java.base/jdk.internal.reflect.", Rewrite::DropLine),
    ],
    error_patterns: &[
        r"{name}:(?<line>\d+):(?<column>\d+): (?<severity>error|warning): (?<message>.*)",
        JVM_EXCEPTION,
    ],
    adapt: utf8_locale,
    ..REPLACEABLE
};

static SYNTAX: Syntax = Syntax {
    quotes: &[
        Quote { escapes: false, ..long(TRIPLE, &["${"]) },
        long("\"", &["${"]),
        line("'"),
        line("`"),
    ],
    comments_nest: true,
    ..SLASHES
};

static IMPORTS: ImportRules = ImportRules::new(
    |context, _| {
        each(lines(&context.tokens), |tokens, text| {
            let last = tokens.iter().rfind(|token| token.text != ";")?;
            let item = if last.is_word() { Item::named(text, last.text) } else { Item::open(text) };
            (tokens[0].text == "import").then_some(item)
        })
    },
    // An extension is imported by its own name, and used after a dot.
    "",
    "else false for fun if in null print println return true val var when while",
);

const DEFINITIONS: &str = "fun class object interface enum data sealed typealias annotation const \
    private public internal abstract open inline suspend operator infix tailrec value";

const MAIN: Main =
    Main { open: "suspend fun main(args: Array<String>) {", close: "}", usual_imports: &[] };

fn shape(draft: &Draft) -> Shaped {
    let tokens = &draft.snippet.tokens;
    let package =
        lines(tokens).into_iter().find(|line| line[0].text == "package").unwrap_or_default();
    let names = package.iter().skip(1).filter(|token| !token.among(". ;"));
    let values = vec![("{package}", names.map(|name| format!("{}.", name.unquoted())).collect())];
    if has_main(tokens, |head| head == "fun") {
        return Shaped { values, ..draft.plain() };
    }
    let place = |statement: &[Token]| match statement[0].text {
        "package" | "import" => Place::Head,
        "@" => Place::Outside,
        _ if statement[0].among(DEFINITIONS) && !["=", "."].contains(&statement.text(1)) => {
            Place::Outside
        }
        _ => Place::Inside,
    };
    let all = blocks(&draft.snippet, "else catch finally . ? { = where");
    let all = all
        .into_iter()
        .flat_map(|block| block.split_inclusive(|it| it.text == ";" && it.depth == 0));
    let mut placed: Placed = all.map(|statement| (statement, place(statement))).collect();
    keep_closures_inside(&mut placed);
    Shaped { values, ..MAIN.around(draft, &placed, &[]) }
}
