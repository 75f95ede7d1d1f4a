//! The limits on memory and processes that a run is held to.

use crate::base::limits::WATCH_MEMORY_MB;
use crate::model::caller::Caller;
use crate::model::options::LimitOptions;
use crate::model::plan::Plan;
use crate::os::launch::Limits;

/// A build on 256 cores has about a thousand.
const DEFAULT_PROCESSES: u64 = 4096;
const WATCH_PROCESSES: u64 = 64;

/// An agent's runs and sandboxed ones have limits.
pub(crate) fn for_plan(plan: &Plan, options: &LimitOptions) -> Limits {
    if plan.caller == Caller::User && !plan.sandbox {
        return Limits::default();
    }
    let memory_mb = options.memory_mb.or_else(|| Some((machine_memory()? >> 20) / 4 * 3));
    let processes = options.processes.unwrap_or(DEFAULT_PROCESSES);
    let at_most = |limit: Option<u64>, if_watched: u64| {
        limit.filter(|it| *it > 0).into_iter().chain(plan.watch.then_some(if_watched)).min()
    };
    Limits {
        memory_mb: at_most(memory_mb, WATCH_MEMORY_MB),
        processes: at_most(Some(processes), WATCH_PROCESSES),
    }
}

/// In bytes.
#[cfg(unix)]
fn machine_memory() -> Option<u64> {
    // SAFETY: the call takes no pointer, and only reads a figure of the system's.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    u64::try_from(pages).ok()?.checked_mul(rustix::param::page_size() as u64)
}

#[cfg(not(unix))]
fn machine_memory() -> Option<u64> {
    None
}
