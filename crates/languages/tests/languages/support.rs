//! Runs a prepared program in a scratch project, as the engine would.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{PipeWriter, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use runcode_languages::{
    Diagnostic, IMAGES_DIR, Input, Origin, Program, Refusal, Report, Site, Table, VALUE_FILE, plan,
    prepare, trace,
};

const PATIENCE: Duration = Duration::from_secs(90);

/// The languages that need more than any version of their toolchain, as the manual has them.
/// macOS has a `javac` even with no Java, so that is at least tried.
const OLDEST: [(&str, &str); 5] = [
    ("python", "3.8"),
    ("javascript", "18.19"),
    ("typescript", "22.18"),
    ("go", "1.18"),
    ("java", "0"),
];

/// Writes past the harness's capture of output.
pub fn say_skipped(why: &str) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    std::io::stderr().write_all(format!("SKIPPED {test}: {why}\n").as_bytes()).unwrap();
}

/// Says that a test lacks something that CI installs.
pub fn skip(what: &str) {
    assert!(std::env::var("RUNCODE_TEST_STRICT").as_deref() != Ok("1"), "{what} is missing");
    say_skipped(&format!("{what} is missing"));
}

/// Whether a program runs, and is at least that version. A version manager's shim may not run.
pub fn has_version(program: &str, oldest: &str) -> bool {
    let numbers = |text: &str| -> Vec<u32> {
        text.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).take(2).collect()
    };
    let asked =
        Command::new(program).arg(if program == "go" { "version" } else { "--version" }).output();
    asked.is_ok_and(|said| {
        said.status.success() && numbers(&String::from_utf8_lossy(&said.stdout)) >= numbers(oldest)
    })
}

pub fn has_toolchain(language: &str) -> bool {
    let table = Table::default();
    let toolchain = table.resolve(Some(language), "").unwrap().toolchain();
    let path = std::env::var_os("PATH").unwrap();
    let found = std::env::split_paths(&path).any(|folder| folder.join(toolchain).is_file());
    let oldest = OLDEST.iter().find(|known| known.0 == language).map(|known| known.1);
    if !found {
        skip(&format!("{toolchain}, for {language},"));
        return false;
    }
    // Even CI may skip these, as it also runs a Node that is too old for TypeScript.
    let lacking = oldest.filter(|oldest| !has_version(toolchain, oldest));
    lacking
        .inspect(|oldest| say_skipped(&format!("{language} needs {toolchain} {oldest}")))
        .is_none()
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// None after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub value: Option<String>,
    pub images: Vec<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
    /// What a test runner's report says went wrong.
    pub failure: Option<String>,
}

pub struct Bench {
    pub scratch: tempfile::TempDir,
    pub root: PathBuf,
    pub dir: PathBuf,
    pub env: BTreeMap<OsString, OsString>,
    pub table: Table,
    pub remote: bool,
    pub sandboxed: bool,
}

impl Bench {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let base = scratch.path().canonicalize().unwrap();
        let (root, dir) = (base.join("my prójéct"), base.join("private run"));
        fs::create_dir(&root).unwrap();
        let mut env: BTreeMap<_, _> = std::env::vars_os().collect();
        env.insert("LC_ALL".into(), "C".into());
        env.remove(&OsString::from("VIRTUAL_ENV"));
        Self { scratch, root, dir, env, table: Table::default(), remote: false, sandboxed: false }
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub fn site(&self) -> Site<'_> {
        let Self { dir, root, env, remote, sandboxed, .. } = self;
        let (remote, sandboxed) = (*remote, *sandboxed);
        Site { dir, root, cwd: root, env, nvim: None, remote, sandboxed, terminal: false }
    }

    pub fn prepare(&self, language: &str, code: &str, origin: Option<&Origin>) -> Program {
        prepare(self.table.resolve(Some(language), code).unwrap(), code, origin, &self.site())
            .unwrap()
    }

    pub fn plan(&self, language: &str, input: &Input) -> Result<(Program, Report), Refusal> {
        plan(self.table.resolve(Some(language), input.code).unwrap(), input, &self.site())
    }

    /// Runs the program again with probes, and says how that differs from the `plain` outcome.
    pub fn difference_when_traced(
        &self,
        language: &str,
        program: &Program,
        (stdin, until): (&str, Option<&str>),
        plain: &Outcome,
    ) -> Option<String> {
        let language = self.table.resolve(Some(language), "").unwrap();
        if trace::obstacle(language).is_some() {
            return None;
        }
        let mut program = program.clone();
        trace::add_to(&mut program, language);
        let traced = self.run(&program, stdin, until);
        let recorded = fs::read_to_string(self.dir.join(trace::TRACE_FILE)).unwrap_or_default();
        let has_trace = trace::read(&recorded, &program.errors, true).is_some();
        let visible = |it: &Outcome| {
            let place = |found: &Diagnostic| (found.line, found.column, found.message.clone());
            let errors: Vec<_> = it.diagnostics.iter().map(place).collect();
            // node:test prints its times, and the column of each test as V8 has it.
            let varies = |line: &&str| {
                ["duration_ms", "ms)", "location: ", "test at "].iter().any(|it| line.contains(it))
            };
            let stdout: String = it.stdout.split_inclusive('\n').filter(|it| !varies(it)).collect();
            format!("{:?}", (it.code, stdout, &it.stderr, &it.value, it.images.len(), errors))
        };
        let is_same = visible(plain) == visible(&traced) && (has_trace || plain.code != Some(0));
        (!is_same).then(|| format!("{}\n{}\ntraced: {has_trace}", visible(plain), visible(&traced)))
    }

    /// Runs to the end, or kills the program once it has printed `until`.
    pub fn run(&self, program: &Program, stdin: &str, until: Option<&str>) -> Outcome {
        _ = fs::remove_dir_all(&self.dir);
        fs::create_dir(&self.dir).unwrap();
        for (name, text) in &program.files {
            fs::write(self.dir.join(name), text).unwrap();
        }
        let input = self.scratch.path().join("input");
        fs::write(&input, stdin).unwrap();
        // Pipes, since programs choose their buffering by what they write to.
        let [(stdout, out, out_reader), (stderr, err, err_reader)] = [(); 2].map(|()| collector());
        let read =
            |bytes: &Mutex<Vec<u8>>| String::from_utf8_lossy(&bytes.lock().unwrap()).into_owned();

        let mut code = Some(0);
        for words in program.compile.iter().chain([&program.run]) {
            if code != Some(0) {
                break;
            }
            let mut command = Command::new(&words[0]);
            command.args(&words[1..]).current_dir(&self.root).process_group(0);
            command.env_clear().envs(&self.env).envs(program.env.iter().cloned());
            command.stdin(Stdio::from(fs::File::open(&input).unwrap()));
            command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
            let (mut child, started) = (command.spawn().unwrap(), Instant::now());
            code = loop {
                if let Some(status) = child.try_wait().unwrap() {
                    break status.code();
                }
                if started.elapsed() > PATIENCE || until.is_some_and(|until| read(&out) == until) {
                    let group = format!("-{}", child.id());
                    Command::new("kill").args(["-KILL", "--", &group]).status().unwrap();
                }
                std::thread::sleep(Duration::from_millis(10));
            };
        }

        drop((stdout, stderr));
        [out_reader, err_reader].into_iter().for_each(|reader| reader.join().unwrap());
        let filtered = |bytes: &Mutex<Vec<u8>>| {
            let (mut filter, mut filtered) = (program.errors.filter(), Vec::new());
            filter.push(&bytes.lock().unwrap(), &mut filtered);
            filter.flush(&mut filtered);
            String::from_utf8_lossy(&filtered).into_owned()
        };
        let stderr = filtered(&err);
        let reading = program.errors.read(&filtered(&out), &stderr);
        Outcome {
            code,
            stdout: read(&out),
            value: fs::read_to_string(self.dir.join(VALUE_FILE)).ok(),
            images: files(&self.dir.join(IMAGES_DIR))
                .iter()
                .map(|path| fs::read(path).unwrap())
                .collect(),
            diagnostics: reading.diagnostics,
            failure: reading.failure,
            stderr,
        }
    }
}

fn collector() -> (PipeWriter, Arc<Mutex<Vec<u8>>>, JoinHandle<()>) {
    let ((mut reader, writer), bytes) =
        (std::io::pipe().unwrap(), Arc::<Mutex<Vec<u8>>>::default());
    let shared = Arc::clone(&bytes);
    let thread = std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = reader.read(&mut buffer) {
            shared.lock().unwrap().extend_from_slice(&buffer[..count]);
        }
    });
    (writer, bytes, thread)
}

/// Every file under a folder, sorted.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut all: Vec<_> =
        entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    all.sort();
    all
}
