//! The code that a Jupyter kernel for Python is sent, besides the person's.

use std::path::Path;

use runcode_source::{cells, lex};
use serde_json::{Value, json};

use super::drivers::KERNEL_SETUP;
use super::syntax::SYNTAX;

/// The cell magics whose body is Python.
const PYTHON_MAGICS: [&str; 5] = ["capture", "debug", "prun", "time", "timeit"];
/// The globals of the kernel's cells, in words that no name of the person's can change.
const GLOBALS: &str = "(lambda: 0).__globals__";

fn module(name: &str) -> String {
    format!("__import__('runcode_{name}')")
}

/// A cell that loads what the other code here needs, and lets the kernel's spawned workers use what
/// cells define. It sets no variable.
///
/// Large values wait for the workers in `folder`, or else in a temporary folder of the kernel's own.
pub fn setup(folder: Option<&str>) -> String {
    let variables = json!({ "SOURCES": {}, "folder": folder.unwrap_or_default() });
    format!("__import__('builtins').exec({}, {variables})", Value::from(KERNEL_SETUP))
}

/// A statement that gives the cells after it the `__file__`, the arguments and the imports of a file
/// in `folder`.
pub fn enter(file: Option<&Path>, folder: &Path) -> String {
    let [file, folder] =
        [file.unwrap_or(Path::new("")), folder].map(|path| Value::from(path.to_string_lossy()));
    format!("{}.enter({GLOBALS}, {file}, {folder})", module("kernel"))
}

/// A statement that keeps an expression's value for looks with this slot.
pub fn keep(slot: &str, expression: &str) -> String {
    format!("{}.kept[{}] = ({expression}\n)", module("look"), Value::from(slot))
}

/// An expression for the answer to an encoded query, in Base64.
pub fn look(query: &str) -> String {
    let answer = format!("{}.answer({GLOBALS}, {})", module("look"), Value::from(query));
    format!("{}.encoded({answer})", module("kernel"))
}

/// The offset of each line that is a cell magic.
fn magic_lines(code: &str) -> Vec<usize> {
    let is_magic = |line: &str| {
        line.trim_start()
            .strip_prefix("%%")
            .is_some_and(|rest| rest.starts_with(char::is_alphabetic))
    };
    lex::lines_outside_strings(&SYNTAX, code, "%%", is_magic)
}

fn takes_python(cell: &str) -> bool {
    let name = cell.trim_start().trim_start_matches('%').split_whitespace().next();
    name.is_some_and(|name| PYTHON_MAGICS.contains(&name))
}

/// Whether some of the code is under a magic that gives it to another language, such as `%%bash`.
pub fn has_foreign_cell(code: &str) -> bool {
    magic_lines(code).into_iter().any(|at| !takes_python(&code[at..]))
}

/// Splits code into the cells that a kernel is sent, each at its true lines.
///
/// A cell magic must begin its cell, so that takes the text from there to the next `# %%` line.
pub fn cells(code: &str) -> Vec<String> {
    let magics = magic_lines(code);
    let mut starts = vec![0];
    for at in &magics {
        let end = cells::marker_offsets(&SYNTAX, &code[*at..], !takes_python(&code[*at..]));
        starts.extend([*at].into_iter().chain(end.first().map(|end| at + end)));
    }
    starts.push(code.len());
    starts.sort_unstable();
    starts.dedup();
    let cell = |start: usize, end: usize| {
        let (text, above) = (&code[start..end], code[..start].matches('\n').count());
        if !magics.contains(&start) {
            let is_needed = magics.is_empty() || cells::has_code(&SYNTAX, text);
            return is_needed.then(|| padded(above, text));
        }
        // IPython numbers the lines of a magic's body from 1.
        let (magic, body) = text.split_once('\n').unwrap_or((text, ""));
        let body =
            if takes_python(text) { padded(above + 1, body) } else { body.trim_end().into() };
        Some(format!("{}\n{body}\n", magic.trim_start()))
    };
    starts.windows(2).filter_map(|range| cell(range[0], range[1])).collect()
}

/// IPython drops a cell's leading blank lines, but not after a comment.
fn padded(lines_above: usize, text: &str) -> String {
    let text = "\n".repeat(lines_above) + text;
    if text.starts_with('\n') { format!("#{text}") } else { text }
}

#[cfg(test)]
mod tests {
    use super::cells;

    #[test]
    fn a_cell_magic_gets_a_cell_of_its_own() {
        assert_eq!(cells("\nx = '''\n%%time\n'''\n"), ["#\nx = '''\n%%time\n'''\n"]);
        assert_eq!(cells("import a\n%%time\na.b\n"), ["import a\n", "%%time\n#\n\na.b\n\n"]);
        assert_eq!(
            cells("#| label: x\n%%bash\necho it's\n\n# %%\nb\n"),
            ["%%bash\necho it's\n", "#\n\n\n\n# %%\nb\n"]
        );
    }
}
