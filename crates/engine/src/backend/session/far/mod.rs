//! A session's interpreter on a target.
//!
//! To the target it is one long run of `relay.sh`, which takes the orders that `orders` writes. The
//! interpreter's runs share its outputs, and its replies travel in those.

mod orders;
pub(super) mod start;
