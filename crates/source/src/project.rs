//! What can be learnt about the project that the code belongs to.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::program::{CACHE_VARIABLE, Origin, Site};

/// Larger files are not read: they are data, not code.
const MAX_FILE: u64 = 1 << 20;

/// The project around a run. On another machine it has no files.
#[derive(Clone, Copy, Debug)]
pub struct Project<'a> {
    pub site: &'a Site<'a>,
    /// The buffer's file, if it is on the disk where the code runs.
    pub file: Option<&'a Path>,
    /// The buffer's path, even if no such file exists yet.
    pub path: Option<&'a Path>,
    /// The folder that the code belongs to: its buffer's, else the working one.
    pub folder: &'a Path,
}

impl<'a> Project<'a> {
    pub fn new(site: &'a Site, origin: Option<&'a Origin>) -> Self {
        let path = origin.and_then(|origin| origin.path.as_deref());
        let path = path.filter(|path| !site.remote && path.to_str().is_some());
        let folder = path.and_then(Path::parent).filter(|folder| folder.is_dir());
        Self {
            site,
            path,
            file: path.filter(|path| path.is_file()),
            folder: folder.unwrap_or(site.cwd),
        }
    }

    /// A variable of the run's environment, unless it is empty.
    pub fn var(&self, name: &str) -> Option<&'a OsStr> {
        self.site
            .env
            .get(OsStr::new(name))
            .map(OsString::as_os_str)
            .filter(|value| !value.is_empty())
    }

    /// The folder that lasts from run to run, if this run has one.
    pub fn cache(&self) -> Option<&'a str> {
        self.var(CACHE_VARIABLE).filter(|_| !self.site.sandboxed && !self.site.remote)?.to_str()
    }

    /// The code's folder and those above it as far as the root, then the same from the working folder.
    pub fn folders(&self) -> impl Iterator<Item = &'a Path> {
        let root = self.site.root;
        let starts = if self.site.remote { vec![] } else { vec![self.folder, self.site.cwd] };
        starts.into_iter().flat_map(move |start| {
            start.ancestors().take_while(move |&folder| folder == start || folder.starts_with(root))
        })
    }

    /// The nearest file at one of these relative paths.
    pub fn find(&self, names: &[impl AsRef<Path>]) -> Option<PathBuf> {
        self.folders()
            .flat_map(|folder| names.iter().map(move |name| folder.join(name)))
            .find(|path| path.is_file())
    }

    pub fn read(&self, path: &Path) -> Option<String> {
        let is_code = |about: std::fs::Metadata| about.is_file() && about.len() <= MAX_FILE;
        if self.site.remote || !path.metadata().is_ok_and(is_code) {
            return None;
        }
        Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
    }

    /// Where a program is on the run's `PATH`, if that is known.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
        let path = self.var("PATH").filter(|_| !self.site.remote)?;
        std::env::split_paths(path).map(|folder| folder.join(&name)).find(|path| path.is_file())
    }

    pub fn has_program(&self, name: &str) -> bool {
        self.program(name).is_some()
    }
}
