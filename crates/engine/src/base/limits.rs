//! The limits on what a caller may ask for. Past one, it is refused at once.

/// The bytes of a request's code, command or script, and of the buffer that it comes from.
pub const TEXT: usize = 8 << 20;
/// The bytes of a request's `stdin`.
pub const STDIN: usize = 64 << 20;
/// The bytes of a request's `env`, which the system would refuse soon after.
pub const ENV: usize = 1 << 20;
/// The bytes of a request's `args`, and likewise of its `call` and its `values`.
pub const ARGS: usize = 1 << 20;
/// The bytes of a name: a language, a session, a kernel, a target or a folder.
pub const NAME: usize = 4096;
/// The hosts of a request's `permissions`, and likewise its paths.
pub const PERMISSIONS: usize = 32;
/// The characters of a reason that are kept, whether a request's or a refusal's.
pub const REASON: usize = 300;
/// The bytes written to a run that its program has not read yet.
pub const UNREAD_INPUT: usize = 16 << 20;
/// Runs that are asking, queued, running or have left something behind, and live interpreters.
pub const LIVE_RUNS: usize = 4096;
/// Live interpreters, and likewise kernels.
pub const SESSIONS: usize = 64;
/// The statements of a script.
pub const STATEMENTS: usize = 50_000;
/// Prompts that wait for an answer, so that a client in a loop cannot bury the person.
pub const PROMPTS: usize = 100;
/// The cells behind one prompt.
pub const CELLS: usize = 1000;

/// How many programs run at once. Later ones queue, so that the editor keeps descriptors to spare.
pub(crate) fn running() -> usize {
    const DESCRIPTORS_PER_RUN: u64 = 6;
    const SPARE: u64 = 128;
    #[cfg(unix)]
    let descriptors = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(not(unix))]
    let descriptors = None::<u64>;
    (descriptors.unwrap_or(u64::MAX).saturating_sub(SPARE) / DESCRIPTORS_PER_RUN).clamp(8, 1024)
        as usize
}
/// The timeout of a watched run in milliseconds, and the longest that a request may ask for.
pub const WATCH_MS: u64 = 3000;
/// See [`WATCH_MS`].
pub const MAX_WATCH_MS: u64 = 30_000;
/// The memory of a watched run, in MiB.
pub const WATCH_MEMORY_MB: u64 = 1024;
