//! Nushell.

use runcode_source::imports::{ImportRules, Item, each};
use runcode_source::lex::lines;
use runcode_source::lex::syntax::{HASH, Syntax, long, raw};

use crate::spec::{LanguageSpec, REPLACEABLE, Shell};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "nushell",
    aliases: &["nu"],
    extensions: &["nu"],
    run: &["nu", "--no-config-file", "--include-path", "{folder}", "{file}"],
    shell: Some(Shell::Other),
    keeps_shebang: true,
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    // Which marks it draws with depends on the locale.
    error_patterns: &[r"^ +[×x] (?<message>.*)(?:\n.*)*?\n.*[-─]{name}:(?<line>\d+):(?<column>\d+)\]"],
    ..REPLACEABLE
};

static SYNTAX: Syntax =
    Syntax { quotes: &[long("\"", &[]), raw("'"), raw("`")], word_extras: "-./", ..HASH };

static IMPORTS: ImportRules = ImportRules::new(
    |context, _| {
        each(lines(&context.tokens), |tokens, text| {
            tokens[0].among("use source").then(|| Item::open(text))
        })
    },
    "$",
    "def each else for if in let mut print where",
);
