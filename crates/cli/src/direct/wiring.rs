//! How the program's streams are joined to ours.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::Arc;

use runcode_engine::launch::{Launch, LaunchError, Process};
use runcode_engine::{BoxFuture, Launcher, Request, Supervisor};

use crate::executor::Control;
use crate::terminal::{Modes, Terminal};

/// Where the program's standard input comes from.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    #[default]
    None,
    /// We read ours, or the keyboard, and pass it on.
    Copied,
    /// It inherits our descriptor, so what it does not read stays for the next reader.
    Inherited,
}

#[derive(Default)]
pub struct Wiring {
    /// Our terminal, if the program is to have a terminal of its own that is shown there.
    pub terminal: Option<Terminal>,
    pub input: Input,
    /// Our standard input is the keyboard.
    pub input_is_keyboard: bool,
    /// If the program shares our terminal, the modes from before it could change them.
    pub modes: Option<Modes>,
    /// What gets the copied input in the program's place.
    pub reader: Option<Arc<dyn Control>>,
    /// As in [`Launch`].
    merged_errors: Option<bool>,
}

/// What the wiring depends on, apart from the request and our streams.
pub struct Circumstances {
    pub json: bool,
    /// The code was read from our standard input.
    pub input_was_read: bool,
    /// This process starts the program, outside any sandbox.
    pub is_unconfined_child: bool,
}

impl Wiring {
    pub fn choose(request: &Request, circumstances: Circumstances) -> Self {
        if request.dry_run {
            return Self::default();
        }
        let Circumstances { json, input_was_read, is_unconfined_child } = circumstances;
        let is_one_off =
            request.session.is_none() && request.kernel.is_none() && request.target.is_none();
        // A confined program could reopen a descriptor of ours with more rights than it should have.
        let may_inherit = is_unconfined_child && is_one_off && cfg!(unix);
        // Errors of code have to stay on their usual stream, where their line numbers are corrected.
        let may_reroute_errors = may_inherit && request.command.is_some() && !json;

        let terminal = Terminal::open();
        let input_is_keyboard = io::stdin().is_terminal();
        let in_background = input_is_keyboard && terminal.is_none() && cfg!(unix);
        let has_input = !(input_was_read || in_background || input_has_ended());

        let output_suits_terminal = is_one_off && !json && io::stdout().is_terminal();
        let input_suits_terminal = input_is_keyboard || may_inherit;
        let errors_suit_terminal = io::stderr().is_terminal() || may_reroute_errors;
        let terminal = terminal
            .filter(|_| output_suits_terminal && input_suits_terminal && errors_suit_terminal);

        let input = match terminal {
            Some(_) if input_is_keyboard => Input::Copied,
            Some(_) => Input::Inherited,
            None if !has_input => Input::None,
            None if may_inherit => Input::Inherited,
            None => Input::Copied,
        };
        let merged_errors = may_reroute_errors.then(|| match terminal {
            Some(_) => io::stderr().is_terminal(),
            // After 2>&1 the two must keep their order.
            None => outputs_are_one(),
        });
        let shares_keyboard = input == Input::Inherited && input_is_keyboard;
        let shared_terminal = shares_keyboard.then(Terminal::open).flatten();
        let modes = shared_terminal.and_then(|terminal| terminal.modes().ok());
        Self { terminal, input, input_is_keyboard, modes, reader: None, merged_errors }
    }

    /// Pipes for the output, and no input unless there is a reader for it.
    pub fn copying_to(reader: Option<Arc<dyn Control>>) -> Self {
        let input = if reader.is_some() { Input::Copied } else { Input::None };
        Self { input, reader, ..Self::default() }
    }

    pub fn launcher(&self, supervisor: Supervisor) -> impl Launcher {
        let inherits_input = self.input == Input::Inherited;
        WiredLauncher { supervisor, inherits_input, merged_errors: self.merged_errors }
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

/// Whether our standard output and error are the same file.
fn outputs_are_one() -> bool {
    #[cfg(unix)]
    if let (Ok(out), Ok(err)) = (rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())) {
        return (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino) && out.st_ino != 0;
    }
    false
}

/// Starts programs as the wiring says.
struct WiredLauncher {
    supervisor: Supervisor,
    inherits_input: bool,
    merged_errors: Option<bool>,
}

impl Launcher for WiredLauncher {
    fn launch(&self, mut launch: Launch) -> BoxFuture<'_, Result<Process, LaunchError>> {
        Box::pin(async move {
            launch.merged_errors = self.merged_errors;
            if self.inherits_input && (launch.piped_input || launch.terminal.is_some()) {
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
