use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

pub const RUNCODE: &str = env!("CARGO_BIN_EXE_runcode");
/// Generous, as only a failing test waits that long.
pub const PATIENCE: Duration = Duration::from_secs(60);
/// Writes its process id to the file `pid`, and stays.
pub const STAY: &str = "echo $$ > pid; exec sleep 300";

pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn is_alive(pid: Pid) -> bool {
    rustix::process::test_kill_process(pid).is_ok()
}

pub fn wait_dead(pid: Pid) {
    wait_for("the program to end", || (!is_alive(pid)).then_some(()));
}

/// Whether a program is installed. Without it the test is skipped, unless CI is strict.
pub fn has(program: &str) -> bool {
    let found =
        Command::new(program).arg("--version").output().is_ok_and(|said| said.status.success());
    if !found {
        assert!(std::env::var("RUNCODE_TEST_STRICT").as_deref() != Ok("1"), "{program} is missing");
        // `eprintln!` would be captured by the harness.
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        let line = format!("SKIPPED {test}: {program} is missing\n");
        std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
    }
    found
}

/// The Python that has the MCP SDK.
pub fn python() -> Option<String> {
    let name = "RUNCODE_TEST_PYTHON";
    Some(std::env::var(name).unwrap_or_else(|_| name.into())).filter(|python| has(python))
}

pub fn example(name: &str) -> String {
    format!("{}/../../examples/clients/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// An exit status, and the two streams.
pub type Ran = (i32, String, String);

pub fn ran(status: i32, stdout: &str, stderr: &str) -> Ran {
    (status, stdout.into(), stderr.into())
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    (output.status.code().unwrap(), text(&output.stdout), text(&output.stderr))
}

/// A process that ends with the test.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, signal: Signal) {
        rustix::process::kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    pub fn status(&mut self) -> i32 {
        wait_for("runcode to exit", || self.0.try_wait().unwrap()).code().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

pub struct Project {
    pub root: PathBuf,
    folder: tempfile::TempDir,
}

impl Project {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("project");
        std::fs::create_dir_all(root.join("sub")).unwrap();
        Self { root, folder }
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.root.join(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Option<String> {
        std::fs::read_to_string(self.root.join(name)).ok()
    }

    /// Waits for the program of [`STAY`].
    pub fn pid(&self) -> Pid {
        wait_for("a pid", || Pid::from_raw(self.read("pid")?.strip_suffix('\n')?.parse().ok()?))
    }

    /// A program in the project, with no editor, no terminal and a state folder of its own.
    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.root).stdin(Stdio::null()).env_remove("NVIM");
        command.env("XDG_STATE_HOME", self.folder.path()).env("SHELL", "/bin/bash");
        command.env("RUNCODE", RUNCODE);
        // SAFETY: the hook makes one system call.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        finish(&mut self.command(RUNCODE, arguments))
    }

    /// Runs shell text, in which `$RUNCODE` is the binary.
    pub fn shell(&self, text: &str) -> Ran {
        finish(&mut self.command("bash", &["-c", text]))
    }

    pub fn spawn(&self, arguments: &[&str]) -> Process {
        let mut command = self.command(RUNCODE, arguments);
        Process(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    pub fn serve(&self, more: &[&str]) -> Server {
        let mut process = self.spawn(&[&["serve", "--token-file", "token"], more].concat());
        let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let [http, messages] = ["http ", "messages "]
            .map(|name| lines.next().unwrap().unwrap().strip_prefix(name).unwrap().to_owned());
        Server { process, http, messages, token: self.read("token").unwrap() }
    }
}

pub struct Server {
    pub process: Process,
    pub http: String,
    pub messages: String,
    pub token: String,
}

pub fn connect(address: &str, first: &str) -> std::net::TcpStream {
    let mut stream = std::net::TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(first.as_bytes()).unwrap();
    stream
}
