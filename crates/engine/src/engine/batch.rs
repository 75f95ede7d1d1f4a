//! Running a document's cells.

use super::Engine;
use crate::base::error::Error;
use crate::base::limits;
use crate::gate::batch::Member;
use crate::model::request::{Request, Stdin};
use crate::pipeline::delivery::Delivery;
use crate::run::context::Context;
use crate::run::handle::Run;

impl Engine {
    /// Sends requests on their way behind one prompt, and returns at once. Each is a run of its own.
    /// They run one after another, and those after one that does not succeed are cancelled.
    ///
    /// In a session nothing is taken from a cell's buffer, as the cells before it have run there.
    pub fn submit_all(&self, requests: Vec<(Request, Context)>) -> Result<Vec<Run>, Error> {
        let members = Member::all(requests.len());
        if requests.len() > limits::CELLS {
            let problem =
                format!("has {} cells, and the limit is {}", requests.len(), limits::CELLS);
            return Err(Error::invalid("code", problem));
        }
        let mut checked_requests = Vec::new();
        for (request, context) in requests {
            // The prompt has no row for what only one of the cells gets.
            if matches!(request.stdin, Some(Stdin::Text(_))) || !request.permissions.is_empty() {
                let field = if request.permissions.is_empty() { "stdin" } else { "permissions" };
                return Err(Error::invalid(field, "is for one run; run that cell by itself"));
            }
            let mut checked = self.check(request, &context)?;
            checked.is_in_batch = true;
            let backend = self.backends.choose(&checked.destination);
            backend.check(&checked)?;
            checked_requests.push((checked, context, backend));
        }
        let mut accepted = Vec::new();
        for ((checked, context, backend), member) in checked_requests.into_iter().zip(members) {
            let (mut delivery, run) = Delivery::accept(&self.pipeline, checked, context)?;
            delivery.member = Some(member);
            accepted.push((delivery, run, backend));
        }
        let start = |(delivery, run, backend): (Delivery, Run, _)| {
            self.spawn(delivery.run(backend));
            run
        };
        Ok(accepted.into_iter().map(start).collect())
    }
}
