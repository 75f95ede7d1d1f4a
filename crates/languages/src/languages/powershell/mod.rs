//! PowerShell.

use runcode_source::draft::{Draft, Shaped};
use runcode_source::errors::Rewrite;
use runcode_source::imports::{ImportRules, Item, each};
use runcode_source::lex::syntax::{HASH, Quote, Syntax, raw};
use runcode_source::lex::{Kind, Lexer, Tokens, lines, listed};
use runcode_source::program::Program;

use crate::spec::{LanguageSpec, REPLACEABLE, Shell, driver, without_colour};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "powershell",
    aliases: &["ps1", "pwsh", "posh"],
    extensions: &["ps1", "psm1"],
    run: &["pwsh", "-NoLogo", "-NoProfile", "-File", "{dir}/runcode_main.ps1", "{file}", "{itself}"],
    files: &[driver!("runcode_main.ps1")],
    env: &[("POWERSHELL_UPDATECHECK", "Off")],
    sandboxed_env: &[("XDG_CACHE_HOME", "{dir}"), ("XDG_CONFIG_HOME", "{dir}"), ("XDG_DATA_HOME", "{dir}")],
    shell: Some(Shell::Other),
    keeps_shebang: true,
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    rewrites: &[("runcode_main.ps1", Rewrite::DropLine), ("$__script.GetScriptBlock", Rewrite::DropLine)],
    error_patterns: &[r"{name}:(?<line>\d+)(?::(?<column>\d+): |\nLine \|\n(?:.*\n)*? +\| +~+ *\n +\|)(?<message>.*)"],
    adapt,
    ..REPLACEABLE
};

static SYNTAX: Syntax = Syntax {
    block_comment: Some(("<#", "#>")),
    quotes: &[
        Quote { open: "@\"", ..raw("\n\"@") },
        Quote { open: "@'", ..raw("\n'@") },
        Quote { interpolations: &["$("], ..raw("\"") },
        raw("'"),
    ],
    word_extras: "-",
    custom_tokens: &[escaped],
    ..HASH
};

/// A backtick, and the character that it escapes.
fn escaped(lexer: &mut Lexer) -> Option<Kind> {
    lexer.expect("`")?;
    lexer.bump().map(|_| Kind::Punct)
}

static IMPORTS: ImportRules = ImportRules::new(
    |context, _| {
        each(lines(&context.tokens), |tokens, text| {
            listed("using import-module .", &tokens[0].text.to_lowercase())
                .then(|| Item::open(text))
        })
    },
    "$ .",
    "Write-Host Write-Output else foreach function if in param return",
);

/// Makes a script fail if its last command did, as in other shells. PowerShell's own would succeed.
fn shape(draft: &Draft) -> Shaped {
    let mut shaped = draft.plain();
    let is_named_block = |line: &&[_]| listed("begin process end", &line.text(0).to_lowercase());
    if !lines(&draft.snippet.tokens).iter().any(is_named_block) {
        shaped
            .source
            .plumbing("\nif (-not $?) { exit $(if ($LASTEXITCODE) { $LASTEXITCODE } else { 1 }) }");
    }
    shaped
}

/// Signs, in lower case, that code depends on where its file is.
const PLACE_WORDS: [&str; 6] =
    ["psscriptroot", "pscommandpath", "myinvocation", "using ", "#requires", "localizeddata"];

/// The driver makes the start a third longer, so only code that asks where it is keeps it. On
/// Windows all code does, for the encoding.
fn adapt(draft: &Draft, program: &mut Program) {
    without_colour(draft, program);
    let code = draft.plain().source.shown().to_lowercase();
    let asks = PLACE_WORDS.iter().any(|word| code.contains(word));
    let driver = program.run.iter().position(|word| word.ends_with("runcode_main.ps1"));
    if let Some(at) = driver.filter(|_| !asks && cfg!(unix)) {
        // What is left is `{file}`.
        program.run.remove(at + 2);
        program.run.remove(at);
    }
}
