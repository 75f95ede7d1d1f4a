//! Commands and amounts, as a person reads them.

use runcode_languages::quote;

/// The words of a command, quoted so that it is clear where each ends.
pub fn command_line(words: &[String]) -> String {
    let shown = words.iter().enumerate().map(|(index, word)| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_@+:,./-=".contains(c);
        // A shell reads a first word with `=` as an assignment, and zsh expands `=name`.
        let has_special_equals = word.starts_with('=') || (index == 0 && word.contains('='));
        if word.is_empty() || has_special_equals || !word.chars().all(is_plain) {
            quote(word)
        } else {
            word.clone()
        }
    });
    shown.collect::<Vec<_>>().join(" ")
}

/// The same, with `…` for the words that name runcode's temporary files. The last `arguments` words are
/// the caller's, and all stay.
pub fn without_own_files(words: &[String], arguments: usize) -> String {
    let (own, given) = words.split_at(words.len().saturating_sub(arguments));
    let parts = own.chunk_by(|last, next| is_temporary(last) == is_temporary(next));
    let parts =
        parts.map(|part| if is_temporary(&part[0]) { "…".to_owned() } else { command_line(part) });
    parts.chain((!given.is_empty()).then(|| command_line(given))).collect::<Vec<_>>().join(" ")
}

/// Whether a word is a path in a workspace or in a target's folder, or an option with one.
fn is_temporary(word: &str) -> bool {
    let is_workspace = |name: &str| {
        name.strip_prefix("runcode-")
            .is_some_and(|id| id.len() == 12 && id.bytes().all(|it| it.is_ascii_hexdigit()))
    };
    !word.contains(['\n', ';'])
        && (word.split(['/', '\\']).any(is_workspace) || word.contains("/TMP/"))
}

/// Such as "1 line" or "2 lines".
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn duration(ms: u64) -> String {
    let (minutes, seconds) = (ms / 60_000, ms / 1000 % 60);
    match ms {
        0..1000 => format!("{ms} ms"),
        1000..60_000 => {
            let seconds = format!("{:.1}", ms as f64 / 1000.0);
            format!("{} s", seconds.trim_end_matches(".0"))
        }
        _ if seconds == 0 => format!("{minutes} min"),
        _ => format!("{minutes} min {seconds} s"),
    }
}

pub fn size(bytes: usize) -> String {
    const KIB: usize = 1 << 10;
    const MIB: usize = 1 << 20;
    match bytes {
        0..KIB => count(bytes, "byte"),
        KIB..MIB => format!("{:.0} KiB", bytes as f64 / KIB as f64),
        _ => format!("{:.1} MiB", bytes as f64 / MIB as f64),
    }
}
