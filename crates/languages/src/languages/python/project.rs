//! Finds the project's own Python.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use runcode_source::draft::Draft;
use runcode_source::program::{Program, Site};
use runcode_source::project::Project;

use super::{conda, poetry};

const VIRTUALENVS: [&str; 4] = [".venv", "venv", "env", ".env"];

/// A virtualenv, or an environment of conda or pixi.
#[derive(Debug)]
pub struct Environment {
    pub prefix: PathBuf,
    python: String,
}

impl Environment {
    /// The project's environment, else the active one.
    pub fn of(project: &Project) -> Option<Self> {
        if project.site.remote {
            return None;
        }
        let active = |name| Self::at(project.var(name)?.into());
        let uv = uv_environment(project);
        let is_moved = project.var("UV_PROJECT_ENVIRONMENT").is_some();
        (uv.clone().filter(|_| is_moved).and_then(Self::at))
            .or_else(|| project.folders().find_map(|folder| Self::within(project, folder)))
            .or_else(|| Self::at(uv?))
            .or_else(|| active("VIRTUAL_ENV"))
            .or_else(|| project.folders().find_map(|folder| Self::named_by(project, folder)))
            .or_else(|| active("CONDA_PREFIX"))
    }

    fn at(prefix: PathBuf) -> Option<Self> {
        let names: &[&str] =
            if cfg!(windows) { &["Scripts/python.exe", "python.exe"] } else { &["bin/python"] };
        let python = names.iter().map(|name| prefix.join(name)).find(|path| path.is_file())?;
        Some(Self { python: python.to_str()?.to_owned(), prefix })
    }

    /// An environment that is kept in `folder`.
    fn within(project: &Project, folder: &Path) -> Option<Self> {
        let pixi = folder.join(".pixi/envs");
        // `pixi shell -e test` chooses another than the default.
        let active = project.var("CONDA_PREFIX").map(PathBuf::from);
        (VIRTUALENVS.iter().map(|name| folder.join(name)))
            .chain(active.filter(|prefix| prefix.starts_with(&pixi)))
            .chain([pixi.join("default")])
            .find_map(Self::at)
    }

    /// An environment that a tool keeps elsewhere for the project in `folder`.
    fn named_by(project: &Project, folder: &Path) -> Option<Self> {
        (poetry::environments(project, folder).into_iter().find_map(Self::at))
            .or_else(|| conda::environments(project, folder).into_iter().find_map(Self::at))
    }

    /// The variables that activate it.
    fn variables(&self, project: &Project) -> Vec<(String, OsString)> {
        let is_conda = self.prefix.join("conda-meta").is_dir();
        let mut folders: Vec<_> =
            Path::new(&self.python).parent().map(Path::to_owned).into_iter().collect();
        if is_conda && cfg!(windows) {
            folders.extend(["Library/bin", "Scripts"].map(|name| self.prefix.join(name)));
        }
        folders.extend(project.var("PATH").into_iter().flat_map(std::env::split_paths));
        let path = std::env::join_paths(folders).ok().map(|path| ("PATH".to_owned(), path));
        let name = if is_conda { "CONDA_PREFIX" } else { "VIRTUAL_ENV" };
        path.into_iter().chain([(name.to_owned(), self.prefix.clone().into())]).collect()
    }
}

/// Where uv would keep the environment: that of the workspace, which may be above the root.
fn uv_environment(project: &Project) -> Option<PathBuf> {
    let manifest = project.find(&["pyproject.toml"])?;
    let member = manifest.parent()?;
    let is_workspace = |folder: &Path| {
        let text = project.read(&folder.join("pyproject.toml"));
        text.is_some_and(|text| text.contains("[tool.uv.workspace]"))
    };
    // A project with its own lock file is not a member of a workspace.
    let is_alone = member.join("uv.lock").is_file();
    let top = member.ancestors().find(|folder| !is_alone && is_workspace(folder));
    let name = project.var("UV_PROJECT_ENVIRONMENT").unwrap_or(".venv".as_ref());
    Some(top.unwrap_or(member).join(name))
}

/// Runs the built-in command in the project's environment.
/// The folder of the environment that Python code in `cwd` would run in.
pub fn python_environment(
    root: &Path,
    cwd: &Path,
    env: &BTreeMap<OsString, OsString>,
) -> Option<PathBuf> {
    let site = Site {
        dir: cwd,
        root,
        cwd,
        env,
        nvim: None,
        remote: false,
        sandboxed: false,
        terminal: false,
    };
    Some(Environment::of(&Project::new(&site, None))?.prefix)
}

pub fn adapt(draft: &Draft, program: &mut Program) {
    program.files.extend(
        draft.project.cache().map(|folder| ("runcode_cache".to_owned(), folder.to_owned())),
    );
    if program.run.first().is_some_and(|command| command == "python3") {
        enter(&draft.project, Environment::of(&draft.project).as_ref(), program);
    }
}

/// Makes a program whose first word is `python3` run in `environment`.
pub fn enter(project: &Project, environment: Option<&Environment>, program: &mut Program) {
    let Some(command) = program.run.first_mut() else { return };
    if let Some(environment) = environment {
        command.clone_from(&environment.python);
        program.env.extend(environment.variables(project));
    } else if !project.has_program("python3") && project.has_program("python") {
        "python".clone_into(command);
    }
}
