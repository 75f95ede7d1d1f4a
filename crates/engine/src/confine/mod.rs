//! Puts a run in the sandbox, and reports what the sandbox noticed.
//!
//! The sandbox crate makes each run's mounts. This adds what runs share and what outlives them: an
//! agent's `/tmp`, the caches, and a loopback with the ways in and out of it.

#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) mod access;
mod caches;
pub(crate) mod confinement;
#[cfg_attr(target_os = "linux", path = "network/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "no_network.rs")]
mod network;
mod protected;
mod report;
pub(crate) mod sealed;
pub(crate) mod shared;
pub(crate) mod spare;
pub(crate) mod spec;
