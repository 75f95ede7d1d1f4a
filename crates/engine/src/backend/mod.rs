//! The places where a plan can run: one backend for each [`Destination`].

pub(crate) mod contract;
pub(crate) mod in_editor;
mod input;
pub(crate) mod kernel;
mod marked;
mod one_off;
mod resident;
mod script;
mod session;
mod target;
pub(crate) mod watched;

use std::sync::Arc;

use self::contract::AnyBackend;
use self::input::InputBackend;
use self::kernel::backend::KernelBackend;
use self::kernel::live::Kernel;
use self::one_off::OneOffBackend;
use self::resident::registry::Registry;
use self::script::ScriptBackend;
use self::session::backend::{FarSessionBackend, SessionBackend};
use self::session::interpreter::Interpreter;
use self::target::backend::TargetBackend;
use self::target::master::Masters;
use crate::model::destination::Destination;

/// What the backends keep from one run to the next.
#[derive(Default)]
pub(crate) struct Backends {
    interpreters: Arc<Registry<Interpreter>>,
    kernels: Arc<Registry<Kernel>>,
    masters: Arc<Masters>,
}

impl Backends {
    /// The backend for one request.
    pub fn choose(&self, destination: &Destination) -> Arc<dyn AnyBackend> {
        let target = |name| TargetBackend { name, masters: Arc::clone(&self.masters) };
        let session = |name, target| SessionBackend {
            name,
            target,
            registry: Arc::clone(&self.interpreters),
        };
        match destination.clone() {
            Destination::Process => Arc::new(OneOffBackend),
            Destination::Script => Arc::new(ScriptBackend),
            Destination::Session(name) => Arc::new(session(name, None)),
            Destination::FarSession { name, target: far } => {
                Arc::new(FarSessionBackend(session(name, Some(target(far)))))
            }
            Destination::Kernel(name) => {
                Arc::new(KernelBackend { name, registry: Arc::clone(&self.kernels) })
            }
            Destination::Target(name) => Arc::new(target(name)),
            Destination::Input(input) => Arc::new(InputBackend(input)),
        }
    }
}
