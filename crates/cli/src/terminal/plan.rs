//! A plan in words, for the prompt and for a dry run.

use std::fmt::Write;

use runcode_engine::{Caller, Kind, Plan, Role, Stdin};
use unicode_general_category::{GeneralCategory as Category, get_general_category};

/// Real scripts stack this many marks on a letter. More could hide data in one cell.
const MARKS: usize = 3;

/// Spells out every character that takes no room, looks like a space or moves other text.
pub fn reveal(text: &str) -> String {
    let (mut shown, mut marks) = (String::with_capacity(text.len()), 0);
    for character in text.chars() {
        let category = get_general_category(character);
        let is_mark = matches!(category, Category::NonspacingMark | Category::EnclosingMark);
        marks = if is_mark { marks + 1 } else { 0 };
        let is_hidden = match character {
            ' ' | '\t' => false,
            // Letters, symbols and marks that are drawn as nothing.
            '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{2800}' | '\u{3164}' | '\u{ffa0}' => true,
            '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}' => true,
            '\u{fe00}'..='\u{fe0f}' | '\u{e0000}'..='\u{e0fff}' => true,
            _ => matches!(
                category,
                Category::Control
                    | Category::Format
                    | Category::SpaceSeparator
                    | Category::LineSeparator
                    | Category::ParagraphSeparator
                    | Category::Unassigned
            ),
        };
        if is_hidden || marks > MARKS {
            _ = write!(shown, "<U+{:04X}>", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Shell text that stands for exactly these words.
pub fn command_line(words: &[String]) -> String {
    let quote = |(index, word): (usize, &String)| {
        // A first word with a = in it would be an assignment.
        let plain =
            |c: char| c.is_alphanumeric() || "_@+:,./-".contains(c) || (c == '=' && index > 0);
        match !word.is_empty() && !word.starts_with('=') && word.chars().all(plain) {
            true => word.clone(),
            false => format!("'{}'", word.replace('\'', r"'\''")),
        }
    };
    words.iter().enumerate().map(quote).collect::<Vec<_>>().join(" ")
}

/// What stands before each line of the source: its number in the file, and `|` if it was asked
/// for, `!` if it is work that was added, or `+` if it is anything else that was.
fn margins(plan: &Plan) -> impl Iterator<Item = String> {
    plan.report.parts.iter().flat_map(|part| {
        let mark = match part.role {
            Role::Selected => '|',
            Role::Work => '!',
            _ => '+',
        };
        (0..part.count).map(move |index| {
            let number = part.line.map(|first| (first + index).to_string());
            format!("{:>6} {mark} ", number.unwrap_or_default())
        })
    })
}

/// The facts come after the text, where a long one can't push them off the screen. `label` is
/// what to call the reasons.
pub fn describe(plan: &Plan, label: &str, reasons: &[String]) -> String {
    let who = if plan.caller == Caller::Agent { "A client wants" } else { "You asked" };
    let what = match plan.input_for {
        Some(id) => format!("type into run {id}"),
        None if plan.kind == Kind::Code => format!("run {}", reveal(&plan.language)),
        None => format!("run a {}", plan.kind.field()),
    };
    let mut text = format!("{who} to {what}:\n");
    let mut row = |label: &str, value: &str| _ = writeln!(text, "{label:9}{}", reveal(value));
    let lines = || plan.source.split_terminator('\n');
    let mut margins = margins(plan);
    lines().for_each(|line| row(margins.next().as_deref().unwrap_or("       |"), line));
    plan.missing_sentences.iter().for_each(|sentence| row("Missing", sentence));
    plan.report.notes.iter().for_each(|note| row("Note", note));
    plan.report.runner.iter().for_each(|runner| row("Tests", runner));
    match &plan.stdin {
        Some(Stdin::Text(text)) => text.split_terminator('\n').for_each(|line| row("Input", line)),
        Some(Stdin::Open(true)) => row("Input", "kept open"),
        _ => {}
    }
    plan.env.iter().for_each(|(name, value)| row("Env", &format!("{name}={value}")));
    if lines().nth(1).is_some() {
        row("Length", &format!("{} lines", lines().count()));
    }
    plan.compile.iter().for_each(|words| row("Compile", &command_line(words)));
    match plan.argv.split_last() {
        Some((last, shell)) if *last == plan.source => row("Run", &(command_line(shell) + " ...")),
        Some(_) => row("Run", &command_line(&plan.argv)),
        None => {}
    }
    row("Folder", &plan.cwd);
    let live = if plan.session_live { " (live: this can read and change its state)" } else { "" };
    plan.session.iter().for_each(|name| row("Session", &format!("{name}{live}")));
    plan.kernel.iter().for_each(|name| row("Kernel", name));
    plan.target.iter().for_each(|name| row("Target", &format!("{name} (another machine)")));
    match plan.timeout_ms {
        0 => row("Timeout", "none"),
        ms => row("Timeout", &format!("{ms} ms")),
    }
    if plan.snapshot {
        row("Undo", "a snapshot is taken first");
    }
    if plan.leaves_sandbox {
        row("Sandbox", "this call leaves the sandbox");
    } else if plan.sandbox {
        row("Sandbox", "on");
    }
    reasons.iter().for_each(|reason| row(label, reason));
    text
}
