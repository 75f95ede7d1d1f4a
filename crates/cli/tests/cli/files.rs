use std::os::unix::ffi::OsStrExt;

use crate::support::{Project, RUNCODE, finish, ran};

/// The text as editors and systems save it.
fn forms(text: &str) -> Vec<Vec<u8>> {
    let crlf = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{crlf}");
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    vec![
        text.trim_end().into(),
        text.replace('\n', "\r").into(),
        format!("{crlf}\x1a").into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&crlf, u16::to_le_bytes),
        utf16(&crlf, u16::to_be_bytes),
        marked.into(),
    ]
}

#[test]
fn files_run_however_they_were_saved() {
    let project = Project::new();
    let code = forms("#!/bin/bash\ncat <<END\nżółw 🦀\nEND\n");
    for (code, options) in code.iter().zip(forms("{\n\"confirm\": { \"user\": \"never\" }\n}\n")) {
        project.write("tool", code);
        project.write("options", options);
        assert_eq!(project.run(&["run", "--config", "options", "tool"]), ran(0, "żółw 🦀\n", ""));
    }
}

#[test]
fn any_name_will_do() {
    let project = Project::new();
    let latin = cfg!(target_os = "linux").then_some(&b"caf\xe9.sh"[..]);
    let names = ["-n.sh", "a b'\"$(x)%{file}.sh", "line\nbreak.sh", "雪.SH"].map(str::as_bytes);
    for name in names.into_iter().chain(latin).map(std::ffi::OsStr::from_bytes) {
        std::fs::write(project.root.join(name), "echo ran").unwrap();
        let mut command = project.command(RUNCODE, &["run", "-y", "--"]);
        assert_eq!(finish(command.arg(name)), ran(0, "ran\n", ""), "{name:?}");
    }
}

#[test]
fn code_comes_from_the_input_or_takes_it() {
    let project = Project::new();
    assert_eq!(project.shell("echo 'print(6 * 7)' | $RUNCODE run -y -"), ran(0, "42\n", ""));
    project.write("sub/near.py", "WORD = 'near'");
    project.write("sub/a.py", "import near\nprint(near.WORD, input())\n1 / 0\n");
    let (status, output, error) = project.shell("echo far | $RUNCODE run -y sub/a.py");
    assert_eq!((status, output.as_str()), (1, "near far\n"));
    assert!(error.contains("a.py\", line 3"), "{error}");
}

#[test]
fn a_file_that_cannot_run_gets_its_cause() {
    let project = Project::new();
    project.write("binary.py", b"\x7fELF\x02\x01\x01\0\0\0");
    project.write("latin.py", b"\nprint('caf\xe9')");
    project.write("cut.py", b"\xff\xfep\0r");
    project.write("huge.py", vec![b'#'; (8 << 20) + 1]);
    project.write("empty.py", "\u{feff}\r\n");
    project.write("notes.xyz", "hello");
    project.write("comma.json", "{\n\"allow\": [],\n}");
    project.write("typo.json", r#"{ "sandbox": { "netwrk": true } }"#);
    for (arguments, cause) in [
        ("missing.py", "missing.py: No such file"),
        ("sub", "sub: is a folder"),
        ("binary.py", "binary.py: is binary"),
        ("latin.py", "latin.py: line 2 is not valid UTF-8"),
        ("cut.py", "cut.py: begins as UTF-16"),
        ("huge.py", "huge.py: is too large: the limit is 8 MiB"),
        ("empty.py", "empty.py: is empty"),
        ("notes.xyz", "give --language"),
        ("notes.xyz --language cobol", "cobol"),
        (
            "notes.xyz --config comma.json",
            "comma.json: is not valid JSON: trailing comma at line 3",
        ),
        ("notes.xyz --config typo.json", "typo.json: sandbox.netwrk"),
    ] {
        let (status, _, error) = project.shell(&format!("$RUNCODE run -y {arguments}"));
        assert!(status == 2 && error.contains(cause), "{arguments}: {status} {error}");
    }
}

#[test]
fn all_from_the_first_argument_is_the_programs() {
    let project = Project::new();
    project.write("a.sh", "printf '[%s]' \"$@\"");
    assert_eq!(project.run(&["run", "a.sh", "-y", "--", "-n", "a b"]), ran(0, "[-n][a b]", ""));
    assert_eq!(project.run(&["run", "-y", "a.sh", "x", "--json"]), ran(0, "[x][--json]", ""));
    assert_eq!(project.run(&["run", "a.sh", "install", "-y"]).0, 125);
}
