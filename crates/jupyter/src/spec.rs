//! Kernel specs and connection files, found where Jupyter keeps them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use runcode_base::environment::{Env, find_program, resolve};
use runcode_base::paths::real_path;
use runcode_base::suggestion::did_you_mean;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::connection::ConnectionInfo;

/// No real spec or connection file comes near this.
const FILE_BYTES: u64 = 1 << 20;

/// A `kernel.json`. Only `argv` is required in practice.
#[derive(Debug, Deserialize)]
pub struct Spec {
    pub argv: Vec<String>,
    #[serde(default)]
    pub language: String,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    interrupt_mode: String,
}

impl Spec {
    pub fn interrupts_by_message(&self) -> bool {
        self.interrupt_mode == "message"
    }

    /// Adds its variables to `env`, with `$NAME` and `${NAME}` filled in from there. `$$` is a `$`.
    pub fn extend(&self, env: &mut Env) {
        let fill = |mut text: &str| {
            let mut filled = OsString::new();
            while let Some((before, after)) = text.split_once('$') {
                let (name, rest) = variable_at(after);
                filled.push(before);
                text = match env.get(OsStr::new(name)) {
                    Some(value) => {
                        filled.push(value);
                        rest
                    }
                    None => {
                        filled.push("$");
                        after.strip_prefix('$').unwrap_or(after)
                    }
                };
            }
            filled.push(text);
            filled
        };
        let added: Vec<_> = self.env.iter().map(|(name, text)| (name.into(), fill(text))).collect();
        env.extend(added);
    }
}

/// The name after a `$`, and the text after that.
fn variable_at(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    text.strip_prefix('{').and_then(|rest| rest.split_once('}')).unwrap_or(text.split_at(end))
}

/// Why a request's kernel can't be found.
#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    #[error("no kernel spec is installed, so none is named {name:?}")]
    NoSpecs { name: String },
    #[error("no kernel spec is named {name:?}{}; these are installed: {}", did_you_mean(name, installed.iter().map(String::as_str)), installed.join(", "))]
    UnknownSpec { name: String, installed: Vec<String> },
    #[error("the spec {name} has no argv")]
    NoCommand { name: String },
    #[error("there is no connection file {name}")]
    NoConnectionFile { name: String },
    #[error("{name}: only hmac-sha256 is supported, not {scheme}")]
    UnknownSignature { name: String, scheme: String },
    #[error("{}: {error}", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
}

/// The names of the kernel specs that a request in this environment and project could use.
pub fn kernel_names(env: &Env, root: &Path) -> Vec<String> {
    Search { env, root }.names()
}

/// The language that the spec of this name declares, in lower case.
pub fn kernel_language(name: &str, env: &Env, root: &Path) -> Option<String> {
    let spec = Search { env, root }.spec(name).ok()?;
    Some(spec.language.to_lowercase()).filter(|language| !language.is_empty())
}

/// What the search starts from.
pub struct Search<'a> {
    pub env: &'a Env,
    pub root: &'a Path,
}

impl Search<'_> {
    fn variable(&self, name: &str) -> Option<PathBuf> {
        self.env.get(OsStr::new(name)).filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    fn user_folder(&self) -> Option<PathBuf> {
        let home = |rest| Some(self.variable("HOME")?.join(rest));
        self.variable("JUPYTER_DATA_DIR").or_else(|| match self.variable("XDG_DATA_HOME") {
            _ if cfg!(target_os = "macos") => home("Library/Jupyter"),
            Some(data) => Some(data.join("jupyter")),
            None => home(".local/share/jupyter"),
        })
    }

    /// The folders of specs, in Jupyter's order. Where Jupyter would look in its own prefix, this
    /// looks in the active environments and in those of the programs on `PATH`.
    fn folders(&self) -> Vec<PathBuf> {
        let listed = self.variable("JUPYTER_PATH").unwrap_or_default();
        let active =
            ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().flat_map(|name| self.variable(name));
        let active = active.chain([".venv", "venv"].map(|name| self.root.join(name)));
        let programs = ["jupyter", "python3", "python"].into_iter();
        let programs = programs.flat_map(|name| find_program(name, self.env, self.root));
        let others =
            (programs.flat_map(|path| [Some(path.clone()), real_path(&path).ok()]).flatten())
                .filter_map(|path| Some(path.parent()?.parent()?.to_owned()))
                .chain(["/usr/local", "/usr"].map(PathBuf::from));
        let data = |prefix: PathBuf| prefix.join("share/jupyter");
        (std::env::split_paths(&listed).filter(|folder| folder.is_absolute()))
            .chain(active.map(data))
            .chain(self.user_folder())
            .chain(others.map(data))
            .map(|folder| folder.join("kernels"))
            .collect()
    }

    /// Each spec's name in lower case, and its folder. The first of a name wins.
    fn installed(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let entries = self.folders().into_iter().flat_map(fs::read_dir).flatten().flatten();
        let specs = entries.filter(|entry| entry.path().join("kernel.json").is_file());
        specs.map(|entry| (entry.file_name().to_string_lossy().to_lowercase(), entry.path()))
    }

    pub fn names(&self) -> Vec<String> {
        self.installed().map(|(name, _)| name).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The spec, with its program's whole path.
    pub fn spec(&self, name: &str) -> Result<Spec, SearchError> {
        let wanted = name.to_lowercase();
        let Some((_, folder)) = self.installed().find(|(name, _)| *name == wanted) else {
            let (name, installed) = (name.to_owned(), self.names());
            return Err(if installed.is_empty() {
                SearchError::NoSpecs { name }
            } else {
                SearchError::UnknownSpec { name, installed }
            });
        };
        let mut spec: Spec = read(&folder.join("kernel.json"))?;
        let prefix = folder.ancestors().nth(4).unwrap_or(&folder);
        for word in &mut spec.argv {
            *word = word.replace("{resource_dir}", &folder.to_string_lossy());
            *word = word.replace("{prefix}", &prefix.to_string_lossy());
        }
        let program =
            spec.argv.first_mut().ok_or_else(|| SearchError::NoCommand { name: name.into() })?;
        // Jupyter takes a bare `python` to mean its own.
        if program.starts_with("python") && !program.contains('/') {
            let own = prefix.join("bin").join(&*program);
            let found = [own.to_str().filter(|_| own.is_file()), Some(program), Some("python3")];
            let found = found
                .into_iter()
                .flatten()
                .find_map(|name| find_program(name, self.env, self.root));
            *program = found.map_or(program.clone(), |path| path.to_string_lossy().into_owned());
        }
        let mut env = self.env.clone();
        spec.extend(&mut env);
        resolve(&mut spec.argv, &env, self.root);
        Ok(spec)
    }

    /// A connection file in the project or in Jupyter's runtime folder, and its real path.
    pub fn connection(&self, name: &str) -> Result<(PathBuf, ConnectionInfo), SearchError> {
        let runtime = self.variable("JUPYTER_RUNTIME_DIR");
        let runtime = runtime.or_else(|| Some(self.user_folder()?.join("runtime")));
        let in_home =
            name.strip_prefix("~/").and_then(|rest| Some(self.variable("HOME")?.join(rest)));
        let places = [in_home, Some(self.root.join(name)), runtime.map(|folder| folder.join(name))];
        let path = places.into_iter().flatten().find_map(|path| real_path(&path).ok());
        let path = path.ok_or_else(|| SearchError::NoConnectionFile { name: name.into() })?;
        let info: ConnectionInfo = read(&path)?;
        if !info.key.is_empty() && info.signature_scheme != "hmac-sha256" {
            let scheme = info.signature_scheme;
            return Err(SearchError::UnknownSignature { name: name.into(), scheme });
        }
        Ok((path, info))
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T, SearchError> {
    let unreadable = |error| SearchError::Unreadable { path: path.to_owned(), error };
    // Opening a pipe would block.
    if !path.is_file() {
        return Err(unreadable(io::Error::other("not a file")));
    }
    let mut text = Vec::new();
    let read = File::open(path).and_then(|file| file.take(FILE_BYTES).read_to_end(&mut text));
    read.map_err(unreadable)?;
    serde_json::from_slice(&text).map_err(|error| unreadable(error.into()))
}
