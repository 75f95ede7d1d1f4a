//! The named pipes and files in an interpreter's folder.
//!
//! The interpreter can write to that folder, perhaps from inside the sandbox. So no link in it is
//! followed, and a file that is opened as a pipe is checked to be one.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileTypeExt;
use std::sync::Arc;

use rustix::fs::{AtFlags, FileType, Mode, OFlags};

use crate::os::workspace::TempFolder;

const BASE_FLAGS: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK);

/// A folder held by its descriptor, so it stays the same folder if its path is renamed or replaced.
#[derive(Clone)]
pub struct OpenFolder {
    folder: Arc<TempFolder>,
    descriptor: Arc<OwnedFd>,
}

impl OpenFolder {
    /// Opens the folder, after making it again if it has been removed.
    pub fn new(folder: Arc<TempFolder>) -> io::Result<Self> {
        folder.restore()?;
        let flags = BASE_FLAGS | OFlags::DIRECTORY;
        let descriptor = Arc::new(rustix::fs::open(folder.path(), flags, Mode::empty())?);
        Ok(Self { folder, descriptor })
    }

    pub fn path(&self) -> &std::path::Path {
        self.folder.path()
    }

    /// Whether the folder's path still leads to the folder that is open.
    pub fn is_in_place(&self) -> bool {
        match (rustix::fs::lstat(self.folder.path()), rustix::fs::fstat(&self.descriptor)) {
            (Ok(named), Ok(held)) => (named.st_dev, named.st_ino) == (held.st_dev, held.st_ino),
            _ => false,
        }
    }

    /// Opens the folder at the same path anew, making it if need be.
    pub fn replace(&mut self) -> io::Result<()> {
        *self = Self::new(Arc::clone(&self.folder))?;
        Ok(())
    }

    /// The type of the file with this name, if there is one.
    pub fn kind(&self, name: &str) -> Option<FileType> {
        let found = rustix::fs::statat(&self.descriptor, name, AtFlags::SYMLINK_NOFOLLOW);
        found.ok().map(|found| FileType::from_raw_mode(found.st_mode))
    }

    pub fn remove(&self, name: &str) {
        let _ = rustix::fs::unlinkat(&self.descriptor, name, AtFlags::empty());
    }

    /// Opens a named pipe. Opening it write-only fails with `ENXIO` unless it has a reader.
    pub fn open_pipe(&self, name: &str, access: OFlags) -> io::Result<File> {
        let flags = BASE_FLAGS | OFlags::NOCTTY | access;
        let file = File::from(rustix::fs::openat(&self.descriptor, name, flags, Mode::empty())?);
        if !file.metadata()?.file_type().is_fifo() {
            return Err(io::Error::other(format!("{name} is not a pipe")));
        }
        Ok(file)
    }

    /// Makes a pipe in place of whatever has its name, and opens it.
    pub fn new_pipe(&self, name: &str, access: OFlags) -> io::Result<File> {
        self.remove(name);
        // The pipe is made by its path, as `mkfifoat` needs macOS 13. That is safe because a
        // sandboxed program can't rename its own folder.
        let path = CString::new(self.folder.path().join(name).into_os_string().into_vec())?;
        // SAFETY: the path is a C string that outlives the call.
        if unsafe { libc::mkfifo(path.as_ptr(), 0o600) } < 0 {
            return Err(io::Error::last_os_error());
        }
        self.open_pipe(name, access)
    }

    pub fn write_file(&self, name: &str, text: &str) -> io::Result<()> {
        self.remove(name);
        let flags = BASE_FLAGS | OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
        let file = rustix::fs::openat(&self.descriptor, name, flags, Mode::RUSR | Mode::WUSR)?;
        File::from(file).write_all(text.as_bytes())
    }
}
