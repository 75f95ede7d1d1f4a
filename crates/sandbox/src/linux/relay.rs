//! The process outside the sandbox that stands for the program, and ends as it does.
//!
//! On the link, the program-to-be sends one byte and gets the signals that have come so far.
//! Later `init` sends the program's wait status, and whether it left anything running.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, ExitCode};

use rustix::io::FdFlags;
use rustix::process::DumpableBehavior;

pub fn run(bwrap: &OsStr, arguments: &[OsString]) -> io::Result<ExitCode> {
    // bubblewrap and `init` inherit this.
    block_signals(true);
    let (mut link, theirs) = UnixStream::pair()?;
    rustix::io::fcntl_setfd(&theirs, FdFlags::empty())?;
    let number = theirs.as_raw_fd().to_string();
    let mut sandbox = Command::new(bwrap).args(arguments).env(super::LINK, number).spawn()?;
    drop(theirs);

    if link.read_exact(&mut [0]).is_err() {
        return Err(io::Error::other(format!("bwrap ended with {}", sandbox.wait()?)));
    }
    link.write_all(&pending_signals().to_le_bytes())?;
    let mut report = [0; 5];
    let (status, alone) = match (link.read_exact(&mut report), report) {
        (Ok(()), [status @ .., alone]) => (i32::from_le_bytes(status), alone == 1),
        // `init` can only be killed, and that kills all in the sandbox.
        (Err(_), _) => (libc::SIGKILL, true),
    };
    if alone {
        // Or the sandbox's own processes would pass for something left in the background.
        sandbox.wait()?;
    }
    if libc::WIFSIGNALED(status) {
        die_of(libc::WTERMSIG(status))?;
    }
    Ok(ExitCode::from(libc::WEXITSTATUS(status) as u8))
}

/// Blocks all signals, or none.
pub fn block_signals(all: bool) {
    // SAFETY: the set is a local, initialised before it is used.
    unsafe {
        let mut set = std::mem::zeroed();
        if all {
            libc::sigfillset(&raw mut set)
        } else {
            libc::sigemptyset(&raw mut set)
        };
        libc::sigprocmask(libc::SIG_SETMASK, &raw const set, std::ptr::null_mut());
    }
}

/// One bit for each standard signal that is waiting.
fn pending_signals() -> u32 {
    // SAFETY: the set is a local, which `sigpending` fills.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigpending(&raw mut set);
        let waiting = (1..32).filter(|signal| libc::sigismember(&raw const set, *signal) == 1);
        waiting.fold(0, |bits, signal| bits | 1 << signal)
    }
}

fn die_of(signal: i32) -> io::Result<()> {
    // The core dump, if any, is the program's.
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    // SAFETY: the set is a local, initialised before it is used, and the process ends here.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&raw mut set);
        libc::sigaddset(&raw mut set, signal);
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        libc::sigprocmask(libc::SIG_UNBLOCK, &raw const set, std::ptr::null_mut());
    }
    Err(io::Error::other(format!("the program ended by signal {signal}")))
}
