//! How the crate's modules may depend on each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::support::files;

type Module = Vec<String>;

/// Each module, with every path that it writes from `crate::` or `super::`, as one from the root.
fn paths() -> Vec<(Module, Module)> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = Vec::new();
    for file in files(&src).iter().filter(|file| file.extension().is_some_and(|end| end == "rs")) {
        let stem = file.strip_prefix(&src).unwrap().with_extension("");
        let parts = stem.iter().map(|part| part.to_str().unwrap().to_owned());
        let module: Module = parts.filter(|part| part != "mod" && part != "lib").collect();
        let text = std::fs::read_to_string(file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for line in code.lines().filter(|line| !line.trim_start().starts_with("//")) {
            // Every second piece is in a string, which may be a part of a program in Rust.
            let outside = line.split('"').step_by(2);
            let is_gap = |c: char| !c.is_alphanumeric() && c != '_' && c != ':';
            for path in outside.flat_map(|piece| piece.split(is_gap)) {
                let steps: Vec<_> = path.split("::").collect();
                let ups = steps.iter().take_while(|step| **step == "super").count();
                let (base, rest) = match steps[..] {
                    ["crate", _, ..] => (&[][..], &steps[1..]),
                    ["super", _, ..] => (&module[..module.len() - ups], &steps[ups..]),
                    _ => continue,
                };
                let rest = rest.iter().map(|step| (*step).to_owned());
                found.push((module.clone(), base.iter().cloned().chain(rest).collect()));
            }
        }
    }
    assert!(found.len() > 100, "the sources were not understood");
    found
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let mut uses = BTreeMap::<String, BTreeSet<String>>::new();
    for (from, to) in paths().into_iter().filter(|(from, _)| !from.is_empty()) {
        // A group or a name that the root exports would hide which module is meant.
        assert!(to[0].starts_with(char::is_lowercase), "{from:?} must name the module of {to:?}");
        if from[0] != to[0] {
            uses.entry(from[0].clone()).or_default().insert(to[0].clone());
        }
    }
    // Whatever imports none of the rest, or is imported by none, is in no circle.
    while let Some(free) = uses.keys().find(|&name| {
        !uses[name].iter().any(|used| uses.contains_key(used))
            || !uses.values().any(|used| used.contains(name))
    }) {
        uses.remove(&free.clone());
    }
    assert!(uses.is_empty(), "there is a circle among {uses:#?}");
}

#[test]
fn no_language_imports_another() {
    for (from, to) in paths() {
        if from.len() > 1 && from[0] == "languages" && to[0] == "languages" {
            assert_eq!(from.get(1), to.get(1), "{} imports {}", from.join("::"), to.join("::"));
        }
    }
}
