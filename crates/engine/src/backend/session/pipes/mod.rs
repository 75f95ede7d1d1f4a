//! The sockets and pipes between the engine and an interpreter.
//!
//! A driver that can receive descriptors has a socket, and is passed new pipes for each run. The
//! others can only open paths, so theirs are named pipes in the interpreter's `folder`,
//! which `fifo` waits on. [`runcode_languages::session`] says which driver has what.

#[cfg(unix)]
mod fifo;
#[cfg(unix)]
mod folder;
mod setup;
#[cfg(unix)]
mod unix;
#[cfg(not(unix))]
mod unsupported;

pub use self::setup::Setup;
#[cfg(unix)]
pub use self::unix::Pipes;
#[cfg(not(unix))]
pub use self::unsupported::Pipes;
