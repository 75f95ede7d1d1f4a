//! What every backend must do, and what each has declared that it can.

use runcode_engine::tools::{Content, Reply};
use runcode_engine::{Answer, State, Status, Verdict};
use serde_json::{Value, json};

use crate::support::{Project, has_kernel, wait_until, with};

/// One backend, and the capabilities that it is expected to have.
struct Case {
    /// Makes a request that runs this shell text there.
    request: fn(&str) -> Value,
    allow_rules: bool,
    sandbox: bool,
    undo: bool,
}

impl Case {
    fn check(&self) {
        self.reports_output_and_exit();
        self.runs_nothing_unapproved();
        self.can_be_cancelled_and_timed_out();
        self.has_its_capabilities();
    }

    fn reports_output_and_exit(&self) {
        let project = Project::new(json!({}), []);
        let result = project.run((self.request)("echo out; echo err >&2"));
        assert_eq!(
            (result.status, &*result.stdout, &*result.stderr),
            (Status::Ok, "out\n", "err\n")
        );
        let result = project.run((self.request)("sh -c 'exit 3'"));
        assert_eq!((result.status, result.exit_code), (Status::Failed, Some(3)));
    }

    fn runs_nothing_unapproved(&self) {
        let project = Project::new(json!({}), [Answer::Refuse]);
        let request = (self.request)(&format!("touch {}/made", project.root.display()));
        let planned = project.run(with(request.clone(), json!({ "dry_run": true })));
        let refused = project.run(with(request, json!({ "confirm": true })));
        assert_eq!((planned.status, refused.status), (Status::DryRun, Status::Denied));
        assert!(!project.root.join("made").exists());
        assert!(project.engine.list().is_empty(), "an interpreter was started");
    }

    fn can_be_cancelled_and_timed_out(&self) {
        let project = Project::new(json!({}), []);
        let begun = project.root.join("begun");
        let run = project.submit((self.request)(&format!("touch {}; sleep 600", begun.display())));
        wait_until("the program", || begun.exists());
        run.cancel();
        assert_eq!(run.wait().status, Status::Cancelled);

        let slow = with((self.request)("sleep 600"), json!({ "timeout_ms": 100 }));
        assert_eq!(project.run(slow).status, Status::Timeout);
        let only_residents = || project.engine.list().iter().all(|it| it.state == State::Session);
        wait_until("the runs to go", only_residents);
    }

    fn has_its_capabilities(&self) {
        let options = json!({
            "allow": ["true"], "sandbox": { "user": true }, "snapshot": { "user": true },
        });
        let project = Project::new(options, [Answer::Run]);
        let planned = project.run(with((self.request)("true"), json!({ "dry_run": true })));
        let plan = planned.plan.as_ref().unwrap();
        assert_eq!(planned.verdict == Some(Verdict::Allow), self.allow_rules);
        assert_eq!((plan.sandbox, plan.leaves_sandbox), (self.sandbox, !self.sandbox));
        assert_eq!(plan.snapshot, self.undo);

        let writes = (self.request)(&format!("echo new >{}/file", project.root.display()));
        let result = project.run(with(writes, json!({ "sandbox": false })));
        assert_eq!(project.read("file"), "new\n");
        assert_eq!(result.changed_files, self.undo.then(|| vec!["file".to_owned()]));
        assert_eq!(result.warnings.is_empty(), self.undo, "{:?}", result.warnings);
    }
}

#[test]
fn a_new_process() {
    let request = |text: &str| json!({ "command": text });
    Case { request, allow_rules: true, sandbox: true, undo: true }.check();
}

#[test]
fn a_script() {
    let request = |text: &str| json!({ "script": text });
    Case { request, allow_rules: true, sandbox: true, undo: true }.check();
}

#[test]
fn a_session() {
    let request = |text: &str| json!({ "command": text, "session": "s" });
    Case { request, allow_rules: false, sandbox: true, undo: true }.check();
}

#[test]
fn a_target() {
    let request = |text: &str| json!({ "command": text, "target": "here" });
    Case { request, allow_rules: false, sandbox: false, undo: false }.check();
}

#[test]
fn a_kernel() {
    let request = |text: &str| {
        let code = format!(
            "import subprocess, sys\n\
             ran = subprocess.run({}, shell=True, capture_output=True, text=True)\n\
             print(ran.stdout, end=''); print(ran.stderr, end='', file=sys.stderr)\n\
             if ran.returncode: sys.exit(ran.returncode)",
            json!(text)
        );
        json!({ "code": code, "kernel": "test" })
    };
    if has_kernel() {
        Case { request, allow_rules: false, sandbox: false, undo: true }.check();
    }
}

fn call_tool(project: &Project, name: &str, arguments: Value) -> Value {
    let (send, replied) = std::sync::mpsc::channel();
    let on_reply = move |reply: Reply| send.send(reply).unwrap();
    project.engine.call_tool(name, arguments, project.context(), on_reply);
    let Content::Text { text } = &replied.recv().unwrap().content[0] else { panic!("no text") };
    serde_json::from_str(text).unwrap()
}

#[test]
fn input_is_shown_with_the_plan_of_its_run_and_no_rule_allows_it() {
    let answers = [Answer::Run, Answer::Refuse, Answer::Run];
    let project = Project::new(json!({ "allow": ["true"] }), answers);
    let command = json!({ "command": "cat >typed", "background": true });
    let id = call_tool(&project, "executeCommand", command)["id"].clone();
    let send = |text: &str| call_tool(&project, "sendInput", json!({ "id": id, "text": text }));
    assert_eq!(send("true\n")["status"], "denied");
    assert_eq!(send("false\n")["status"], "ok");
    wait_until("the input", || project.read("typed") == "false\n");

    let prompts = project.approver.prompts();
    assert_eq!(prompts[2].plan.input_for, id.as_u64());
    assert_eq!((&prompts[2].plan.argv, prompts[2].can_sandbox), (&prompts[0].plan.argv, false));
    assert_eq!(call_tool(&project, "stopRun", json!({ "id": id }))["status"], "cancelled");
    assert!(project.engine.list().is_empty());
}

#[test]
fn a_request_has_one_destination() {
    let project = Project::new(json!({}), []);
    for (request, field) in [
        (json!({ "code": "1", "language": "lua", "target": "here", "session": "s" }), "session"),
        (json!({ "command": "true", "target": "here", "kernel": "test" }), "kernel"),
        (json!({ "command": "true", "session": "s", "kernel": "test" }), "kernel"),
        (json!({ "script": "true", "target": "here" }), "script"),
    ] {
        let request = serde_json::from_value(request).unwrap();
        let error = project.engine.submit(request, project.context()).err().unwrap();
        assert_eq!(error.field(), Some(field), "{error}");
    }
}
