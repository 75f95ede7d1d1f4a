//! Running a buffer while it is being typed.

use std::sync::Arc;

use super::Engine;
use crate::backend::watched::{Watch, WatchBackend};
use crate::base::error::Error;
use crate::base::limits;
use crate::model::caller::Caller;
use crate::model::request::Request;
use crate::pipeline::delivery::Delivery;
use crate::run::context::Context;
use crate::run::handle::Run;

/// The other fields would widen the sandbox, or need a person at the keyboard.
const FIELDS: [&str; 7] = ["language", "cwd", "env", "args", "timeout_ms", "confirm", "dry_run"];

impl Engine {
    /// Sends the person's code on its way as a traced run that may be half written. It is confined with
    /// the project read-only and no network, has short limits, and is not recorded.
    ///
    /// Its prompt asks for all runs of the watch, so give the later ones `confirm: false`.
    pub fn watch(&self, watch: &Watch, request: Request, context: Context) -> Result<Run, Error> {
        if context.caller != Caller::User {
            return Err(Error::invalid("watch", "is only for the person"));
        }
        if let Some(name) = request.field_beyond(&FIELDS) {
            return Err(Error::invalid(&name, "can't be used with watch; use :RunCode trace"));
        }
        if request.timeout_ms.is_some_and(|ms| ms == 0 || ms > limits::MAX_WATCH_MS) {
            let problem = format!("must be from 1 to {} with watch", limits::MAX_WATCH_MS);
            return Err(Error::invalid("timeout_ms", problem));
        }
        let request = Request {
            trace: true,
            test: Some(false),
            sandbox: Some(true),
            timeout_ms: request.timeout_ms.or(Some(limits::WATCH_MS)),
            ..request
        };
        let mut checked = self.check(request, &context)?;
        checked.is_watched = true;
        let (delivery, run) = Delivery::accept(&self.pipeline, checked, context)?;
        self.spawn(delivery.run(Arc::new(WatchBackend(Arc::downgrade(&watch.next)))));
        Ok(run)
    }
}
