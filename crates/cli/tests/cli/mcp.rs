use std::io::Write;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Project, RUNCODE, STAY, example, finish, is_alive, python, ran};

const SDK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdk.py");
const VERSIONS: &str = "auto 2026-07-28\nlegacy 2025-11-25\n";

pub const OPENING: &str = concat!(
    r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-11-05","#,
    r#""capabilities":{},"clientInfo":{"name":"test","version":"1"}}}"#,
    "\n",
    r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#,
);

pub fn call(id: u32, command: &str) -> serde_json::Value {
    let params = json!({ "name": "executeCommand", "arguments": { "command": command } });
    json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
}

#[test]
fn the_official_sdk_works_over_stdio() {
    let Some(python) = python() else { return };
    let project = Project::new();
    let (status, output, error) = finish(&mut project.command(&python, &[SDK, "stdio", RUNCODE]));
    assert_eq!((status, output.as_str()), (0, VERSIONS), "{error}");
}

#[test]
fn the_official_sdk_works_over_http() {
    let Some(python) = python() else { return };
    let project = Project::new();
    let server = project.serve(&["--yes"]);
    let arguments = [SDK, "http", &format!("http://{}/mcp", server.http), &server.token];
    let (status, output, error) = finish(&mut project.command(&python, &arguments));
    assert_eq!((status, output.as_str()), (0, VERSIONS), "{error}");
}

#[test]
fn the_python_examples_work() {
    let Some(python) = python() else { return };
    let project = Project::new();
    let server = project.serve(&["--yes"]);
    let command = "echo out; echo err >&2";
    for arguments in [
        [&example("over_http.py"), &server.http, "token", command],
        [&example("over_messages.py"), &server.messages, "token", command],
        [&example("over_mcp.py"), command, RUNCODE, "--yes"],
    ] {
        assert_eq!(finish(&mut project.command(&python, &arguments)), ran(0, "out\n", "err\n"));
    }
}

#[test]
fn every_run_ends_before_the_server_does() {
    for signal in [None, Some(Signal::INT), Some(Signal::TERM)] {
        let project = Project::new();
        let mut process = project.spawn(&["mcp", "--yes"]);
        let mut input = process.0.stdin.take().unwrap();
        writeln!(input, "{OPENING}\nnot json\n{}", call(2, STAY)).unwrap();
        let pid = project.pid();
        match signal {
            Some(signal) => process.signal(signal),
            None => drop(input),
        }
        assert_eq!((process.status(), is_alive(pid)), (0, false), "{signal:?}");
    }
}

#[test]
fn only_servers_take_the_editor_from_the_environment() {
    let project = Project::new();
    let status = |text: &str| project.shell(&format!("NVIM=./no-socket $RUNCODE {text}")).0;
    let texts = ["mcp", "serve --token-file t", "mcp --no-editor", "exec -y true"];
    assert_eq!(texts.map(status), [125, 125, 0, 0]);
}

#[test]
fn a_line_that_cannot_be_read_is_answered_with_its_cause() {
    let project = Project::new();
    let half = r#"{"params":{"code":"\ud83d"},"id":2}"#;
    let long = format!(r#"{{"id":3,"params":"{}"}}"#, "x".repeat(17 << 20));
    let ping = r#"{"jsonrpc":"2.0","id":4,"method":"ping"}"#;
    project.write("lines", format!("{OPENING}\n\nnot json\n{half}\n{long}\n{ping}\n"));
    let (_, output, _) = project.shell("$RUNCODE mcp <lines");
    let replies: Vec<Value> = output.lines().flat_map(serde_json::from_str).collect();
    let reply = |id: Value| replies.iter().find(|reply| reply["id"] == id).expect(&output);
    assert_eq!(replies.len(), 5, "{output}");
    assert_eq!(reply(Value::Null)["error"]["code"], -32700);
    assert_eq!(reply(json!(2))["error"]["code"], -32700);
    assert!(reply(json!(3))["error"]["message"].as_str().unwrap().contains("the limit is"));
    assert_eq!(reply(json!(4))["result"], json!({}));
}

#[test]
fn a_client_that_is_not_reading_can_cancel_after_many_bad_lines() {
    let project = Project::new();
    let mut process = project.spawn(&["mcp", "--yes"]);
    let mut input = process.0.stdin.take().unwrap();
    writeln!(input, "{OPENING}\n{}", call(2, STAY)).unwrap();
    let pid = project.pid();
    let unknown = json!({ "jsonrpc": "2.0", "id": 3, "method": "unknown" });
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 2 } });
    writeln!(input, "{}{cancel}", format!("not json\n[]\n{unknown}\n").repeat(1000)).unwrap();
    crate::support::wait_dead(pid);
}

#[test]
fn a_line_that_is_no_request_or_has_too_many_parts_is_refused() {
    let project = Project::new();
    let many = format!(r#"{{"id":2,"params":[{}0]}}"#, "0,".repeat(100_000));
    let mut misplaced = call(4, "true");
    misplaced["params"]["arguments"] = "x".repeat(200_000).into();
    project.write(
        "lines",
        format!("{OPENING}\n{misplaced}\n{many}\n{{\"id\":3}}\n{{\"method\":\"x\"}}\n"),
    );
    let (_, output, _) = project.shell("$RUNCODE mcp <lines");
    let replies: Vec<Value> = output.lines().flat_map(serde_json::from_str).collect();
    let error = |id: u32| &replies.iter().find(|reply| reply["id"] == id).expect(&output)["error"];
    assert_eq!(error(2)["message"], "the line has more than 100000 values");
    assert_eq!([&error(3)["code"], &error(4)["code"]], [-32600, -32600]);
    assert!(output.len() < 10_000 && replies.len() == 4, "{output}");
}
