//! Go: puts statements in a `main`, and gives the program exactly the imports that it uses.

use std::collections::{BTreeMap, BTreeSet};

use super::syntax::SYNTAX;
use crate::job::{Job, Shaped};
use crate::lex::{Kind, Token, Tokens, lex};
use crate::shape::{head_of, jumps, outside_functions};
use crate::snippet::{Edit, insert};
use crate::source::Source;

/// The packages that a fragment may use without an import.
const LIBRARY: &str = "bufio bytes cmp container/heap container/list context crypto/md5 crypto/sha256 \
    encoding/base64 encoding/binary encoding/csv encoding/hex encoding/json errors flag fmt io log maps \
    math math/big math/bits math/rand net net/http net/url os os/exec os/signal path path/filepath \
    reflect regexp runtime slices sort strconv strings sync sync/atomic syscall time unicode unicode/utf8";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Package,
    Import,
    Top,
    Main,
}

fn ends_line(token: &Token) -> bool {
    token.kind != Kind::Open && (token.kind != Kind::Punct || token.among("++ -- ;"))
}

/// The statements that are as deep as the first token.
pub fn statements<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let (depth, mut in_head) = (tokens.first().map_or(0, |first| first.depth), false);
    tokens.chunk_by(move |last, next| {
        if last.depth == depth {
            in_head = last.among("for if switch") || in_head && last.text != "}";
        }
        let ends = next.first && ends_line(last) || last.text == ";" && !in_head;
        next.depth > depth || next.kind == Kind::Close && next.depth == depth || !ends
    })
}

/// The names that a statement declares. A method gives its receiver's type.
pub fn declared<'a>(statement: &[Token<'a>]) -> Vec<&'a str> {
    let list = |tokens: &[Token<'a>]| -> Vec<&'a str> {
        let count = tokens.chunks(2).take_while(|pair| pair.text(1) == ",").count() + 1;
        tokens
            .iter()
            .step_by(2)
            .take(count)
            .filter(|name| name.is_word() && name.text != "_")
            .map(|name| name.text)
            .collect()
    };
    match (statement.text(0), statement.text(1)) {
        ("var" | "const" | "type", "(") => statements(&statement[2..]).flat_map(list).collect(),
        ("func", "(") => {
            let close = statement.closer(1);
            let is_method = statement.text(close + 2) == "("
                && statement[close + 1].is_word()
                && statement.text(close + 1) != "func";
            let receiver =
                statement[..close].iter().rfind(|token| token.is_word() && token.depth == 1);
            receiver.filter(|_| is_method).map(|receiver| receiver.text).into_iter().collect()
        }
        ("var" | "const" | "type" | "func", _) => list(&statement[1..]),
        _ => {
            let mut head = statement.iter().enumerate();
            let after = head
                .find(|(at, token)| if at % 2 == 0 { !token.is_word() } else { token.text != "," });
            if after.is_some_and(|(_, token)| token.text == ":=") {
                list(statement)
            } else {
                vec![]
            }
        }
    }
}

/// Each import's name, and its tokens.
fn imports<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<(&'t str, &'t [Token<'a>])> {
    let mut found = Vec::new();
    for statement in statements(tokens).filter(|statement| statement.text(0) == "import") {
        for path in (1..statement.len()).filter(|&at| statement[at].kind == Kind::Text) {
            let named = path > 1 && !statement[path].first && !statement[path - 1].among("( ;");
            let is_version =
                |part: &&str| part.strip_prefix('v').is_some_and(|n| n.parse::<u32>().is_ok());
            let last =
                statement[path].unquoted().rsplit('/').find(|part| !is_version(part)).unwrap_or("");
            let guess = last.trim_start_matches("go-").split(['.', '-']).next().unwrap_or(last);
            let name = if named { statement[path - 1].text } else { guess };
            found.push((name, &statement[path - usize::from(named)..=path]));
        }
    }
    found
}

/// The names before a dot that are not variables.
fn packages_used<'a>(tokens: &[Token<'a>]) -> BTreeSet<&'a str> {
    let (mut used, mut first_lines) = (BTreeSet::new(), BTreeMap::new());
    for (index, token) in tokens.iter().enumerate() {
        let (before, after) = (tokens.before(index), tokens.text(index + 1));
        let is_field = after == ":"
            || token.depth > 0 && token.first && tokens.get(index + 1).is_some_and(Token::is_word);
        if token.is_word() && before != "." && !is_field {
            let declared_on = if after == "." {
                first_lines.get(token.text)
            } else {
                Some(&*first_lines.entry(token.text).or_insert(token.line))
            };
            // `url, err := url.Parse(text)`
            let rest_of_line =
                || tokens[..index].iter().rev().take_while(|other| other.line == token.line);
            let same_statement = || {
                rest_of_line()
                    .take_while(|other| !other.among("{ ;"))
                    .any(|other| other.text == token.text)
            };
            if after == "."
                && declared_on.is_none_or(|&line| line == token.line && same_statement())
            {
                used.insert(token.text);
            }
        }
    }
    used
}

fn place(statement: &[Token], shared: &BTreeSet<&str>) -> Place {
    let names = declared(statement);
    match statement.text(0) {
        "package" => Place::Package,
        "import" => Place::Import,
        "type" | "const" => Place::Top,
        "func" if !names.is_empty() => Place::Top,
        "var" if names.iter().any(|name| shared.contains(name)) => Place::Top,
        _ => Place::Main,
    }
}

/// The names that a definition takes from around it.
pub fn free_names<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    let is_own = |&index: &usize| {
        let typed = ["(", ",", "var"].contains(&tokens.before(index))
            && tokens.get(index + 1).is_some_and(Token::is_word);
        tokens[index].depth > 0 && (typed || tokens.text(index + 1) == ":=")
    };
    let own: BTreeSet<_> =
        (0..tokens.len()).filter(is_own).map(|index| tokens[index].text).collect();
    let names =
        (0..tokens.len()).filter(|&index| tokens[index].is_word() && tokens.before(index) != ".");
    names.map(|index| tokens[index].text).filter(move |name| !own.contains(name))
}

/// Lets a statement of `main` leave a variable unused, and `return` values.
fn relax(statement: &[Token], last_reads: &BTreeMap<&str, usize>, edits: &mut Vec<Edit>) {
    let opens_body =
        |index: usize| head_of(statement, index, true).iter().any(|token| token.text == "func");
    for at in outside_functions(statement, opens_body)
        .into_iter()
        .filter(|&at| statement[at].text == "return")
    {
        let rest = &statement[at + 1..];
        let values = statements(rest).next().filter(|values| !values[0].first).unwrap_or_default();
        let values = values.iter().take_while(|token| token.depth >= statement[at].depth);
        if let Some(last) = values.filter(|token| token.text != ";").last() {
            edits.push((
                statement[at].start..statement[at].end(),
                "func(...interface{}) {}(".to_owned(),
            ));
            edits.push(insert(last.end(), "); return"));
        }
    }
    let Some(last) = statement.iter().rfind(|token| token.text != ";") else { return };
    for name in declared(statement) {
        if last_reads.get(name).is_none_or(|&read| read < last.end()) {
            edits.push(insert(last.end(), format!("; _ = {name}")));
        }
    }
}

pub fn shape(job: &Job) -> Shaped {
    let (snippet, tokens) = (&job.snippet, &job.snippet.tokens[..]);
    let all: Vec<_> = statements(tokens).collect();
    let has_main =
        all.iter().any(|statement| statement.text(0) == "func" && statement.text(1) == "main");
    let is_program = has_main && tokens.text(0) == "package";
    let (mut placed, mut shared) = (Vec::new(), BTreeSet::new());
    shared.extend(
        all.iter()
            .filter(|all| place(all, &BTreeSet::new()) == Place::Top)
            .flat_map(|all| free_names(all)),
    );
    for &statement in all.iter().rev() {
        let place = place(statement, &shared);
        shared.extend(free_names(statement).filter(|_| place == Place::Top));
        placed.push((statement, if has_main && place == Place::Main { Place::Top } else { place }));
    }
    placed.reverse();
    // A function may use a variable that `:=` declares, if no other statement has to run before that.
    let mut edits = Vec::new();
    let mut used = packages_used(tokens);
    let tops = placed.iter().filter(|(_, place)| *place == Place::Top);
    let taken: BTreeSet<_> = tops.flat_map(|(top, _)| declared(top)).chain(used.clone()).collect();
    let is_new =
        |statement: &[Token]| statement.text(1) == ":=" && !taken.contains(statement.text(0));
    let leading = placed.iter_mut().filter(|(_, place)| *place == Place::Main);
    let leading: Vec<_> = leading.take_while(|(statement, _)| is_new(statement)).collect();
    let count = leading.iter().rposition(|(statement, _)| shared.contains(statement[0].text));
    for (statement, place) in leading.into_iter().take(count.map_or(0, |last| last + 1)) {
        edits.push(insert(statement[0].start, "var "));
        edits.push((statement[1].start..statement[1].end(), "=".to_owned()));
        *place = Place::Top;
    }

    let is_read = |&index: &usize| {
        tokens.before(index) != "."
            && !crate::lex::listed("= := , : ++ -- += -=", tokens.text(index + 1))
    };
    let last_reads = (0..tokens.len())
        .filter(is_read)
        .map(|index| (tokens[index].text, tokens[index].start))
        .collect();
    for (statement, place) in &placed {
        match place {
            Place::Main => relax(statement, &last_reads, &mut edits),
            Place::Package => edits
                .extend(statement.get(1).map(|name| (name.start..name.end(), "main".to_owned()))),
            _ => {}
        }
    }
    let stray = jumps::stray(tokens).into_iter().filter(|_| !has_main);
    edits.extend(stray.map(|jump| jumps::replace(jump, "return")));
    let before_dots = tokens.windows(2).filter(|pair| pair[1].text == ".");
    let before_dots: BTreeSet<_> = before_dots.map(|pair| pair[0].text).collect();
    for (name, spec) in imports(tokens) {
        let mentioned = before_dots.contains(name);
        used.remove(name);
        if !mentioned
            && !is_program
            && spec.len() == 1
            && crate::lex::listed(LIBRARY, spec[0].unquoted())
        {
            edits.push(insert(spec[0].start, "_ "));
        }
    }
    edits.sort_by_key(|(range, _)| range.start);

    let runs = snippet.split(&placed, &edits);
    let part = |wanted| {
        runs.iter().filter(move |(place, _)| *place == wanted).map(|(_, code)| code.clone())
    };
    let mut source: Source = part(Place::Package).collect();
    if source.is_empty() {
        source.scaffold("package main");
    }
    let context = lex(&SYNTAX, job.context.unwrap_or_default()).tokens;
    for (_, spec) in imports(&context).into_iter().filter(|(name, _)| used.remove(name)) {
        source.code(format!("import {}", spec.joined()), spec[0].line + 1);
    }
    for path in LIBRARY.split_ascii_whitespace().filter(|_| !is_program) {
        if used.remove(path.rsplit('/').next().unwrap_or(path)) {
            source.scaffold(format!("import \"{path}\""));
        }
    }
    source.extend(part(Place::Import).chain(part(Place::Top)));
    if !has_main {
        source.scaffold("func main() {");
        source.extend(part(Place::Main));
        source.scaffold("}");
    }
    source.into()
}
