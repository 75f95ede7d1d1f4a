//! What a session needs of the way to its interpreter, be that here or on a target.

use std::io;
use std::sync::Arc;

use runcode_base::sync::BoxFuture;

use crate::model::result::RunResult;
use crate::os::launch::{Sink, Source};
use crate::os::workspace::Workspace;

/// The engine's ends of the control channel.
pub struct Control {
    pub requests: Sink,
    pub replies: Box<dyn Source>,
}

/// The engine's ends of one run's pipes.
pub struct Streams {
    pub stdin: Option<Sink>,
    /// Its output and its errors, unless it writes to the interpreter's own.
    pub outputs: Option<[Box<dyn Source>; 2]>,
    /// The names of the three pipes in the request to the driver. The first is empty if the run has
    /// no input.
    pub names: [String; 3],
    /// Resolves when no process has `stdin` open for reading. Poll it for as long as the code runs,
    /// but not before: until then the driver has not opened the pipe.
    pub input_closed: BoxFuture<'static, ()>,
}

/// The methods that have a default are for what only an interpreter on this machine needs.
pub trait Link: Send {
    /// Makes a run's pipes. The input pipe is always new, so that no process left by an earlier run
    /// can read from it.
    fn streams(&mut self, has_input: bool) -> io::Result<Streams>;

    /// Writes a file in the interpreter's folder, before it gets any later request.
    fn write_file(&self, name: &str, text: &str) -> io::Result<()>;

    /// Adds the value and the pictures that the last run has left.
    fn collect(&mut self, workspace: &Arc<Workspace>, result: &mut RunResult);

    /// Unlinks the pipes that lead to the driver. Call it once the driver has opened them, so that
    /// no other process can send it a request.
    fn remove_control_names(&self) {}

    /// Recreates the folder and its files if they have been removed. Returns a new pipe for a
    /// shell's replies if the old one is gone. Other drivers keep theirs open, and need no new one.
    fn restore(&mut self) -> io::Result<Option<Box<dyn Source>>> {
        Ok(None)
    }

    /// For a driver with a socket, sends the start of a run's request with the driver's ends of the
    /// pipes attached. Returns how many bytes were sent.
    fn pass_streams(&mut self, _request: &[u8]) -> io::Result<usize> {
        Ok(0)
    }

    /// Stops reusing the last run's output pipes, as a process that it left still holds them.
    fn leave_streams(&mut self) {}

    /// Tells the driver which request to interrupt, if it has a pipe for that.
    fn interrupt(&self, _serial: u8) {}
}
