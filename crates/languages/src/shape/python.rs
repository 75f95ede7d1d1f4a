//! Python: takes the indentation off statements, and leaves strings as they are.

use std::path::Path;

use super::{Job, Shaped};
use crate::Program;
use crate::lex::Kind;
use crate::snippet::Snippet;
use crate::source::Source;

pub fn shape(job: &Job) -> Shaped {
    let mut code = Source::default();
    code.code(dedent(&job.snippet), job.snippet.line);
    job.after_imports(code).into()
}

/// A selection may begin deep in a block and then leave it, so the margin is the least indentation so far.
fn dedent(snippet: &Snippet) -> String {
    let (mut edits, mut margin) = (Vec::new(), usize::MAX);
    let mut tokens = snippet.tokens.iter().peekable();
    let (mut start, mut code_end) = (0, 0);
    for line in snippet.code.split_inclusive('\n') {
        let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
        let unselected = if start == 0 { snippet.column } else { 0 };
        let opener = tokens.peek().filter(|token| token.start == start + indent);
        if opener.is_some_and(|token| token.first && token.depth == 0 && token.kind != Kind::Close)
        {
            margin = margin.min(indent + unselected);
        }
        if code_end <= start {
            edits.push((start..start + indent.min(margin), String::new()));
        }
        start += line.len();
        while let Some(token) = tokens.next_if(|token| token.start < start) {
            code_end = token.end();
        }
    }
    snippet.edited(0..snippet.code.len(), &edits)
}

/// Runs the built-in command in the project's virtualenv.
pub fn adapt(job: &Job, program: &mut Program) {
    let project = &job.project;
    let Some(command) = program.run.first_mut().filter(|command| *command == "python3") else {
        return;
    };
    let python = project.virtualenv_python();
    let found = python.as_deref().and_then(|python| Some((python.to_str()?, python.parent()?)));
    if let Some((python, bin)) = found {
        python.clone_into(command);
        let rest = project.var("PATH").into_iter().flat_map(std::env::split_paths);
        let path = std::env::join_paths([bin.to_owned()].into_iter().chain(rest));
        program.env.extend(path.ok().map(|path| ("PATH".to_owned(), path)));
        let home = bin.parent().map(Path::as_os_str);
        program.env.extend(home.map(|home| ("VIRTUAL_ENV".to_owned(), home.to_owned())));
    } else if !project.has_program("python3") && project.has_program("python") {
        "python".clone_into(command);
    }
}
