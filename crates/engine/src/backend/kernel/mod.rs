//! Jupyter kernels, as sessions: started from a spec, or attached to by a connection file.

pub(super) mod backend;
mod bash;
mod cell;
mod choice;
pub(super) mod live;
mod output;
mod questions;
mod settings;
mod traceback;
