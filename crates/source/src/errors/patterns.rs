//! Finds errors by a language's own regular expressions, where its toolchain has a layout of its own.

use regex::{Captures, Regex};

use super::diagnostics::{Diagnostic, MAX_DIAGNOSTICS, MAX_MESSAGE, Severity};

/// How much of the start and of the end of a long output is searched.
const SEARCHED: usize = 32 << 10;

/// In a pattern, `{name}` stands for the code's name, and `^` and `$` match at each line. It has the
/// groups `line` and `message`, and may have `column` and `severity`.
pub(super) fn find(patterns: &[&str], name: &str, output: &str) -> Vec<Diagnostic> {
    if name.is_empty() || !output.contains(name) {
        return vec![];
    }
    let output = start_and_end(output);
    // The name must not be the end of a longer path.
    let name = format!(r#"(?:^|[ ("'@\[]){}"#, regex::escape(name));
    let mut found = Vec::new();
    for pattern in patterns {
        let Ok(regex) = Regex::new(&format!("(?m){}", pattern.replace("{name}", &name))) else {
            continue;
        };
        let matches = regex.captures_iter(&output).take(MAX_DIAGNOSTICS);
        found.extend(matches.filter_map(|groups| Some((groups.get(0)?.start(), read(&groups)?))));
    }
    found.sort_by_key(|(start, _)| *start);
    let mut diagnostics = Vec::new();
    for (_, diagnostic) in found.into_iter().take(MAX_DIAGNOSTICS) {
        if !diagnostics.contains(&diagnostic) {
            diagnostics.push(diagnostic);
        }
    }
    diagnostics
}

fn start_and_end(output: &str) -> String {
    if output.len() <= 2 * SEARCHED {
        return output.to_owned();
    }
    let (start, end) =
        (&output.as_bytes()[..SEARCHED], &output.as_bytes()[output.len() - SEARCHED..]);
    String::from_utf8_lossy(&[start, b"\n", end].concat()).into_owned()
}

fn read(groups: &Captures) -> Option<Diagnostic> {
    let text = |name| groups.name(name).map(|group| group.as_str().trim());
    let severity = match text("severity").unwrap_or_default().to_lowercase().as_str() {
        "warning" | "deprecation" => Severity::Warning,
        "note" | "info" | "hint" => Severity::Note,
        _ => Severity::Error,
    };
    Some(Diagnostic {
        line: text("line")?.parse::<u32>().ok()?.max(1),
        column: text("column").and_then(|column| column.parse().ok()),
        message: text("message")?.chars().take(MAX_MESSAGE).collect(),
        severity,
    })
}
