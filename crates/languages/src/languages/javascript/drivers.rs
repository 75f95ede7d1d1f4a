//! The files that run a fragment in Node.

use crate::spec::driver;

/// A driver with its parts, as one file. The driver's `part` function runs them.
macro_rules! bundle {
    ($name:literal: $($part:literal),+) => {
        ($name, concat!(
            include_str!($name),
            $("\nparts[\"", $part, "\"] = (module) => {\n", include_str!($part), "};\n"),+
        ))
    };
}

/// Has `run`, `compileScript`, `describe`, `printError`, `hideWrapperFrames` and `unbuffer`.
pub const FRAGMENT_DRIVER: (&str, &str) = bundle!(
    "runcode_fragment.cjs":
    "runcode_compilers.cjs", "runcode_copies.cjs", "runcode_lower.cjs", "runcode_modules.cjs",
    "runcode_node_test.cjs", "runcode_output.cjs", "runcode_plain.cjs", "runcode_previews.cjs",
    "runcode_resolve.cjs", "runcode_tracer.cjs", "runcode_traces.cjs", "runcode_tsconfig.cjs"
);

pub const ONE_OFF: &[(&str, &str)] = &[driver!("runcode_main.cjs"), FRAGMENT_DRIVER];
