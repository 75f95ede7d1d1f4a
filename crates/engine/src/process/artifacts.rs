//! The value and the pictures that a driver leaves in a run's folder.
//!
//! The program can write to that folder, perhaps from inside the sandbox, so no link in it is
//! followed and only regular files are read.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use runcode_languages::{IMAGES_DIR, VALUE_FILE};

use crate::model::result::RunResult;
use crate::os::workspace::Workspace;

const MAX_VALUE_BYTES: u64 = 1 << 20;
const MAX_IMAGE_BYTES: u64 = 32 << 20;
/// The most pictures that a result keeps.
pub const IMAGES: usize = 100;
/// How many names are read from the folder of pictures, which a program may have filled.
const MAX_LISTED_NAMES: usize = 100 * IMAGES;

/// Adds the value and the pictures in `folder` to the result.
pub fn collect(folder: &Path, workspace: &Arc<Workspace>, result: &mut RunResult) {
    let Ok(run_folder) = OpenFolder::open(folder) else { return };
    if let Ok(file) = run_folder.file(VALUE_FILE.as_ref()) {
        let mut bytes = Vec::new();
        if file.take(MAX_VALUE_BYTES + 1).read_to_end(&mut bytes).is_ok() {
            result.value = Some(value_text(&bytes));
        }
    }
    let Ok(images) = run_folder.folder(IMAGES_DIR.as_ref()) else { return };
    let entries = fs::read_dir(folder.join(IMAGES_DIR)).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.take(MAX_LISTED_NAMES).map(|entry| entry.file_name()).collect();
    names.sort();
    if names.len() > IMAGES {
        result.warnings.push(format!("only the first {IMAGES} pictures were kept"));
    }
    for name in names.iter().take(IMAGES) {
        if let Ok(file) = images.file(name.as_ref()) {
            keep_image(file, workspace, result);
        }
    }
}

/// Removes a file in `folder`, and gives the start of its text, or nothing.
pub fn take_text(folder: &Path, name: &str, most: u64) -> String {
    let mut bytes = Vec::new();
    if let Ok(folder) = OpenFolder::open(folder)
        && let Ok(file) = folder.file(name.as_ref())
    {
        drop(file.take(most).read_to_end(&mut bytes));
        folder.remove(name);
    }
    String::from_utf8_lossy(&bytes).replace('\0', "\u{fffd}")
}

/// A value as text of bounded size.
pub fn value_text(bytes: &[u8]) -> String {
    let kept = bytes.get(..MAX_VALUE_BYTES as usize).unwrap_or(bytes);
    let mut text = String::from_utf8_lossy(kept).replace('\0', "\u{fffd}");
    if kept.len() < bytes.len() {
        text.push_str(" [... cut at 1 MiB]");
    }
    text
}

/// Adds a PNG to the result's pictures, or a warning that says why not.
pub fn keep_image(png: impl Read, workspace: &Arc<Workspace>, result: &mut RunResult) {
    keep_picture(png, "png", workspace, result);
}

/// The same for a picture of the type that has this extension.
pub fn keep_picture(
    picture: impl Read,
    extension: &str,
    workspace: &Arc<Workspace>,
    result: &mut RunResult,
) {
    let kept = workspace.keep(extension).and_then(|mut kept| {
        match io::copy(&mut picture.take(MAX_IMAGE_BYTES + 1), &mut kept)? {
            0..=MAX_IMAGE_BYTES => Ok(kept.finish()),
            _ => Err(io::Error::other("it is larger than 32 MiB")),
        }
    });
    match kept {
        Ok(path) => result.images.push(path),
        Err(error) => result.warnings.push(format!("a picture was not kept: {error}")),
    }
}

/// A folder held by its descriptor, so it stays the same folder if its path is renamed or replaced.
#[cfg(unix)]
struct OpenFolder(std::os::fd::OwnedFd);

#[cfg(unix)]
impl OpenFolder {
    fn open_at(parent: impl std::os::fd::AsFd, name: &Path) -> io::Result<File> {
        use rustix::fs::{Mode, OFlags};
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(rustix::fs::openat(parent, name, flags, Mode::empty())?.into())
    }

    fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(Self::open_at(rustix::fs::CWD, path)?.into()))
    }

    fn folder(&self, name: &Path) -> io::Result<Self> {
        Ok(Self(Self::open_at(&self.0, name)?.into()))
    }

    fn file(&self, name: &Path) -> io::Result<File> {
        let file = Self::open_at(&self.0, name)?;
        if file.metadata()?.is_file() { Ok(file) } else { Err(io::ErrorKind::InvalidData.into()) }
    }

    fn remove(&self, name: &str) {
        _ = rustix::fs::unlinkat(&self.0, name, rustix::fs::AtFlags::empty());
    }
}

/// A path is enough on these systems, as they have no sandbox that a link could lead out of.
#[cfg(not(unix))]
struct OpenFolder(std::path::PathBuf);

#[cfg(not(unix))]
impl OpenFolder {
    fn open(path: &Path) -> io::Result<Self> {
        fs::metadata(path).map(|_| Self(path.to_owned()))
    }

    fn folder(&self, name: &Path) -> io::Result<Self> {
        Self::open(&self.0.join(name))
    }

    fn file(&self, name: &Path) -> io::Result<File> {
        File::open(self.0.join(name))
    }

    fn remove(&self, name: &str) {
        drop(fs::remove_file(self.0.join(name)));
    }
}
