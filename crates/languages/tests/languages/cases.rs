//! The shared cases, as far as they don't depend on the engine's cleaning of output.

use serde_json::Value;

use crate::support::{Bench, has_toolchain};

#[test]
fn shared_cases() {
    let cases = include_str!("../../../../tests/cases.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap());
    let judged =
        |case: &Value| case["call"] == "execute_code" && case["kind"] != "control characters";
    let cases: Vec<Value> = cases.filter(judged).collect();
    assert!(cases.len() >= 21);
    for case in cases {
        let (request, expect) = (&case["request"], &case["expect"]);
        let language = request["language"].as_str().unwrap();
        if !has_toolchain(language) {
            continue;
        }
        let bench = Bench::new();
        let program = bench.prepare(language, request["code"].as_str().unwrap(), None);
        let until = expect["stdout"].as_str().filter(|_| expect["status"] == "timeout");
        let stdin = request["stdin"].as_str().unwrap_or("");
        let outcome = bench.run(&program, stdin, until);
        let traced = bench.difference_when_traced(language, &program, (stdin, until), &outcome);
        assert_eq!(traced, None, "{}", case["name"]);
        let about = format!("{}: {outcome:?}", case["name"]);
        assert_eq!(outcome.code == Some(0), expect["status"] == "ok", "{about}");
        assert!(
            expect["exit_code"].is_null() || expect["exit_code"] == outcome.code.unwrap(),
            "{about}"
        );
        assert_eq!(expect["stdout"], outcome.stdout, "{about}");
        assert!(
            outcome.stderr.contains(expect["stderr_contains"].as_str().unwrap_or("")),
            "{about}"
        );
    }
}
