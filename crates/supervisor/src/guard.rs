//! The outer of the supervisor's two processes, which ends the tree if the worker is killed.

use std::io;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitOptions};

use crate::tree::{self, Tracking};
use crate::worker;

/// Leaves the editor's session, forks the worker and outlives it.
pub fn run(tracking: Tracking) -> io::Result<()> {
    detach()?;
    tracking.begin()?;
    let (guard_alive, held_by_guard) = io::pipe()?;
    // SAFETY: the process has one thread (see `crate::main`), so the child may do anything.
    let forked = unsafe { libc::fork() };
    if forked < 0 {
        return Err(io::Error::last_os_error());
    }
    let Some(worker) = Pid::from_raw(forked) else {
        drop(held_by_guard);
        return worker::run(&guard_alive, tracking);
    };
    loop {
        let waited = || rustix::process::waitpid(Some(worker), WaitOptions::UNTRACED);
        match rustix::io::retry_on_intr(waited) {
            // A stopped worker could not enforce a timeout.
            Ok(Some((_, status))) if status.stopped() => tree::send(worker, Signal::CONT),
            _ => break,
        }
    }
    // The engine's socket stays open until this is done, so its closing means "all gone".
    let mut pause = Duration::from_millis(1);
    while tree::reap(|_, _| ()) {
        tree::signal_all(None, &[], Signal::KILL);
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_secs(1));
    }
    Ok(())
}

/// Drops all that was inherited from the editor: terminal, folder, descriptors, signal settings.
pub fn detach() -> io::Result<()> {
    rustix::process::setsid()?;
    std::env::set_current_dir("/")?;
    let open: Vec<i32> = std::fs::read_dir("/dev/fd")
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect();
    // SAFETY: nothing in this process owns a descriptor above 2 yet, and closing one that is not
    // open only fails. No handler that Rust relies on is replaced: SIGPIPE stays ignored, and
    // SIGSEGV and SIGBUS are left alone. The set is initialised by `sigemptyset` before use.
    unsafe {
        for descriptor in open.into_iter().filter(|descriptor| *descriptor > 2) {
            libc::close(descriptor);
        }
        for signal in (1..32).filter(|s| ![libc::SIGPIPE, libc::SIGSEGV, libc::SIGBUS].contains(s))
        {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&raw mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &raw const none, std::ptr::null_mut());
    }
    Ok(())
}
