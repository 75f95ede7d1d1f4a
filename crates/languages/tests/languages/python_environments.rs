//! Which Python runs a project's code, its tests and its sessions.

use std::path::{Path, PathBuf};
use std::process::Command;

use runcode_languages::session::Driver;
use runcode_languages::{Input, Origin, Table};

use crate::support::{Bench, has_toolchain, skip};

/// A bench whose home folder is empty, and in which no environment is active.
fn bench() -> (Bench, PathBuf) {
    let mut bench = Bench::new();
    let home = bench.root.with_file_name("home");
    bench.env.retain(|name, _| name == "PATH");
    bench.env.insert("HOME".into(), home.clone().into());
    (bench, home)
}

fn make(prefix: PathBuf) -> PathBuf {
    std::fs::create_dir_all(prefix.join("bin")).unwrap();
    std::fs::write(prefix.join("bin/python"), "").unwrap();
    prefix
}

fn origin(path: PathBuf) -> Origin {
    Origin { name: "a.py".to_owned(), path: Some(path), line: 1, column: 0, context: None }
}

#[track_caller]
fn assert_uses(bench: &Bench, file: &str, prefix: &Path) {
    let origin = origin(bench.write(file, ""));
    let mut input = Input::new("def test_a(): pass", Some(&origin));
    input.test = Some(true);
    let python = bench.table.resolve(Some("python"), "").unwrap();
    let session = Driver::Python.program(python, Some(&origin), &bench.site()).unwrap().unwrap();
    let tests = bench.plan("python", &input).unwrap().0;
    for program in [bench.prepare("python", "1", Some(&origin)), tests, session] {
        assert_eq!(Path::new(&program.run[0]), prefix.join("bin/python"));
    }
}

#[test]
fn uv_keeps_a_workspaces_environment_at_its_top_or_where_it_is_told() {
    let (mut bench, _) = bench();
    let top = bench.root.clone();
    bench.write("pyproject.toml", "[tool.uv.workspace]\nmembers = ['packages/*']\n");
    bench.write("packages/app/pyproject.toml", "");
    bench.root = top.join("packages/app");
    assert_uses(&bench, "a.py", &make(top.join(".venv")));
    bench.env.insert("UV_PROJECT_ENVIRONMENT".into(), "envs/dev".into());
    assert_uses(&bench, "a.py", &make(top.join("envs/dev")));
}

#[test]
fn poetrys_virtualenv_is_found_by_the_hash_of_the_projects_path() {
    if !has_toolchain("python") {
        return;
    }
    let (mut bench, home) = bench();
    bench.write("pyproject.toml", "[project]\nname = 'app'\n");
    let code = "import base64, hashlib, os, sys\n\
        print(base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(sys.argv[1])).digest())[:8].decode())";
    let hash = Command::new("python3").args(["-c", code]).arg(&bench.root).output().unwrap().stdout;
    let name = format!("app-{}", String::from_utf8(hash).unwrap().trim());
    bench.env.insert("XDG_CACHE_HOME".into(), home.join("cache").into());
    let cache = home.join("cache/pypoetry/virtualenvs");
    make(cache.join("app-AAAAAAAA-py3.13"));
    let first = make(cache.join(format!("{name}-py3.11")));
    assert_uses(&bench, "tests/a.py", &first);

    let second = make(cache.join(format!("{name}-py3.12")));
    for (minor, prefix) in [("3.11", &first), ("3.12", &second)] {
        std::fs::write(cache.join("envs.toml"), format!("[{name}]\nminor = '{minor}'\n")).unwrap();
        assert_uses(&bench, "a.py", prefix);
    }
    bench.write("poetry.toml", "[virtualenvs]\npath = '~/envs'\n");
    assert_uses(&bench, "a.py", &make(home.join(format!("envs/{name}-py3.11"))));
}

#[test]
fn a_projects_conda_or_pixi_environment_comes_before_the_active_one() {
    let (mut bench, home) = bench();
    let base = make(home.join("conda"));
    bench.env.insert("CONDA_PREFIX".into(), base.clone().into());
    bench.write("environment.yml", "name: 'lab' # ours\nprefix: /elsewhere/lab\n");
    assert_uses(&bench, "a.py", &base);
    assert_uses(&bench, "a.py", &make(base.join("envs/lab")));
    bench.write("environment.yml", "prefix: ./lab\n");
    assert_uses(&bench, "a.py", &make(bench.root.join("lab")));

    assert_uses(&bench, "a.py", &make(bench.root.join(".pixi/envs/default")));
    let test = make(bench.root.join(".pixi/envs/test"));
    bench.env.insert("CONDA_PREFIX".into(), test.clone().into());
    assert_uses(&bench, "a.py", &test);
}

#[test]
fn the_persons_own_command_runs_the_tests() {
    let (mut bench, _) = bench();
    let own = r#"{ "python": { "run": ["uv", "run", "python", "{file}"] } }"#;
    bench.table = Table::new(&serde_json::from_str(own).unwrap()).unwrap();
    let mut input = Input::new("def test_a(): pass", None);
    input.test = Some(true);
    let run = bench.plan("python", &input).unwrap().0.run;
    assert_eq!(run[..5], ["uv", "run", "python", "-m", "pytest"]);
}

#[test]
fn an_environment_without_pytest_has_unittest_and_says_how_to_get_pytest() {
    if !has_toolchain("python") {
        return;
    }
    let bench = Bench::new();
    let mut venv = Command::new("python3");
    venv.args(["-m", "venv", "--without-pip"]).arg(bench.root.join(".venv"));
    assert!(venv.status().unwrap().success());
    bench.write("uv.lock", "");
    let case = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n";
    let missing = Some("pytest is not installed; run `uv add --dev pytest`");
    for (more, runner, failure) in
        [("", "unittest", None), ("def test_b(): assert False\n", "pytest", missing)]
    {
        let code = format!("{case}{more}");
        let origin = origin(bench.write("test_a.py", &code));
        let mut input = Input::new(&code, Some(&origin));
        input.test = Some(true);
        let (program, report) = bench.plan("python", &input).unwrap();
        let outcome = bench.run(&program, "", None);
        assert_eq!((report.runner.as_deref(), outcome.failure.as_deref()), (Some(runner), failure));
        assert_eq!(outcome.code == Some(0), failure.is_none(), "{outcome:?}");
    }
}

#[test]
fn an_environments_own_pytest_runs_unittests_classes_too() {
    let python = std::env::var_os("RUNCODE_TEST_PYTHON").unwrap_or_default();
    let Some(venv) = Path::new(&python).ancestors().nth(2) else {
        return skip("RUNCODE_TEST_PYTHON, a virtualenv's Python with pytest,");
    };
    let mut bench = Bench::new();
    bench.env.insert("VIRTUAL_ENV".into(), venv.into());
    let code = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self):\n        self.fail('no')";
    let mut input = Input::new(code, None);
    input.test = Some(true);
    let (program, report) = bench.plan("python", &input).unwrap();
    assert_eq!(report.runner.as_deref(), Some("pytest"));
    let found = bench.run(&program, "", None).diagnostics;
    assert_eq!((found[0].line, found[0].message.as_str()), (4, "A.test_a: AssertionError: no"));
}
