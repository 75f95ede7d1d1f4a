//! The code that runs a fragment in Python, and that a kernel is given.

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
        sources!("runcode_copies", "runcode_figures", "runcode_program", "runcode_project"),
        sources!("runcode_instrument", "runcode_locals", "runcode_previews", "runcode_tracer"),
        worker_sources!()
    ),
);

/// Code that loads the modules that a kernel needs. It takes the variables `SOURCES` and `folder`.
pub const KERNEL_SETUP: &str = concat!(
    worker_sources!(),
    sources!(
        "runcode_kernel",
        "runcode_look",
        "runcode_previews",
        "runcode_project",
        "runcode_tables"
    ),
    "exec(SOURCES['runcode_load'])\n",
    "load_workers(SOURCES).start_in_kernel(folder)\n",
    "load(SOURCES, 'runcode_project', 'runcode_kernel', 'runcode_previews', 'runcode_tables', 'runcode_look')\n",
);
