//! A request that has been checked against the options and the disk.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use runcode_base::environment::Env;
use runcode_base::paths::real_path;
use runcode_base::suggestion::did_you_mean;
use runcode_base::text::title;
use runcode_languages::{Include, Input, trace};

use crate::base::error::Error;
use crate::base::limits;
use crate::model::caller::Caller;
use crate::model::destination::Destination;
use crate::model::inspect::{Inspection, Look};
use crate::model::options::{Confirm, DEFAULT_TIMEOUT_MS};
use crate::model::permissions::{Permissions, check_not_published};
use crate::model::request::{Display, Kind, Request, Stdin};
use crate::model::settings::Settings;

/// Who makes a request, and from where. See [`Context`](crate::Context) for the fields.
pub(crate) struct Requester<'a> {
    pub caller: Caller,
    pub root: &'a Path,
    pub folder: Option<&'a Path>,
    pub env: Arc<Env>,
    pub background: bool,
}

/// A request with everything that planning needs, taken at the moment of the call.
#[derive(Clone)]
pub(crate) struct CheckedRequest {
    pub kind: Kind,
    pub text: String,
    pub destination: Destination,
    /// All of the request but its text.
    pub request: Request,
    pub settings: Arc<Settings>,
    pub caller: Caller,
    /// The project's folder, with links resolved.
    pub root: PathBuf,
    /// The working folder on this machine, with links resolved.
    pub cwd: PathBuf,
    /// The caller's own environment, without the request's.
    pub env: Arc<Env>,
    pub background: bool,
    /// The buffer around the code was past the limit, and has been taken out of the request.
    pub context_dropped: bool,
    /// Set if it looks at a session's variables.
    pub look: Option<Arc<Look>>,
    /// It is one of a document's cells, which all run in order.
    pub is_in_batch: bool,
    /// It is a buffer that is being typed.
    pub is_watched: bool,
    /// The editor is to run it in itself.
    pub is_in_editor: bool,
}

impl CheckedRequest {
    /// Makes the checks that hold for every destination. Each backend adds its own.
    pub fn new(
        mut request: Request,
        requester: Requester,
        settings: Arc<Settings>,
    ) -> Result<Self, Error> {
        let (kind, text) = request.check()?;
        let destination = Destination::of(&request, kind)?;
        let buffer = request.origin.as_mut().map(|origin| &mut origin.context);
        let dropped = buffer.and_then(|buffer| buffer.take_if(|text| text.len() > limits::TEXT));
        let root = folder("root", requester.root)?;
        let asked_cwd = request.cwd.as_deref().filter(|_| destination.is_local());
        let cwd = working_folder(&root, requester.folder, asked_cwd)?;
        let checked = Self {
            kind,
            text,
            destination,
            request,
            settings,
            caller: requester.caller,
            root,
            cwd,
            env: requester.env,
            background: requester.background,
            context_dropped: dropped.is_some(),
            look: None,
            is_in_batch: false,
            is_watched: false,
            is_in_editor: false,
        };
        checked.check_fields_for_kind()?;
        checked.check_permissions()?;
        checked.check_trace()?;
        Ok(checked)
    }

    /// Refuses the fields that would have no effect on this kind of text.
    fn check_fields_for_kind(&self) -> Result<(), Error> {
        let request = &self.request;
        if self.kind == Kind::Code {
            // A kernel may run a language that the table lacks.
            if !matches!(self.destination, Destination::Kernel(_)) {
                self.language()?;
            }
        } else if request.language.is_some() {
            return Err(Error::invalid("language", "is for code; this runs in the shell"));
        }
        if request.stop_on_error && self.kind != Kind::Script {
            return Err(Error::invalid("stop_on_error", "is for scripts"));
        }

        let for_code = self.field_for_new_process().or(first_given([
            ("include", request.include.is_some()),
            ("call", request.call.is_some()),
            ("values", !request.values.is_empty()),
            ("trace", request.trace),
        ]));
        if let Some(field) = for_code
            && self.kind != Kind::Code
        {
            let problem = format!("is for code, and this is a {}", self.kind.field());
            return Err(Error::invalid(field, problem));
        }
        if request.test == Some(true) && request.call.is_some() {
            return Err(Error::invalid("call", "can't be given together with test"));
        }
        // The function that gets called is the buffer's, so the code must be found there.
        if request.call.is_some() && self.buffer().is_some() && self.place_in_buffer().is_none() {
            return Err(Error::invalid("call", "origin.context lacks the code at origin.line"));
        }
        Ok(())
    }

    fn check_trace(&self) -> Result<(), Error> {
        let problem = match &self.destination {
            _ if !self.request.trace => None,
            _ if self.request.test == Some(true) => Some("can't follow a test runner".to_owned()),
            Destination::Process | Destination::Session(_) => trace::obstacle(self.language()?),
            Destination::Kernel(_) => Some("can't be used in a kernel; give kernel=".to_owned()),
            _ => Some("can't be used with a target".to_owned()),
        };
        problem.map_or(Ok(()), |problem| Err(Error::invalid("trace", problem)))
    }

    fn check_permissions(&self) -> Result<(), Error> {
        let permissions = &self.request.permissions;
        // What a live interpreter may do is fixed when it starts, and lasts for all of its runs.
        let is_own_process = matches!(self.destination, Destination::Process | Destination::Script);
        if !is_own_process && !permissions.is_empty() && !permissions.unsandboxed {
            let problem = format!("need a new process; leave out {}", self.destination.name());
            return Err(Error::invalid("permissions", problem));
        }
        let ports = &self.settings.options.sandbox.ports;
        check_not_published("permissions.hosts", permissions.host_patterns(), ports)?;
        self.permissions().map(drop)
    }

    /// What the request asks for, with the real paths that it would write.
    pub fn permissions(&self) -> Result<Permissions, Error> {
        let mut permissions = Permissions { write: Vec::new(), ..self.request.permissions.clone() };
        let invalid =
            |problem: &dyn std::fmt::Display| Error::invalid("permissions.write", problem);
        for entry in &self.request.permissions.write {
            let paths = runcode_sandbox::paths_to_grant(entry, &self.root, &self.env);
            for path in paths.map_err(|error| invalid(&error))? {
                let path = path.to_str().ok_or_else(|| invalid(&"its real path is not UTF-8"))?;
                permissions.write.push(path.to_owned());
            }
        }
        permissions.write.sort();
        permissions.write.dedup();
        Ok(permissions)
    }

    /// A field of the request that only a new process can honour.
    pub fn field_for_new_process(&self) -> Option<&'static str> {
        let request = &self.request;
        first_given([("test", request.test == Some(true)), ("args", !request.args.is_empty())])
    }

    fn buffer(&self) -> Option<&str> {
        self.request.origin.as_ref()?.context.as_deref()
    }

    /// Where the buffer has the code, if that begins on the origin's line.
    fn place_in_buffer(&self) -> Option<Range<usize>> {
        let (buffer, code) = (self.buffer()?, self.text.trim_end());
        let before = self.request.origin.as_ref()?.line.saturating_sub(1) as usize;
        let line_start: usize = buffer.split_inclusive('\n').take(before).map(str::len).sum();
        let rest = &buffer[line_start..];
        let column = rest.find(code).filter(|&column| !rest[..column].contains('\n'))?;
        Some(line_start + column..line_start + column + code.len())
    }

    /// Replaces the text with what the person made of it at the prompt. A function that is called
    /// and tests are taken from the buffer, so for those the edit goes into its copy too.
    pub fn edit(&mut self, code: String, runs_tests: bool) {
        let place = self.place_in_buffer().filter(|_| runs_tests || self.request.call.is_some());
        let buffer = self.request.origin.as_mut().and_then(|origin| origin.context.as_mut());
        if let Some((buffer, place)) = buffer.zip(place) {
            buffer.replace_range(place, code.trim_end());
        }
        self.text = code;
    }

    /// What the code takes from the buffer around it.
    pub fn include(&self) -> Include {
        self.request.include.unwrap_or(self.settings.options.include)
    }

    /// The code, and all that the request says about how it is run.
    pub fn input(&self) -> Input<'_> {
        let request = &self.request;
        let mut input = Input::new(&self.text, request.origin.as_ref());
        input.include = self.include();
        input.args = &request.args;
        input.test = request.test;
        input.needs_driver = request.trace;
        input.call = request.call.as_deref();
        input.values = request.values.clone();
        input
    }

    /// The language of a request for code.
    pub fn language(&self) -> Result<&runcode_languages::Language, Error> {
        let found = self.settings.languages.resolve(self.request.language.as_deref(), &self.text);
        found.map_err(|error| {
            let guess = match &error {
                runcode_languages::Error::Unknown { name, known } => {
                    did_you_mean(name, known.split(", "))
                }
                _ => String::new(),
            };
            Error::invalid(
                "language",
                error.to_string().replacen("; add it", &format!("{guess}; add it"), 1),
            )
        })
    }

    pub fn is_terminal(&self) -> bool {
        self.request.display == Some(Display::Terminal)
    }

    /// Whether it is a command in a new process, on pipes and with no input.
    pub fn is_plain_command(&self) -> bool {
        let is_own_process = matches!(self.destination, Destination::Process);
        self.kind == Kind::Command
            && is_own_process
            && self.request.stdin.is_none()
            && !self.is_terminal()
    }

    /// Whether [`Run::write`](crate::Run::write) can reach the program. A terminal can always be typed into.
    pub fn takes_input(&self) -> bool {
        self.is_terminal() || self.request.stdin == Some(Stdin::Open(true))
    }

    /// Whether the person runs it from a buffer in a session or a kernel, as in a notebook.
    pub fn is_cell(&self) -> bool {
        self.caller == Caller::User
            && self.request.origin.is_some()
            && self.destination.is_resident()
    }

    /// Whether it reads a session's variables, and evaluates nothing.
    pub fn only_looks(&self) -> bool {
        self.look.as_ref().is_some_and(|look| look.inspection == Inspection::Look)
    }

    /// Where its code is, such as `notes.md:12`, or else the start of that.
    pub fn place(&self) -> String {
        let Some(origin) = &self.request.origin else { return title(&self.text) };
        format!(
            "{}:{}",
            title(origin.name.rsplit(['/', '\\']).next().unwrap_or_default()),
            origin.line
        )
    }

    pub fn timeout_ms(&self) -> u64 {
        let option = self.settings.options.timeout_ms;
        let is_persons_terminal = self.is_terminal() && self.caller == Caller::User;
        let is_untimed_cell = self.is_cell() && option == DEFAULT_TIMEOUT_MS;
        let is_untimed = self.background || is_persons_terminal || is_untimed_cell;
        let default = if is_untimed { 0 } else { option };
        self.request.timeout_ms.unwrap_or(default)
    }

    /// Whether the request and the options want the ordinary prompt. Danger asks whatever this says.
    pub fn wants_prompt(&self, is_sandboxed: bool) -> bool {
        match (self.request.confirm, self.settings.options.confirm.get(self.caller)) {
            (Some(false), _) if self.caller == Caller::User => false,
            (Some(true), _) | (_, Confirm::Always) => true,
            (_, Confirm::Unsandboxed) => !is_sandboxed,
            (_, Confirm::Never) => false,
        }
    }

    /// Whether the working folder is still where it was. A prompt may be open for a long time.
    pub fn cwd_is_unmoved(&self) -> bool {
        real_path(&self.cwd).is_ok_and(|real| real == self.cwd)
    }

    pub fn wants_sandbox(&self) -> bool {
        let sandbox = &self.settings.options.sandbox;
        let default = if self.caller == Caller::User { sandbox.user } else { sandbox.agent };
        self.protection(self.request.sandbox, default)
    }

    /// Whether the request itself says that it must not be confined.
    pub fn refuses_sandbox(&self) -> bool {
        let is_persons_choice = self.caller == Caller::User && self.request.sandbox == Some(false);
        is_persons_choice || self.request.permissions.unsandboxed
    }

    pub fn wants_snapshot(&self) -> bool {
        let default = self.settings.options.snapshot.get(self.caller);
        !self.only_looks() && self.protection(self.request.snapshot, default)
    }

    /// Anyone can turn a protection on, but only the person can turn one off.
    fn protection(&self, asked: Option<bool>, default: bool) -> bool {
        asked.unwrap_or(default) || (default && self.caller == Caller::Agent)
    }
}

fn first_given<const N: usize>(fields: [(&'static str, bool); N]) -> Option<&'static str> {
    fields.into_iter().find(|(_, is_given)| *is_given).map(|(field, _)| field)
}

/// Resolves a request's `cwd`, which must be inside the project or the caller's own folder.
fn working_folder(root: &Path, own: Option<&Path>, asked: Option<&str>) -> Result<PathBuf, Error> {
    let start = match own {
        Some(own) => folder("cwd", own)?,
        None => root.to_owned(),
    };
    let Some(asked) = asked else { return Ok(start) };
    let cwd = folder("cwd", &start.join(asked))?;
    if !cwd.starts_with(root) && !cwd.starts_with(&start) {
        let problem = format!("{} is outside the project, {}", cwd.display(), root.display());
        return Err(Error::invalid("cwd", problem));
    }
    Ok(cwd)
}

fn folder(field: &str, path: &Path) -> Result<PathBuf, Error> {
    let invalid = |problem: &dyn std::fmt::Display| {
        Error::invalid(field, format!("{}: {problem}", path.display()))
    };
    let real = real_path(path).map_err(|error| invalid(&error))?;
    if real.is_dir() { Ok(real) } else { Err(invalid(&"not a folder")) }
}
