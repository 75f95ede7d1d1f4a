//! Stands in for the pipes on a system that has no live interpreters.

use std::io;
use std::sync::Arc;

use super::setup::Setup;
use crate::backend::session::link::{Control, Link, Streams};
use crate::model::result::RunResult;
use crate::os::launch::Launch;
use crate::os::workspace::Workspace;

/// No value of this type exists.
pub enum Pipes {}

impl Pipes {
    pub fn open(_: Setup) -> io::Result<(Self, Control)> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn attach(&mut self, _: &mut Launch) {}
}

impl Link for Pipes {
    fn streams(&mut self, _: bool) -> io::Result<Streams> {
        match *self {}
    }

    fn write_file(&self, _: &str, _: &str) -> io::Result<()> {
        match *self {}
    }

    fn collect(&mut self, _: &Arc<Workspace>, _: &mut RunResult) {}
}
