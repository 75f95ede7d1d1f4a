//! The tools that a model is given: their definitions, and calling them.

mod arguments;
mod background;
mod call;
mod definitions;
mod excerpt;
mod execute;
mod facts;
mod inspect;
mod list;
mod pictures;
mod read;
mod replier;
mod reply;
mod search;
mod text;
mod traces;

use runcode_base::text::title;
use serde_json::Value;

pub use self::call::Call;
pub(crate) use self::definitions::schema;
pub use self::definitions::{Tool, instructions, list, list_without_options};
use self::execute::execute;
pub use self::reply::{Content, Reply};
use crate::base::error::Error;
use crate::base::limits;
use crate::engine::Engine;
use crate::model::caller::Caller;
use crate::model::request::Kind;
use crate::run::context::Context;

impl Engine {
    /// The tools, with this engine's options.
    pub fn tools(&self) -> Vec<Tool> {
        list(&self.settings().options)
    }

    /// Calls a tool as an agent, whatever the context's caller, and returns at once. `on_reply`
    /// is called once, on the engine's thread; bad arguments are a reply too.
    pub fn call_tool(
        &self,
        name: &str,
        arguments: Value,
        mut context: Context,
        on_reply: impl FnOnce(Reply) + Send + 'static,
    ) -> Call {
        context.caller = Caller::Agent;
        let mut call = Call::default();
        let begun = check_lengths(&arguments).and_then(|()| match name {
            _ if !self.settings().options.tools.enabled => {
                Err(Error::Unavailable("the tools are turned off by tools.enabled".into()))
            }
            "executeCode" => execute(self, Kind::Code, arguments, context, &mut call),
            "executeCommand" => execute(self, Kind::Command, arguments, context, &mut call),
            "readOutput" => read::read_output(self, arguments, &call),
            "sendInput" => background::send_input(self, arguments, context, &mut call),
            "stopRun" => background::stop_run(self, arguments),
            "inspect" => inspect::inspect(self, arguments, context, &mut call),
            "listRuns" => list::list_runs(self, arguments),
            _ => Err(Error::Invalid(format!("there is no tool named {:?}", title(name)))),
        });
        self.spawn(async move {
            on_reply(match begun {
                Ok(reply) => reply.await,
                Err(error) => Reply::invalid(&error.to_string()),
            });
        });
        call
    }
}

/// Only a few arguments can be long. The error for another would quote all of it.
fn check_lengths(arguments: &Value) -> Result<(), Error> {
    let may_be_long =
        |name: &str| ["code", "command", "expression", "reason", "stdin", "text"].contains(&name);
    for (name, value) in arguments.as_object().into_iter().flatten() {
        let size = name.len().max(value.as_str().map_or(0, str::len));
        if size > limits::NAME && !may_be_long(name) {
            let problem = format!("is {size} bytes, and the limit is {}", limits::NAME);
            return Err(Error::invalid(&title(name), problem));
        }
    }
    Ok(())
}
