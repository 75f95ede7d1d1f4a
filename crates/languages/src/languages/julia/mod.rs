//! Julia.

use std::ffi::OsString;

use runcode_source::draft::Draft;
use runcode_source::imports::{Import, ImportRules, Item, each, words};
use runcode_source::lex::syntax::{HASH, Syntax, TRIPLE, long};
use runcode_source::lex::{Tokens, lex, lines, literals};
use runcode_source::program::Program;
use runcode_source::project::Project;
use runcode_source::snippet::Snippet;

use crate::spec::{DEFAULTS, LanguageSpec, PIPED_FIELDS, Protocol, SessionSpec, Start, driver};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "julia",
    aliases: &["jl"],
    extensions: &["jl"],
    run: &["julia", "--startup-file=no", "--project=@.", "{file}"],
    launch: &["{dir}/runcode_main.jl"],
    programs: "julia",
    files: &[driver!("runcode_main.jl"), driver!("runcode_fragment.jl"), driver!("runcode_value.jl")],
    env: &[("JULIA_STACKTRACE_CONTRACT_HOMEDIR", "false")],
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    adapt,
    session: Some(&SESSION),
    ..DEFAULTS
};

static SESSION: SessionSpec = SessionSpec {
    protocol: Protocol {
        shares_outputs: true,
        // Julia breaks into a loop that allocates nothing only after several interrupts in quick
        // succession. And it can't be interrupted while it compiles.
        interrupt_waits_ms: &[2000, 20, 20, 20, 20, 20, 8000],
        ..PIPED_FIELDS
    },
    start: Start::Replacing("runcode_main.jl"),
    files: &[driver!("runcode_session.jl"), driver!("runcode_look.jl")],
    rewrite: |code| code.into(),
};

static SYNTAX: Syntax = Syntax {
    block_comment: Some(("#=", "=#")),
    comments_nest: true,
    quotes: &[long(TRIPLE, &["$("]), long("\"", &["$("]), long("`", &["$("])],
    custom_tokens: &[literals::character],
    ..HASH
};

static IMPORTS: ImportRules = ImportRules::new(
    find_imports,
    ".",
    "begin do else elseif end false for function if in length nothing \
    print println return show string sum true while",
);

fn find_imports(context: &Snippet, _: &Project) -> Vec<Import> {
    each(lines(&context.tokens), |tokens, text| {
        let list = tokens.outer(":");
        let item = Item { names: words(&tokens[list.unwrap_or(0)..]), text, ..Item::default() };
        let open = list.is_none() && tokens[0].text != "import";
        tokens[0].among("using import include").then_some(Item { open, ..item })
    })
}

fn adapt(draft: &Draft, program: &mut Program) {
    let has_blocks = |text: &str| {
        lex(&SYNTAX, text).tokens.iter().any(|token| token.among("for while try return"))
    };
    if program.files.first().is_some_and(|(_, text)| has_blocks(text)) {
        program.files.push(("runcode_has_blocks".to_owned(), String::new()));
    }
    julia_depot(draft, program);
}

/// In the sandbox, puts a writable depot in front of the usual ones.
fn julia_depot(draft: &Draft, program: &mut Program) {
    let project = &draft.project;
    if project.site.sandboxed {
        let mut depots = OsString::from(project.site.dir.join("julia"));
        depots.push(":");
        depots.push(project.var("JULIA_DEPOT_PATH").unwrap_or("~/.julia:".as_ref()));
        program.env.push(("JULIA_DEPOT_PATH".to_owned(), depots));
    }
}
