//! Waiting for descriptors, in a way that Linux and macOS treat alike.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;

/// Waits until one of these can be read or has closed, and says which. A signal or the timeout
/// also ends the wait.
///
/// They must be pipes or sockets, as macOS can't poll devices, and no two may be the same, as it
/// reports only on the last entry for a descriptor.
pub fn readable<const N: usize>(
    descriptors: [Option<BorrowedFd>; N],
    timeout: Option<Duration>,
) -> io::Result<[bool; N]> {
    let given = || descriptors.iter().flatten();
    debug_assert!(
        given().all(|one| given().filter(|it| it.as_raw_fd() == one.as_raw_fd()).count() == 1),
        "a descriptor is polled twice"
    );
    let mut watched: Vec<_> = given().map(|it| PollFd::new(it, PollFlags::IN)).collect();
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    match rustix::event::poll(&mut watched, timeout.as_ref()) {
        Ok(_) | Err(Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut ready = watched.iter().map(|it| !it.revents().is_empty());
    Ok(descriptors.map(|it| it.is_some() && ready.next() == Some(true)))
}
