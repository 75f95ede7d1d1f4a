//! Making the request from the command line and the file that it names.

use std::path::Path;

use runcode_engine::{Options, Origin, Request, Table};

use crate::arguments::Direct;
use crate::document::{self, Cell};
use crate::failure::Failure;
use crate::text_file;

/// All that a command line asks for.
pub struct Invocation {
    pub request: Request,
    /// If the file is a document, what runs in the request's place.
    pub cells: Option<Vec<Cell>>,
    /// Their `result` fences are to be checked.
    pub check: bool,
    /// The result is wanted as JSON.
    pub json: bool,
    /// The request's text was read from the standard input.
    pub input_was_read: bool,
}

impl Invocation {
    /// Adds the text to `request`, which has the fields that the flags have set.
    pub fn read(
        subcommand: Direct,
        mut request: Request,
        options: &Options,
        root: &Path,
    ) -> Result<Self, Failure> {
        // The `timeout_ms` option is not for a person at a shell, who can press Ctrl-C.
        request.timeout_ms.get_or_insert(0);
        let check = matches!(subcommand, Direct::Run { check: true, .. });
        let mut cells = None;
        let (output, input_was_read) = match subcommand {
            Direct::Exec { command, output } => {
                request.command = Some(shell_text(&command));
                (output, false)
            }
            Direct::Run { file, args, output, .. } => {
                request.args = args;
                cells = add_code(&mut request, &file, options, root)?;
                if check && cells.is_none() {
                    let problem = "--check is for a document: a .md, .qmd or .Rmd file";
                    return Err(Failure::invalid(problem).about(text_file::name(&file)));
                }
                (output, text_file::is_stdin(&file))
            }
            Direct::Script { file, output } => {
                request.script = Some(read_text(&file)?);
                (output, text_file::is_stdin(&file))
            }
        };
        Ok(Self { request, cells, check, json: output.json, input_was_read })
    }
}

/// One word is shell text already. Several are quoted, so that the shell passes them on unchanged.
fn shell_text(words: &[String]) -> String {
    if let [text] = words {
        return text.clone();
    }
    let quoted = words.iter().enumerate().map(|(index, word)| {
        // A first word with a = in it would be an assignment.
        let is_plain =
            |c: char| c.is_alphanumeric() || "_@+:,./-".contains(c) || (c == '=' && index > 0);
        if word.is_empty() || word.starts_with('=') || !word.chars().all(is_plain) {
            format!("'{}'", word.replace('\'', r"'\''"))
        } else {
            word.clone()
        }
    });
    quoted.collect::<Vec<_>>().join(" ")
}

fn read_text(file: &Path) -> Result<String, Failure> {
    let text = text_file::read(file)?;
    if text.trim().is_empty() {
        return Err(Failure::invalid("is empty").about(text_file::name(file)));
    }
    Ok(text)
}

/// For a document it leaves the request as it is, and gives the cells.
fn add_code(
    request: &mut Request,
    file: &Path,
    options: &Options,
    root: &Path,
) -> Result<Option<Vec<Cell>>, Failure> {
    let code = read_text(file)?;
    if !text_file::is_stdin(file) {
        // A pipe such as /dev/fd/63 has no folder to import from.
        let path = dunce::canonicalize(file).ok();
        let path = path.filter(|path| path.is_file() && path.to_str().is_some());
        let origin =
            Origin { name: text_file::name(file), path, line: 1, column: 0, context: None };
        let table = Table::new(&options.languages).map_err(Failure::invalid)?;
        if let Some(cells) = document::cells(&origin, &code, request, &table, root)? {
            return Ok(Some(cells));
        }
        if request.language.is_none() {
            request.language = Some(language_of(file, &code, &table)?);
        }
        request.origin = Some(origin);
    }
    request.code = Some(code);
    Ok(None)
}

fn language_of(file: &Path, code: &str, table: &Table) -> Result<String, Failure> {
    let Some(language) = table.for_file(file, code) else {
        let problem = "neither its name nor a #! line tells its language: give --language";
        return Err(Failure::invalid(problem).about(text_file::name(file)));
    };
    Ok(language.name().to_owned())
}
