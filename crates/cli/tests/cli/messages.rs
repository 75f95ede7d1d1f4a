use std::io::{BufRead, BufReader, Lines, Write};
use std::net::TcpStream;

use runcode_messages::{Client, Command, Error, Reply, Request};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Project, STAY, Server, connect, wait_dead, wait_for};

struct Wire(TcpStream, Lines<BufReader<TcpStream>>);

impl Wire {
    fn bare(server: &Server) -> Self {
        let stream = connect(&server.messages, "");
        Self(stream.try_clone().unwrap(), BufReader::new(stream).lines())
    }

    fn new(server: &Server) -> Self {
        let mut wire = Self::bare(server);
        wire.send("auth", "auth", json!({ "token": server.token }));
        wire
    }

    fn send(&mut self, id: &str, kind: &str, payload: Value) {
        let message = json!({ "id": id, "type": kind, "timestamp": 1, "payload": payload });
        self.0.write_all(format!("{message}\r\n").as_bytes()).unwrap();
    }

    /// The next message that is not progress.
    fn next(&mut self) -> Value {
        let mut all =
            (&mut self.1).map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let message = all.find(|message| message["type"] != "progress").unwrap();
        assert_eq!(message["id"], message["payload"]["commandId"]);
        message
    }

    /// The output until the next completion, and that completion.
    fn end(&mut self) -> (String, Value) {
        let mut output = String::new();
        loop {
            let mut message = self.next();
            assert_ne!(message["type"], "error", "{message}");
            output += message["payload"]["data"].as_str().unwrap_or_default();
            if message["type"] == "completion" {
                return (output, message["payload"].take());
            }
        }
    }
}

#[test]
fn nothing_comes_before_the_token() {
    let project = Project::new();
    let server = project.serve(&["--yes"]);
    let command = json!({ "command": "touch made" });
    let huge = json!({ "token": "x".repeat(1 << 20) });
    for (kind, payload) in
        [("auth", json!({ "token": "" })), ("auth", huge), ("command", command.clone())]
    {
        let mut wire = Wire::bare(&server);
        wire.send("1", kind, payload);
        wire.send("2", "command", command.clone());
        assert_eq!(wire.next()["payload"]["code"], "unauthorized");
        assert!(wire.1.next().is_none());
    }
    assert_eq!(project.read("made"), None);
}

#[test]
fn a_bad_message_is_refused_and_the_connection_goes_on() {
    let project = Project::new();
    let server = project.serve(&["--yes"]);
    let mut wire = Wire::new(&server);
    for (kind, payload, code) in [
        ("dance", json!({}), "unsupported_message_type"),
        ("command", json!({ "command": 1 }), "invalid_payload"),
        ("command", json!({ "command": "true", "directory": "missing" }), "invalid_payload"),
        ("command", json!({ "command": "x".repeat(17 << 20) }), "invalid_payload"),
        ("cancel", json!({ "commandId": "none" }), "execution_error"),
    ] {
        wire.send("bad", kind, payload);
        let error = wire.next();
        assert_eq!((&error["id"], &error["payload"]["code"]), (&json!("bad"), &json!(code)));
    }
    let half_a_pair = r#"{"type":"command","payload":{"command":"echo \ud83d"},"id":7}"#;
    writeln!(wire.0, "{half_a_pair}").unwrap();
    assert_eq!(wire.next()["id"], 7);
    wire.send(
        "1",
        "command",
        json!({ "command": "true", "directory": "sub", "env": { "A": "a" } }),
    );
    wire.end();
    wire.send("1", "command", json!({ "command": "echo $A $B ${PWD##*/}", "env": { "B": "b" } }));
    assert_eq!(wire.end().0, "a b sub\n");
}

#[test]
fn runs_go_side_by_side_and_take_input_signals_and_cancels() {
    let project = Project::new();
    let server = project.serve(&["--yes"]);
    let mut wire = Wire::new(&server);
    wire.send("stay", "command", json!({ "command": STAY }));
    let pid = project.pid().as_raw_nonzero().get();
    assert_eq!(
        wire.next()["payload"],
        json!({ "commandId": "stay", "status": "running", "pid": pid })
    );

    wire.send("cat", "command", json!({ "command": "cat" }));
    wire.send("i", "input", json!({ "commandId": "cat", "data": "one " }));
    wire.send("i", "input", json!({ "commandId": "cat", "data": "two", "eof": true }));
    let (output, end) = wire.end();
    assert_eq!(
        (output.as_str(), &end["commandId"], &end["exitCode"]),
        ("one two", &json!("cat"), &json!(0))
    );

    for (signal, status) in [("SIGSTOP", "paused"), ("SIGCONT", "running")] {
        wire.send("s", "signal", json!({ "commandId": "stay", "signal": signal }));
        assert_eq!(wire.next()["payload"]["status"], status);
    }
    let mut other = Wire::new(&server);
    other.send("c", "cancel", json!({ "commandId": "stay" }));
    assert_eq!(other.next()["type"], "error");
    wire.send("c", "cancel", json!({ "commandId": "stay" }));
    assert_eq!(wire.next()["payload"]["status"], "failed");
    let end = wire.end().1;
    assert_eq!((&end["status"], &end["exitCode"]), (&json!("cancelled"), &json!(-1)));
}

#[test]
fn a_script_tells_each_step() {
    let project = Project::new();
    let server = project.serve(&["--yes"]);
    let mut wire = Wire::new(&server);
    wire.send("1", "script", json!({ "script": "\u{feff}A=a\r\necho $A" }));
    let mut all = (&mut wire.1).map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let first =
        all.find(|message| message["type"] != "progress" || message["payload"]["step"] == 1);
    assert_eq!(first.unwrap()["payload"]["status"], "running");
    let rest: Vec<_> = all.take_while(|message| message["type"] != "completion").collect();
    assert!(rest.iter().any(|message| message["payload"]["data"] == "a\n"), "{rest:?}");
    let mut steps: Vec<_> = (rest.iter())
        .filter_map(|message| {
            message["payload"]["step"].as_u64().zip(message["payload"]["steps"].as_u64())
        })
        .collect();
    steps.dedup();
    assert_eq!(steps, [(1, 2), (2, 2)]);
}

#[test]
fn a_slow_reader_holds_the_program_up_and_loses_nothing() {
    let project = Project::new();
    let server = project.serve(&["--yes"]);
    let mut wire = Wire::new(&server);
    let command =
        "printf -v line %0999d; for n in {1..200}; do yes $line | head -100; echo $n > count; done";
    wire.send("1", "command", json!({ "command": command }));
    let mut before = None;
    let stalled = wait_for("the program to wait", || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        std::mem::replace(&mut before, project.read("count"))
            .filter(|old| Some(old) == before.as_ref())
    });
    assert_ne!(stalled, "200\n");
    assert_eq!(wire.end().0.len(), 20_000_000);
}

#[test]
fn a_disconnect_or_a_signal_ends_the_runs() {
    for command in [STAY, "sleep 300 & echo $! > pid", "echo $$ > pid; exec yes"] {
        let project = Project::new();
        let server = project.serve(&["--yes"]);
        let mut wire = Wire::new(&server);
        wire.send("1", "command", json!({ "command": command }));
        let pid = project.pid();
        drop(wire);
        wait_dead(pid);
    }
    let project = Project::new();
    let mut server = project.serve(&["--yes"]);
    let mut wire = Wire::new(&server);
    wire.send("1", "command", json!({ "command": STAY }));
    project.pid();
    server.process.signal(Signal::TERM);
    assert_eq!((&wire.end().1["status"], server.process.status()), (&json!("cancelled"), 0));
}

#[test]
fn an_allow_rule_covers_the_command_but_no_input() {
    let project = Project::new();
    project.write("options", r#"{ "allow": ["cat"] }"#);
    let server = project.serve(&["--config", "options"]);
    let mut wire = Wire::new(&server);
    for (payload, status) in [
        (json!({ "command": "cat" }), "ok"),
        (json!({ "command": "cat", "stdin": "text" }), "denied"),
        (json!({ "command": "touch made" }), "denied"),
    ] {
        wire.send("1", "command", payload);
        assert_eq!(wire.end().1["status"], status);
    }
}

#[test]
fn a_run_past_the_limit_is_refused() {
    let project = Project::new();
    let server = project.serve(&["--yes"]);
    let mut wire = Wire::new(&server);
    (0..=256).for_each(|id| wire.send(&id.to_string(), "command", json!({ "command": "read" })));
    let refusal = std::iter::repeat_with(|| wire.next()).find(|message| message["type"] == "error");
    let message = "too many runs: the limit is 256 at once";
    let expected = json!({ "commandId": "256", "code": "execution_error", "message": message });
    assert_eq!(refusal.unwrap()["payload"], expected);
}

#[tokio::test]
async fn the_rust_client_works() {
    let project = Project::new();
    let server = project.serve(&["--yes"]);
    let mut client = Client::connect(&server.messages, "wrong").await.unwrap();
    assert!(matches!(client.receive().await, Err(Error::Unauthorized(_))));

    let as_saved = format!("{}\r\n", server.token);
    let mut client = Client::connect(&server.messages, &as_saved).await.unwrap();
    let id = client.send(Request::Command(Command::new("echo hi; exit 5"))).await.unwrap();
    let mut output = String::new();
    loop {
        let message = client.receive().await.unwrap();
        assert_eq!(message.id, id);
        match message.body {
            Reply::Output { data, .. } => output += &data,
            Reply::Completion { exit_code, .. } => {
                break assert_eq!((exit_code, &*output), (5, "hi\n"));
            }
            _ => {}
        }
    }
}

#[test]
fn a_client_that_is_not_reading_can_cancel_after_many_bad_messages() {
    let project = Project::new();
    let server = project.serve(&["--yes"]);
    let mut wire = Wire::new(&server);
    wire.send("1", "command", json!({ "command": STAY }));
    let pid = project.pid();
    // Their errors are more than the socket holds.
    let id = "x".repeat(1000);
    (0..8000).for_each(|_| wire.send(&id, "bad", json!({})));
    wire.send("2", "cancel", json!({ "commandId": "1" }));
    wait_dead(pid);

    let (mut errors, mut is_complete) = (0, false);
    while errors < 8000 || !is_complete {
        let message = wire.next();
        is_complete |= message["type"] == "completion";
        let text = message["payload"]["message"].as_str().filter(|_| message["type"] == "error");
        errors += text.map_or(0, |text| text.split(' ').next().unwrap().parse().unwrap_or(1));
    }
    assert_eq!(errors, 8000);
}
