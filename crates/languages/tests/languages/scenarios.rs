//! Runs the files in `tests/scenarios`, one for each language. `SCENARIO=words` picks some by title.
//!
//! A scenario is a line `=== title` and sections that begin `--- name argument`:
//!
//! | Section | Meaning |
//! |---|---|
//! | `code` | A snippet from the API. |
//! | `buffer PATH` | A saved buffer. The lines that begin with `▶` are selected, or else all are. |
//! | `file PATH`, `stdin` | What else there is. |
//! | `stdout`, `value TEXT`, `exit CODE` | What must come out. By default nothing, nothing and 0. |
//! | `hangs` | It is killed once it has printed `stdout`. |
//! | `error LINE TEXT`, `warning LINE TEXT` | The first diagnostic. An error also means failure. |
//! | `stderr TEXT`, `shows TEXT`, `hides TEXT` | Part of stderr; part of the prompt; part of neither. |
//!
//! Each runs with `LC_ALL=C`, must leave the project as it was, and must not mind CRLF or a BOM.

use runcode_languages::{Origin, Severity};

use crate::support::{Bench, files, has_toolchain};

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
    let all = |name: &'static str| sections.iter().filter(move |section| section.0 == name);
    let argument = |name| all(name).next().map(|section| section.1);
    let body = |name| all(name).next().map_or(String::new(), |section| format!("{}\n", section.2));

    let mut bench = Bench::new();
    if language == "zsh" {
        // It spells the project's name with escapes in any other locale.
        bench.env.insert("LC_ALL".into(), "C.UTF-8".into());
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
    let program = bench.prepare(language, &code, origin.as_ref());
    let from_windows = format!("\u{feff}{}", code.replace('\n', "\r\n"));
    let same = bench.prepare(language, &from_windows, origin.as_ref()).files == program.files;

    let (before, stdout) = (files(&bench.root), body("stdout"));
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
        None => (outcome.code == Some(0)) != (hangs || argument("error").is_some()),
    };
    let may_complain =
        ["error", "warning", "stderr"].into_iter().any(|name| argument(name).is_some());
    let private = |text: &str| text.contains("private") || text.to_lowercase().contains("runcode");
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
        let again = bench.run(&bench.prepare(language, &code, Some(&origin)), &body("stdin"), None);
        println!("{}", again.stderr);
        !private(&again.stderr)
            && again.diagnostics.first().is_some_and(|other| other.line == first.line + shift)
    });
    let checks = [
        ("under another name", renamed),
        ("exit code", exit),
        ("stdout", outcome.stdout == stdout),
        ("value", outcome.value.as_deref() == argument("value")),
        ("error", diagnostic("error", Severity::Error)),
        ("warning", diagnostic("warning", Severity::Warning)),
        (
            "stderr",
            all("stderr").all(|part| stderr.contains(part.1))
                && (may_complain || stderr.is_empty()),
        ),
        ("no temporary path or wrapper", !private(stderr) && !source.contains("private run")),
        ("shows", all("shows").all(|part| source.contains(part.1))),
        ("hides", all("hides").all(|part| !source.contains(part.1) && !stderr.contains(part.1))),
        ("project unchanged", files(&bench.root) == before),
        ("CRLF and BOM", same),
    ];
    let failed: Vec<_> = checks.iter().filter(|check| !check.1).map(|check| check.0).collect();
    let report = format!(
        "{failed:?}\n{source}\n-> {:?} {:?} {:?} {:?}\n{stderr}",
        outcome.code, outcome.stdout, outcome.value, outcome.diagnostics
    );
    if failed.is_empty() { Ok(()) } else { Err(report) }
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
            check_all(stringify!($language), concat!($(include_str!(concat!("../scenarios/", $file, ".txt"))),+));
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
