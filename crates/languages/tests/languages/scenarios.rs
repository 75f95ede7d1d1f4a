//! Runs the files in `tests/scenarios`, each named after its language. `SCENARIO=words` picks some by title.
//!
//! [`crate::scenario_file`] describes their form. Each scenario runs with `LC_ALL=C`, must leave the
//! project as it was, must not mind CRLF or a BOM, and must give the same when it is traced.

use runcode_languages::{Input, Origin, Refusal, Severity, Table};

use crate::scenario_file::{self, Scenario};
use crate::support::{Bench, files, has_toolchain, has_version, say_skipped, skip};

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("it was not refused")]
    NotRefused,
    #[error("{checks:?}\n{details}")]
    Checks { checks: Vec<&'static str>, details: String },
}

fn check(language: &str, scenario: &Scenario) -> Result<(), Failure> {
    let all =
        |name: &'static str| scenario.sections.iter().filter(move |section| section.name == name);
    let argument = |name| all(name).next().map(|section| section.argument);
    let body =
        |name| all(name).next().map_or(String::new(), |section| format!("{}\n", section.body));

    if let Some(version) = argument("since").filter(|version| !has_version("node", version)) {
        say_skipped(&format!("a scenario needs Node {version}"));
        return Ok(());
    }
    if let Some(program) = argument("needs").filter(|program| !has_version(program, "0")) {
        skip(program);
        return Ok(());
    }
    let mut bench = Bench::new();
    if language == "zsh" {
        // It spells the project's name with escapes in any other locale.
        bench.env.insert("LC_ALL".into(), "C.UTF-8".into());
    }
    if !argument("installed").is_none_or(|names| crate::node_modules::install(&bench, names)) {
        return Ok(());
    }
    for file in all("file") {
        bench.write(file.argument, &format!("{}\n", file.body));
    }
    let (mut code, mut origin) = (body("code"), None);
    if let Some(name) = argument("buffer") {
        let marked = body("buffer");
        let (context, first) =
            (marked.replace('▶', ""), marked.lines().position(|line| line.starts_with('▶')));
        let selected = marked.split_inclusive('\n').filter_map(|line| line.strip_prefix('▶'));
        code = if first.is_some() { selected.collect() } else { context.clone() };
        let (path, line) = (Some(bench.write(name, &context)), first.unwrap_or(0) as u32 + 1);
        origin =
            Some(Origin { name: name.to_owned(), path, line, column: 0, context: Some(context) });
    }
    let args: Vec<_> =
        argument("args").iter().flat_map(|all| all.split(' ')).map(str::to_owned).collect();
    let plan = |code: &str, origin: Option<&Origin>| {
        let mut input = Input::new(code, origin);
        input.include = argument("include")
            .map_or(input.include, |what| serde_json::from_value(what.into()).unwrap());
        (input.args, input.test, input.call) =
            (&args, argument("test").map(|_| true), argument("call"));
        let given = all("given").map(|section| section.argument.split_once(' ').unwrap());
        input.values = given.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        bench.plan(language, &input)
    };
    let (program, report) = match (plan(&code, origin.as_ref()), argument("refused")) {
        (Err(why), Some(part)) if why.to_string().contains(part) => return Ok(()),
        (Ok(_), Some(_)) => return Err(Failure::NotRefused),
        (planned, _) => planned?,
    };
    let from_windows = format!("\u{feff}{}", code.replace('\n', "\r\n"));
    let same = plan(&from_windows, origin.as_ref())?.0.files == program.files;

    let kept_files = || {
        let mut kept = files(&bench.root);
        kept.retain(|path| {
            !all("makes").any(|made| path.starts_with(bench.root.join(made.argument)))
        });
        kept
    };
    let (before, stdout) = (kept_files(), body("stdout"));
    let hangs = argument("hangs").is_some();
    let outcome = bench.run(&program, &body("stdin"), hangs.then_some(&stdout));
    let (stderr, source) = (&outcome.stderr, &program.source);
    let stdin = body("stdin");
    let input = (&*stdin, hangs.then_some(&*stdout));
    let can_be_traced =
        report.runner.is_none() && !matches!(argument("needs"), Some("deno" | "bun"));
    let traced = can_be_traced
        .then(|| bench.difference_when_traced(language, &program, input, &outcome))
        .flatten();
    let diagnostic = |name, severity| {
        argument(name).is_none_or(|expected| {
            let (line, text) = expected.split_once(' ').unwrap();
            outcome.diagnostics.first().is_some_and(|first| {
                first.line.to_string() == line
                    && first.message.contains(text)
                    && first.severity == severity
            })
        })
    };
    let exit = match argument("exit") {
        Some(code) => outcome.code == code.parse().ok(),
        None => {
            (outcome.code == Some(0))
                != (hangs || argument("error").or(argument("failure")).is_some())
        }
    };
    let may_complain =
        ["error", "warning", "stderr"].into_iter().any(|name| argument(name).is_some());
    let private = |text: &str| {
        // The interpreter's own files may be among CI's tools.
        let tools = std::env::var("RUNCODE_CI_TOOLS").unwrap_or_else(|_| "runcode-ci".to_owned());
        let text = text.replace(&tools, "").replace("%20", " ").to_lowercase();
        text.contains("private run") || text.contains("runcode")
    };
    // The editor names a buffer by its whole path, or by a label.
    let renamed = outcome.diagnostics.first().is_none_or(|first| {
        let (origin, shift) = match origin.clone() {
            Some(origin) => {
                (Origin { name: bench.root.join(&origin.name).display().to_string(), ..origin }, 0)
            }
            None => (
                Origin {
                    name: "[No Name]".to_owned(),
                    path: None,
                    line: 41,
                    column: 0,
                    context: None,
                },
                40,
            ),
        };
        let again = bench.run(&plan(&code, Some(&origin)).unwrap().0, &body("stdin"), None);
        println!("{}", again.stderr);
        !private(&again.stderr)
            && again.diagnostics.first().is_some_and(|other| other.line == first.line + shift)
    });
    let missing: Vec<_> = report.missing.iter().map(ToString::to_string).collect();
    let has_part = |whole: Option<&String>, name| match argument(name) {
        Some(part) => whole.is_some_and(|whole| whole.contains(part)),
        None => whole.is_none(),
    };
    let printed = match argument("prints") {
        Some(_) => all("prints").all(|part| outcome.stdout.contains(part.argument)),
        None => outcome.stdout == stdout,
    };
    let checks = [
        ("missing", missing.iter().eq(all("missing").map(|section| section.argument))),
        ("note", has_part(report.notes.first(), "note")),
        ("defines", argument("defines").is_none_or(|names| names == report.only_defines.join(" "))),
        ("failure", has_part(outcome.failure.as_ref(), "failure")),
        ("under another name", renamed),
        ("exit code", exit),
        ("stdout", printed),
        ("value", outcome.value.as_deref() == argument("value")),
        ("error", diagnostic("error", Severity::Error)),
        ("warning", diagnostic("warning", Severity::Warning)),
        (
            "stderr",
            all("stderr").all(|part| stderr.contains(part.argument))
                && (may_complain || report.runner.is_some() || stderr.is_empty()),
        ),
        ("no temporary path or wrapper", !private(stderr) && !source.contains("private run")),
        ("shows", all("shows").all(|part| source.contains(part.argument))),
        (
            "hides",
            all("hides")
                .all(|part| !source.contains(part.argument) && !stderr.contains(part.argument)),
        ),
        ("project unchanged", kept_files() == before),
        ("CRLF and BOM", same),
        ("the same when traced", traced.is_none()),
    ];
    let failed: Vec<_> = checks.iter().filter(|check| !check.1).map(|check| check.0).collect();
    let details = format!(
        "{source}\n-> {:?} {:?} {:?} {:?} {:?} {missing:?} {:?}\n{stderr}\n{}",
        outcome.code,
        outcome.stdout,
        outcome.value,
        outcome.diagnostics,
        outcome.failure,
        report.notes,
        traced.unwrap_or_default()
    );
    if failed.is_empty() { Ok(()) } else { Err(Failure::Checks { checks: failed, details }) }
}

/// The part of a scenario file's name before its first dot.
fn stem(file_name: &str) -> &str {
    file_name.split('.').next().unwrap()
}

/// Runs the scenarios in `STEM.txt` and `STEM.TOPIC.txt`, for each of the stems.
fn check_all(language: &str, stems: &[&str]) {
    if !has_toolchain(language) {
        return;
    }
    let wanted = std::env::var("SCENARIO").unwrap_or_default();
    let mut failures = Vec::new();
    for (name, text) in scenario_file::all_files() {
        if !stems.contains(&stem(&name)) {
            continue;
        }
        let scenarios = scenario_file::parse(&text)
            .unwrap_or_else(|(title, mistake)| panic!("{name}: {title}: {mistake}"));
        for scenario in scenarios.iter().filter(|scenario| scenario.title.contains(&wanted)) {
            if let Err(failure) = check(language, scenario) {
                failures.push(format!("=== {language}: {}: {failure}", scenario.title));
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn every_language_has_scenarios_and_every_file_is_run() {
    let files = scenario_file::all_files();
    for language in Table::default().names() {
        let listed = LANGUAGES.iter().find(|(name, _)| *name == language);
        let (_, stems) = listed.unwrap_or_else(|| panic!("add {language} to `scenarios!`"));
        let has_file = |wanted: &&str| files.iter().any(|(name, _)| stem(name) == *wanted);
        assert!(stems.iter().all(has_file), "{language} lacks a file in tests/scenarios");
    }
    for (name, _) in &files {
        let is_run = LANGUAGES.iter().any(|(_, stems)| stems.contains(&stem(name)));
        assert!(is_run, "no entry of `scenarios!` runs {name}");
    }
}

/// Declares a test for each language, and `LANGUAGES`, which lists them with their files' stems.
macro_rules! scenarios {
    ($($language:ident: $($stem:literal)+,)*) => {
        const LANGUAGES: &[(&str, &[&str])] = &[$((stringify!($language), &[$($stem),+])),*];
        $(
            #[test]
            fn $language() {
                check_all(stringify!($language), &[$($stem),+]);
            }
        )*
    };
}

scenarios! {
    python: "python",
    javascript: "javascript",
    typescript: "typescript",
    lua: "lua",
    sh: "posix",
    bash: "posix" "bash",
    zsh: "posix",
    fish: "fish",
    ruby: "ruby",
    perl: "perl",
    php: "php",
    r: "r",
    julia: "julia",
    go: "go",
    rust: "rust",
    c: "c",
    cpp: "cpp",
    java: "java",
    haskell: "haskell",
    ocaml: "ocaml",
    elixir: "elixir",
    tcl: "tcl",
    awk: "awk",
    sql: "sql",
    csharp: "csharp",
    zig: "zig",
    kotlin: "kotlin",
    dart: "dart",
    powershell: "powershell",
    nushell: "nushell",
    scala: "scala",
    clojure: "clojure",
    nim: "nim",
    racket: "racket",
    scheme: "scheme",
    lisp: "lisp",
    erlang: "erlang",
    fortran: "fortran",
    d: "d",
    vim: "vim",
}
