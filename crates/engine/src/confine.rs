//! Where the engine meets the sandbox.

use crate::order::Order;
use crate::pipeline::Task;
use crate::plan::Prepared;

/// Says, before anyone is asked, why a plan that must be confined can't be.
pub(crate) async fn check(_: &Order, prepared: &Prepared, _: &Task) -> Result<(), String> {
    if prepared.plan.sandbox { Err("denied: no sandbox is available".into()) } else { Ok(()) }
}
