//! What a backend gives back, and how that becomes a run's result.

use runcode_languages::{Cause, ErrorMap, Include, Missing, Report};

use crate::capture::Capture;
use crate::confine::confinement::Confinement;
use crate::model::checked::CheckedRequest;
use crate::model::request::Kind;
use crate::model::result::{MissingName, RunResult, Status};
use crate::process::virtualenv;

/// The most names that a message lists.
const MAX_LISTED: usize = 4;

/// How a run ended, with all that is needed to explain it once its output is complete.
#[derive(Default)]
pub(crate) struct Outcome {
    /// It has no output yet.
    pub result: RunResult,
    /// The result gives no reason but an exit code, so a test runner's report says more.
    pub is_unexplained: bool,
    /// Finds the code's errors in the output.
    pub errors: ErrorMap,
    /// The report of the code that ran.
    pub report: Report,
    pub confinement: Confinement,
}

impl From<RunResult> for Outcome {
    fn from(result: RunResult) -> Self {
        Self { result, ..Self::default() }
    }
}

impl Outcome {
    /// Gives a compiler's failure as the reason.
    pub fn did_not_compile(&mut self) {
        self.result.set_message("the code did not compile");
        self.is_unexplained = false;
    }

    /// Adds the output, the diagnostics, a test runner's failure, the missing names and what the
    /// sandbox noticed. `calls` are the commands in the run's text.
    pub async fn into_result(
        self,
        checked: &CheckedRequest,
        calls: &[Vec<String>],
        capture: &mut Capture,
    ) -> RunResult {
        let mut result = self.result;
        capture.finish(&mut result);
        let reading = if checked.is_terminal() {
            // A terminal has one stream, which the result has as `stdout`.
            self.errors.read("", &result.stdout)
        } else {
            self.errors.read(&result.stdout, &result.stderr)
        };
        result.value_is_printed = result.value.is_some()
            && checked.request.kernel.is_none()
            && checked.language().is_ok_and(runcode_languages::Language::prints_value);
        result.diagnostics = reading.diagnostics;
        if let Some(failure) = reading.failure
            && (result.status == Status::Ok || self.is_unexplained)
        {
            result.status = Status::Failed;
            result.set_message(&failure);
        }
        let is_local_command = checked.kind != Kind::Code && checked.request.target.is_none();
        if result.status == Status::Failed
            && is_local_command
            && let Some(advice) = virtualenv::advice(checked, calls, &result)
        {
            result.set_message(&format!(
                "{advice}; {}",
                result.message.as_deref().unwrap_or_default()
            ));
        }
        add_report(&mut result, &self.report, checked.include());
        self.confinement.report(&mut result, checked.caller, calls).await;
        result
    }
}

/// Says what the code was run without, or that it only defined things.
fn add_report(result: &mut RunResult, report: &Report, include: Include) {
    result.warnings.extend(report.notes.iter().cloned());
    result.missing = report.missing.iter().map(MissingName::from).collect();
    if result.status == Status::Ok && report.missing.iter().any(|missing| missing.silent) {
        result.status = Status::Failed;
    }
    let missing = missing_message(&report.missing, include);
    let message = match (result.status, missing, &result.message) {
        (Status::Ok | Status::Failed, Some(missing), None) => missing,
        (Status::Ok | Status::Failed, Some(missing), Some(ending)) => {
            format!("{missing}; {ending}")
        }
        (Status::Timeout, Some(missing), Some(ending)) => format!("{ending}; {missing}"),
        (Status::Ok, None, None) if !report.only_defines.is_empty() => {
            let names = report.only_defines.iter().map(|name| format!("`{name}`"));
            format!("defined {}; nothing was called", listed(names.collect(), ", "))
        }
        _ => return,
    };
    result.set_message(&message);
}

/// The way out follows the first name, so that a narrow window still shows it.
fn missing_message(missing: &[Missing], include: Include) -> Option<String> {
    let (first, others) = missing.split_first()?;
    let way_out = |missing: &Missing| match missing.cause {
        Cause::Parameter => "c or `values` gives it a value",
        _ if include == Include::All => "select that too",
        _ => "c or include=all adds that",
    };
    let mut said = vec![way_out(first)];
    let mut sentences = vec![format!("{first}: {}", way_out(first))];
    for other in others {
        let way_out = way_out(other);
        if said.contains(&way_out) {
            sentences.push(other.to_string());
        } else {
            said.push(way_out);
            sentences.push(format!("{other}: {way_out}"));
        }
    }
    Some(listed(sentences, "; "))
}

fn listed(mut items: Vec<String>, separator: &str) -> String {
    if items.len() > MAX_LISTED {
        let more = items.len() - MAX_LISTED;
        items.truncate(MAX_LISTED);
        items.push(format!("and {more} more"));
    }
    items.join(separator)
}
