//! Dart.

use runcode_source::draft::{Draft, Shaped};
use runcode_source::errors::Rewrite;
use runcode_source::imports::{ImportRules, Item, each};
use runcode_source::lex::syntax::{Quote, SLASHES, Syntax, TRIPLE, long};
use runcode_source::lex::{Kind, Token, lex};
use runcode_source::shape::braces::{function_name, statements};
use runcode_source::snippet::{Snippet, insert};

use crate::locations::{encoded, file_url, relative};
use crate::spec::{LanguageSpec, REPLACEABLE};
use crate::wrapping::{Main, Place, Placed, has_main, keep_closures_inside};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "dart",
    extensions: &["dart"],
    run: &["dart", "--enable-asserts", "{more}", "{file}"],
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    rewrites: &[
        ("{url}", Rewrite::TemporaryName),
        ("{relative}", Rewrite::TemporaryName),
        ("{relative_url}", Rewrite::TemporaryName),
        ("{encoded}", Rewrite::TemporaryName),
    ],
    error_patterns: &[
        r"{name}:(?<line>\d+):(?<column>\d+): (?<severity>Error|Warning): (?<message>.*)",
        r"^Unhandled exception:\n(?<message>.*)(?:\n.*)*?\n#.*{name}:(?<line>\d+)(?::(?<column>\d+))?\)",
    ],
    ..REPLACEABLE
};

static SYNTAX: Syntax = Syntax {
    quotes: &[
        Quote { open: "r'", escapes: false, ..long("'", &[]) },
        Quote { open: "r\"", escapes: false, ..long("\"", &[]) },
        long(TRIPLE, &["${"]),
        long("'''", &["${"]),
        long("\"", &["${"]),
        long("'", &["${"]),
    ],
    word_extras: "$",
    comments_nest: true,
    ..SLASHES
};

const TYPES: &str = "class enum mixin extension typedef";

static IMPORTS: ImportRules = ImportRules::new(
    |context, _| {
        each(statements(&context.tokens, TYPES), |tokens, text| {
            (tokens[0].text == "import").then(|| Item::open(text))
        })
    },
    "",
    "else false final for if in int null print return true var void while",
);

const MAIN: Main = Main {
    open: "Future<void> main(List<String> args) async {",
    close: "}",
    usual_imports: &[
        ("jsonDecode jsonEncode utf8 base64", "import 'dart:convert';"),
        ("Directory File Platform Process exit sleep stderr stdin stdout", "import 'dart:io';"),
        ("Random max min pi pow sqrt", "import 'dart:math';"),
    ],
};

fn shape(draft: &Draft) -> Shaped {
    let project = &draft.project;
    let is_type = |head: &str| !head.is_empty() && ![";", "}", ".", "await", "="].contains(&head);
    let tokens = &draft.snippet.tokens;
    let is_whole =
        has_main(tokens, is_type) || statements(tokens, TYPES).iter().any(|it| is_untyped_main(it));
    let shaped = if is_whole { draft.plain() } else { wrapped(draft) };
    let folder = file_url(project.folder);
    let packages = project.find(&[".dart_tool/package_config.json"]);
    let file = project.site.dir.join("snippet.dart");
    Shaped {
        more: Vec::from_iter(packages.map(|path| format!("--packages={}", path.display()))),
        values: vec![
            ("{url}", file_url(&file)),
            ("{encoded}", encoded(&file)),
            ("{relative_url}", encoded(&relative(project.site.cwd, &file))),
        ],
        source: shaped.source.map(|text| imported_from(&folder, text)),
        ..shaped
    }
}

fn is_untyped_main(statement: &[Token]) -> bool {
    statement[0].text == "main" && statement.iter().any(|it| it.depth == 0 && it.among("{ =>"))
}

fn wrapped(draft: &Draft) -> Shaped {
    let place = |statement: &[Token]| match statement[0].text {
        "library" | "import" | "export" | "part" => Place::Head,
        "abstract" | "sealed" | "base" | "interface" | "@" => Place::Outside,
        _ if statement.iter().take(2).any(|token| token.among(TYPES)) => Place::Outside,
        _ if function_name(statement).is_some() => Place::Outside,
        _ => Place::Inside,
    };
    let all = statements(&draft.snippet.tokens, TYPES);
    let mut placed: Placed =
        all.into_iter().map(|statement| (statement, place(statement))).collect();
    keep_closures_inside(&mut placed);
    let ends_early = draft.snippet.tokens.last().filter(|last| !last.among("; }"));
    MAIN.around(draft, &placed, &Vec::from_iter(ends_early.map(|last| insert(last.end(), ";"))))
}

/// The code runs from another folder, so its relative imports get the buffer's in front.
fn imported_from(folder: &str, text: &str) -> String {
    let tokens = lex(&SYNTAX, text).tokens;
    let is_relative = |pair: &&[Token]| {
        pair[0].among("import export") && pair[1].kind == Kind::Text && !pair[1].text.contains(':')
    };
    let folder = folder.replace('\'', "%27").replace('$', "%24") + "/";
    let edits = tokens.windows(2).filter(is_relative).filter_map(|pair| {
        Some(insert(pair[1].start + pair[1].text.find(['\'', '"'])? + 1, &folder))
    });
    Snippet::new(&SYNTAX, text, None).edited(0..text.len(), &edits.collect::<Vec<_>>())
}
