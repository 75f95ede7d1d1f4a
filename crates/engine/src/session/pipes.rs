//! The named pipes and files in an interpreter's folder.
//!
//! The interpreter can write that folder, perhaps from inside the sandbox. So it is reached only
//! by a descriptor, no link in it is followed, and what was not just made must prove to be a pipe.

use std::io;
use std::path::Path;

use crate::launch::{Sink, Source};

#[cfg(unix)]
pub struct Pipes(std::os::fd::OwnedFd);

#[cfg(unix)]
mod unix {
    use std::ffi::CString;
    use std::fs::File;
    use std::io::Write;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::FileTypeExt;

    use rustix::fs::{AtFlags, Mode, OFlags};
    use tokio::io::Interest;

    use super::{Path, Pipes, Sink, Source, io};
    use crate::launch::stdio::End;

    const ALWAYS: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK);

    impl Pipes {
        pub fn in_folder(path: &Path) -> io::Result<Self> {
            Ok(Self(rustix::fs::open(path, ALWAYS | OFlags::DIRECTORY, Mode::empty())?))
        }

        pub fn remove(&self, name: &str) {
            let _ = rustix::fs::unlinkat(&self.0, name, AtFlags::empty());
        }

        pub fn make(&self, name: &str) -> io::Result<()> {
            self.remove(name);
            let name = CString::new(name)?;
            // SAFETY: the descriptor is open, and the name is a C string that outlives the call.
            let failed = unsafe { libc::mkfifoat(self.0.as_raw_fd(), name.as_ptr(), 0o600) } < 0;
            if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
        }

        fn open(&self, name: &str, access: OFlags, interest: Interest) -> io::Result<End> {
            let flags = ALWAYS | OFlags::NOCTTY | access;
            let file = File::from(rustix::fs::openat(&self.0, name, flags, Mode::empty())?);
            if !file.metadata()?.file_type().is_fifo() {
                return Err(io::Error::other(format!("{name} is not a pipe")));
            }
            End::new(file, interest)
        }

        /// It ends whenever nothing has it open for writing, so also before anything has.
        pub fn reader(&self, name: &str) -> io::Result<Box<dyn Source>> {
            Ok(Box::new(self.open(name, OFlags::RDONLY, Interest::READABLE)?))
        }

        /// A new pipe that never ends, as writers come and go.
        pub fn endless_reader(&self, name: &str) -> io::Result<Box<dyn Source>> {
            self.make(name)?;
            Ok(Box::new(self.open(name, OFlags::RDWR, Interest::READABLE)?))
        }

        /// A new pipe that need not have a reader yet.
        pub fn writer(&self, name: &str) -> io::Result<Sink> {
            self.make(name)?;
            Ok(Box::new(self.open(name, OFlags::RDWR, Interest::WRITABLE)?))
        }

        /// Lets whoever is opening it for reading go on, and find its end.
        pub fn release_readers(&self, name: &str) {
            drop(self.open(name, OFlags::WRONLY, Interest::WRITABLE));
        }

        pub fn write_file(&self, name: &str, text: &str) -> io::Result<()> {
            self.remove(name);
            let flags = ALWAYS | OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
            let file = rustix::fs::openat(&self.0, name, flags, Mode::RUSR | Mode::WUSR)?;
            File::from(file).write_all(text.as_bytes())
        }
    }
}

/// Requests that would need one are refused sooner.
#[cfg(not(unix))]
pub enum Pipes {}

#[cfg(not(unix))]
impl Pipes {
    pub fn in_folder(_: &Path) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }
    pub fn remove(&self, _: &str) {}
    pub fn make(&self, _: &str) -> io::Result<()> {
        match *self {}
    }
    pub fn reader(&self, _: &str) -> io::Result<Box<dyn Source>> {
        match *self {}
    }
    pub fn endless_reader(&self, _: &str) -> io::Result<Box<dyn Source>> {
        match *self {}
    }
    pub fn writer(&self, _: &str) -> io::Result<Sink> {
        match *self {}
    }
    pub fn release_readers(&self, _: &str) {}
    pub fn write_file(&self, _: &str, _: &str) -> io::Result<()> {
        match *self {}
    }
}
