//! How every resident behaves: what it refuses, how long it gets, and what is said when it is lost.

use std::time::Duration;

use crate::base::error::Error;
use crate::model::checked::CheckedRequest;
use crate::model::result::RunResult;

/// How long a kernel's code has to act on the first interrupt, and on the second. Then it is killed.
pub const INTERRUPT_TIMEOUTS: [Duration; 2] = [Duration::from_millis(1000); 2];
/// The least time that an interpreter gets to start, and to take up a run.
pub const START_TIME: Duration = Duration::from_secs(60);

/// Refuses what no session or kernel can do.
pub fn check_resident(checked: &CheckedRequest) -> Result<(), Error> {
    let destination = checked.destination.name();
    if let Some(field) = checked.field_for_new_process() {
        return Err(Error::invalid(field, format!("needs a new process; leave out {destination}")));
    }
    check_system(checked)?;
    if checked.is_terminal() {
        let problem = "can't be used with the terminal display: it runs on pipes";
        return Err(Error::invalid(destination, problem));
    }
    Ok(())
}

/// The engine can speak to a live interpreter only on Unix.
pub fn check_system(checked: &CheckedRequest) -> Result<(), Error> {
    if cfg!(unix) {
        return Ok(());
    }
    Err(Error::invalid(checked.destination.name(), "is not supported on this system"))
}

/// Adds to a result that its interpreter has gone, in the way that `how` describes.
pub fn report_lost(result: &mut RunResult, how: &str) {
    let lost = format!("{how}, so its state was lost and the next run starts a new one");
    match &mut result.message {
        Some(message) => *message = format!("{message}; {lost}"),
        None => {
            result.warnings.push(lost.clone());
            result.message = Some(lost);
        }
    }
}
