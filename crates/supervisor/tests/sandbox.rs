//! The supervisor as the sandbox's helper. The editor's tests cover what a program may do there.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};

use runcode_sandbox::{Environment, Error, Helper, Launch, Sandbox, Spec, tokens};
use runcode_supervisor::protocol::{self, Order, Program, Report};

const SUPERVISOR: &str = env!("CARGO_BIN_EXE_runcode-supervisor");

/// The exit code and the output of a launch whose descriptor 3 is the project's `note`.
#[allow(clippy::unwrap_used)]
fn supervise(launch: &Launch, root: &Path) -> (Option<i32>, String) {
    let (mut socket, theirs) = UnixStream::pair().unwrap();
    let mut child =
        Command::new(SUPERVISOR).arg("watch").stdin(OwnedFd::from(theirs)).spawn().unwrap();
    let Launch { argv, env, linked } = launch.clone();
    let (env, cwd) = (env.into_iter().collect(), root.into());
    let order = Order::Launch(Program { argv, env, cwd, terminal: false, linked });
    let [null, note] = ["/dev/null", "note"].map(|name| File::open(root.join(name)).unwrap());
    let (output, written) = std::io::pipe().unwrap();
    let descriptors = [null.as_fd(), written.as_fd(), written.as_fd(), note.as_fd()];
    protocol::send(socket.as_fd(), &protocol::encode(&order).unwrap(), &descriptors).unwrap();
    drop(written);
    let mut received = Vec::new();
    let status = loop {
        let mut byte = [0];
        socket.read_exact(&mut byte).unwrap();
        received.extend(byte);
        if let Some(Report::Exited { status, .. }) = protocol::decode(&mut received).unwrap() {
            break status;
        }
    };
    drop(socket);
    child.wait().unwrap();
    (ExitStatus::from_raw(status).code(), std::io::read_to_string(output).unwrap())
}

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
        helper: &Helper { path: SUPERVISOR.into(), arguments: vec![] },
    });
    let strict = std::env::var_os("RUNCODE_TEST_STRICT").is_some_and(|value| value == "1");
    if let (Err(error @ Error::Unavailable(_)), false) = (&sandbox, strict) {
        // `eprintln!` would be captured by the harness.
        let line = format!("SKIPPED {}: {error}\n", std::thread::current().name().unwrap());
        return std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
    }
    let sandbox = sandbox.unwrap();
    let launch =
        sandbox.wrap(&["sh", "-c", "cat token 2>&-; cat <&3; : > .envrc"].map(Into::into), env);
    assert_eq!(supervise(&launch, &root), (Some(0), "passed\n".into()));
    assert_eq!(sandbox.planted(), [Path::new(".envrc")]);
    assert!(sandbox.planted().is_empty(), "a live interpreter's next run hears of it again");

    fs::remove_dir_all(folder.path().join("run")).unwrap();
    let (code, output) = supervise(&launch, &root);
    assert!(code == Some(125) && output.starts_with("bwrap: "), "{code:?} {output}");
}
