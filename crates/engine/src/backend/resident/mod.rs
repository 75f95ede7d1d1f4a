//! What sessions and kernels share. A resident is an interpreter that stays alive between runs.

pub(crate) mod code;
pub(crate) mod looks;
pub(crate) mod memory;
pub(crate) mod registry;
pub(crate) mod rules;
