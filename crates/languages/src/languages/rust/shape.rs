//! Rust: puts statements in a `main`, after the items that were mixed with them.

use std::collections::{BTreeMap, BTreeSet};

use super::syntax::SYNTAX;
use crate::job::{Job, Shaped};
use crate::lex::{Kind, Token, Tokens, lex};
use crate::project::Project;
use crate::shape::{head_of, jumps, outside_functions};
use crate::snippet::{Edit, insert};
use crate::source::Source;

const ITEMS: &str = "fn use mod struct enum impl trait type static const extern union macro_rules";
const BLOCKS: &str =
    "fn mod struct enum impl trait extern union macro_rules if for while loop match { '";
/// What of `std` a fragment may use without a `use`.
const LIBRARY: &str = "env fmt fs io iter mem process thread cell::Cell cell::RefCell cmp::Reverse \
    collections::BTreeMap collections::BTreeSet collections::BinaryHeap collections::HashMap \
    collections::HashSet collections::VecDeque fs::File path::Path path::PathBuf rc::Rc sync::Arc \
    sync::Mutex sync::RwLock sync::mpsc time::Duration time::Instant";
/// Rust's stdout always keeps an unfinished line back.
const FLUSHING_PRINT: &str = "#[allow(unused)] macro_rules! print { ($($all:tt)*) => {{ \
    ::std::print!($($all)*); let _ = ::std::io::Write::flush(&mut ::std::io::stdout()); }} }";
/// Runs a future that needs no particular runtime.
const BLOCK_ON: &str = "\
fn block_on<T>(future: impl std::future::Future<Output = T>) -> T {
    struct Unpark(std::thread::Thread);
    impl std::task::Wake for Unpark {
        fn wake(self: std::sync::Arc<Self>) { self.0.unpark() }
    }
    let waker = std::sync::Arc::new(Unpark(std::thread::current())).into();
    let mut future = Box::pin(future);
    loop {
        match std::future::Future::poll(future.as_mut(), &mut std::task::Context::from_waker(&waker)) {
            std::task::Poll::Ready(value) => return value,
            std::task::Poll::Pending => std::thread::park(),
        }
    }
}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    /// `#![attribute]`
    First,
    Top,
    Main,
}

/// The index of the word that says what a statement is, after its attributes and qualifiers.
pub fn keyword(statement: &[Token]) -> usize {
    let mut at = 0;
    loop {
        at = match (statement.text(at), statement.text(at + 1)) {
            ("#", "[") | ("pub", "(") => statement.closer(at + 1) + 1,
            ("pub", _) | ("async" | "unsafe" | "const", "fn" | "unsafe" | "async" | "extern") => {
                at + 1
            }
            ("unsafe", "impl" | "trait" | "{") => at + 1,
            ("extern", _) if statement.text(at + 2) == "fn" => at + 2,
            _ => return at,
        };
    }
}

pub fn statements<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let (mut statements, mut start) = (Vec::new(), 0);
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.depth == 0) {
        let so_far = &tokens[start..=index];
        let ends = match token.text {
            ";" => true,
            "]" => so_far.text(0) == "#" && so_far.text(1) == "!",
            "}" if ["else", ";", ".", "?", "=", "in"].contains(&tokens.text(index + 1)) => false,
            "}" => {
                let kind = keyword(so_far);
                so_far.get(kind).is_some_and(|word| word.among(BLOCKS))
                    || so_far.text(kind + 1) == "!"
            }
            _ => false,
        };
        if ends {
            statements.push(so_far);
            start = index + 1;
        }
    }
    statements.extend(tokens.get(start..).filter(|rest| !rest.is_empty()));
    statements
}

/// The attribute that finds the file of `mod name;`, which is beside the buffer and not the program.
pub fn module_path(project: &Project, name: &str) -> String {
    let own = project.file.map(|file| file.with_extension(""));
    let folders = own
        .iter()
        .map(|own| own.as_path())
        .chain([project.folder])
        .filter(|_| !project.site.remote);
    let mut files = folders.flat_map(|folder| {
        [format!("{name}.rs"), format!("{name}/mod.rs")].map(|file| folder.join(file))
    });
    files
        .find(|file| file.is_file())
        .map_or_else(String::new, |file| format!("#[path = {file:?}] "))
}

pub fn shape(job: &Job) -> Shaped {
    let snippet = &job.snippet;
    let (mut placed, mut edits) = (Vec::new(), Vec::new());
    // Comments about the whole file are an error once something is put above them.
    let opening = &snippet.code[..snippet.tokens.first().map_or(0, |first| first.start)];
    if opening.contains('!') {
        edits.push((0..opening.len(), opening.replace("//!", "// ").replace("/*!", "/* ")));
    }
    let (mut has_main, mut has_variables, mut hoisting) = (false, false, true);
    // The macros that make items, and whether `main` is among those.
    let mut item_macros = BTreeMap::new();
    for statement in statements(&snippet.tokens) {
        let kind = keyword(statement);
        let (word, name) = (statement.text(kind), statement.text(kind + 1));
        if word == "macro_rules" {
            let makes = |first: &str| {
                statement.windows(3).any(|three| three.text(0) == "=>" && three[2].among(first))
            };
            let is_main = |pair: &[Token]| (pair[0].text, pair[1].text) == ("fn", "main");
            if makes("fn struct enum impl trait pub #")
                && statement.iter().all(|token| token.text != "let" || token.depth > 2)
            {
                item_macros.insert(statement.text(kind + 2), statement.windows(2).any(is_main));
            }
        }
        let expands = item_macros.get(word).filter(|_| name == "!");
        has_main |= (word, name) == ("fn", "main") || expands == Some(&true);
        has_variables |= word == "let";
        // A macro sees the variables above it, and the items below may use it.
        hoisting &= !(word == "macro_rules" && has_variables);
        if word == "mod" && statement.text(kind + 2) == ";" && statement.text(2) != "path" {
            edits.push(insert(statement[0].start, module_path(&job.project, name)));
        }
        let is_item = statement.get(kind).is_some_and(|word| word.among(ITEMS))
            && !["{", ".", "="].contains(&name)
            || expands.is_some()
            || ["thread_local", "lazy_static"].contains(&word);
        let place = if is_item && hoisting { Place::Top } else { Place::Main };
        placed.push((statement, if (word, name) == ("#", "!") { Place::First } else { place }));
    }
    if has_main {
        placed
            .iter_mut()
            .filter(|(_, place)| *place == Place::Main)
            .for_each(|(_, place)| *place = Place::Top);
    }
    edits.extend(included_files(job));
    edits.sort_by_key(|(range, _)| range.start);
    let runs = snippet.split(&placed, &edits);
    let part = |wanted| {
        runs.iter().filter(move |(place, _)| *place == wanted).map(|(_, code)| code.clone())
    };
    let mut source: Source = part(Place::First).collect();
    if !has_main {
        source.scaffold("#![allow(unused, redundant_semicolons)]");
    }
    if snippet.tokens.iter().any(|token| token.text == "print") {
        source.plumbing(FLUSHING_PRINT);
    }
    source.append(job.imports.clone());
    source.extend(part(Place::Top));
    if !has_main {
        let body = placed
            .iter()
            .filter(|(_, place)| *place == Place::Main)
            .map(|(statement, _)| *statement);
        let body: Vec<_> = body.collect();
        let (open, close) = main_function(&body, is_in_option(job));
        let mut stray = jumps::stray(&snippet.tokens);
        // `break name` gives a value.
        stray.retain(|jump| jump.len() != 2);
        let labels = jumps::labels(&stray);
        source.extend(library_imports(job));
        source.scaffold(open);
        source.extend(
            labels.iter().map(|label| Source::scaffolding(&format!("{label}for _ in 0..1 {{"))),
        );
        source.extend(part(Place::Main));
        source.extend(labels.iter().map(|_| Source::scaffolding(";}")));
        source.scaffold(close);
    }
    source.into()
}

/// Makes `include_str!` and its like look beside the buffer, and not beside the program.
fn included_files<'j>(job: &'j Job) -> impl Iterator<Item = Edit> + 'j {
    job.snippet.tokens.windows(4).filter_map(|four| {
        let includes = four[0].among("include include_str include_bytes") && four[1].text == "!";
        let path = includes.then(|| job.project.folder.join(four[3].unquoted()))?;
        let found = !job.project.site.remote && path.is_file();
        found.then(|| (four[3].start..four[3].end(), format!("{path:?}")))
    })
}

/// Whether the function that the selection is in returns an `Option`.
fn is_in_option(job: &Job) -> bool {
    let tokens = lex(&SYNTAX, job.context.unwrap_or_default()).tokens;
    let above = &tokens[..tokens.partition_point(|token| token.line + 1 < job.snippet.line)];
    let function = above.iter().rposition(|token| token.text == "fn").map(|at| &above[at..]);
    function.is_some_and(|function| {
        let head = &function[..function.outer("{").unwrap_or(0)];
        head.outer("->").is_some_and(|arrow| head.text(arrow + 1) == "Option")
    })
}

/// Imports for the standard names that the code uses and nothing else gives.
fn library_imports(job: &Job) -> Option<Source> {
    let imported = job.imports.shown();
    let imported = lex(&SYNTAX, &imported).tokens;
    let tokens = &job.snippet.tokens[..];
    let uses = statements(tokens).into_iter().filter(|all| all.text(keyword(all)) == "use");
    let given: BTreeSet<_> = uses.flatten().chain(&imported).map(|token| token.text).collect();
    let is_missing = |path: &&str| {
        let name = path.rsplit(':').next().unwrap_or(path);
        let places = || (0..tokens.len()).filter(|&at| tokens[at].text == name);
        let is_use = |at| tokens.before(at) != "::" && ["::", "<"].contains(&tokens.text(at + 1));
        let declares = |at| crate::lex::listed("mod struct enum trait type", tokens.before(at));
        !given.contains(name) && places().any(is_use) && !places().any(declares)
    };
    let missing: Vec<_> = LIBRARY.split_ascii_whitespace().filter(is_missing).collect();
    // Any name may come from a `*`.
    let wanted = !missing.is_empty() && !given.contains("*");
    wanted.then(|| Source::scaffolding(&format!("use std::{{{}}};", missing.join(", "))))
}

/// The text before and after statements, which lets them `return` anything, use `?` and `.await`.
fn main_function(body: &[&[Token]], in_option: bool) -> (String, String) {
    let (mut tries, mut awaits, mut returned) = (false, false, Vec::new());
    for &statement in body {
        let opens_body = |index: usize| {
            let head = head_of(statement, index, false);
            head.iter().any(|token| token.among("fn async ->"))
                || head.last().is_some_and(|last| last.among("| ||"))
        };
        for index in outside_functions(statement, opens_body) {
            let head = || head_of(statement, index, false);
            let in_closure = || {
                head().first().is_some_and(|first| first.among("| || move"))
                    && statement[index].depth > 0
            };
            match (statement.before(index), statement[index].text, statement.text(index + 1)) {
                (_, "?", next) => tries |= next != "Sized" && !in_closure(),
                (".", "await", _) => awaits = true,
                (_, "return", next) if !["", ";", "}", ","].contains(&next) => returned.push(next),
                _ => {}
            }
        }
    }
    let is_tail = |last: &&&[Token]| last.last().is_some_and(|end| end.text != ";");
    let tail = body.last().filter(is_tail).filter(|last| {
        last[last.len() - 1].text != "}" || last[0].kind == Kind::Word && !last[0].among(BLOCKS)
    });
    let tail = tail.map(|last| last.text(0));
    let gives =
        |words: &str| returned.iter().chain(&tail).any(|word| crate::lex::listed(words, word));
    let optional = gives("Some None") || tries && in_option;
    let fallible = gives("Ok Err") || tries && !optional;
    if !fallible && !awaits && returned.is_empty() && !optional {
        return ("fn main() {".to_owned(), ";}".to_owned());
    }

    let passes_on = returned.iter().any(|word| !crate::lex::listed("Err None", word));
    let kind = if fallible {
        let error = if gives("Err") && !tries { "_" } else { "Box<dyn std::error::Error>" };
        format!(
            "std::result::Result<{}, {error}>",
            if gives("Ok") || passes_on { "_" } else { "()" }
        )
    } else if optional {
        format!("Option<{}>", if gives("Some") || passes_on { "_" } else { "()" })
    } else {
        "_".to_owned()
    };
    // Lines from the middle of a function reach their end with nothing to give.
    let keeps_tail = tail.is_some_and(|word| crate::lex::listed("Ok Err Some None", word));
    let end = match () {
        () if keeps_tail => "}",
        () if kind == "_" && returned.is_empty() => ";}",
        () => ";} std::process::exit(0)",
    };
    let report = if fallible {
        "\nif let Err(error) = result { eprintln!(\"Error: {error:?}\"); std::process::exit(1) }"
    } else {
        ""
    };
    let (start, finish, helper) =
        if awaits { ("block_on(async {", "})", BLOCK_ON) } else { ("(|| {", "})()", "") };
    (
        format!("fn main() {{ let result: {kind} = {start} {{"),
        format!("{end} {finish};{report}\n}}\n{helper}"),
    )
}
