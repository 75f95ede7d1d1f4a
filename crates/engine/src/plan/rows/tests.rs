use std::sync::Arc;

use runcode_policy::Verdict;
use serde_json::{Value, json};

use super::describe::{describe, describe_with};
use super::description::{Description, FrontEnd, Position};
use super::hidden::reveal;
use super::subject::{LongTexts, SHOWN_INPUT_BYTES, Subject};
use super::words::{command_line, duration, size};

/// The prompt for a plain command, with these fields of its plan changed.
fn subject(changes: Value) -> Subject {
    let mut plan = json!({
        "caller": "user", "kind": "command", "language": "sh", "code": "ls", "source": "ls",
        "argv": ["/bin/sh", "-c", "ls"], "cwd": "/project", "env": {}, "timeout_ms": 0,
    });
    plan.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Subject::new(Arc::new(serde_json::from_value(plan).unwrap()), Verdict::Ask, Vec::new())
}

fn rows(subject: &Subject) -> Vec<String> {
    let rows = describe(subject, FrontEnd::Editor).rows;
    rows.iter().map(|row| format!("{}: {}", row.label, row.value)).collect()
}

fn row<'a>(description: &'a Description, label: &str, position: Position) -> &'a str {
    let mut rows = description.rows.iter();
    &rows.find(|row| row.label == label && row.position == position).unwrap().value
}

#[test]
fn a_plain_command_has_three_rows() {
    let expected = ["Run: /bin/sh -c …", "Folder: /project", "Timeout: none"];
    assert_eq!(rows(&subject(json!({}))), expected);
}

#[test]
fn a_target_shows_its_connection_and_that_there_is_no_undo() {
    let mut far = subject(json!({ "target": "gpu", "connection": ["ssh", "a b"] }));
    assert_eq!(rows(&far)[..2], ["Target: gpu (another machine)", "Connect: ssh 'a b'"]);
    assert!(!rows(&far).concat().contains("Undo"));
    far.snapshot_option.user = true;
    assert_eq!(rows(&far)[2], "Undo: none: no snapshot can be taken on a target");
}

#[test]
fn no_text_of_a_plan_reaches_the_screen_with_a_hidden_character() {
    let odd = "a\n\u{202e}";
    let mut subject = subject(json!({
        "kind": "code", "language": odd, "source": odd, "argv": [odd], "compile": [odd], "cwd": odd,
        "env": { odd: odd }, "stdin": odd, "session": odd, "kernel": odd, "target": odd,
        "connection": [odd], "report": { "notes": [odd], "runner": odd }, "missing_sentences": [odd],
    }));
    subject.reasons = vec![odd.into()];
    let description = describe(&subject, FrontEnd::Editor);
    assert!(!json!(description).to_string().contains('\u{202e}'));
    for row in description.rows.iter().filter(|row| row.label != "Input") {
        assert!(!row.value.contains('\n') && row.label.len() <= 8, "{row:?}");
    }
    assert_eq!(description.rows[0].value, "30 invisible characters, spelled out");
}

#[test]
fn the_front_ends_differ_only_in_the_agents_name_and_the_bar() {
    let subject = subject(json!({ "caller": "agent", "env": { "A": "b" }, "snapshot": true }));
    let [editor, terminal] =
        [FrontEnd::Editor, FrontEnd::Terminal].map(|it| json!(describe(&subject, it)).to_string());
    assert_ne!(editor, terminal);
    assert_eq!(editor.replace("Claude (agent)", "A client").replace('│', "|"), terminal);
}

#[test]
fn a_long_input_goes_below_the_code_and_is_cut_between_characters() {
    let short = describe(&subject(json!({ "stdin": "a\n\nb\n" })), FrontEnd::Editor);
    assert_eq!(row(&short, "Input", Position::Above), "a\n\nb");

    let stdin = format!("x{}", "é".repeat(SHOWN_INPUT_BYTES));
    let long = describe(&subject(json!({ "stdin": stdin })), FrontEnd::Editor);
    let summary = "2.0 MiB, ONLY THE FIRST 1.0 MiB, shown below the code";
    assert_eq!(row(&long, "Input", Position::Above), summary);
    assert!(row(&long, "Input", Position::Below) == &stdin[..SHOWN_INPUT_BYTES - 1]);
}

#[test]
fn margins_cover_every_line_whatever_the_report_says() {
    let margins = |parts: Value| {
        let subject = subject(json!({ "source": "a\nb\nc\n", "report": { "parts": parts } }));
        let margins = describe(&subject, FrontEnd::Terminal).margins;
        margins.iter().map(|it| (it.count, it.line, it.mark)).collect::<Vec<_>>()
    };
    assert_eq!(margins(json!([])), [(3, Some(1), '|')]);
    let work = |count: u32| json!([{ "count": count, "line": 7, "role": "work" }]);
    assert_eq!(margins(work(1)), [(1, Some(7), '!'), (2, None, '+')]);
    assert_eq!(margins(work(9)), [(3, Some(7), '!')]);
}

#[test]
fn marks_stay_only_where_a_script_needs_them() {
    assert_eq!(reveal("é日本\tहिन्दी"), "é日本\tहिन्दी");
    assert_eq!(reveal("f\u{301}"), "f<U+0301>");
    assert_eq!(reveal(&format!("é{}", "\u{301}".repeat(4))), "é\u{301}\u{301}\u{301}<U+0301>");
    assert_eq!(reveal("\u{a0}\u{378}\u{fffc}\u{e0041}"), "<U+00A0><U+0378><U+FFFC><U+E0041>");
    let texts = LongTexts::new(b"a\xff\xe2\x80", b"");
    assert_eq!(describe_with(&subject(json!({})), &texts, FrontEnd::Editor).code, "a<FF><E2><80>");
}

#[test]
fn words_and_amounts_read_plainly() {
    let words = ["A=b", "c=d", "=e", "", "é", "5%", "it's", "/a-b"].map(String::from);
    assert_eq!(command_line(&words), r"'A=b' c=d '=e' '' 'é' '5%' 'it'\''s' /a-b");
    let durations = [999, 1500, 10_000, 120_000, 90_500].map(duration);
    assert_eq!(durations, ["999 ms", "1.5 s", "10 s", "2 min", "1 min 30 s"]);
    assert_eq!([1, 2048, 3 << 19].map(size), ["1 byte", "2 KiB", "1.5 MiB"]);
}
