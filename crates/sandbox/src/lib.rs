//! Confines a program to its project. This crate builds a command line; the caller launches it.
//!
//! A [`Sandbox`] is a snapshot of what may be read and written, so make one just before each run.
//! On Linux the sandbox's first process is a helper, any binary that hands its arguments after
//! [`HELPER_MODE`] to [`helper`]. It passes its descriptors on, and reports on a [`LINK`].
//!
//! ```no_run
//! use runcode_sandbox::{Environment, Helper, Sandbox, Spec};
//! use std::path::Path;
//!
//! let env: Environment = std::env::vars_os().collect();
//! let root = Path::new("/home/me/project");
//! let sandbox = Sandbox::new(&Spec {
//!     root,
//!     cwd: root,
//!     private: Path::new("/tmp/run-1"),
//!     network: false,
//!     writable: &[],
//!     env: &env,
//!     hidden: &[],
//!     read_only: &[],
//!     terminal: false,
//!     helper: &Helper { path: "/opt/bin/runcode-supervisor".into(), arguments: vec![] },
//! })?;
//! let launch = sandbox.wrap(&["make".into()], env.clone());
//! // Have a supervisor start `launch`. When it has ended:
//! let to_review = sandbox.planted();
//! # Ok::<(), runcode_sandbox::Error>(())
//! ```

mod environment;
mod hint;
mod layout;
mod private;
#[cfg(any(target_os = "linux", target_os = "macos"))]
mod probe;
// Its tests run on Linux too.
#[cfg(any(target_os = "macos", all(target_os = "linux", test)))]
mod seatbelt;
pub mod secrets;
mod survey;
pub mod tokens;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(not(any(target_os = "linux", target_os = "macos")), path = "unsupported.rs")]
mod system;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use layout::Layout;
use survey::Survey;
pub use system::helper;

/// The helper's first argument.
pub const HELPER_MODE: &str = "sandbox";

/// The variable that names the helper's descriptor for a Unix socket to whoever started the sandbox.
///
/// The sandbox is started with all signals blocked, and passes on every descriptor below this one.
/// The program-to-be sends one byte, from which the other end learns its process id. At its end the
/// helper sends its wait status, as four bytes, little-endian, then 1 if it left nothing running, or
/// else 0.
pub const LINK: &str = "RUNCODE_LINK";

/// The variable that names the descriptor which the helper makes the program's standard input.
///
/// bubblewrap keeps its own standard input open to the end. If that were the program's, whoever
/// writes to it would never learn that the program has closed it.
pub const INPUT: &str = "RUNCODE_INPUT";

/// The exit code when the sandbox could not be set up.
pub const BROKEN: u8 = 125;

/// A whole environment.
pub type Environment = BTreeMap<OsString, OsString>;

/// What to confine. Paths are absolute unless a field says otherwise.
#[derive(Clone, Copy, Debug)]
pub struct Spec<'a> {
    /// The project, which can be written.
    pub root: &'a Path,
    /// Where the program starts.
    pub cwd: &'a Path,
    /// The run's own folder, which can be written. It becomes `$TMPDIR` if it is empty, and else its
    /// `tmp` does.
    pub private: &'a Path,
    /// Leave the network open, loopback included.
    pub network: bool,
    /// More that can be written. These may start with `~`, or be relative to the root.
    pub writable: &'a [PathBuf],
    /// The person's own environment, without what the request adds: it says where home, the
    /// credentials and bubblewrap are.
    pub env: &'a Environment,
    /// Hidden as well as the usual credentials.
    pub hidden: &'a [PathBuf],
    /// Read-only with all that is in them, even where they are or hold the project.
    pub read_only: &'a [PathBuf],
    /// The program gets a terminal.
    pub terminal: bool,
    /// What calls [`helper`].
    pub helper: &'a Helper,
}

/// A program that, given these arguments and [`HELPER_MODE`], hands the rest to [`helper`].
#[derive(Clone, Debug)]
pub struct Helper {
    /// The binary.
    pub path: PathBuf,
    /// Its leading arguments.
    pub arguments: Vec<OsString>,
}

/// Why a program can't be confined. Each message says what to do about it.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
pub enum Error {
    /// This machine has no working sandbox.
    #[error("no sandbox is available: {0}")]
    Unavailable(String),
    /// The root would open too much.
    #[error(
        "the sandbox refuses {what} ({root}) as the project root; change to a project's folder"
    )]
    Root {
        /// The root.
        root: PathBuf,
        /// What it is, such as "the home folder".
        what: &'static str,
    },
    /// A sandboxed run could point this link anywhere, and the next run would write there.
    #[error(
        "sandbox.writable: {0} goes through a link that a sandboxed run can change; give its real path"
    )]
    WritableLink(PathBuf),
    /// A folder that the run needs can't be resolved.
    #[error("the sandbox can't use {path}: {problem}")]
    Folder {
        /// The folder.
        path: PathBuf,
        /// The system's words.
        problem: String,
    },
}

/// A command line that runs a program in the sandbox.
#[derive(Clone, Debug)]
pub struct Launch {
    /// An absolute path, then its arguments.
    pub argv: Vec<OsString>,
    /// The whole environment to start it with.
    pub env: Environment,
    /// It also needs a [`LINK`].
    pub linked: bool,
}

/// The confinement of one run.
#[derive(Debug)]
pub struct Sandbox {
    layout: Layout,
    survey: Survey,
    backend: system::Backend,
    network: bool,
    /// What `$TMPDIR` names.
    temporary: PathBuf,
    /// The variables to take out, with the values that they were inherited with.
    withheld: Environment,
}

impl Sandbox {
    /// Looks at the machine and the project. It blocks: the first call tries the sandbox out.
    ///
    /// # Errors
    /// Whenever the program could not be confined as promised.
    pub fn new(spec: &Spec) -> Result<Self, Error> {
        let mut layout = Layout::new(spec, system::HAS_SCRATCH)?;
        let backend = system::Backend::new(spec, &layout)?;
        let survey = Survey::take(&layout, spec);
        layout.protect(survey.paths());
        let temporary = temporary(spec.private)?;
        let withheld = environment::withheld(spec.env);
        Ok(Self { layout, survey, backend, network: spec.network, temporary, withheld })
    }

    /// Whether [`Sandbox::new`] would succeed. It neither searches the project nor makes a folder.
    ///
    /// # Errors
    /// The same.
    pub fn possible(spec: &Spec) -> Result<(), Error> {
        system::Backend::new(spec, &Layout::new(spec, system::HAS_SCRATCH)?).map(drop)
    }

    /// Wraps a program and its whole environment. Inherited secrets are taken out of that; a
    /// variable that the request set is its own to know, and stays.
    pub fn wrap(&self, argv: &[OsString], mut env: Environment) -> Launch {
        env.retain(|name, value| self.withheld.get(name) != Some(value));
        let program = argv.first().map_or(Path::new(""), Path::new);
        environment::redirect(&mut env, program, &self.temporary, &self.layout);
        let mut layout = self.layout.clone();
        layout.reveal_program(program);
        self.backend.wrap(&layout, self.network, argv, env)
    }

    /// How the sandbox probably caused a failure, going by what the program printed.
    pub fn explain(&self, output: &str) -> Option<String> {
        hint::explain(output, self)
    }

    /// What has been made or replaced, since [`Sandbox::new`] or the last call, that other
    /// programs would run outside the sandbox. Paths in the project are relative to it.
    pub fn planted(&self) -> Vec<PathBuf> {
        self.survey.changes()
    }
}

/// Making and removing a folder is a twentieth of a short run, so an empty one serves as it is.
fn temporary(private: &Path) -> Result<PathBuf, Error> {
    if private.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Ok(private.to_owned());
    }
    let path = private.join("tmp");
    match std::fs::create_dir_all(&path) {
        Ok(()) => Ok(path),
        Err(error) => Err(Error::Folder { path, problem: error.to_string() }),
    }
}
