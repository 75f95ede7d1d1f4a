//! Small helpers that the engine and its parts share. This is no public API.

pub mod deadline;
pub mod environment;
pub mod paths;
pub mod suggestion;
pub mod sync;
pub mod text;
