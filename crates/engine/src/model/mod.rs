//! Requests, options, plans and results: data, and the checks on it.

pub(crate) mod approval;
pub(crate) mod caller;
pub(crate) mod checked;
pub(crate) mod destination;
pub(crate) mod event;
pub mod fields;
pub(crate) mod grant;
pub(crate) mod inspect;
pub(crate) mod json_schema;
pub(crate) mod not_run;
pub(crate) mod options;
pub(crate) mod permissions;
pub(crate) mod plan;
pub(crate) mod request;
pub(crate) mod result;
pub(crate) mod settings;
mod shapes;
mod usage;
