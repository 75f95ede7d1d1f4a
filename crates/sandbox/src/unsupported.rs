//! Systems with no sandbox.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::layout::Layout;
use crate::{Environment, Error, Helper, Launch, Spec};

/// Has no values, so nothing can be launched.
#[derive(Debug)]
pub enum Backend {}

impl Backend {
    pub fn new(_: &Spec, _: &Layout) -> Result<Self, Error> {
        Err(unavailable())
    }

    pub fn temporary(&self) -> PathBuf {
        match *self {}
    }

    pub fn wrap(&self, _: &Layout, _: bool, _: &[OsString], _: Environment) -> Launch {
        match *self {}
    }
}

pub fn check(_: &Environment, _: &Helper) -> Result<(), Error> {
    Err(unavailable())
}

fn unavailable() -> Error {
    let remedy = "there is one only on Linux and macOS. Use WSL 2, or turn the sandbox off";
    Error::Unavailable(remedy.to_owned())
}

/// Only Linux has a helper.
pub fn helper(_: &[OsString]) -> ExitCode {
    ExitCode::FAILURE
}
