//! Nim.

use runcode_source::draft::{Draft, Shaped};
use runcode_source::errors::Rewrite;
use runcode_source::imports::{ImportRules, Item, each};
use runcode_source::lex::literals;
use runcode_source::lex::syntax::{HASH, Quote, Syntax, TRIPLE, line, raw};
use runcode_source::program::Program;
use runcode_source::shape::blocks;
use runcode_source::source::Source;

use crate::spec::{LanguageSpec, REPLACEABLE, driver};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "nim",
    extensions: &["nim"],
    compile: &[
        "nim", "c", "--hints:off", "--warning:UnusedImport:off", "--path:{folder}",
        "--path:{root}/src", "--import:{dir}/runcode_unbuffer", "-o:{output}", "--nimcache:{dir}/cache", "{file}",
    ],
    files: &[("runcode_unbuffer.nim", "setStdIoUnbuffered()\n"), driver!("runcode_compile.sh")],
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    rewrites: &[("{file_name}", Rewrite::RealName), ("{kept}", Rewrite::TemporaryName)],
    error_patterns: &[
        r"{name}\((?<line>\d+), (?<column>\d+)\) (?<severity>Error|Warning): (?<message>.*)",
        // The innermost frame is the last.
        r"(?:{name}\((?<line>\d+)\) .*\n(?:.*\(\d+\) .*\n)*?)+(?:Error: unhandled exception: |SIG[A-Z]+: )(?<message>.*)",
    ],
    adapt: keep_compiled,
    ..REPLACEABLE
};

static SYNTAX: Syntax = Syntax {
    block_comment: Some(("#[", "]#")),
    comments_nest: true,
    quotes: &[raw(TRIPLE), Quote { open: "r\"", ..raw("\"") }, line("\"")],
    custom_tokens: &[literals::character],
    ..HASH
};

static IMPORTS: ImportRules = ImportRules::new(
    |context, _| {
        each(blocks(context, ""), |tokens, text| {
            tokens[0].among("import from include").then(|| Item::open(text))
        })
    },
    // Any procedure can be called as a method.
    "",
    "echo elif else false for if in int let proc string true var while",
);

/// Takes the margin off each line that begins with code, as the outermost statements can have none.
fn shape(draft: &Draft) -> Shaped {
    let snippet = &draft.snippet;
    let margin = snippet.margin();
    let starts = snippet.tokens.iter().filter(|token| token.starts_line);
    let edits = starts.map(|token| {
        let left = snippet.left_of(token.start);
        let start = token.start - left.len();
        (start..start + margin.min(left.len() - left.trim_start_matches(' ').len()), String::new())
    });
    let mut source = Source::default();
    source.code(snippet.edited(0..snippet.code.len(), &edits.collect::<Vec<_>>()), snippet.line);
    let kept = kept_folder(draft).map(|folder| folder + "/snippet.nim");
    Shaped {
        values: vec![("{kept}", kept.unwrap_or_default())],
        ..draft.after_taken(source).into()
    }
}

fn kept_folder(draft: &Draft) -> Option<String> {
    draft
        .project
        .cache()
        .filter(|_| cfg!(unix) && draft.project.has_program("nim"))
        .map(|cache| format!("{cache}/nim"))
}

/// Nim compiles its whole library again for a file in a new folder, so the code is copied to one that stays.
fn keep_compiled(draft: &Draft, program: &mut Program) {
    if let (Some(folder), Some(compile)) = (kept_folder(draft), &mut program.compile) {
        compile.truncate(compile.len() - 2);
        let script = draft.project.site.dir.join("runcode_compile.sh").display().to_string();
        compile.splice(..0, ["sh".to_owned(), script, folder]);
    }
}
