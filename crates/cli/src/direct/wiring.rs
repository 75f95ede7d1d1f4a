//! How the program's streams are joined to ours.

use std::io::{self, IsTerminal};
use std::path::Path;

use runcode_engine::launch::{Launch, LaunchError, Process};
use runcode_engine::{BoxFuture, Launcher, Request, Supervisor};

use crate::terminal::{Modes, Terminal};

/// Where the program's standard input comes from.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    #[default]
    None,
    /// We read ours, or the keyboard, and pass it on.
    Copied,
    /// It gets our very descriptor, and so takes only what it reads.
    Inherited,
}

#[derive(Default)]
pub struct Wiring {
    /// Ours, if the program is to have a terminal of its own.
    pub terminal: Option<Terminal>,
    pub input: Input,
    /// Our standard input is the keyboard.
    pub is_typed: bool,
    /// Those of a keyboard that the program shares, from before it could change them.
    pub modes: Option<Modes>,
    merged_errors: Option<bool>,
}

impl Wiring {
    /// `is_ours` says that the program is a child of this process, outside any sandbox. Only such
    /// a one may have a descriptor of ours, which could be opened anew with other rights.
    pub fn choose(request: &Request, json: bool, took_stdin: bool, is_ours: bool) -> Self {
        if request.dry_run {
            return Self::default();
        }
        let is_one_off = [&request.session, &request.kernel, &request.target]
            .iter()
            .all(|field| field.is_none());
        let is_ours = is_ours && is_one_off && cfg!(unix);
        // Errors in code are rewritten to its true lines, which only works on the usual stream.
        let splits_freely = is_ours && request.command.is_some() && !json;

        let terminal = Terminal::open();
        let is_typed = io::stdin().is_terminal();
        let in_background = is_typed && terminal.is_none() && cfg!(unix);
        let has_input = !(took_stdin || in_background || input_has_ended());
        let terminal = terminal.filter(|_| {
            (is_one_off && !json && io::stdout().is_terminal())
                && (is_typed || is_ours)
                && (io::stderr().is_terminal() || splits_freely)
        });
        let input = match terminal {
            Some(_) if is_typed => Input::Copied,
            Some(_) => Input::Inherited,
            None if !has_input => Input::None,
            None if is_ours => Input::Inherited,
            None => Input::Copied,
        };
        let merged_errors = splits_freely.then(|| match terminal {
            Some(_) => io::stderr().is_terminal(),
            // After 2>&1 the two must keep their order.
            None => outputs_are_one(),
        });
        let shared = (input == Input::Inherited && is_typed).then(Terminal::open).flatten();
        let modes = shared.and_then(|terminal| terminal.modes().ok());
        Self { terminal, input, is_typed, modes, merged_errors }
    }

    pub fn launcher(&self, supervisor: Supervisor) -> impl Launcher {
        let inherits = self.input == Input::Inherited;
        Wired { supervisor, inherits, merged_errors: self.merged_errors }
    }
}

/// Whether our input is /dev/null, or a pipe that was closed with nothing in it.
#[cfg(unix)]
fn input_has_ended() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec};
    use rustix::fs::{FileType, fstat, stat};

    let Ok(input) = fstat(io::stdin()) else { return true };
    if FileType::from_raw_mode(input.st_mode) == FileType::CharacterDevice {
        return stat("/dev/null").is_ok_and(|null| null.st_rdev == input.st_rdev);
    }
    let mut watched = [PollFd::from_borrowed_fd(rustix::stdio::stdin(), PollFlags::IN)];
    rustix::event::poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().contains(PollFlags::HUP)
        && rustix::io::ioctl_fionread(io::stdin()) == Ok(0)
}

#[cfg(not(unix))]
fn input_has_ended() -> bool {
    false
}

fn outputs_are_one() -> bool {
    #[cfg(unix)]
    if let (Ok(out), Ok(err)) = (rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())) {
        return (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino) && out.st_ino != 0;
    }
    false
}

/// Starts programs as the wiring says.
struct Wired {
    supervisor: Supervisor,
    inherits: bool,
    merged_errors: Option<bool>,
}

impl Launcher for Wired {
    fn launch(&self, mut launch: Launch) -> BoxFuture<'_, Result<Process, LaunchError>> {
        Box::pin(async move {
            launch.merged_errors = self.merged_errors;
            if self.inherits && (launch.piped_input || launch.terminal.is_some()) {
                #[cfg(unix)]
                launch.input.replace(rustix::stdio::stdin().try_clone_to_owned()?);
            }
            self.supervisor.launch(launch).await
        })
    }

    fn guard_folder(&self, folder: &Path) -> io::Result<Box<dyn Send>> {
        self.supervisor.guard_folder(folder)
    }

    fn helper(&self) -> Option<runcode_sandbox::Helper> {
        self.supervisor.helper()
    }
}
