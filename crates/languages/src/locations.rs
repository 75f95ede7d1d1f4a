//! Finding a toolchain's own files, and the forms in which toolchains write a path.

use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use runcode_source::project::Project;

const NOT_IN_URLS: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'`')
    .add(b'{')
    .add(b'}');

/// A path as it is written in a URL.
pub fn encoded(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    utf8_percent_encode(&path, NOT_IN_URLS).to_string()
}

pub fn file_url(path: &Path) -> String {
    format!("file:///{}", encoded(path).trim_start_matches('/'))
}

/// The way from one absolute path to another.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}

/// The real file of a program on the run's `PATH`.
pub fn real_program(project: &Project, name: &str) -> Option<PathBuf> {
    dunce::canonicalize(project.program(name)?).ok()
}

/// The subfolder whose name is the highest version.
pub fn newest_version(folder: &Path) -> Option<PathBuf> {
    let version = |path: &PathBuf| -> Vec<u32> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect()
    };
    folder.read_dir().ok()?.flatten().map(|entry| entry.path()).max_by_key(version)
}
