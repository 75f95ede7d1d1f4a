//! Finding languages, and the `languages` option.

use std::path::Path;

use runcode_languages::{Error, Origin, Table, prepare};
use serde_json::{Value, json};

use crate::support::{Bench, has_toolchain};

fn table(option: Value) -> Result<Table, Error> {
    Table::new(&serde_json::from_value(option).unwrap())
}

#[test]
fn names_aliases_filetypes_and_shebangs() {
    let table = Table::default();
    assert_eq!(table.names().len(), 40);
    for (name, code, expected) in [
        (None, "", "python"),
        (Some("JS"), "", "javascript"),
        (Some("C++"), "", "cpp"),
        (Some("jinja.python"), "", "python"),
        (Some("cpp.doxygen"), "", "cpp"),
        (None, "\u{feff}#!/usr/bin/env -S node --harmony\r\n", "javascript"),
        (None, "#! /usr/bin/perl5.36 -w", "perl"),
        (None, "#!/usr/bin/env A=1 tclsh8.6", "tcl"),
        (None, "#!/bin/rm -rf", "python"),
        (Some("sh"), "#!/bin/bash", "bash"),
        (Some("ruby"), "#!/bin/bash", "ruby"),
    ] {
        assert_eq!(table.resolve(name, code).unwrap().name(), expected, "{name:?} {code:?}");
    }
    assert_eq!(table.for_file(Path::new("a/b.R"), "").unwrap().name(), "r");
    assert!(table.for_file(Path::new("notes.txt"), "").is_none());
    assert!(table.resolve(Some("cobol"), "").unwrap_err().to_string().contains("\"cobol\""));
}

#[test]
fn a_wrong_entry_is_named_by_its_path() {
    for (entry, path) in [
        (json!({}), "languages.zig.run"),
        (json!({ "run": ["zig"] }), "languages.zig.run"),
        (json!({ "run": ["{output}"] }), "languages.zig.run"),
        (json!({ "run": ["zig", "{file}"], "extension": "../x" }), "languages.zig.extension"),
        (json!({ "run": ["zig", "{file}"], "aliases": [""] }), "languages.zig.aliases"),
    ] {
        let error = table(json!({ "zig": entry })).unwrap_err().to_string();
        assert!(error.starts_with(path), "{error}");
    }
}

#[test]
fn a_new_language_compiles_runs_and_has_true_lines() {
    let mut bench = Bench::new();
    let entry = json!({
        "aliases": ["own"],
        "compile": ["cp", "{file}", "{output}"],
        "run": ["sh", "-c", "name=kept; echo ${name}; cmp \"$0\" \"$1\" && sh \"$1\"", "{output}", "{file}"],
    });
    bench.table = table(json!({ "mine": entry })).unwrap();
    let origin =
        Origin { name: "a.mine".to_owned(), path: None, line: 40, column: 0, context: None };
    let outcome =
        bench.run(&bench.prepare("OWN", "echo ran\nno_such_command", Some(&origin)), "", None);
    assert_eq!(outcome.stdout, "kept\nran\n");
    assert_eq!(outcome.diagnostics[0].line, 41, "{outcome:?}");
}

#[test]
fn an_override_keeps_the_driver_only_for_the_same_toolchain() {
    let mut bench = Bench::new();
    bench.table = table(json!({ "python": { "run": ["cat", "{file}"] } })).unwrap();
    assert_eq!(bench.run(&bench.prepare("python", "  1 + 1", None), "", None).stdout, "1 + 1\n");
    if has_toolchain("python") {
        bench.table =
            table(json!({ "python": { "run": ["env", "python3", "-O", "{file}"] } })).unwrap();
        let outcome = bench.run(&bench.prepare("python", "  __debug__", None), "", None);
        assert_eq!(outcome.value.as_deref(), Some("False"));
    }
}

#[test]
fn a_wild_line_is_refused() {
    let bench = Bench::new();
    let origin =
        Origin { name: "a".to_owned(), path: None, line: u32::MAX, column: 0, context: None };
    let result = prepare(bench.table.resolve(None, "").unwrap(), "1", Some(&origin), &bench.site());
    assert_eq!(result.unwrap_err(), Error::Line(u32::MAX));
}

#[test]
fn an_own_command_for_kotlin_gets_the_code_as_it_is() {
    let mut bench = Bench::new();
    assert!(bench.prepare("kotlin", "println(1)", None).source.contains("fun main"));
    bench.table =
        table(json!({ "kotlin": { "extension": "kts", "run": ["cat", "{file}"] } })).unwrap();
    assert_eq!(
        bench.run(&bench.prepare("kotlin", "println(1)", None), "", None).stdout,
        "println(1)\n"
    );
    bench.table = table(json!({ "kotlin": { "aliases": ["k"] } })).unwrap();
    assert!(bench.prepare("k", "println(1)", None).source.contains("fun main"));
}
