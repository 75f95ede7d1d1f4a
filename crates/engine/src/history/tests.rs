use std::fs;
use std::path::Path;

use crate::scripted::{ScriptedApprover, ScriptedLauncher};
use crate::{Caller, Context, Engine, Env, HistoryOptions, Host, Options, Request};

/// An engine that denies `echo`, so that requests are recorded and nothing runs.
fn engine(state: &Path, max_entries: u64) -> Engine {
    let history = HistoryOptions { enabled: true, max_entries };
    let options = Options { history, deny: vec!["echo".into()], ..Options::default() };
    let host = Host { state: Some(state.to_owned()), ..Host::default() };
    Engine::new(options, host, ScriptedLauncher::new([]), ScriptedApprover::new([])).unwrap()
}

fn ask(engine: &Engine, words: impl std::fmt::Display) {
    let context = Context::new(Caller::User, ".", Env::new());
    engine.submit(Request::command(format!("echo {words}")), context).unwrap().wait();
}

fn texts(engine: &Engine) -> Vec<String> {
    engine.history().unwrap().into_iter().map(|entry| entry.text).collect()
}

#[test]
fn a_torn_or_foreign_line_costs_only_itself() {
    let state = tempfile::tempdir().unwrap();
    let (engine, path) = (engine(state.path(), 10), state.path().join("history.jsonl"));
    ask(&engine, "first");
    assert_eq!(texts(&engine), ["echo first"]);
    let line = fs::read_to_string(&path).unwrap();
    let newer = line.replace("\"version\":1", "\"version\":2");
    let damaged = [line.as_bytes(), newer.as_bytes(), b"\xff\0\n[]\n", &line.as_bytes()[..40]];
    fs::write(&path, damaged.concat()).unwrap();
    ask(&engine, "second");
    assert_eq!(texts(&engine), ["echo second", "echo first"]);
}

#[test]
fn engines_that_write_and_trim_together_lose_no_recent_entry() {
    let state = tempfile::tempdir().unwrap();
    let seed = engine(state.path(), 200);
    (0..200).for_each(|_| ask(&seed, "old"));
    drop(seed);
    std::thread::scope(|scope| {
        for name in 0..4 {
            let engine = engine(state.path(), 200);
            scope.spawn(move || {
                for count in 0..50 {
                    ask(&engine, format!("{name}-{count}"));
                    engine.shared.history.flush();
                }
            });
        }
    });
    let mut kept = texts(&engine(state.path(), 1000));
    let all = (0..4).flat_map(|name| (0..50).map(move |count| format!("echo {name}-{count}")));
    let mut all: Vec<_> = all.collect();
    kept.sort();
    all.sort();
    assert_eq!(kept, all);
}

#[test]
fn the_file_is_bounded_in_bytes_and_long_text_is_cut() {
    let state = tempfile::tempdir().unwrap();
    let (engine, path) = (engine(state.path(), 1000), state.path().join("history.jsonl"));
    fs::write(&path, ("x".repeat(99_999) + "\n").repeat(60)).unwrap();
    ask(&engine, "é ".repeat(20_000));
    let entries = engine.history().unwrap();
    assert!(entries[0].cut && entries[0].text.len() <= 32 << 10);
    assert!(fs::metadata(&path).unwrap().len() <= 4 << 20);
}

#[test]
fn a_failed_write_spoils_no_run_and_is_reported() {
    let state = tempfile::NamedTempFile::new().unwrap();
    let engine = engine(state.path(), 10);
    ask(&engine, "lost");
    assert!(engine.history().unwrap_err().to_string().contains("history.jsonl: "));
}
