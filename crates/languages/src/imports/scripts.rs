//! The imports of Python, JavaScript and Lua.

use super::{Import, Item, Rules, by_commas};
use crate::lex::{Kind, Token, Tokens, listed};
use crate::project::Project;
use crate::shape::{javascript, lines};
use crate::snippet::Snippet;

/// How many tokens of a variable's type are passed over.
const MAX_TYPE: usize = 12;

pub static PYTHON: Rules = Rules {
    find: python,
    members: ".",
    keys: false,
    typed: false,
    known: "False None True and as assert async await break class continue def del elif else except \
        finally for from global if import in is lambda nonlocal not or pass raise return try while \
        with yield abs all any bool bytes chr dict dir divmod enumerate filter float format getattr \
        hasattr hash hex id input int isinstance iter len list map max min next object open ord \
        print range repr reversed round set sorted str sum super tuple type zip self __name__ \
        __file__ Exception KeyError TypeError ValueError f r b",
};
pub static JAVASCRIPT: Rules =
    Rules { find: javascript, members: ".", keys: true, typed: false, known: "" };
pub static LUA: Rules = Rules { find: lua, members: ". :", keys: false, typed: false, known: "" };

fn python(context: &Snippet, _: &Project) -> Vec<Import> {
    let (statements, mut imports, mut index) = (lines(&context.tokens), Vec::new(), 0);
    while let Some(statement) = statements.get(index) {
        let first = &statement[0];
        index += 1;
        if !first.among("try if with") || context.column_of(first) > 0 {
            imports.extend(
                python_import(statement).or_else(|| python_search_path(context, statement)),
            );
            continue;
        }
        let inside = |line: &&&[Token]| {
            context.column_of(&line[0]) > 0 || line[0].among("except else elif finally")
        };
        let block =
            &statements[index..index + statements[index..].iter().take_while(inside).count()];
        if statement.iter().any(|token| token.text == "TYPE_CHECKING") {
            index += block.len();
        } else if let Some(choice) = python_choice(context, statement, block) {
            imports.push(choice);
            index += block.len();
        } else if first.text != "if" {
            let tried = block.iter().take_while(|line| context.column_of(&line[0]) > 0);
            let at_margin = |import| Import { start: first.start, ..import };
            imports.extend(tried.filter_map(|line| python_import(line)).map(at_margin));
        }
    }
    imports
}

/// A block that only chooses between imports, and perhaps says so, is taken whole.
fn python_choice(context: &Snippet, head: &[Token], block: &[&[Token]]) -> Option<Import> {
    let (mut names, mut imports_any, mut needs) = (Vec::new(), false, head.to_vec());
    let lines = || [head].into_iter().chain(block.iter().copied());
    for (index, mut line) in lines().enumerate() {
        let in_handler = || lines().take(index).any(|line| line[0].text == "except");
        if index == 0 || line[0].among("except else elif") {
            line = &line[line.outer(":")? + 1..];
        }
        if let Some(import) = python_import(line) {
            names.extend(import.items.into_iter().flat_map(|item| item.names));
            imports_any = true;
        } else if line.len() == 3 && line.text(1) == "=" {
            names.push(line[0].text.to_owned());
        } else if listed("print raise sys warnings logging", line.text(0)) && in_handler() {
            needs.push(line[0]);
        } else if !line.is_empty() && line[0].text != "pass" {
            return None;
        }
    }
    let end = lines().last().filter(|_| imports_any)?.last()?.end();
    let item = Item { text: context.code[head[0].start..end].to_owned(), names, ..Item::default() };
    Some(Import::whole(&head[0], item).needing(&needs))
}

/// `sys.path.insert(0, folder)`, without which the imports below it may fail. It must need no variable.
fn python_search_path(context: &Snippet, statement: &[Token]) -> Option<Import> {
    let is_change = statement.get(..6)?.joined().starts_with("sys.path.")
        && statement[4].among("insert append")
        && context.column_of(&statement[0]) == 0;
    let text = context.code[statement[0].start..statement.last()?.end()].to_owned();
    let import = Import::whole(&statement[0], Item { leads: true, text, ..Item::default() });
    let import = is_change.then(|| import.needing(statement))?;
    let known = "sys os pathlib Path path dirname abspath realpath join str __file__";
    import.needs.iter().all(|name| listed(known, name)).then_some(import)
}

fn python_import(statement: &[Token]) -> Option<Import> {
    let first = statement.first().filter(|first| first.among("import from"))?;
    let keyword = statement.outer("import")?;
    let list: Vec<_> =
        statement[keyword + 1..].iter().filter(|token| !token.among("( ) ;")).copied().collect();
    let item = |part: &[Token]| match part {
        _ if statement.text(1) == "__future__" => {
            let hints = ["def", "class"].map(str::to_owned).to_vec();
            Item { text: part.joined(), hints, ..Item::default() }
        }
        [star] if star.text == "*" => Item::open("*"),
        [.., by, alias] if by.text == "as" => Item::named(part.joined(), alias.text),
        [_, _, child, ..] => {
            Item { shared: Some(child.text.to_owned()), ..Item::named(part.joined(), part.text(0)) }
        }
        _ => Item::named(part.joined(), part.text(0)),
    };
    Some(Import::new(
        first,
        statement[..=keyword].joined() + " ",
        by_commas(&list).map(item).collect(),
        "",
    ))
}

fn javascript(context: &Snippet, _: &Project) -> Vec<Import> {
    let tokens = &context.tokens[..];
    let mut imports = Vec::new();
    for statement in javascript::statements(tokens) {
        if javascript::is_import(statement) {
            imports.extend(module_import(statement).into_iter().flatten());
        }
    }
    for keyword in (0..tokens.len()).filter(|&index| tokens[index].among("const let var import")) {
        let mut at = keyword + 1;
        while let Some((import, end)) = required(tokens, keyword, at) {
            imports.push(import);
            at = if tokens.text(end) == "," { end + 1 } else { tokens.len() };
        }
    }
    imports.sort_by_key(|import| import.start);
    imports
}

/// One import for each of the default, `* as name` and `{ names }`.
fn module_import(statement: &[Token]) -> Option<Vec<Import>> {
    let path = statement.iter().position(|token| token.kind == Kind::Text && token.depth == 0)?;
    let clause = statement.get(1..path - 1).filter(|_| statement.before(path) == "from")?;
    let tail = format!(" {};", statement[path - 1..].joined().trim_end_matches(';'));
    let is_value =
        |part: &&[Token]| part.len() == 1 || part.text(0) != "type" || part.text(1) == "as";
    let item = |part: &[Token]| Item::named(part.joined(), part.before(part.len()));
    let import = |part: &[Token]| match part {
        [open, names @ .., _] if open.text == "{" => {
            let items = by_commas(names).filter(is_value).map(item).collect();
            Import::new(&statement[0], "import { ", items, &format!(" }}{tail}"))
        }
        _ => Import::new(&statement[0], "import ", vec![item(part)], &tail),
    };
    Some(by_commas(clause).filter(is_value).map(import).collect())
}

/// Reads `name = require("a").b` or `{ names } = await import("a")` at `at`, and says where it ends.
fn required(tokens: &[Token], keyword: usize, at: usize) -> Option<(Import, usize)> {
    let target = tokens.get(at)?;
    let end = if target.text == "{" { tokens.closer(at) } else { at };
    let typed = tokens.get(end + 1..)?.iter().take(MAX_TYPE).position(|token| token.among("= ;"));
    let equals = end + 1 + typed.filter(|_| tokens.text(end + 1) == ":").unwrap_or(0);
    let pattern = tokens.get(at + 1..end).unwrap_or_default();
    let call = equals + if tokens.text(equals + 1) == "await" { 2 } else { 1 };
    let is_call = tokens.get(call)?.among("require import") && tokens.text(call + 1) == "(";
    (tokens.text(equals) == "=" && is_call).then_some(())?;
    let end = chain_end(tokens, call + 1)?;
    let (first, value) = (&tokens[keyword], &tokens[equals..end]);
    let head = if first.text == "import" { "const" } else { first.text };
    let import = if target.text == "{" {
        let item = |part: &[Token]| {
            Item::named(part.joined(), part.text(if part.text(1) == ":" { 2 } else { 0 }))
        };
        let items = by_commas(pattern).map(item).collect();
        Import::new(first, format!("{head} {{ "), items, &format!(" }} {};", value.joined()))
    } else {
        let text = format!("{head} {} {};", target.text, value.joined());
        Import::whole(first, Item::named(text, target.text))
    };
    Some((import.needing(value), end))
}

/// Where the members and calls from `at` end, unless an operator goes on from there or they take a function.
fn chain_end(tokens: &[Token], mut at: usize) -> Option<usize> {
    while let Some(token) = tokens.get(at) {
        let start = at;
        at = match token.kind {
            Kind::Punct if token.text == "." => (at + 2).min(tokens.len()),
            Kind::Open if token.text != "{" && !token.first => tokens.closer(at) + 1,
            Kind::Text if !token.first => at + 1,
            _ => {
                return (token.first && token.kind != Kind::Punct || token.among("; , or"))
                    .then_some(at);
            }
        };
        if tokens[start..at]
            .iter()
            .any(|token| token.among("function =>") || token.text.contains('\n'))
        {
            return None;
        }
    }
    Some(at)
}

/// `local name = require("a")`, the same by `pcall` or without `local`, and a short name such as
/// `local api, uv = vim.api, vim.uv or vim.loop`.
fn lua(context: &Snippet, _: &Project) -> Vec<Import> {
    let tokens = &context.tokens[..];
    let mut imports: Vec<Import> = Vec::new();
    let mut roots: std::collections::BTreeSet<&str> =
        "vim string table math io os coroutine unpack".split(' ').collect();
    for (start, first) in tokens.iter().enumerate() {
        let is_global = first.first && first.depth == 0 && tokens.text(start + 2) == "require";
        if first.text != "local" && !is_global {
            continue;
        }
        let from = start + usize::from(first.text == "local");
        let is_target = |(at, token): &(usize, &Token)| {
            (at % 2 == 1) == (token.text == ",") && !token.among("= local")
        };
        let equals = from + tokens[from..].iter().enumerate().take_while(is_target).count();
        let rest = tokens.get(equals + 1..).filter(|_| tokens.text(equals) == "=");
        let Some(value) = rest.and_then(|rest| rest.get(..lua_values(rest, &roots)?)) else {
            continue;
        };
        let names = tokens[from..equals].iter().filter(|token| token.is_word());
        roots.extend(names.clone().map(|token| token.text));
        let names = names.map(|token| token.text.to_owned()).collect();
        let text = tokens[start..=equals + value.len()].joined() + ";";
        imports.push(Import::whole(first, Item { text, names, ..Item::default() }).needing(value));
    }
    imports
}

/// Where the values at the start of `tokens` end, if each is a module or a part of one of `roots`.
fn lua_values(tokens: &[Token], roots: &std::collections::BTreeSet<&str>) -> Option<usize> {
    let mut start = 0;
    loop {
        let end = chain_end(tokens, start + 1)?;
        let value = tokens.get(start..end)?;
        let requires =
            value.text(0) == "require" || value.text(0) == "pcall" && value.text(2) == "require";
        let is_path = value.iter().all(|token| token.is_word() || token.text == ".");
        (requires || is_path && roots.contains(value.text(0))).then_some(())?;
        if !listed(", or", tokens.text(end)) {
            return Some(end);
        }
        start = end + 1;
    }
}
