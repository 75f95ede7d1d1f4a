//! Asking whether the editor may run some code in itself.

use std::sync::Arc;

use super::Engine;
use crate::backend::contract::Backend;
use crate::backend::in_editor::InEditorBackend;
use crate::base::error::Error;
use crate::model::caller::Caller;
use crate::model::request::{Display, Request};
use crate::pipeline::delivery::Delivery;
use crate::run::context::Context;
use crate::run::handle::Run;

/// The other fields are about a process.
const FIELDS: [&str; 6] = ["language", "include", "values", "display", "confirm", "dry_run"];

impl Engine {
    /// Takes the person's Lua or Vimscript through the gate, and runs nothing. Once the run has started,
    /// the editor is to run its plan's `in_editor`. It is not recorded.
    pub fn approve_for_editor(&self, request: Request, context: Context) -> Result<Run, Error> {
        if context.caller != Caller::User {
            return Err(Error::invalid("here", "is only for the person"));
        }
        let is_terminal = request.display == Some(Display::Terminal);
        if let Some(name) = request.field_beyond(&FIELDS).or(is_terminal.then(|| "display".into()))
        {
            return Err(Error::invalid(&name, "can't be used with here; use :RunCode"));
        }
        let mut checked = self.check(Request { timeout_ms: Some(0), ..request }, &context)?;
        checked.is_in_editor = true;
        InEditorBackend.check(&checked)?;
        let (delivery, run) = Delivery::accept(&self.pipeline, checked, context)?;
        self.spawn(delivery.run(Arc::new(InEditorBackend)));
        Ok(run)
    }
}
