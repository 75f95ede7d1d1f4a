//! Putting a description together: the title, the rows and the code.

use runcode_policy::Verdict;

use super::description::{Description, FrontEnd, Position, Row, Tone};
use super::facts;
use super::hidden::Revealer;
use super::margins::margins;
use super::subject::{LongTexts, Subject};
use super::words::count;
use crate::model::caller::Caller;
use crate::model::inspect::Inspection;
use crate::model::request::Kind;

/// Describes a plan. The time that it takes grows with the plan, so call it for a large one on a
/// thread that nothing else waits for.
pub fn describe(subject: &Subject, front_end: FrontEnd) -> Description {
    describe_with(subject, &LongTexts::of(&subject.plan), front_end)
}

/// The same, with `texts` in place of the plan's own source and input text.
pub fn describe_with(subject: &Subject, texts: &LongTexts, front_end: FrontEnd) -> Description {
    let mut revealer = Revealer::default();
    let title = revealer.line(title(subject, front_end).as_bytes());
    let code = revealer.lines(facts::lines_of(&texts.source));
    let mut rows = facts::rows(subject, texts, &mut revealer);
    if revealer.count > 0 {
        let value = format!("{}, spelled out", count(revealer.count, "invisible character"));
        let (tone, position) = (Tone::Warning, Position::First);
        let after_verdict = usize::from(subject.is_dry_run);
        rows.insert(after_verdict, Row { label: "Warning", value, tone, position });
    }
    let tone = match subject.plan.caller {
        _ if subject.verdict == Verdict::Danger => Tone::Danger,
        Caller::Agent => Tone::Warning,
        Caller::User => Tone::Info,
    };
    let line_count = memchr::memchr_iter(b'\n', code.as_bytes()).count() + 1;
    let margins = margins(&subject.plan.report.parts, line_count, front_end);
    Description { title, tone, rows, code, margins }
}

fn title(subject: &Subject, front_end: FrontEnd) -> String {
    let plan = &subject.plan;
    let alarm = if subject.verdict == Verdict::Danger { "DANGER: " } else { "" };
    if let Some(host) = &subject.host {
        let whose = if plan.caller == Caller::Agent { "An agent's" } else { "Your" };
        return format!("{whose} run wants to reach {host}");
    }
    let who = match plan.caller {
        Caller::Agent => format!("{} wants", front_end.agent_name()),
        Caller::User => "You asked".to_owned(),
    };
    let what = match (plan.input_for, &plan.batch, plan.inspection) {
        (Some(id), ..) => format!("type into run {id}"),
        (_, Some(batch), _) => format!("run {}", count(batch.count, "cell")),
        (.., Some(Inspection::Look)) => format!("look at {} variables", plan.language),
        (.., Some(Inspection::Expression)) => {
            format!("evaluate {} and see its value", plan.language)
        }
        _ if plan.in_editor.is_some() => format!("run {} in this editor", plan.language),
        _ if plan.watch => format!("watch this {} buffer", plan.language),
        _ if plan.trace => format!("trace {}", plan.language),
        _ if plan.kind == Kind::Code => format!("run {}", plan.language),
        _ => format!("run a {}", plan.kind.field()),
    };
    let wider = match &plan.permissions {
        permissions if permissions.unsandboxed => " with no sandbox",
        permissions if !permissions.is_empty() => " with more permissions",
        _ => "",
    };
    format!("{alarm}{who} to {what}{wider}")
}
