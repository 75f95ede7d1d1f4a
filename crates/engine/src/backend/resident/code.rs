//! Keeps a run from defining again what its session has.
//!
//! The code is first planned as if the session had nothing, which shows the names that matter: those
//! that would be taken from the buffer, or be missing. When the run has its turn, the interpreter is
//! asked which of them it has, and the code is planned again without those. Asking only then is right
//! however many runs were queued before.
//!
//! So that a prompt doesn't show what will be left out, a session's [`Memory`] predicts the answer.
//! What runs is never more than what was shown: if a predicted name has gone, and its lines would have
//! to be taken after all, nothing runs.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use runcode_base::environment::Env;
use runcode_base::sync::unblock;
use runcode_languages::drivers::python_kernel;
use runcode_languages::{Fragment, Origin, Report};

use super::memory::Memory;
use crate::gate::Approved;
use crate::model::caller::Host;
use crate::model::checked::CheckedRequest;
use crate::model::destination::Destination;
use crate::model::not_run::NotRun;
use crate::plan::draft::{Draft, PlanError, far_site, local_site};
use crate::run::task::Task;

/// Code for a live interpreter, as its plan shows it.
pub struct PlannedCode {
    fragment: Fragment,
    /// The report for an interpreter that has nothing.
    whole: Report,
    /// The names that the plan takes the interpreter to have.
    predicted: BTreeSet<String>,
    planner: Arc<Planner>,
}

/// The code that is to run, now that the interpreter has said what it has.
pub struct FinalCode<'a> {
    pub fragment: Cow<'a, Fragment>,
    pub report: Report,
}

/// Why the code can't be matched to what the interpreter has.
#[derive(Debug, thiserror::Error)]
enum Mismatch {
    #[error("nothing was run: the session can't say what it has; try include=imports")]
    NoAnswer,
    #[error("the session has lost `{0}`: run again to take it")]
    LostName(String),
    #[error("nothing was run: it needs lines that its plan did not show")]
    UnshownLines,
}

/// What planning needs besides the request.
struct Planner {
    language: String,
    host: Host,
    /// The run's own folder.
    dir: PathBuf,
    env: Arc<Env>,
    sandbox: bool,
    in_kernel: bool,
    /// Some of the code is in another language, as under `%%bash`, so none is added or changed.
    is_verbatim: bool,
}

fn without_context(origin: &Origin) -> Origin {
    let Origin { name, path, line, column, .. } = origin;
    Origin { name: name.clone(), path: path.clone(), line: *line, column: *column, context: None }
}

impl Planner {
    /// Plans the code for an interpreter that has the `present` names, or without those, all.
    fn plan(
        &self,
        checked: &CheckedRequest,
        present: Option<&BTreeSet<String>>,
    ) -> Result<(Fragment, Report), PlanError> {
        let language = checked.settings.languages.resolve(Some(&self.language), "")?;
        let mut input = checked.input();
        let alone = input.origin.filter(|_| present.is_none()).map(without_context);
        input.origin = alone.as_ref().or(input.origin);
        input.present = present.cloned().unwrap_or_default();
        input.foreign_interpreter = self.in_kernel;
        let site = match checked.destination.is_local() {
            true => local_site(checked, &self.host, &self.dir, &self.env, self.sandbox),
            false => far_site(&self.dir),
        };
        let (mut fragment, mut report) = runcode_languages::plan_fragment(language, &input, &site)?;
        if self.is_verbatim {
            let line = input.origin.map_or(1, |origin| origin.line.max(1));
            fragment.source.clone_from(&checked.text);
            fragment.text = "\n".repeat(line as usize - 1) + &checked.text;
            report = Report::verbatim(&checked.text, line);
        }
        Ok((fragment, report))
    }

    /// If the code is a whole buffer, the report that it has as a selection of that buffer. Only
    /// such a report says which names the code defines.
    fn as_own_buffer(&self, checked: &CheckedRequest) -> Option<Report> {
        let origin = checked.request.origin.as_ref()?;
        let is_whole_buffer = origin.context.is_none() && origin.line == 1;
        if !is_whole_buffer {
            return None;
        }
        let mut selection = checked.clone();
        selection.request.origin.as_mut()?.context = Some(checked.text.clone());
        let (_, report) = self.plan(&selection, Some(&BTreeSet::new())).ok()?;
        Some(report)
    }
}

impl PlannedCode {
    /// Puts the source and the report in a plan that has its language and knows its resident.
    pub fn plan(
        draft: &mut Draft,
        env: Arc<Env>,
        memory: Option<&Memory>,
    ) -> Result<Self, PlanError> {
        let checked = draft.checked;
        let in_kernel = matches!(checked.destination, Destination::Kernel(_));
        let planner = Planner {
            language: draft.plan.language.clone(),
            host: draft.host.clone(),
            dir: draft.folder.path().to_owned(),
            env,
            sandbox: draft.plan.sandbox,
            in_kernel,
            is_verbatim: in_kernel && python_kernel::has_foreign_cell(&checked.text),
        };
        let (whole_fragment, mut whole) = planner.plan(checked, Some(&BTreeSet::new()))?;
        if let Some(own) = planner.as_own_buffer(checked) {
            whole.sets = own.sets;
            whole.fingerprints = own.fingerprints;
        }
        if checked.is_in_batch {
            let (fragment, mut report) = planner.plan(checked, None)?;
            (report.sets, report.fingerprints) = (whole.sets, whole.fingerprints);
            // To define things is what such a cell is for.
            report.only_defines.clear();
            draft.plan.source.clone_from(&fragment.source);
            draft.plan.report = report.clone();
            let predicted = BTreeSet::new();
            return Ok(Self { fragment, whole: report, predicted, planner: Arc::new(planner) });
        }
        // A prediction can be wrong, so it is made only for a plan that someone will read.
        let is_read = checked.request.dry_run || checked.wants_prompt(draft.plan.sandbox);
        let is_known = |name: &&str| is_read && memory.is_some_and(|memory| memory.has(name));
        let predicted: BTreeSet<_> =
            wanted(&whole, checked).into_iter().filter(is_known).map(str::to_owned).collect();
        let (fragment, report) = if predicted.is_empty() {
            (whole_fragment, whole.clone())
        } else {
            planner.plan(checked, Some(&predicted))?
        };
        draft.plan.source.clone_from(&fragment.source);
        draft.plan.report = report;
        Ok(Self { fragment, whole, predicted, planner: Arc::new(planner) })
    }

    /// The names to ask the interpreter about, each with whether it is known to have had it.
    pub fn question(&self, checked: &CheckedRequest, memory: &Memory) -> Vec<(&str, bool)> {
        wanted(&self.whole, checked).into_iter().map(|name| (name, memory.has(name))).collect()
    }

    /// Leaves out what the interpreter has. `answer` says that for each name in the question.
    pub async fn finalize(
        &self,
        answer: &[bool],
        memory: &Memory,
        approved: &Approved,
        task: &Task,
    ) -> Result<FinalCode<'_>, NotRun> {
        let checked = &approved.checked;
        let wanted = wanted(&self.whole, checked);
        if answer.len() != wanted.len() {
            return Err(NotRun::failed(Mismatch::NoAnswer));
        }
        let mut present = BTreeSet::new();
        for (name, is_confirmed) in wanted.into_iter().zip(answer) {
            // No interpreter knows which calls were made in it, so the memory answers for those.
            let is_past_call = name.ends_with("()") && memory.has(name);
            let is_present = *is_confirmed || is_past_call;
            memory.heard(name, is_present);
            if is_present {
                present.insert(name.to_owned());
            }
        }

        let mut code = if present == self.predicted {
            let report = approved.plan.report.clone();
            FinalCode { fragment: Cow::Borrowed(&self.fragment), report }
        } else {
            self.plan_again(&present, approved, task).await?
        };
        for name in checked.request.values.keys() {
            if self.whole.taken.contains(name) && !code.report.taken.contains(name) {
                let note =
                    format!("`{name}` was not used, as the session has what is made from it");
                code.report.notes.push(format!("{note}: select those lines too"));
            }
        }
        let buffer = checked.request.origin.as_ref().map_or("", |origin| &origin.name);
        let outdated = memory.outdated(&present, &self.whole, buffer, &self.planner.language);
        code.report.notes.extend(outdated);
        Ok(code)
    }

    /// Plans for the names that are really there, and refuses if that takes more than was shown.
    async fn plan_again(
        &self,
        present: &BTreeSet<String>,
        approved: &Approved,
        task: &Task,
    ) -> Result<FinalCode<'static>, NotRun> {
        let (planner, checked) = (Arc::clone(&self.planner), Arc::clone(&approved.checked));
        let names = present.clone();
        let planning = unblock(move || planner.plan(&checked, Some(&names)));
        let (fragment, report) = task.unless_cancelled(planning).await??;

        let shown = &approved.plan.report;
        let adds_names = report.taken.iter().any(|name| !shown.taken.contains(name));
        if adds_names || !lines(&report).is_subset(&lines(shown)) {
            return Err(NotRun::failed(match self.predicted.difference(present).next() {
                Some(name) => Mismatch::LostName(name.clone()),
                None => Mismatch::UnshownLines,
            }));
        }
        Ok(FinalCode { fragment: Cow::Owned(fragment), report })
    }
}

/// Reads an interpreter's answer, which has a `1` for each name that it has and a `0` for the others.
pub fn parse_answer(flags: &str) -> Vec<bool> {
    flags.bytes().map(|flag| flag == b'1').collect()
}

/// The names that the interpreter may have. A value that the person has typed is always used.
fn wanted<'r>(report: &'r Report, checked: &CheckedRequest) -> BTreeSet<&'r str> {
    let names = report.taken.iter().chain(report.missing.iter().map(|missing| &missing.name));
    names.filter(|name| !checked.request.values.contains_key(*name)).map(String::as_str).collect()
}

/// The lines of the buffer that a source has.
fn lines(report: &Report) -> BTreeSet<u32> {
    let parts = report.parts.iter().filter_map(|part| Some(part.line?..part.line? + part.count));
    parts.flatten().collect()
}
