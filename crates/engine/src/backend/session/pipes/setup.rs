//! What `Pipes` takes, on every system.

use std::sync::Arc;

use runcode_languages::session::Protocol;

use crate::os::workspace::TempFolder;

/// What is needed to make the pipes for an interpreter that is about to start.
#[cfg_attr(not(unix), allow(dead_code))]
pub struct Setup {
    pub protocol: Protocol,
    pub folder: Arc<TempFolder>,
    /// The name and text of each file that the driver needs in `folder`.
    pub files: Vec<(String, String)>,
    pub sandboxed: bool,
}
