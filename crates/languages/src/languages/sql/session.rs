//! A session in sqlite3's own shell, which has no language to write a driver in.
//!
//! That shell survives an interrupt only in its interactive mode, where it prints a prompt and may
//! echo its input. So its prompt is set to a mark that makes the engine skip what follows, and the
//! replies are marked lines in its output too.

use runcode_source::errors::{ErrorMap, Rewrite, RewriteRules};
use runcode_source::lex::lex;
use runcode_source::lex::syntax::{NONE, Syntax, raw};
use runcode_source::source::LineMap;

use crate::spec::{Channel, PIPED_FIELDS, Protocol, SessionSpec, Speech, Start};

/// The file from which the shell takes a run's code.
pub const CODE_FILE: &str = "runcode_code.sql";
/// The file that reads that one, and replies.
pub const STEP_FILE: &str = "runcode_step.sql";

pub(crate) static SESSION: SessionSpec = SessionSpec {
    protocol: Protocol {
        channel: Channel::Input,
        speech: Speech::Sql,
        shares_outputs: true,
        ..PIPED_FIELDS
    },
    start: Start::With(interactive),
    files: &[],
    rewrite: |code| code.into(),
};

pub(super) const REWRITES: &[(&str, Rewrite)] = &[
    ("Runtime error near", Rewrite::ReplaceWith("Runtime error in {name} near")),
    ("Parse error near", Rewrite::ReplaceWith("Parse error in {name} near")),
];

static SYNTAX: Syntax = Syntax {
    line_comments: &["--"],
    block_comment: Some(("/*", "*/")),
    quotes: &[raw("'"), raw("\""), raw("`")],
    ..NONE
};

/// The command without its script, if it is sqlite3's.
fn interactive(words: &[String]) -> Option<Vec<String>> {
    let (program, rest) = words.split_first()?;
    let is_kept = |word: &&String| *word != "-batch" && !word.starts_with(".read ");
    let own = [program.clone(), "-interactive".to_owned()];
    let reads_script = rest.last().is_some_and(|word| word.starts_with(".read "));
    (program.ends_with("sqlite3") && reads_script)
        .then(|| own.into_iter().chain(rest.iter().filter(is_kept).cloned()).collect())
}

/// The text as one argument of a dot-command.
pub(super) fn argument(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b' '..=b'~' if !b"\"'\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn reply(mark: &str, word: &str) -> String {
    format!(".output\n.print {}\n", argument(&format!("\x1e{mark} reply {word}")))
}

/// The lines that make the shell reply with `word`. They also undo a change of the prompt.
pub fn ending_lines(mark: &str, word: &str) -> String {
    format!(".prompt {} \"\"\n{}", argument(&format!("\x1e{mark} skip\n")), reply(mark, word))
}

/// The text of [`STEP_FILE`] for a shell whose folder is `dir`. It replies `started`, and then
/// `succeeded` unless the code fails.
pub fn step(mark: &str, dir: &str, cwd: Option<&str>) -> String {
    let enter = cwd.map(|cwd| format!(".cd {}\n", argument(cwd))).unwrap_or_default();
    let code = argument(&format!("{dir}/{CODE_FILE}"));
    let (started, succeeded) = (reply(mark, "started"), reply(mark, "succeeded"));
    // After an error the next line is read only if the code has turned `.bail` off.
    format!(".bail on\n{started}{enter}.read {code}\n.bail on\n{succeeded}")
}

/// The lines that run [`STEP_FILE`], and reply `done` however that ends.
pub fn request(mark: &str, dir: &str) -> String {
    format!(".read {}\n{}", argument(&format!("{dir}/{STEP_FILE}")), ending_lines(mark, "done"))
}

/// If the code ends in a query, the code before that and the query, at its true line.
pub fn split_off_query(code: &str) -> Option<(&str, String)> {
    let tokens = lex(&SYNTAX, code).tokens;
    let (mut first, mut in_statement, mut command_line) = (None, false, None);
    for token in &tokens {
        if command_line == Some(token.line) {
            continue;
        }
        if !in_statement && token.text != ";" {
            first = Some(token);
        }
        let is_command = !in_statement && token.starts_line && token.text.starts_with('.');
        command_line = is_command.then_some(token.line);
        in_statement = !is_command && token.text != ";";
    }
    let is_query = |word: &str| ["select", "with", "values"].contains(&&*word.to_lowercase());
    let first = first.filter(|token| is_query(token.text))?;
    let (before, query) = code.split_at(first.start);
    Some((before, "\n".repeat(first.line as usize) + query))
}

/// Makes the shell's errors call their code `name`.
pub fn errors(name: &str) -> ErrorMap {
    let rewrites =
        REWRITES.iter().map(|(text, rewrite)| ((*text).into(), rewrite.clone())).collect();
    ErrorMap::new(RewriteRules { name: name.to_owned(), rewrites, lines: LineMap::default() })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_last_query_is_split_off() {
        for (code, query) in [
            ("create table t(a);\n-- why\nSELECT ';' -- end\n", Some("\n\nSELECT ';' -- end\n")),
            (".mode box\nselect 1;", Some("\nselect 1;")),
            ("select 1;\n.tables", None),
            ("insert into t\nselect 1;", None),
            ("create trigger g after insert on t begin\nselect 1;\nend;", None),
        ] {
            assert_eq!(super::split_off_query(code).map(|it| it.1).as_deref(), query, "{code}");
        }
    }
}
