//! The supervisor as the sandbox's helper. The editor's tests cover what a program may do there.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::Command;

use runcode_sandbox::{Environment, Error, Helper, Sandbox, Spec, tokens};

#[test]
fn a_program_keeps_its_descriptors_and_cannot_read_a_recorded_token() {
    let folder = tempfile::tempdir().unwrap();
    let [root, home] = ["project", "home"].map(|name| folder.path().join(name));
    fs::create_dir(&root).unwrap();
    fs::write(root.join("token"), "hidden\n").unwrap();
    fs::write(root.join("note"), "passed\n").unwrap();
    let path = std::env::var_os("PATH").unwrap();
    let env = Environment::from([("PATH".into(), path), ("HOME".into(), home.into())]);
    for _ in 0..2 {
        tokens::record(&env, &root.join("token")).unwrap();
    }
    let sandbox = Sandbox::new(&Spec {
        root: &root,
        cwd: &root,
        private: &folder.path().join("run"),
        network: false,
        writable: &[],
        env: &env,
        hidden: &[],
        read_only: &[],
        terminal: false,
        helper: &Helper {
            path: env!("CARGO_BIN_EXE_runcode-supervisor").into(),
            arguments: vec![],
        },
    });
    let strict = std::env::var_os("RUNCODE_TEST_STRICT").is_some_and(|value| value == "1");
    if let (Err(error @ Error::Unavailable(_)), false) = (&sandbox, strict) {
        return eprintln!("skipped: {error}");
    }
    let sandbox = sandbox.unwrap();
    let launch = sandbox.wrap(&["sh", "-c", "cat token; cat <&3; : > .envrc"].map(Into::into), env);
    let output = Command::new("/bin/sh")
        .args(["-c", "exec \"$@\" 3< note", "sh"])
        .args(launch.argv)
        .env_clear()
        .envs(launch.env)
        .current_dir(&root)
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "passed\n");
    assert_eq!(sandbox.planted(), [std::path::Path::new(".envrc")]);
    assert!(sandbox.planted().is_empty(), "a live interpreter's next run hears of it again");
}
