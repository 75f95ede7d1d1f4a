//! Runs the files in `tests/scenarios`, each named after its language. `SCENARIO=words` picks some by title.
//!
//! A scenario is a line `=== title` and sections that begin `--- name argument`:
//!
//! | Section | Meaning |
//! |---|---|
//! | `code` | A snippet from the API. |
//! | `buffer PATH` | A saved buffer. The lines that begin with `▶` are selected, or else all are. |
//! | `file PATH`, `stdin` | What else there is. |
//! | `installed NAMES` | Packages of npm that the project has. |
//! | `needs PROGRAM` | It is skipped if that does not run. |
//! | `since VERSION` | The oldest Node for which the manual promises it. |
//! | `include WHAT`, `args WORDS`, `test`, `call ARGUMENTS`, `given NAME VALUE` | How it is to be run. |
//! | `missing TEXT`, `note TEXT`, `defines NAMES` | What the report says. By default nothing is missing or noted. |
//! | `refused TEXT` | It can't be planned. |
//! | `prints TEXT`, `failure TEXT` | Part of stdout, instead of all of it; what a runner's report says failed. |
//! | `makes PATH` | A file or folder that a build tool may leave in the project. |
//! | `stdout`, `value TEXT`, `exit CODE` | What must come out. By default nothing, nothing and 0. |
//! | `hangs` | It is killed once it has printed `stdout`. |
//! | `error LINE TEXT`, `warning LINE TEXT` | The first diagnostic. An error also means failure. |
//! | `stderr TEXT`, `shows TEXT`, `hides TEXT` | Part of stderr; part of the prompt; part of neither. |
//!
//! Each runs with `LC_ALL=C`, must leave the project as it was, and must not mind CRLF or a BOM.

use std::path::Path;

use runcode_languages::{Input, Origin, Severity};

use crate::support::{Bench, files, has_toolchain, has_version, say_skipped, skip};

const SECTIONS: &str = "code buffer file stdin include args test call given missing note defines \
    needs since installed refused prints failure makes stdout value exit hangs error warning stderr shows hides";

fn check(language: &str, scenario: &str) -> Result<(), String> {
    let sections: Vec<(&str, &str, &str)> = scenario
        .split("\n--- ")
        .skip(1)
        .map(|section| {
            let (head, body) = section.split_once('\n').unwrap_or((section, ""));
            let (name, argument) = head.split_once(' ').unwrap_or((head, ""));
            (name, argument, body.trim_end_matches('\n'))
        })
        .collect();
    if let Some((name, ..)) =
        sections.iter().find(|(name, ..)| !SECTIONS.split(' ').any(|known| known == *name))
    {
        return Err(format!("there is no section named {name:?}"));
    }
    let all = |name: &'static str| sections.iter().filter(move |section| section.0 == name);
    let argument = |name| all(name).next().map(|section| section.1);
    let body = |name| all(name).next().map_or(String::new(), |section| format!("{}\n", section.2));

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
    for (_, path, text) in all("file") {
        bench.write(path, &format!("{text}\n"));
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
        let given = all("given").map(|section| section.1.split_once(' ').unwrap());
        input.values = given.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        bench.plan(language, &input).map_err(|refusal| refusal.to_string())
    };
    let (program, report) = match (plan(&code, origin.as_ref()), argument("refused")) {
        (Err(why), Some(part)) if why.contains(part) => return Ok(()),
        (Ok(_), Some(_)) => return Err("it was not refused".to_owned()),
        (planned, _) => planned?,
    };
    let from_windows = format!("\u{feff}{}", code.replace('\n', "\r\n"));
    let same = plan(&from_windows, origin.as_ref())?.0.files == program.files;

    let kept_files = || {
        let mut kept = files(&bench.root);
        kept.retain(|path| !all("makes").any(|made| path.starts_with(bench.root.join(made.1))));
        kept
    };
    let (before, stdout) = (kept_files(), body("stdout"));
    let hangs = argument("hangs").is_some();
    let outcome = bench.run(&program, &body("stdin"), hangs.then_some(&stdout));
    let (stderr, source) = (&outcome.stderr, &program.source);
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
        let text = text.replace("runcode-ci", "").replace("%20", " ").to_lowercase();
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
        Some(_) => all("prints").all(|part| outcome.stdout.contains(part.1)),
        None => outcome.stdout == stdout,
    };
    let checks = [
        ("missing", missing.iter().eq(all("missing").map(|section| section.1))),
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
            all("stderr").all(|part| stderr.contains(part.1))
                && (may_complain || report.runner.is_some() || stderr.is_empty()),
        ),
        ("no temporary path or wrapper", !private(stderr) && !source.contains("private run")),
        ("shows", all("shows").all(|part| source.contains(part.1))),
        ("hides", all("hides").all(|part| !source.contains(part.1) && !stderr.contains(part.1))),
        ("project unchanged", kept_files() == before),
        ("CRLF and BOM", same),
    ];
    let failed: Vec<_> = checks.iter().filter(|check| !check.1).map(|check| check.0).collect();
    let report = format!(
        "{failed:?}\n{source}\n-> {:?} {:?} {:?} {:?} {:?} {missing:?} {:?}\n{stderr}",
        outcome.code,
        outcome.stdout,
        outcome.value,
        outcome.diagnostics,
        outcome.failure,
        report.notes
    );
    if failed.is_empty() { Ok(()) } else { Err(report) }
}

/// The scenarios in `NAME.txt` and `NAME.TOPIC.txt`, for each of the names.
fn read(names: &[&str]) -> String {
    let all = files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scenarios"));
    let is_named = |path: &Path| {
        names.contains(&path.file_name().unwrap().to_str().unwrap().split('.').next().unwrap())
    };
    all.iter()
        .filter(|path| is_named(path))
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect()
}

fn check_all(language: &str, text: &str) {
    if !has_toolchain(language) {
        return;
    }
    let (text, wanted) = (format!("\n{text}"), std::env::var("SCENARIO").unwrap_or_default());
    let failures: Vec<String> = (text.split("\n=== ").skip(1))
        .filter_map(|scenario| {
            let title = scenario.lines().next().filter(|title| title.contains(&wanted))?;
            check(language, scenario)
                .err()
                .map(|report| format!("=== {language}: {title}: {report}"))
        })
        .collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

macro_rules! scenarios {
    ($($language:ident: $($file:literal)+,)*) => {$(
        #[test]
        fn $language() {
            check_all(stringify!($language), &read(&[$($file),+]));
        }
    )*};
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

}
