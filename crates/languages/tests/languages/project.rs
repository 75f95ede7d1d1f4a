//! What depends on more than the code: virtualenvs, pictures, unsaved buffers, the sandbox, other machines.

use std::path::Path;
use std::process::Command;

use runcode_languages::{Origin, fragment};

use crate::support::{Bench, files, has_toolchain, skip};

fn origin(name: &str, line: u32, column: u32) -> Origin {
    Origin { name: name.to_owned(), path: None, line, column, context: None }
}

#[test]
fn the_projects_virtualenv_is_used_but_not_on_another_machine() {
    if !has_toolchain("python") {
        return;
    }
    let mut bench = Bench::new();
    let venv = bench.root.join("service/.venv");
    assert!(
        Command::new("python3")
            .args(["-m", "venv", "--without-pip"])
            .arg(&venv)
            .status()
            .unwrap()
            .success()
    );
    let origin =
        Origin { path: Some(bench.write("service/app/main.py", "")), ..origin("main.py", 1, 0) };
    let code = "import shutil, sys\nprint(sys.prefix, shutil.which('python'))";
    let outcome = bench.run(&bench.prepare("python", code, Some(&origin)), "", None);
    assert_eq!(outcome.stdout, format!("{0} {0}/bin/python\n", venv.display()));

    bench.remote = true;
    let program = bench.prepare("python", code, Some(&origin));
    assert_eq!(program.run[0], "python3");
    assert!(program.files.iter().all(|(_, text)| !text.contains("service")));
}

#[test]
fn figures_become_pictures_in_order() {
    let python = std::env::var_os("RUNCODE_TEST_PYTHON").unwrap_or_default();
    let Some(venv) = Path::new(&python).ancestors().nth(2) else {
        return skip("RUNCODE_TEST_PYTHON, a virtualenv's Python with matplotlib,");
    };
    let mut bench = Bench::new();
    bench.env.insert("VIRTUAL_ENV".into(), venv.into());
    bench.env.insert("MPLBACKEND".into(), "TkAgg".into());
    let code = "\
import matplotlib, matplotlib.pyplot as plt
matplotlib.use('QtAgg')
plt.figure(figsize=(2, 1)); plt.plot([1, 2]); plt.show()
plt.figure(figsize=(6, 1)); plt.plot([2, 1]); plt.pause(0.001); plt.gcf().show()
1 / 0";
    let outcome = bench.run(&bench.prepare("python", code, None), "", None);
    assert_eq!(
        outcome.diagnostics.iter().map(|found| found.line).collect::<Vec<_>>(),
        [5],
        "{}",
        outcome.stderr
    );
    let width = |png: &Vec<u8>| {
        u32::from_be_bytes(png.strip_prefix(b"\x89PNG").unwrap()[12..16].try_into().unwrap())
    };
    let widths: Vec<_> = outcome.images.iter().map(width).collect();
    assert!(matches!(widths[..], [first, second] if first < second), "{widths:?}");
    assert!(files(&bench.root).is_empty());
}

#[test]
fn an_error_quotes_the_unsaved_text() {
    for (language, code) in
        [("python", "unsaved(1)"), ("python", "unsaved(1 +)"), ("c", "int n = unsaved;")]
    {
        if has_toolchain(language) {
            let bench = Bench::new();
            let path = bench.write("file", "on disk\non disk\n");
            let origin =
                Origin { path: Some(path.clone()), ..origin(path.to_str().unwrap(), 2, 0) };
            let stderr = bench.run(&bench.prepare(language, code, Some(&origin)), "", None).stderr;
            assert!(stderr.contains(code) && !stderr.contains("on disk"), "{stderr}");
        }
    }
}

#[test]
fn a_selection_may_start_within_a_line() {
    for (language, code, column) in [
        ("python", "for n in (1, 2):\n\t\tprint(n)\n\tprint(3)", 1),
        ("python", "print(1)\n    print(2)\n    print(3)", 9),
        ("haskell", "print 1\n    print 2\n    print 3", 4),
    ] {
        if has_toolchain(language) {
            let bench = Bench::new();
            let outcome = bench.run(
                &bench.prepare(language, code, Some(&origin("[No Name]", 7, column))),
                "",
                None,
            );
            assert_eq!(outcome.stdout, "1\n2\n3\n", "{outcome:?}");
        }
    }
}

#[test]
fn caches_move_to_the_runs_folder_in_the_sandbox() {
    let mut bench = Bench::new();
    for (language, name) in
        [("go", "GOCACHE"), ("julia", "JULIA_DEPOT_PATH"), ("python", "MPLCONFIGDIR")]
    {
        for sandboxed in [false, true] {
            bench.sandboxed = sandboxed;
            let env = bench.prepare(language, "", None).env;
            let moved = env
                .iter()
                .any(|(key, value)| key == name && Path::new(value).starts_with(&bench.dir));
            assert_eq!(moved, sandboxed, "{name}");
        }
    }
}

#[test]
fn a_fragment_for_a_live_interpreter_has_its_imports_at_their_lines() {
    let bench = Bench::new();
    let context = Some("import sys\nimport os\ndef f():\n    os.sep\n".to_owned());
    let origin = Origin { context, ..origin("a.py", 4, 0) };
    let python = bench.table.resolve(None, "").unwrap();
    let made = fragment(python, "    os.sep", Some(&origin), &bench.site()).unwrap();
    assert_eq!(
        (made.text.as_str(), made.source.as_str()),
        ("\nimport os\n\nos.sep\n", "import os\nos.sep")
    );
}

#[test]
fn decorators_are_compiled_by_the_projects_typescript() {
    if !crate::support::has_toolchain("typescript") {
        return;
    }
    let Some(modules) = std::env::var_os("RUNCODE_TEST_TYPESCRIPT") else {
        return skip("RUNCODE_TEST_TYPESCRIPT");
    };
    let bench = Bench::new();
    std::os::unix::fs::symlink(modules, bench.root.join("node_modules")).unwrap();
    let code = "const named = (_: unknown, key: any) => console.log(typeof key)\n\
        class A { @named m() { throw new Error('bad') } }\nnew A().m()";
    for (legacy, key) in [(false, "object\n"), (true, "string\n")] {
        let options =
            format!(r#"{{ "compilerOptions": {{ "experimentalDecorators": {legacy} }} }}"#);
        bench.write("tsconfig.json", &options);
        let outcome = bench.run(&bench.prepare("typescript", code, None), "", None);
        assert_eq!((outcome.stdout.as_str(), outcome.diagnostics[0].line), (key, 2));
    }
}
