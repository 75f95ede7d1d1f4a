//! The `runcode-supervisor` binary.

fn main() -> std::process::ExitCode {
    runcode_supervisor::main(&std::env::args_os().skip(1).collect::<Vec<_>>())
}
