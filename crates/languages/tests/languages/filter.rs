//! The filter of errors, on streams cut anywhere and on floods.

use proptest::prelude::*;
use runcode_languages::{ErrorFilter, Origin};

use crate::properties::seeded;
use crate::support::Bench;

/// A filter for Rust, whose lines are off by two, and the temporary path that it hides.
fn filter() -> (ErrorFilter, String) {
    let bench = Bench::new();
    let origin = Origin { name: "a.rs".to_owned(), path: None, line: 1, column: 0, context: None };
    let errors = bench.prepare("rust", "one();\ntwo();", Some(&origin)).errors;
    (errors.filter(), format!("{}/snippet.rs", bench.dir.display()))
}

#[test]
fn where_the_stream_is_cut_changes_nothing() {
    let text = "é\n --> @:4:1\n  |\n4 | two();\n\n4 apples in @, lib/a.rs:4 and \x1b[1m@:3\x1b[m\n  at @:5\nend @:4";
    let expected = "é\n --> a.rs:2:1\n  |\n2 | two();\n\n4 apples in a.rs, lib/a.rs:4 and \x1b[1ma.rs:1\x1b[m\nend a.rs:2";
    seeded(200)
        .run(&prop::collection::vec(1..40_usize, 1..20), |sizes| {
            let ((mut filter, path), mut out) = (filter(), Vec::new());
            let text = text.replace('@', &path);
            let (mut rest, mut sizes) = (text.as_bytes(), sizes.iter().cycle());
            while !rest.is_empty() {
                let chunk;
                (chunk, rest) = rest.split_at(rest.len().min(*sizes.next().unwrap()));
                filter.push(chunk, &mut out);
            }
            filter.flush(&mut out);
            prop_assert_eq!(String::from_utf8_lossy(&out), expected);
            prop_assert!(!filter.is_holding());
            Ok(())
        })
        .unwrap();
}

#[test]
fn a_prompt_is_not_held_back() {
    for prompt in ["Name? ", "\r 50% [==>  ]", "\u{fffd}\0"] {
        let ((mut filter, _), mut out) = (filter(), Vec::new());
        filter.push(prompt.as_bytes(), &mut out);
        assert_eq!((&out[..], filter.is_holding()), (prompt.as_bytes(), false));
    }
}

#[test]
fn an_endless_line_is_passed_on_whole() {
    for unit in ["x", " ", "/", "a.rs ", "  at "] {
        let ((mut filter, _), mut out, mut sent) = (filter(), Vec::new(), 0);
        for size in [3000, 3000, 3000, 70_000, 1, 70_000] {
            filter.push(unit.repeat(size).as_bytes(), &mut out);
            sent += unit.len() * size;
            assert!(sent - out.len() <= 8192, "{unit:?}");
        }
        filter.flush(&mut out);
        assert_eq!(out.len(), sent);
    }
}

#[test]
fn a_path_with_any_characters_gets_its_name_wherever_the_stream_is_cut() {
    // So that the relative path is found within the whole one, on a later line.
    let mut bench = Bench::new();
    bench.root.push("a\nb");
    let word = "[a\n\r\t\"é:]{1,4}";
    seeded(200)
        .run(&(word, word, 1..60_usize), |(folder, file, size)| {
            let name = format!("x{folder}/{file}.js");
            let path = bench.write(&name, "");
            let text = format!("{0}:1\nError\n    at f ({0}:1:7)\nend\n", path.display());
            let origin =
                Origin { name: name.clone(), path: Some(path), line: 1, column: 0, context: None };
            let errors = bench.prepare("javascript", "f()", Some(&origin)).errors;
            let (mut filter, mut out) = (errors.filter(), Vec::new());
            text.as_bytes().chunks(size).for_each(|chunk| filter.push(chunk, &mut out));
            filter.flush(&mut out);
            let name = name.replace(char::is_control, "?");
            let expected = format!("{name}:1\nError\n    at f ({name}:1:7)\nend\n");
            prop_assert_eq!(String::from_utf8_lossy(&out), expected);
            Ok(())
        })
        .unwrap();
}

#[test]
fn a_path_with_the_separator_of_a_drivers_fields_is_refused() {
    let bench = Bench::new();
    let path = Some(bench.write("a\x1fb/c.py", ""));
    let origin = Origin { name: "c.py".to_owned(), path, line: 1, column: 0, context: None };
    let refusal = bench.plan("python", &runcode_languages::Input::new("1", Some(&origin)));
    assert!(refusal.unwrap_err().to_string().contains("U+001F"));
}
