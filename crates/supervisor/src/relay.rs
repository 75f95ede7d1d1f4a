//! Following a program that is not our child, but that of a sandbox's first process.
//!
//! [`runcode_sandbox::LINK`] describes what is said on the link.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};

use runcode_sandbox::{BROKEN, LINK};
use rustix::io::FdFlags;
use rustix::process::Pid;

use crate::protocol::FIRST_FREE;

pub struct Relay {
    /// Until it has closed, or all has been said.
    link: Option<UnixStream>,
    heard: Vec<u8>,
}

impl Relay {
    /// Starts a sandbox, which takes no signals, with the other end of the link.
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let (link, theirs) = UnixStream::pair()?;
        link.set_nonblocking(true)?;
        let theirs = rustix::io::fcntl_dupfd_cloexec(theirs, FIRST_FREE)?;
        rustix::io::fcntl_setfd(&theirs, FdFlags::empty())?;
        command.env(LINK, theirs.as_raw_fd().to_string());
        // SAFETY: the sets are locals, each filled before it is read.
        let child = unsafe {
            let (mut all, mut before) = std::mem::zeroed();
            libc::sigfillset(&raw mut all);
            libc::sigprocmask(libc::SIG_SETMASK, &raw const all, &raw mut before);
            let child = command.spawn();
            libc::sigprocmask(libc::SIG_SETMASK, &raw const before, std::ptr::null_mut());
            child
        };
        Ok((child?, Self { link: Some(link), heard: Vec::new() }))
    }

    /// What to wait on before [`Self::listen`].
    pub fn link(&self) -> Option<BorrowedFd<'_>> {
        self.link.as_ref().map(AsFd::as_fd)
    }

    /// Answers what has been said. Once, it gives the program's wait status and whether it was alone.
    pub fn listen(&mut self, sandbox: Pid) -> Option<(i32, bool)> {
        while let Some(link) = &mut self.link {
            let mut buffer = [0; 6];
            match link.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                Ok(0) | Err(_) => self.link = None,
                Ok(count) => {
                    if self.heard.is_empty() {
                        let _ = link.write_all(&pending_signals(sandbox).to_le_bytes());
                    }
                    self.heard.extend(&buffer[..count]);
                    if let Some(ending) = self.ending() {
                        self.link = None;
                        return Some(ending);
                    }
                }
            }
        }
        None
    }

    fn ending(&self) -> Option<(i32, bool)> {
        let [_, status @ .., alone] = *self.heard.first_chunk::<6>()?;
        Some((i32::from_le_bytes(status), alone == 1))
    }

    /// The program's wait status, now that the sandbox has ended with its `own`.
    pub fn status(&self, own: i32) -> i32 {
        match self.ending() {
            Some((status, _)) => status,
            None if self.heard.is_empty() && libc::WIFEXITED(own) => i32::from(BROKEN) << 8,
            // Its processes can only be killed, and that kills all in the sandbox.
            None => libc::SIGKILL,
        }
    }
}

/// The standard signals that wait for a process, with the lowest bit for signal 1.
fn pending_signals(process: Pid) -> u32 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.as_raw_nonzero()));
    let bits = |status: String| {
        let line = status.lines().find_map(|line| line.strip_prefix("ShdPnd:"))?;
        u64::from_str_radix(line.trim(), 16).ok()
    };
    status.ok().and_then(bits).map_or(0, |bits| bits as u32)
}
