//! Deno and Bun, which run the code of their own projects in place of Node.

use std::path::Path;

use runcode_source::draft::{Draft, Shaped};
use runcode_source::errors::Rewrite;
use runcode_source::outline::sound_tree;
use runcode_source::program::Program;
use runcode_source::project::Project;

use super::grammar::GRAMMAR;
use super::runner::Runtime;
use super::{imports, runtime_tests, shape, syntax};
use crate::locations::file_url;
use crate::spec::{DEFAULTS, LanguageSpec, driver, without_colour};

/// The spec of the runtime that the project is for, if that is installed.
pub fn of(project: &Project) -> Option<&'static LanguageSpec> {
    Runtime::of(project).map(|runtime| if runtime == Runtime::Deno { &DENO } else { &BUN })
}

const RUNTIME: LanguageSpec = LanguageSpec {
    extensions: &["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"],
    grammar: Some(&GRAMMAR),
    syntax: &syntax::SYNTAX,
    imports: Some(&imports::IMPORTS),
    run_tests: Some(runtime_tests::run_tests),
    error_patterns: runtime_tests::ERRORS,
    ..DEFAULTS
};

/// Linux takes no argument of more than 128 KiB.
const LONGEST_ARGUMENT: usize = 120_000;

#[rustfmt::skip]
static DENO: LanguageSpec = LanguageSpec {
    name: "deno",
    run: &["sh", "{dir}/runcode_deno.sh", "{file}", "{folder}", "deno", "eval", "--ext={extension}"],
    files: &[driver!("runcode_deno.mjs"), driver!("runcode_deno.sh")],
    env: &[("DENO_NO_UPDATE_CHECK", "1")],
    shape: deno_shape,
    rewrites: &[
        ("{eval_url}", Rewrite::TemporaryName),
        ("{url}", Rewrite::TemporaryName),
        ("{saved_url}", Rewrite::RealName),
    ],
    adapt: deno_adapt,
    ..RUNTIME
};

#[rustfmt::skip]
static BUN: LanguageSpec = LanguageSpec {
    name: "bun",
    run: &["bun", "--no-install", "--preload", "{dir}/runcode_bun.mjs", "{itself}", "--"],
    files: &[driver!("runcode_bun.mjs")],
    shape: as_module,
    ..RUNTIME
};

/// Neither runtime can try a second form, so the one with a value is used only if it parses.
fn as_module(draft: &Draft) -> Shaped {
    let mut shaped = shape::as_module(draft);
    shaped.valued = shaped.valued.filter(|valued| sound_tree(&GRAMMAR, &valued.shown()).is_some());
    shaped
}

fn deno_shape(draft: &Draft) -> Shaped {
    let project = &draft.project;
    let own = project.path.and_then(|path| path.extension()?.to_str());
    // JavaScript is read as TypeScript, but for JSX.
    let extension = own.filter(|own| ["js", "jsx", "tsx"].contains(own)).unwrap_or("ts");
    let mut shaped = as_module(draft);
    shaped.values = vec![
        ("{extension}", extension.to_owned()),
        ("{eval_url}", file_url(&project.folder.join(format!("$deno$eval.{extension}")))),
        ("{url}", file_url(&project.site.dir.join("snippet.")) + own.unwrap_or("ts")),
        ("{saved_url}", project.file.map(file_url).unwrap_or_default()),
    ];
    shaped
}

fn deno_adapt(draft: &Draft, program: &mut Program) {
    let project = &draft.project;
    without_colour(draft, program);
    let Some((name, code)) = program.files.first().cloned() else { return };
    let run_file =
        |path: &Path| ["deno", "run", "-A", &path.to_string_lossy()].map(str::to_owned).to_vec();
    let can_eval = cfg!(unix) && code.len() <= LONGEST_ARGUMENT;
    let is_saved =
        |file: &&Path| project.read(file).is_some_and(|saved| saved.trim_end() == code.trim_end());
    // Only as a file has the code its own `import.meta.url`.
    if let Some(file) =
        project.file.filter(|_| !can_eval || code.contains("import.meta")).filter(is_saved)
    {
        program.run = run_file(file);
        return;
    }
    if !can_eval {
        program.run = run_file(&project.site.dir.join(name));
    }
    let valued = program.files.iter().find(|(name, _)| name == "runcode_valued");
    let driver = serde_json::Value::from(file_url(&project.site.dir.join("runcode_deno.mjs")));
    // An import is run first wherever it stands, but for those above it.
    program.files[0].1 = format!("import {driver};{}", valued.map_or(&code, |(_, text)| text));
}
