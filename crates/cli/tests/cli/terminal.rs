use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;

use rustix::fs::{Mode, OFlags};
use rustix::process::Signal;
use rustix::termios::{Winsize, tcgetattr, tcsetwinsize};

use crate::support::{Process, Project, STAY, connect, wait_for};

/// Shell text on a terminal of its own.
struct Screen {
    process: Process,
    ours: File,
    theirs: File,
    modes: String,
    unread: String,
}

impl Screen {
    fn new(project: &Project, text: &str) -> Self {
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let open = |path: &std::ffi::CStr| rustix::fs::open(path, flags, Mode::empty()).unwrap();
        let ours = File::from(open(c"/dev/ptmx"));
        rustix::pty::grantpt(&ours).and(rustix::pty::unlockpt(&ours)).unwrap();
        let theirs = File::from(open(&rustix::pty::ptsname(&ours, []).unwrap()));
        rustix::io::ioctl_fionbio(&ours, true).unwrap();
        let modes = format!("{:?}", tcgetattr(&theirs).unwrap());
        resize(&ours, 30, 90);

        let mut command = project.command("bash", &["-c", text]);
        let copy = || theirs.try_clone().unwrap();
        command.stdin(copy()).stdout(copy()).stderr(copy());
        // SAFETY: the hook makes one system call.
        unsafe {
            command.pre_exec(|| Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?))
        };
        Self {
            process: Process(command.spawn().unwrap()),
            ours,
            theirs,
            modes,
            unread: String::new(),
        }
    }

    /// Waits for the text, and gives what came before it.
    fn see(&mut self, text: &str) -> String {
        let at = wait_for(text, || {
            let mut bytes = Vec::new();
            drop(self.ours.read_to_end(&mut bytes));
            print!("{}", String::from_utf8_lossy(&bytes));
            self.unread += &String::from_utf8_lossy(&bytes);
            self.unread.find(text)
        });
        self.unread.drain(..at + text.len()).collect()
    }

    fn press(&mut self, keys: &str) {
        self.ours.write_all(keys.as_bytes()).unwrap();
    }

    /// Its exit status. The terminal must be as it was.
    fn end(mut self) -> i32 {
        let status = self.process.status();
        assert_eq!(format!("{:?}", tcgetattr(&self.theirs).unwrap()), self.modes);
        status
    }
}

#[test]
fn a_document_has_one_prompt_and_each_cell_reads_the_keyboard() {
    let project = Project::new();
    let fence = |name: &str| format!("```sh\nprintf '%s? ' {name}; read -r {name}\n```\n");
    project.write("a.md", fence("a") + &fence("b") + "```sh\necho $a$b\n```\n");
    let mut screen = Screen::new(&project, "$RUNCODE run a.md");
    screen.see("3 of 3: sh, a.md:8");
    screen.see("[y/N]");
    for (keys, next) in [("y\n", "a? "), ("4\n", "b? "), ("2\n", "42")] {
        screen.press(keys);
        screen.see(next);
    }
    assert_eq!(screen.end(), 0);
}

fn resize(terminal: &File, ws_row: u16, ws_col: u16) {
    tcsetwinsize(terminal, Winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
}

#[test]
fn a_program_has_colours_keys_a_size_and_ctrl_c() {
    let project = Project::new();
    project.write(
        "program",
        r#"test -t 0 -a -t 1 -a -t 2 && printf '\033[31m%s\033[0m ' "$(stty size)"
        read -s -n 1 -p key: key </dev/tty; echo "[$key]"
        trap 'stty size' WINCH; trap 'exit 9' INT; echo ready; while :; do sleep 0.05; done"#,
    );
    let mut screen = Screen::new(&project, "exec $RUNCODE exec -y 'bash program'");
    screen.see("\x1b[31m30 90\x1b[0m key:");
    screen.press("k");
    assert_eq!(screen.see("ready\r\n"), "[k]\r\nready\r\n");
    resize(&screen.ours, 41, 101);
    screen.see("41 101");
    screen.press("\x03");
    assert_eq!(screen.end(), 9);
}

#[test]
fn code_and_scripts_have_the_terminal_too() {
    let project = Project::new();
    project.write("ask.sh", "test -t 1 && read -p name? name\necho \"<$name>\"");
    for mode in ["run", "script"] {
        let mut screen = Screen::new(&project, &format!("exec $RUNCODE {mode} -y ask.sh"));
        screen.see("name?");
        screen.press("Ada\r");
        screen.see("<Ada>");
        assert_eq!(screen.end(), 0);
    }
}

#[test]
fn ctrl_z_stops_a_redirected_program_with_us() {
    let project = Project::new();
    let mut screen = Screen::new(&project, "exec bash --norc --noediting +o history -i");
    screen.press("$RUNCODE exec -y 'echo $$ > pid; echo $((6 * 7))up >&2; head -1' > out\r");
    screen.see("42up");
    screen.press("\x1a");
    screen.see("Stopped");
    let state = format!("ps -o stat= -p {}", project.pid().as_raw_nonzero());
    wait_for("a stop", || project.shell(&state).1.trim().starts_with('T').then_some(()));
    screen.press("fg; exit\rtyped\r");
    assert_eq!((screen.end(), project.read("out").unwrap()), (0, "typed\n".into()));
}

#[test]
fn the_modes_come_back_however_it_ends() {
    let project = Project::new();
    let timed = "exec $RUNCODE exec -y --timeout 300 'stty raw -echo; sleep 300'";
    assert_eq!(Screen::new(&project, timed).end(), 124);
    assert_eq!(Screen::new(&project, &format!("{timed} > out")).end(), 124);
    let mut screen = Screen::new(&project, &format!("exec $RUNCODE exec -y 'echo up; {STAY}'"));
    screen.see("up");
    screen.process.signal(Signal::TERM);
    assert_eq!(screen.end(), 143);
}

#[test]
fn redirected_streams_stay_apart_from_the_terminal() {
    let project = Project::new();
    let text = "printf 'a\\3\\r\\n' | $RUNCODE exec 'test -t 1 && echo tty; cat >&2' 2> err";
    let mut screen = Screen::new(&project, text);
    screen.see("[y/N]");
    screen.press("y\r");
    screen.see("tty\r\n");
    assert_eq!((screen.end(), project.read("err").unwrap()), (0, "a\x03\r\n".into()));

    let mut screen = Screen::new(&project, "$RUNCODE exec -y 'echo name? >&2; head -1' > out");
    screen.see("name?");
    screen.press("Ada\r");
    assert_eq!((screen.end(), project.read("out").unwrap()), (0, "Ada\n".into()));
}

#[test]
fn the_prompt_hides_nothing_and_runs_only_on_yes() {
    let project = Project::new();
    project.write("command", "touch made #\x1b[2K\r\u{202e}safe\nFolder   /elsewhere");
    for (keys, status) in [("\r", 125), ("n\r", 125), ("\x04", 125), ("\x03", 130), ("y\r", 127)] {
        assert_eq!(project.read("made"), None);
        let mut screen = Screen::new(&project, "exec $RUNCODE exec --env A=b \"$(cat command)\"");
        let shown = screen.see("[y/N]");
        assert!(shown.contains("| touch made #<U+001B>[2K<U+000D><U+202E>safe\r\n"), "{shown}");
        assert!(shown.contains("| Folder   /elsewhere") && shown.contains("Env      A=b"));
        assert!(shown.contains(&format!("\nFolder   {}\r\n", project.root.display())));
        screen.press(keys);
        assert_eq!(screen.end(), status, "{keys:?}");
    }
    assert!(project.read("made").is_some());
}

#[test]
fn serve_asks_on_its_terminal_and_can_remember() {
    let project = Project::new();
    project.write("token", "secret");
    let mut screen = Screen::new(&project, "exec $RUNCODE serve --messages 0 --token-file token");
    screen.see("messages ");
    let auth = r#"{"type":"auth","payload":{"token":"secret"}}"#;
    let command = r#"{"id":ID,"type":"command","payload":{"command":"echo >> made"}}"#;
    let (first, second) = (command.replace("ID", "1"), command.replace("ID", "2"));
    let _client = connect(screen.see("\n").trim(), &format!("{auth}\n{first}\n{second}\n"));
    assert!(screen.see("from now on]").contains("A client wants to run a command"));
    screen.press("a\r");
    wait_for("both runs", || project.read("made").filter(|made| made == "\n\n"));
    screen.press("\x03");
    assert_eq!(screen.end(), 0);
}

#[test]
fn mcp_leaves_the_terminal_alone() {
    let project = Project::new();
    let call = crate::mcp::call(2, "touch made");
    project.write("requests", format!("{}\n{call}\n", crate::mcp::OPENING));
    let text = "(cat requests; until test -e done; do sleep 0.05; done) | $RUNCODE mcp";
    let mut screen = Screen::new(&project, text);
    assert!(!screen.see("nobody is there to ask").contains("Run it?"));
    project.write("done", "");
    assert_eq!((screen.end(), project.read("made")), (0, None));
}
