//! Libraries that compile and run a [`crate::Fragment`] inside an interpreter, as a file's name and text.
//!
//! They remove from stack traces the frames of the files in their folder whose names begin with
//! `runcode_`.

pub use crate::languages::javascript::FRAGMENT_DRIVER as JAVASCRIPT;
pub use crate::languages::lua::FRAGMENT_DRIVER as LUA;
pub use crate::languages::python::FRAGMENT_DRIVER as PYTHON;
pub use crate::languages::python::kernel as python_kernel;
pub use crate::languages::python::kernel::setup as python_kernel_setup;
pub use crate::languages::r::kernel as r_kernel;
