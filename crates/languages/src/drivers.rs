//! Libraries that compile and run a [`crate::Fragment`] inside an interpreter, as a file's name and text.
//!
//! They keep out of stack traces the frames of files beside them whose names begin with `runcode_`.

/// The name and the text of a file in `drivers/`.
macro_rules! driver {
    ($name:literal) => {
        ($name, include_str!(concat!("../drivers/", $name)))
    };
}
pub(crate) use driver;

/// Has `compile_fragment`, `run`, `describe`, `print_error`, `enter_project` and `Figures`.
pub const PYTHON: (&str, &str) = driver!("runcode_fragment.py");
/// Has `run`, `compileScript`, `describe`, `printError`, `hideWrapperFrames` and `unbuffer`.
pub const JAVASCRIPT: (&str, &str) = driver!("runcode_fragment.cjs");
/// Has `compile`, `run`, `use_stdout` and `enter_project`.
pub const LUA: (&str, &str) = driver!("runcode_fragment.lua");
