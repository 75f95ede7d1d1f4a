//! The code that runs a fragment in Python, and that prepares a kernel.

use serde_json::{Value, json};

/// Lines of Python that put the text of each part in `SOURCES`. A part may not contain `'''`.
macro_rules! sources {
    ($($part:literal),+) => {
        concat!($("\nSOURCES[\"", $part, "\"] = r'''", include_str!(concat!($part, ".py")), "'''\n"),+)
    };
}

/// The parts that serve the workers of `multiprocessing`.
macro_rules! worker_sources {
    () => {
        sources!(
            "runcode_load",
            "runcode_pools",
            "runcode_receiving",
            "runcode_sending",
            "runcode_workers"
        )
    };
}

/// Has `compile_fragment`, `run`, `describe`, `print_error`, `enter_project` and `Figures`.
pub const FRAGMENT_DRIVER: (&str, &str) = (
    "runcode_fragment.py",
    concat!(
        include_str!("runcode_fragment.py"),
        sources!("runcode_copies", "runcode_figures", "runcode_project"),
        worker_sources!()
    ),
);

/// A cell that lets a kernel's spawned workers use what other cells define. It sets no variable.
///
/// Large values wait for the workers in `folder`, or else in a temporary folder of the kernel's own.
pub fn kernel_setup(folder: Option<&str>) -> String {
    let code = Value::from(concat!(
        worker_sources!(),
        "exec(SOURCES['runcode_load'])\n",
        "load_workers(SOURCES).start_in_kernel(folder)\n"
    ));
    let variables = json!({ "SOURCES": {}, "folder": folder.unwrap_or_default() });
    format!("__import__('builtins').exec({code}, {variables})")
}
