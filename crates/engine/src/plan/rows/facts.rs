//! The rows that describe a plan. Every prompt and dry run shows these, and no others.

use runcode_languages::Role;

use super::description::{Position, Row, Tone};
use super::hidden::Revealer;
use super::subject::{LongTexts, SHOWN_INPUT_BYTES, Subject};
use super::words::{command_line, count, duration, size, without_own_files};
use crate::model::caller::Caller;
use crate::model::inspect::Inspection;
use crate::model::plan::Plan;
use crate::model::request::Stdin;

/// An environment or an input with more lines or bytes than this goes below the code.
const MAX_LINES_ABOVE: usize = 4;
const MAX_BYTES_ABOVE: usize = 240;
/// Further missing names are only counted.
const MAX_MISSING: usize = 5;

/// The rows, in the order of reading.
pub fn rows(subject: &Subject, texts: &LongTexts, revealer: &mut Revealer) -> Vec<Row> {
    let plan = &subject.plan;
    let mut rows = Rows { all: Vec::new(), revealer };
    judgement(&mut rows, subject);
    permissions(&mut rows, subject);
    report(&mut rows, plan);
    match &plan.batch {
        Some(batch) => setups(&mut rows, subject, &batch.setups, texts),
        None if plan.in_editor.is_some() => {
            rows.add(
                "Warning",
                "it can't be stopped or confined, and can change this editor",
                Tone::Danger,
            );
        }
        None if plan.inspection == Some(Inspection::Look) => look(&mut rows, subject),
        None => setup(&mut rows, subject, plan, texts),
    }
    leading_words(&mut rows, subject);
    rows.all
}

/// The lines of a text, in which a final newline starts no other line.
pub fn lines_of(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.strip_suffix(b"\n").unwrap_or(text).split(|byte| *byte == b'\n')
}

/// Collects rows. Every value passes through the revealer.
struct Rows<'a> {
    all: Vec<Row>,
    revealer: &'a mut Revealer,
}

impl Rows<'_> {
    /// Adds a row. One that does not stand out makes room for the code on a small screen.
    fn add(&mut self, label: &'static str, value: impl AsRef<str>, tone: Tone) {
        let position = match tone {
            Tone::Plain | Tone::Muted => Position::AboveIfRoom,
            _ => Position::Above,
        };
        self.add_at(position, label, value.as_ref(), tone);
    }

    fn add_at(&mut self, position: Position, label: &'static str, value: &str, tone: Tone) {
        let value = self.revealer.line(value.as_bytes());
        self.all.push(Row { label, value, tone, position });
    }

    /// Adds one or more lines. If they go below the code, `summary` stands for them above it.
    fn add_lines<'l>(
        &mut self,
        label: &'static str,
        lines: impl Iterator<Item = &'l [u8]> + Clone,
        summary: &str,
    ) {
        let is_long = lines.clone().nth(MAX_LINES_ABOVE).is_some()
            || lines.clone().map(<[u8]>::len).sum::<usize>() > MAX_BYTES_ABOVE;
        if is_long {
            self.add(label, format!("{summary}, shown below the code"), Tone::Warning);
        }
        let position = if is_long { Position::Below } else { Position::Above };
        let value = self.revealer.lines(lines);
        self.all.push(Row { label, value, tone: Tone::Plain, position });
    }
}

/// Where and how a plan runs.
fn setup(rows: &mut Rows, subject: &Subject, plan: &Plan, texts: &LongTexts) {
    destination(rows, subject, plan);
    commands(rows, plan, &texts.source, subject.is_detailed || subject.is_dry_run);
    environment(rows, plan);
    input(rows, subject, plan, texts);
    protections(rows, subject, plan);
}

/// The same for several plans. Each row is there once, and beside the others with its label.
fn setups(rows: &mut Rows, subject: &Subject, plans: &[Plan], texts: &LongTexts) {
    let start = rows.all.len();
    plans.iter().for_each(|plan| setup(rows, subject, plan, texts));
    for row in rows.all.split_off(start) {
        if !rows.all.contains(&row) {
            let last_alike = rows.all.iter().rposition(|other| other.label == row.label);
            rows.all.insert(last_alike.map_or(rows.all.len(), |index| index + 1), row);
        }
    }
}

/// A look starts nothing and changes nothing.
fn look(rows: &mut Rows, subject: &Subject) {
    let plan = &subject.plan;
    let place = plan.target.as_ref().map(|target| format!(" on {target}")).unwrap_or_default();
    let label = if plan.kernel.is_some() { "Kernel" } else { "Session" };
    let name = plan.resident_name();
    rows.add(label, format!("reads \"{name}\"{place}, and evaluates nothing"), Tone::Warning);
    if plan.leaves_sandbox {
        rows.add("Sandbox", "the session is outside the sandbox", Tone::Warning);
    }
    rows.add("Key a", "allows all looking there until Neovim exits, but no expression", Tone::Info);
}

/// What the rules said.
fn judgement(rows: &mut Rows, subject: &Subject) {
    if subject.is_dry_run {
        let verdict = serde_json::json!(subject.verdict);
        rows.add_at(Position::First, "Verdict", verdict.as_str().unwrap_or_default(), Tone::Plain);
    }
    let label = if subject.is_dry_run { "Reason" } else { "Danger" };
    for reason in &subject.reasons {
        rows.add_at(Position::First, label, reason, Tone::Danger);
    }
}

/// What it wants beyond the sandbox's usual bounds, and the caller's reason.
fn permissions(rows: &mut Rows, subject: &Subject) {
    let plan = &subject.plan;
    if let Some(host) = &subject.host {
        rows.add_at(Position::First, "Reach", &format!("{host}; it is waiting"), Tone::Warning);
        return;
    }
    for host in plan.permissions.host_patterns() {
        let (note, tone) = match host.loopback_port() {
            Some(_) => (" (a service on this machine)", Tone::Danger),
            None if host.is_private() => (" (a private address)", Tone::Danger),
            None => ("", Tone::Warning),
        };
        rows.add_at(Position::First, "Reach", &format!("{host}{note}"), tone);
    }
    for path in &plan.permissions.write {
        let note = if path.ends_with("/.git") { " (but not its hooks or config)" } else { "" };
        rows.add_at(Position::First, "Write", &format!("{path}{note}"), Tone::Warning);
    }
    if let Some(reason) = &plan.reason {
        rows.add_at(Position::Above, "Says", &format!("(its own words) \"{reason}\""), Tone::Muted);
    }
}

/// What the keys that remember would allow.
fn leading_words(rows: &mut Rows, subject: &Subject) {
    let is_wider = subject.host.is_some() || !subject.plan.permissions.is_empty();
    let what = if is_wider { "this for " } else { "" };
    for (label, commands) in [("Key p", &subject.leading_words), ("Key P", &subject.program_words)]
    {
        let rules: Vec<_> =
            commands.iter().map(|words| format!("`{} …`", command_line(words))).collect();
        if !rules.is_empty() {
            let value = format!("allows {what}{} in this project from now on", rules.join(", "));
            rows.add_at(Position::AboveIfRoom, label, &value, Tone::Info);
        }
    }
}

/// What the code lacks, and what was taken for it.
fn report(rows: &mut Rows, plan: &Plan) {
    for sentence in plan.missing_sentences.iter().take(MAX_MISSING) {
        rows.add("Missing", sentence, Tone::Warning);
    }
    let unlisted = plan.missing_sentences.len().saturating_sub(MAX_MISSING);
    if unlisted > 0 {
        rows.add("Missing", format!("and {}", count(unlisted, "more name")), Tone::Warning);
    }
    for note in &plan.report.notes {
        rows.add("Note", note, Tone::Warning);
    }
    added_lines(rows, plan);
    match &plan.report.runner {
        Some(runner) if plan.report.unsaved => {
            let value = format!("{runner}, which reads the saved file: write the buffer first");
            rows.add("Tests", value, Tone::Plain);
        }
        Some(runner) => rows.add("Tests", runner, Tone::Plain),
        None => {}
    }
}

fn added_lines(rows: &mut Rows, plan: &Plan) {
    let (mut work, mut needed) = (0, 0);
    for part in &plan.report.parts {
        match part.role {
            Role::Selected => {}
            Role::Work => work += part.count as usize,
            _ => needed += part.count as usize,
        }
    }
    let of_work = format!("{} of work (!)", count(work, "line"));
    let of_needed = format!("{} that the code needs (+)", count(needed, "line"));
    match (work, needed) {
        (0, 0) => {}
        (0, _) => rows.add("Added", of_needed, Tone::Muted),
        (_, 0) => rows.add("Added", of_work, Tone::Warning),
        _ => rows.add("Added", format!("{of_work}, and {of_needed}"), Tone::Warning),
    }
}

/// Where it runs.
fn destination(rows: &mut Rows, subject: &Subject, plan: &Plan) {
    if plan.leaves_sandbox {
        rows.add("Sandbox", "this call leaves the sandbox", Tone::Danger);
    } else if plan.enters_agents_sandbox {
        rows.add("Sandbox", "on, because an agent started this session", Tone::Warning);
    } else if plan.watch {
        rows.add(
            "Watch",
            "runs it after each pause in your typing, and asks no more",
            Tone::Warning,
        );
        rows.add("Sandbox", "on: it can't write the project, or reach the network", Tone::Ok);
        rows.add("To stop", ":RunCode watch again", Tone::Info);
    } else if plan.sandbox {
        rows.add("Sandbox", "on", Tone::Ok);
    } else if !plan.permissions.is_empty() {
        rows.add("Sandbox", "off, so it can do all that you can", Tone::Danger);
    }
    if let Some(target) = &plan.target {
        rows.add("Target", format!("{target} (another machine)"), Tone::Warning);
    }
    if let Some(connection) = &plan.connection {
        rows.add("Connect", command_line(connection), Tone::Plain);
    }
    if plan.target.is_some() && subject.snapshot_option.get(plan.caller) {
        rows.add("Undo", "none: no snapshot can be taken on a target", Tone::Warning);
    }
    if let Some(kernel) = &plan.kernel {
        rows.add("Kernel", kernel, Tone::Warning);
    }
    if let Some(name) = &plan.session {
        let value = if plan.session_live {
            format!("enters the live session \"{name}\", and can read and change its state")
        } else {
            format!("starts the session \"{name}\"")
        };
        rows.add("Session", value, Tone::Warning);
    }
}

/// What is started, and in which folder.
fn commands(rows: &mut Rows, plan: &Plan, source: &[u8], is_detailed: bool) {
    let shown = |words: &[String], arguments| match is_detailed {
        true => command_line(words),
        false => without_own_files(words, arguments),
    };
    if let Some(compile) = &plan.compile {
        rows.add("Compile", shown(compile, 0), Tone::Plain);
    }
    match &plan.argv[..] {
        [] => {}
        // A command is the shell's last argument, and is shown once, as the code.
        [shell @ .., last] if !shell.is_empty() && last.as_bytes() == source => {
            rows.add("Run", format!("{} …", command_line(shell)), Tone::Plain);
        }
        argv => match shown(argv, plan.argument_count) {
            // It is only the program that was compiled.
            line if line == "…" => {}
            line => rows.add("Run", line, Tone::Plain),
        },
    }
    rows.add("Folder", &plan.cwd, Tone::Plain);
}

fn environment(rows: &mut Rows, plan: &Plan) {
    let variables: Vec<_> =
        plan.env.iter().map(|(name, value)| format!("{name}={value}")).collect();
    if !variables.is_empty() {
        let summary = count(variables.len(), "variable");
        rows.add_lines("Env", variables.iter().map(String::as_bytes), &summary);
    }
}

fn input(rows: &mut Rows, subject: &Subject, plan: &Plan, texts: &LongTexts) {
    if texts.input_size > 0 {
        let mut summary = size(texts.input_size);
        if texts.input_size > SHOWN_INPUT_BYTES {
            summary += &format!(", ONLY THE FIRST {}", size(SHOWN_INPUT_BYTES));
        }
        rows.add_lines("Input", lines_of(&texts.shown_input), &summary);
    } else if plan.input_for.is_none() {
        let is_open = plan.stdin == Some(Stdin::Open(true));
        // Open input is news only if an agent can write to it.
        if is_open && plan.caller == Caller::Agent || subject.is_detailed || subject.is_dry_run {
            rows.add("Input", if is_open { "kept open" } else { "none" }, Tone::Muted);
        }
    }
}

/// The timeout and the snapshot.
fn protections(rows: &mut Rows, subject: &Subject, plan: &Plan) {
    match plan.timeout_ms {
        _ if plan.input_for.is_some() => {}
        0 => rows.add("Timeout", "none", Tone::Plain),
        ms => rows.add("Timeout", duration(ms), Tone::Plain),
    }
    if plan.snapshot && subject.has_editor {
        rows.add("Undo", "a snapshot is taken first", Tone::Plain);
    } else if plan.snapshot {
        rows.add("Undo", "none without --editor: the snapshot only lists changes", Tone::Warning);
    }
}
