//! Launches an interpreter on a target.

use std::sync::Arc;

use runcode_base::text::random_name;
use runcode_languages::Program;
use tokio_util::sync::CancellationToken;

use super::orders::{FarLink, Orders};
use crate::backend::session::channel::Channel;
use crate::backend::session::driver::DriverProcess;
use crate::backend::session::link::Control;
use crate::backend::session::marked_replies::MarkedReplies;
use crate::backend::session::program::{far_program, protocol_of};
use crate::backend::session::start::Started;
use crate::backend::target::backend::TargetBackend;
use crate::backend::target::conversation::converse;
use crate::backend::target::route::Route;
use crate::backend::target::upload::upload_script;
use crate::confine::confinement::Confinement;
use crate::gate::Approved;
use crate::model::not_run::NotRun;
use crate::process::inputs::Inputs;
use crate::process::outputs::Outputs;
use crate::run::task::Task;

const RELAY: (&str, &str) = ("runcode_relay.sh", include_str!("relay.sh"));
/// An interrupt has far to go, and may wait behind output that is on its way.
const INTERRUPT_WAITS_MS: &[u64] = &[3000, 5000];

/// An interpreter that outlives the run, until `ended` is cancelled.
pub async fn start_far(
    target: &TargetBackend,
    ended: CancellationToken,
    approved: &Approved,
    task: &mut Task,
) -> Result<Started, NotRun> {
    let checked = &approved.checked;
    let route = Route::new(&target.name, checked).map_err(NotRun::failed)?;
    let connection = target.connect(&route, approved, task).await?;
    let (dir, mark) = (connection.remote.folder.clone(), random_name());
    let replies = MarkedReplies::new(&mark, connection.has_errors);
    let program = behind_relay(far_program(checked, &dir)?, &dir, &mark);
    // Each run enters its own folder, and a relative one starts from where the target's shell does.
    let upload = upload_script(checked, None, &program, &connection.remote);
    let (process, _) = converse(connection, upload, Arc::clone(&task.workspace));

    let orders = Orders::to(process.stdin.unwrap_or_else(|| Box::new(tokio::io::sink())));
    let link = FarLink::new(orders.clone(), Arc::clone(&replies.extras));
    let errors = process.stderr.map(|errors| replies.take_from(errors));
    let outputs = Outputs::new(replies.take_from(process.stdout), errors);
    let control = Control { requests: Box::new(orders), replies: Box::new(replies) };
    let mut protocol = protocol_of(checked);
    protocol.shares_outputs = true;
    protocol.interrupt_waits_ms = INTERRUPT_WAITS_MS;
    let channel = Channel::new(Box::new(link), control, dir, mark);
    let driver = DriverProcess::new(protocol, channel, process.tree, None, ended);
    Ok(Started::greeting(driver, outputs, Inputs::default(), Confinement::default(), true))
}

fn behind_relay(mut program: Program, dir: &str, mark: &str) -> Program {
    program.files.push((RELAY.0.into(), RELAY.1.into()));
    program.run.splice(..0, ["sh".to_owned(), format!("{dir}/{}", RELAY.0), dir.to_owned()]);
    program.env.push(("RUNCODE_MARK".into(), mark.into()));
    program
}
