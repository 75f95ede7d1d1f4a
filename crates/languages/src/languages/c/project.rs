//! Builds C and C++ with the project's other sources.

use std::collections::BTreeSet;

use super::headers::{MAX_HEADERS, find_local, included};
use super::syntax::{BLOCKS, SYNTAX};
use crate::job::Job;
use crate::lex::{Kind, Token, lex};
use crate::shape::braces::{function_name, statements};

/// The source files that lie beside the project's included headers, unless they would clash with the code.
pub fn local_sources(job: &Job) -> Vec<String> {
    let project = &job.project;
    let functions = |tokens: &[Token]| -> BTreeSet<String> {
        statements(tokens, BLOCKS)
            .into_iter()
            .filter_map(function_name)
            .map(str::to_owned)
            .collect()
    };
    let mut own = functions(&job.snippet.tokens);
    own.insert("main".to_owned());
    let (mut texts, mut seen, mut sources) =
        (vec![job.imports.shown(), job.snippet.code.to_owned()], Vec::new(), Vec::new());
    while let Some(text) = texts.pop() {
        let tokens = lex(&SYNTAX, &text).tokens;
        let quoted =
            tokens.iter().filter(|token| token.kind == Kind::Directive && token.text.contains('"'));
        for header in quoted.filter_map(included).filter_map(|name| find_local(project, name)) {
            if seen.contains(&header) || seen.len() >= MAX_HEADERS {
                continue;
            }
            texts.extend(project.read(&header));
            let elsewhere = header
                .file_name()
                .map(|name| [project.folder.join(name), project.site.root.join("src").join(name)]);
            let places = [header.clone()].into_iter().chain(elsewhere.into_iter().flatten());
            let mut beside = places.flat_map(|path| {
                ["c", "cpp", "cc"].map(|extension| path.with_extension(extension))
            });
            let found = beside
                .find_map(|path| Some((project.read(&path)?, path)))
                .filter(|(_, path)| *path != header);
            if let Some((text, path)) =
                found.filter(|(text, _)| functions(&lex(&SYNTAX, text).tokens).is_disjoint(&own))
            {
                sources.extend(
                    path.to_str().map(str::to_owned).filter(|path| !sources.contains(path)),
                );
                texts.push(text);
            }
            seen.push(header);
        }
    }
    sources
}
