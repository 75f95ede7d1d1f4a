//! Builds Go within the buffer's package and module.

use super::shape::{declared, free_names, statements};
use super::syntax::SYNTAX;
use crate::job::Job;
use crate::lex::{Tokens, lex};
use crate::program::Program;
use std::collections::BTreeSet;
use std::path::Path;

/// The program's name in the buffer's folder, where only the compiler sees it.
const OVERLAID: &str = "runcode_snippet.go";

const MAX_SIBLINGS: usize = 200;

/// The files of the buffer's package that declare what the code uses, each with its text as part of
/// `package main` unless it is that already.
fn siblings(job: &Job) -> Vec<(String, Option<String>)> {
    let (project, tokens) = (&job.project, &job.snippet.tokens[..]);
    let entries =
        project.file.and_then(|_| project.folder.read_dir().ok()).into_iter().flatten().flatten();
    let paths = entries.filter_map(|entry| entry.path().into_os_string().into_string().ok());
    let is_source = |path: &String| {
        path.ends_with(".go")
            && !path.ends_with("_test.go")
            && project.file != Some(Path::new(path))
    };
    let read = |path: String| Some((project.read(Path::new(&path))?, path));
    let texts: Vec<_> = paths.filter(is_source).take(MAX_SIBLINGS).filter_map(read).collect();
    let own: BTreeSet<_> = statements(tokens).flat_map(declared).chain(["main"]).collect();
    let whole = lex(&SYNTAX, job.context.unwrap_or(job.snippet.code)).tokens;
    let package =
        whole.get(1).filter(|_| whole.text(0) == "package").map_or("main", |name| name.text);
    let mut files = Vec::new();
    for (text, path) in &texts {
        let tokens = lex(&SYNTAX, text).tokens;
        let names: Vec<_> = statements(&tokens).flat_map(declared).collect();
        if tokens.text(1) == package && !names.iter().any(|name| own.contains(name)) {
            files.push(((path, text), names, tokens));
        }
    }
    let (mut needed, mut taken): (BTreeSet<_>, _) = (free_names(tokens).collect(), Vec::new());
    while let Some(next) =
        files.iter().position(|(_, names, _)| names.iter().any(|name| needed.contains(name)))
    {
        let ((path, text), _, tokens) = files.swap_remove(next);
        needed.extend(free_names(&tokens));
        let renamed = || format!("{}main{}", &text[..tokens[1].start], &text[tokens[1].end()..]);
        taken.push((path.clone(), (package != "main").then(renamed)));
    }
    taken.sort();
    taken
}

/// Builds the program as if its file were beside the buffer, so that it is in that module and package.
pub fn adapt(job: &Job, program: &mut Program) {
    let project = &job.project;
    let module = project.find(&["go.mod"]);
    let is_built_in =
        |words: &&mut Vec<String>| words.len() == 5 && words[..3] == ["go", "build", "-o"];
    let Some(compile) = program.compile.as_mut().filter(is_built_in) else { return };
    let (siblings, beside) = (siblings(job), project.folder.join(OVERLAID));
    let Some(beside) = beside.to_str().filter(|_| module.is_some() || !siblings.is_empty()) else {
        return;
    };
    let file = compile.pop().unwrap_or_default();
    let mut overlay = serde_json::json!({ "Replace": { beside: file } });
    for (index, (path, text)) in siblings.iter().enumerate() {
        let (Some(text), name) = (text, format!("sibling{index}.go")) else { continue };
        overlay["Replace"][path] = Path::new(&file).with_file_name(&name).to_string_lossy().into();
        program.files.push((name, format!("//line {path}:1:1\n{text}")));
    }
    program.files.push(("overlay.json".to_owned(), overlay.to_string()));
    compile.push(format!("-overlay={}", Path::new(&file).with_file_name("overlay.json").display()));
    compile
        .extend([beside.to_owned()].into_iter().chain(siblings.into_iter().map(|(path, _)| path)));
    let top =
        module.as_deref().and_then(Path::parent).filter(|top| !project.site.cwd.starts_with(top));
    if let Some(top) = top.and_then(Path::to_str) {
        // Go before 1.20 has no `-C`.
        let (at, words) = if cfg!(windows) {
            (1, vec!["-C", top])
        } else {
            (0, vec!["sh", "-c", "cd \"$0\" && exec \"$@\"", top])
        };
        compile.splice(at..at, words.into_iter().map(str::to_owned));
    }
}
