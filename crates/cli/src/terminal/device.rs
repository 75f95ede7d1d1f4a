//! The terminal device.

use std::fs::File;
use std::io::{self, IsTerminal};

use runcode_engine::Size;
use rustix::fs::{Mode, OFlags};
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, QueueSelector, Termios};

/// An opening of our own, so that its flags concern no other process.
pub struct Terminal(pub File);

impl Terminal {
    /// The terminal, unless there is none or this is a background job.
    pub fn open() -> Option<Self> {
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let opened = rustix::fs::open("/dev/tty", flags, Mode::empty()).ok().or_else(|| {
            // A terminal that was handed over without being made the controlling one.
            let name = termios::ttyname(io::stdin(), Vec::new()).ok()?;
            let is_seen = io::stdout().is_terminal() || io::stderr().is_terminal();
            rustix::fs::open(name, flags, Mode::empty()).ok().filter(|_| is_seen)
        })?;
        let is_ours = |group| group == rustix::process::getpgrp();
        termios::tcgetpgrp(&opened).map_or(true, is_ours).then(|| Self(opened.into()))
    }

    pub fn size(&self) -> Size {
        match termios::tcgetwinsize(&self.0) {
            Ok(size) if size.ws_col > 0 => Size { columns: size.ws_col, rows: size.ws_row },
            _ => Size { columns: 80, rows: 24 },
        }
    }

    /// Its modes as they are now, to be put back when the answer is dropped.
    pub fn modes(&self) -> io::Result<Modes> {
        Ok(Modes { file: self.0.try_clone()?, saved: Some(termios::tcgetattr(&self.0)?) })
    }

    /// Passes every key on as it is typed.
    pub fn raw(&self) -> io::Result<Modes> {
        self.change(Termios::make_raw)
    }

    /// Gets ready to read a line without blocking, and drops what was typed ahead.
    pub fn for_question(&self) -> io::Result<Modes> {
        rustix::io::ioctl_fionbio(&self.0, true)?;
        termios::tcflush(&self.0, QueueSelector::IFlush)?;
        self.change(|modes| {
            modes.local_modes |= LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG;
            modes.input_modes |= InputModes::ICRNL;
        })
    }

    fn change(&self, change: impl FnOnce(&mut Termios)) -> io::Result<Modes> {
        let mut guard = self.modes()?;
        let mut modes = termios::tcgetattr(&self.0)?;
        let before = (modes.local_modes, modes.input_modes, modes.output_modes);
        change(&mut modes);
        if before == (modes.local_modes, modes.input_modes, modes.output_modes) {
            // Another runcode may have set them, and may restore the true ones before we end.
            guard.keep();
        }
        termios::tcsetattr(&self.0, OptionalActions::Now, &modes)?;
        Ok(guard)
    }
}

/// Restores a terminal's modes when it is dropped.
pub struct Modes {
    file: File,
    saved: Option<Termios>,
}

impl Modes {
    /// Leaves the modes as they are.
    pub fn keep(&mut self) {
        self.saved = None;
    }
}

impl Drop for Modes {
    fn drop(&mut self) {
        if let Some(saved) = &self.saved {
            let _ = termios::tcsetattr(&self.file, OptionalActions::Now, saved);
        }
    }
}
