//! One program, from its launch to its result. Every backend builds on this.

pub(crate) mod artifacts;
pub(crate) mod ending;
pub(crate) mod inputs;
pub(crate) mod outcome;
pub(crate) mod outputs;
pub(crate) mod start;
pub(crate) mod traces;
mod virtualenv;
pub(crate) mod watch;
