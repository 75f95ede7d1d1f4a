//! Finding bubblewrap, and trying whether it works here.

use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rustix::fs::Access;

use crate::{Environment, Error, Helper, layout};

const PATIENCE: Duration = Duration::from_secs(10);

const INSTALL: &str = "bwrap is not on PATH. Install bubblewrap with your package manager, \
    such as `apt install bubblewrap`";
const ENABLE: &str = "It needs unprivileged user namespaces: allow them with the sysctls \
    user.max_user_namespaces and kernel.unprivileged_userns_clone, an AppArmor profile for bwrap \
    on Ubuntu, or the container's security options";

/// The bubblewrap that last worked. A failure is tried again, as the person may have mended it.
static WORKING: Mutex<Option<PathBuf>> = Mutex::new(None);

pub fn find(env: &Environment, trusted: impl Fn(&Path) -> bool) -> Result<PathBuf, Error> {
    let runs = |path: &Path| path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok();
    layout::search_path(env)
        .map(|folder| folder.join("bwrap"))
        .find(|path| runs(path) && trusted(path))
        .ok_or_else(|| Error::Unavailable(INSTALL.to_owned()))
}

pub fn once(bwrap: &Path, helper: &Helper) -> Result<(), Error> {
    let working = || WORKING.lock().unwrap_or_else(PoisonError::into_inner);
    if working().as_deref() != Some(bwrap) {
        run(bwrap, helper)?;
        *working() = Some(bwrap.to_owned());
    }
    Ok(())
}

/// Sets up a whole sandbox, with no program in it.
fn run(bwrap: &Path, helper: &Helper) -> Result<(), Error> {
    attempt(bwrap, helper).map_err(|problem| {
        Error::Unavailable(format!("bubblewrap ({}) failed: {problem}. {ENABLE}", bwrap.display()))
    })
}

fn attempt(bwrap: &Path, helper: &Helper) -> io::Result<()> {
    let line = super::command(bwrap, helper, Vec::new(), &[]);
    // A socket, because reading one can time out.
    let (errors, stderr) = UnixStream::pair()?;
    errors.set_read_timeout(Some(PATIENCE))?;
    let mut child = Command::new(bwrap)
        .args(&line[1..])
        .env_clear()
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(OwnedFd::from(stderr))
        .spawn()?;
    let mut said = Vec::new();
    if errors.take(4096).read_to_end(&mut said).is_err() {
        child.kill()?;
    }
    if child.wait()?.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&said);
    Err(io::Error::other(said.lines().next().unwrap_or("no answer").trim_end_matches('.')))
}
