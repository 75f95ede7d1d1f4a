//! Finds the project's own Python.

use crate::job::Job;
use crate::program::Program;
use crate::project::Project;
use std::path::{Path, PathBuf};

/// Runs the built-in command in the project's virtualenv.
pub fn adapt(job: &Job, program: &mut Program) {
    let project = &job.project;
    let Some(command) = program.run.first_mut().filter(|command| *command == "python3") else {
        return;
    };
    let python = virtualenv_python(project);
    let found = python.as_deref().and_then(|python| Some((python.to_str()?, python.parent()?)));
    if let Some((python, bin)) = found {
        python.clone_into(command);
        let rest = project.var("PATH").into_iter().flat_map(std::env::split_paths);
        let path = std::env::join_paths([bin.to_owned()].into_iter().chain(rest));
        program.env.extend(path.ok().map(|path| ("PATH".to_owned(), path)));
        let home = bin.parent().map(Path::as_os_str);
        program.env.extend(home.map(|home| ("VIRTUAL_ENV".to_owned(), home.to_owned())));
    } else if !project.has_program("python3") && project.has_program("python") {
        "python".clone_into(command);
    }
}

/// The Python of the project's virtualenv, else of the active one.
fn virtualenv_python(project: &Project) -> Option<PathBuf> {
    let python = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };
    let active = || {
        let python = Path::new(project.var("VIRTUAL_ENV")?).join(python);
        (!project.site.remote && python.is_file()).then_some(python)
    };
    project
        .find(&[".venv", "venv", "env", ".env"].map(|name| Path::new(name).join(python)))
        .or_else(active)
}
