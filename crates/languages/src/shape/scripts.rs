//! The little that Perl, PHP, awk, Julia and the others need.

use std::ffi::OsString;

use super::{Job, Shaped, head_of, jumps, outside_functions};
use crate::Program;
use crate::lex::{Kind, Token, Tokens, listed, syntaxes};
use crate::project::Project;
use crate::snippet::Snippet;
use crate::source::Source;

pub fn perl(job: &Job) -> Shaped {
    let (snippet, tokens) = (&job.snippet, &job.snippet.tokens[..]);
    let mut source = Source::default();
    source.plumbing("BEGIN { $| = 1; $0 = __FILE__ }");
    source.append(job.imports.clone());
    let opens_body =
        |index| head_of(tokens, index, false).iter().any(|token| token.among("sub eval sort"));
    let returns = |index: usize| {
        tokens[index].text == "return" && !["=>", "}"].contains(&tokens.text(index + 1))
    };
    let has_data = tokens.last().is_some_and(|last| last.kind == Kind::Directive);
    // A `return` may leave an `eval`, and unlike a `sub` that lets named subs share its variables.
    let wrap = !has_data && outside_functions(tokens, opens_body).into_iter().any(returns);
    source.extend(wrap.then(|| Source::scaffolding("eval {")));
    // A bare block is a loop that runs once.
    let mut before_loops =
        (0..tokens.len()).take_while(|&at| !tokens[at].among("for foreach while until"));
    let jumps = !has_data
        && before_loops
            .any(|at| tokens[at].among("next last") && listed("; if unless", tokens.text(at + 1)));
    source.extend(jumps.then(|| Source::scaffolding("{")));
    source.append(snippet.verbatim());
    source.extend(jumps.then(|| Source::scaffolding("}")));
    source.extend(wrap.then(|| Source::scaffolding("}; die $@ if $@;")));
    source.into()
}

/// Puts the buffer's place for `__DIR__` and `__FILE__`, which PHP can't be told.
fn php_in_place(snippet: &Snippet, project: &Project) -> String {
    let literal = |token: &Token| {
        let path = match token.text {
            "__DIR__" => project.folder,
            "__FILE__" => project.file?,
            _ => return None,
        };
        let path = path.to_str().filter(|path| !path.contains('\n'))?;
        Some((
            token.start..token.end(),
            format!("'{}'", path.replace('\\', "\\\\").replace('\'', "\\'")),
        ))
    };
    snippet.edited(
        0..snippet.code.len(),
        &snippet.tokens.iter().filter_map(literal).collect::<Vec<_>>(),
    )
}

pub fn php(job: &Job) -> Shaped {
    let (snippet, project) = (&job.snippet, &job.project);
    let code = php_in_place(snippet, project);
    let first_tag = snippet.tokens.iter().find(|token| token.kind == Kind::Directive);
    let mut source = Source::default();
    if code.trim_start().starts_with('<') || first_tag.is_some_and(|tag| tag.text.starts_with("<?"))
    {
        // What comes before the tag is printed, so the filter moves the lines instead of padding.
        let blank = Some(code.len() - code.trim_start().len())
            .filter(|_| code.trim_start().starts_with("<?php"));
        let (blank, code) = code.split_at(blank.unwrap_or(0));
        source.unpadded(code, snippet.line + blank.matches('\n').count() as u32);
    } else {
        source.scaffold("<?php");
        source.append(
            job.imports
                .map(|text| php_in_place(&Snippet::new(&syntaxes::PHP, text, None), project)),
        );
        let has_tags = snippet.tokens.iter().any(|token| token.kind == Kind::Directive);
        let jumps = !has_tags && !jumps::unlabelled(&snippet.tokens).is_empty();
        source.extend(jumps.then(|| Source::scaffolding("do {")));
        source.code(code, snippet.line);
        source.extend(jumps.then(|| Source::scaffolding(";} while (false);")));
        if snippet
            .tokens
            .last()
            .is_some_and(|last| last.kind != Kind::Directive && !last.among("; }"))
        {
            source.scaffold(";");
        }
    }
    source.into()
}

/// Statements with no pattern around them run once, as `BEGIN`'s.
pub fn awk(job: &Job) -> Shaped {
    let snippet = &job.snippet;
    let blocks = super::lines(&snippet.tokens);
    let is_statement =
        |token: &Token| token.depth == 0 && token.among("print printf for while if exit");
    if !snippet.tokens.iter().any(is_statement) {
        return super::plain(job);
    }
    let placed: Vec<_> =
        blocks.into_iter().map(|block| (block, block[0].text == "function")).collect();
    let runs = snippet.split(&placed, &[]);
    let part =
        |wanted| runs.iter().filter(move |(top, _)| *top == wanted).map(|(_, code)| code.clone());
    let (open, close) = (Source::scaffolding("BEGIN {"), Source::scaffolding("}"));
    part(true).chain([open]).chain(part(false)).chain([close]).collect::<Source>().into()
}

/// No flag stops every awk from buffering, but they all use C's streams.
pub fn unbuffer(job: &Job, program: &mut Program) {
    let project = &job.project;
    let words: &[&str] = if project.site.remote {
        &["sh", "-c", "command -v stdbuf >/dev/null && exec stdbuf -o0 \"$@\"; exec \"$@\"", "sh"]
    } else if project.has_program("stdbuf")
        && program.run.first().is_some_and(|awk| project.has_program(awk))
    {
        &["stdbuf", "-o0"]
    } else {
        &[]
    };
    program.run.splice(..0, words.iter().map(|&word| word.to_owned()));
}

/// For toolchains that take the encoding of file names and streams from the locale.
pub fn utf8_locale(job: &Job, program: &mut Program) {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].iter().find_map(|name| job.project.var(name));
    let locale = locale.unwrap_or_default().to_string_lossy().to_lowercase();
    if !locale.contains("utf") {
        program.env.push(("LC_ALL".to_owned(), crate::builtin::UTF8_LOCALE.into()));
    }
}

/// In the sandbox, puts a writable depot in front of the usual ones.
pub fn julia_depot(job: &Job, program: &mut Program) {
    let project = &job.project;
    if project.site.sandboxed {
        let mut depots = OsString::from(project.site.dir.join("julia"));
        depots.push(":");
        depots.push(project.var("JULIA_DEPOT_PATH").unwrap_or("~/.julia:".as_ref()));
        program.env.push(("JULIA_DEPOT_PATH".to_owned(), depots));
    }
}
