//! The supervisor as it works on macOS, where it can't adopt orphans and follows a process group.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

use std::fs::File;
use std::io::{BufRead, BufReader, PipeReader, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::time::Duration;

use runcode_supervisor::protocol::{self, Order, Program, Report};

struct Supervisor {
    process: Child,
    socket: UnixStream,
}

impl Supervisor {
    fn start() -> Self {
        let (socket, theirs) = UnixStream::pair().unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_runcode-supervisor"));
        let process = command.arg("watch-group").stdin(OwnedFd::from(theirs)).spawn().unwrap();
        Self { process, socket }
    }

    /// Starts a script and waits for its first line. Gives that, and the rest of its output, which
    /// ends when the last of its processes does.
    fn launch(&mut self, script: &str) -> (String, BufReader<PipeReader>) {
        let order = Order::Launch(Program {
            argv: ["/bin/bash", "-c", script].map(Into::into).into(),
            env: vec![("PATH".into(), "/usr/bin:/bin".into())],
            cwd: "/".into(),
            terminal: false,
            linked: false,
        });
        let (null, (output, written)) =
            (File::open("/dev/null").unwrap(), std::io::pipe().unwrap());
        let descriptors = [null.as_fd(), written.as_fd(), written.as_fd()];
        protocol::send(self.socket.as_fd(), &protocol::encode(&order).unwrap(), &descriptors)
            .unwrap();
        assert!(matches!(self.report(), Report::Started(_)));
        let (mut line, mut output) = (String::new(), BufReader::new(output));
        output.read_line(&mut line).unwrap();
        (line.trim().to_owned(), output)
    }

    fn stop(&self) {
        protocol::send(self.socket.as_fd(), &protocol::encode(&Order::Stop).unwrap(), &[]).unwrap();
    }

    fn report(&mut self) -> Report {
        let mut received = Vec::new();
        loop {
            let mut byte = [0];
            self.socket.read_exact(&mut byte).unwrap();
            received.extend(byte);
            if let Some(report) = protocol::decode(&mut received).unwrap() {
                return report;
            }
        }
    }

    fn close(mut self) {
        drop(self.socket);
        assert!(self.process.wait().unwrap().success());
    }
}

/// A process that SIGINT does not end, and that prints "survived" unless it is ended in time.
const STUBBORN: &str = "(trap '' INT; echo ready; sleep 30; echo survived)";

fn assert_ended(output: impl Read) {
    assert!(!std::io::read_to_string(output).unwrap().contains("survived"));
}

#[test]
fn what_a_program_leaves_behind_is_followed_and_stopped() {
    let mut supervisor = Supervisor::start();
    let (_, output) = supervisor.launch(&format!("{STUBBORN} & exit 3"));
    assert!(matches!(supervisor.report(), Report::Exited { status: 0x300, alone: false }));
    supervisor.stop();
    assert!(matches!(supervisor.report(), Report::Gone));
    assert_ended(output);

    supervisor.launch("echo again");
    assert!(matches!(supervisor.report(), Report::Exited { status: 0, alone: true }));
    supervisor.close();
}

#[test]
fn a_stop_ends_a_child_in_another_group_that_outlives_its_parent() {
    let mut supervisor = Supervisor::start();
    let (_, output) = supervisor.launch(&format!("set -m; {STUBBORN} & exec sleep 30"));
    supervisor.stop();
    assert!(matches!(supervisor.report(), Report::Exited { alone: false, .. }));
    assert!(matches!(supervisor.report(), Report::Gone));
    assert_ended(output);
    supervisor.close();
}

#[test]
fn losing_the_engine_ends_the_group() {
    let mut supervisor = Supervisor::start();
    let (_, output) = supervisor.launch(&format!("{STUBBORN} & wait"));
    supervisor.close();
    assert_ended(output);
}

#[test]
fn it_sleeps_between_runs() {
    let mut supervisor = Supervisor::start();
    let (worker, _) = supervisor.launch("echo $PPID");
    assert!(matches!(supervisor.report(), Report::Exited { alone: true, .. }));
    // One that spins is always runnable.
    let is_asleep = || {
        let state = Command::new("ps").args(["-o", "state=", "-p", &worker]).output().unwrap();
        state.stdout.trim_ascii().starts_with(b"S")
    };
    assert!((0..200).any(|_| is_asleep()));
    supervisor.close();
}
