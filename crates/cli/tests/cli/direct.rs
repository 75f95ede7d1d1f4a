use std::io::Read;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Project, STAY, is_alive, ran, wait_dead};

#[test]
fn the_exit_status_says_how_it_ended() {
    let project = Project::new();
    let exec = |more: &[&str]| project.run(&[&["exec", "--yes"], more].concat());
    assert_eq!(exec(&["echo out; echo err >&2; exit 7"]), ran(7, "out\n", "err\n"));
    assert_eq!(exec(&["kill -TERM $$"]), ran(143, "", ""));
    let timed_out = ran(124, "", "runcode: timed out after 50 ms\n");
    assert_eq!(exec(&["sleep 300", "--timeout", "50"]), timed_out);
    assert_eq!(exec(&["no-such-program"]).0, 127);
    assert_eq!(exec(&[" "]), ran(2, "", "runcode: command: must not be empty\n"));
    assert_eq!(exec(&["--cwd", "..", "true"]).0, 2);
    assert_eq!(exec(&["--no-such-option", "true"]).0, 2);
    let (status, _, error) = exec(&["--editor", "./no-socket", "touch made"]);
    assert!(status == 125 && error.contains("./no-socket can't be reached"), "{error}");
    assert_eq!(project.read("made"), None);
}

#[test]
fn with_nobody_to_ask_only_rules_let_a_command_run() {
    let project = Project::new();
    let denied = "runcode: denied: this needs approval, and nobody is there to ask\n";
    assert_eq!(project.run(&["exec", "touch made"]), ran(125, "", denied));
    project.write("options.json", r#"{ "allow": ["cat"], "deny": ["touch"] }"#);
    assert_eq!(
        project.shell("echo in | $RUNCODE exec --config options.json cat"),
        ran(0, "in\n", "")
    );
    assert_eq!(project.run(&["exec", "--config", "options.json", "--yes", "touch made"]).0, 125);
    assert_eq!(project.read("made"), None);
}

#[test]
fn json_is_the_result_and_a_dry_run_is_the_plan() {
    let project = Project::new();
    let json = |more: &[&str]| {
        let (status, text, _) = project.run(&[&["exec", "--json", "--yes"], more].concat());
        (status, serde_json::from_str::<Value>(&text).unwrap())
    };
    let (status, result) = json(&[r"printf '\033[1mbold\033[0m'; exit 3"]);
    assert_eq!((status, &result["stdout"], &result["exit_code"]), (3, &json!("bold"), &json!(3)));
    let (status, result) = json(&["--dry-run", "rm -rf ~"]);
    assert_eq!((status, &result["verdict"]), (0, &json!("danger")));
    assert_eq!(result["plan"]["timeout_ms"], 0);

    let (_, result) = json(&["head -c 2000000 /dev/zero | tr '\\0' x"]);
    let log = result["log_path"].as_str().unwrap();
    assert_eq!(std::fs::metadata(log).unwrap().len(), 2_000_000);
    std::fs::remove_file(log).unwrap();

    let (status, text, _) = project.run(&["exec", "--dry-run", "touch made"]);
    assert!(status == 0 && text.contains("| touch made\n") && text.ends_with("Verdict  ask\n"));
    project.write("options", r#"{ "deny": ["touch"] }"#);
    let text = project.run(&["exec", "--dry-run", "--config", "options", "touch made"]).1;
    assert!(text.ends_with("Reason   matches the deny rule `touch`\nVerdict  deny\n"), "{text}");
    assert_eq!(project.read("made"), None);
}

#[test]
fn streams_go_through_byte_for_byte() {
    let project = Project::new();
    let bytes = (0..3_000_000_u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 24) as u8);
    project.write("in", bytes.collect::<Vec<_>>());
    let check =
        "cat in | $RUNCODE exec -y 'tee copy; cat copy >&2' >out 2>err; cmp in out && cmp in err";
    assert_eq!(project.shell(check), ran(0, "", ""));
    let ordered = "$RUNCODE exec -y 'for n in 1 2 3; do echo o$n; echo e$n >&2; done' 2>&1";
    assert_eq!(project.shell(ordered), ran(0, "o1\ne1\no2\ne2\no3\ne3\n", ""));
    let unread = "printf 'a\\nb\\n' | while read x; do $RUNCODE exec -y \"echo $x\"; done";
    assert_eq!(project.shell(unread), ran(0, "a\nb\n", ""));
}

#[test]
fn a_closed_output_ends_the_program_quietly() {
    let project = Project::new();
    for command in ["yes", "trap \"\" PIPE; while :; do echo y; done"] {
        let text = format!("$RUNCODE exec -y '{command}' | head -1; exit ${{PIPESTATUS[0]}}");
        assert_eq!(project.shell(&text), ran(141, "y\n", ""));
    }
}

#[test]
fn a_script_keeps_its_shell_and_can_stop_at_an_error() {
    let project = Project::new();
    project.write("steps", "cd sub\r\nread word\r\necho $word ${PWD##*/}\r\n(exit 3)\r\necho last");
    let script = |more: &str| project.shell(&format!("echo in | $RUNCODE script -y steps {more}"));
    assert_eq!(script("").1, "in sub\nlast\n");
    assert_eq!(script("--stop-on-error"), ran(3, "in sub\n", ""));
    let result: Value = serde_json::from_str(&script("--json").1).unwrap();
    let steps = result["steps"].as_array().unwrap().iter().map(|step| step["exit_code"].as_i64());
    assert_eq!(steps.flatten().collect::<Vec<_>>(), [0, 0, 0, 3, 0]);
}

#[test]
fn a_script_runs_in_the_shell_that_its_first_line_names() {
    let project = Project::new();
    project.write("steps", "#!/usr/bin/env bash\nwords=(a b)\necho ${words[1]} ${BASH##*/}");
    assert_eq!(project.shell("SHELL=/bin/sh $RUNCODE script -y steps"), ran(0, "b bash\n", ""));
}

#[test]
fn several_words_stay_words() {
    let words = ["exec", "-y", "--", "printf", "[%s]", "a b", "$HOME", "it's", "", "-n"];
    assert_eq!(Project::new().run(&words), ran(0, "[a b][$HOME][it's][][-n]", ""));
}

#[test]
fn signals_reach_the_program_and_nothing_is_left() {
    for (signal, command, status) in [
        (Signal::INT, "trap 'exit 9' INT; echo $$ > pid; while :; do sleep 1; done", 9),
        (Signal::INT, STAY, 130),
        (Signal::TERM, "trap '' TERM; echo $$ > pid; exec sleep 300", 143),
        // Nobody reads this.
        (Signal::TERM, "echo $$ > pid; exec yes", 143),
    ] {
        let project = Project::new();
        let mut process = project.spawn(&["exec", "-y", &format!("echo; {command}")]);
        process.0.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let pid = project.pid();
        process.signal(signal);
        assert_eq!((process.status(), is_alive(pid)), (status, false), "{command}");
    }
    let project = Project::new();
    let process = project.spawn(&["exec", "-y", STAY]);
    let pid = project.pid();
    process.signal(Signal::KILL);
    wait_dead(pid);
}

#[test]
fn a_copy_works_alone_and_completes() {
    let project = Project::new();
    let text =
        "cp $RUNCODE sub/copy && sub/copy --root sub exec -y 'basename $PWD' && sub/copy --version";
    let version = format!("sub\nruncode {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(project.shell(text), ran(0, &version, ""));
    let complete = "source <($RUNCODE completions bash); COMP_WORDS=(runcode exec --dry); \
        COMP_CWORD=2; _runcode runcode --dry exec; echo ${COMPREPLY[@]}";
    assert_eq!(project.shell(complete), ran(0, "--dry-run\n", ""));
}

#[test]
fn a_programs_own_options_are_not_taken_for_ours() {
    let project = Project::new();
    for words in [&["exec", "touch", "made", "-y"], &["exec", "touch", "--yes", "made"]] {
        assert_eq!((project.run(words).0, project.read("made")), (125, None));
    }
    let words = ["exec", "-y", "echo", "a", "--json", "-h", "--", "-z"];
    assert_eq!(project.run(&words), ran(0, "a --json -h -- -z\n", ""));
    assert_eq!(project.run(&["exec", "-y", "--", "echo", "-n", "a"]), ran(0, "a", ""));
}
