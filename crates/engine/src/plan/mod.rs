//! From a request to exactly what will run.

pub(crate) mod environment;
pub(crate) mod shell;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use runcode_languages::{Include, Program, Report, Shell, Site};
use serde::{Deserialize, Serialize};

pub(crate) use self::environment::{ON_PIPES, find_program};
use crate::engine::Shared;
use crate::order::{InputFor, Order};
use crate::workspace::{Folder, Workspace};
use crate::{Caller, Env, Host, Kind, Stdin, limits};

/// What the prompt shows, and what then runs.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    /// Who asks.
    pub caller: Caller,
    /// What sort of text it is.
    pub kind: Kind,
    /// The language's own name, or the shell's.
    pub language: String,
    /// The text as it was asked for.
    pub code: String,
    /// The text that runs, with any imports and scaffolding.
    pub source: String,
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// The command that must succeed first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compile: Option<Vec<String>>,
    /// The working folder.
    pub cwd: String,
    /// The variables that the request adds.
    pub env: BTreeMap<String, String>,
    /// The input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<Stdin>,
    /// 0 is none.
    pub timeout_ms: u64,
    /// It runs in the sandbox.
    pub sandbox: bool,
    /// It should run in the sandbox, and will not.
    pub leaves_sandbox: bool,
    /// It can be undone.
    pub snapshot: bool,
    /// The live interpreter that it enters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// That interpreter is running already.
    pub session_live: bool,
    /// The Jupyter kernel that it enters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    /// The machine that it runs on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The command that connects to that machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connection: Option<Vec<String>>,
    /// Set when `source` is input, to be typed into this run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_for: Option<u64>,
    /// What the code takes from the buffer around it.
    #[serde(default)]
    pub include: Include,
    /// Where the source's lines come from, what is missing, and which test runner is used.
    #[serde(default)]
    pub report: Report,
    /// A sentence for each name that the report has as missing.
    #[serde(default)]
    pub missing_sentences: Vec<String>,
}

/// How a plan is carried out.
pub(crate) enum Work {
    /// By a new process on this machine.
    OneOff(Program),
    /// By a new process on another machine.
    Remote(crate::remote::Route),
    /// By a live interpreter, or a script's own shell.
    Live(Arc<crate::session::Entry>),
    /// By a Jupyter kernel.
    Kernel(Arc<crate::kernel::Choice>),
    /// By typing it into another run.
    Input(InputFor),
}

/// A plan with all that it takes to run it. Making one changes nothing on disk.
pub(crate) struct Prepared {
    pub plan: Arc<Plan>,
    pub work: Work,
    /// The program's whole environment.
    pub env: Env,
    pub folder: Folder,
    /// Set when the source is shell text, which the rules can judge.
    pub shell: Option<Shell>,
}

/// An error is a message for the person.
pub(crate) fn prepare(
    order: &Order,
    shared: &Shared,
    workspace: &Arc<Workspace>,
) -> Result<Prepared, String> {
    let folder = workspace.folder();
    // An interpreter makes its own when it starts, and copying one is much of a warm run's time.
    let is_live = order.request.session.is_some() || order.kind == Kind::Script;
    let mut env = if is_live { Env::new() } else { environment::for_run(order) };
    let mut plan = outline(order);
    let (work, shell) = match &order.input_for {
        Some(input) => {
            plan = Plan {
                code: plan.code,
                source: plan.source,
                stdin: None,
                snapshot: false,
                report: Report::default(),
                input_for: Some(input.run.id()),
                ..Plan::clone(&input.plan)
            };
            (Work::Input(input.clone()), Some(Shell::Posix))
        }
        None if order.request.target.is_some() => {
            let (route, shell) = crate::remote::prepare(order, &mut plan)?;
            (Work::Remote(route), shell)
        }
        None if plan.kernel.is_some() => {
            let (choice, shell) =
                crate::kernel::prepare(order, shared, (folder.path(), &env), &mut plan)?;
            (Work::Kernel(Arc::new(choice)), shell)
        }
        None if is_live => {
            let (entry, shell) =
                crate::session::plan::prepare(order, shared, folder.path(), &mut plan)?;
            (Work::Live(Arc::new(entry)), shell)
        }
        None => {
            let site = site(order, &shared.host, (folder.path(), &env), plan.sandbox);
            let (mut program, shell) = program_for(order, &site, &mut plan)?;
            env.extend(program.env.drain(..).map(|(name, value)| (name.into(), value)));
            for argv in program.compile.iter_mut().chain([&mut program.run]) {
                environment::resolve(argv, &env, &order.cwd);
            }
            (plan.argv, plan.compile) = (program.run.clone(), program.compile.clone());
            (Work::OneOff(program), shell)
        }
    };
    if order.context_dropped {
        let limit = limits::TEXT >> 20;
        plan.report
            .notes
            .push(format!("the buffer is over {limit} MiB, so nothing is taken from it"));
    }
    plan.missing_sentences = plan.report.missing.iter().map(ToString::to_string).collect();
    Ok(Prepared { plan: Arc::new(plan), work, env, folder, shell })
}

/// Where on this machine an order runs, given its own folder and its environment.
pub(crate) fn site<'a>(
    order: &'a Order,
    host: &'a Host,
    (dir, env): (&'a Path, &'a Env),
    sandboxed: bool,
) -> Site<'a> {
    let (root, cwd, nvim) = (&order.root, &order.cwd, host.nvim.as_deref());
    Site { dir, root, cwd, env, nvim, remote: false, sandboxed, terminal: order.is_terminal() }
}

/// The parts of a plan that come straight from the request.
fn outline(order: &Order) -> Plan {
    let request = &order.request;
    Plan {
        caller: order.caller,
        kind: order.kind,
        language: String::new(),
        code: order.text.clone(),
        source: order.text.clone(),
        argv: Vec::new(),
        compile: None,
        cwd: order.cwd.to_string_lossy().into_owned(),
        env: request.env.clone(),
        stdin: request.stdin.clone(),
        timeout_ms: order.timeout_ms(),
        sandbox: order.wants_sandbox(),
        leaves_sandbox: false,
        snapshot: order.wants_snapshot(),
        session: request.session.clone(),
        session_live: false,
        kernel: request.kernel.clone(),
        target: request.target.clone(),
        connection: None,
        input_for: None,
        include: order.include(),
        report: Report::default(),
        missing_sentences: Vec::new(),
    }
}

/// Makes the program, and puts its language, source and report in the plan.
fn program_for(
    order: &Order,
    site: &Site,
    plan: &mut Plan,
) -> Result<(Program, Option<Shell>), String> {
    if order.kind != Kind::Code {
        let shell = shell::choose(order);
        plan.language = shell.name();
        return Ok((shell.program(&order.text, site.dir), Some(shell.family())));
    }
    let language = order.language().map_err(|error| error.to_string())?;
    let (mut program, report) = runcode_languages::plan(language, &order.input(), site)
        .map_err(|error| error.to_string())?;
    (plan.language, plan.report) = (language.name().to_owned(), report);
    plan.source = std::mem::take(&mut program.source);
    Ok((program, language.shell()))
}
