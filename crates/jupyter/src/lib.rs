//! Finds Jupyter kernels, and speaks their wire protocol. It starts no process, and is no public API.
#![allow(missing_docs)]

pub mod connection;
pub mod display;
mod json;
pub mod message;
pub mod spec;
pub mod wire;
mod zmtp;
