//! The imports of Python, JavaScript and Lua.

use super::{Import, Item, Rules, by_commas};
use crate::lex::{Kind, Token, Tokens};
use crate::project::Project;
use crate::shape::{javascript, lines};
use crate::snippet::Snippet;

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
        if !first.among("try if") || context.column_of(first) > 0 {
            imports.extend(python_import(statement));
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
        } else if first.text == "try" {
            let tried = block.iter().take_while(|line| context.column_of(&line[0]) > 0);
            let at_margin = |import| Import { start: first.start, ..import };
            imports.extend(tried.filter_map(|line| python_import(line)).map(at_margin));
        }
    }
    imports
}

/// A `try` or `if` that only chooses between imports is taken whole.
fn python_choice(context: &Snippet, head: &[Token], block: &[&[Token]]) -> Option<Import> {
    let (mut names, mut imports_any) = (Vec::new(), false);
    for line in block {
        if let Some(import) = python_import(line) {
            names.extend(import.items.into_iter().flat_map(|item| item.names));
            imports_any = true;
        } else if line.len() == 3 && line.text(1) == "=" {
            names.push(line[0].text.to_owned());
        } else if !(line[0].among("except else elif") && line.before(line.len()) == ":"
            || line[0].text == "pass")
        {
            return None;
        }
    }
    let end = block.last().filter(|_| imports_any)?.last()?.end();
    let item = Item { text: context.code[head[0].start..end].to_owned(), names, ..Item::default() };
    Some(Import::whole(&head[0], item).needing(head))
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
    let equals = if target.text == "{" { tokens.closer(at) } else { at } + 1;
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
        let items = by_commas(&tokens[at + 1..equals - 1]).map(item).collect();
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
                return (token.first && token.kind != Kind::Punct || token.among("; ,"))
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

/// `local name = require("a")`, the same by `pcall`, and a short name such as `local api = vim.api`.
fn lua(context: &Snippet, _: &Project) -> Vec<Import> {
    let tokens = &context.tokens[..];
    let mut imports: Vec<Import> = Vec::new();
    let mut roots: std::collections::BTreeSet<&str> =
        "vim string table math io os coroutine".split(' ').collect();
    for local in (0..tokens.len()).filter(|&index| tokens[index].text == "local") {
        let targets = tokens[local + 1..].iter().enumerate();
        let equals = local
            + 1
            + targets
                .take_while(|(at, token)| {
                    (at % 2 == 1) == (token.text == ",") && !token.among("= local")
                })
                .count();
        let value =
            tokens.get(equals + 1..).filter(|_| tokens.text(equals) == "=").unwrap_or_default();
        let Some(end) =
            chain_end(value, 1).filter(|&end| end <= value.len() && value.text(end) != ",")
        else {
            continue;
        };
        let value = &value[..end];
        let requires =
            value.text(0) == "require" || value.text(0) == "pcall" && value.text(2) == "require";
        let is_path = value.iter().all(|token| token.is_word() || token.text == ".");
        if requires || is_path && roots.contains(value[0].text) {
            let names = tokens[local + 1..equals].iter().filter(|token| token.is_word());
            roots.extend(names.clone().map(|token| token.text));
            let names = names.map(|token| token.text.to_owned()).collect();
            let text = tokens[local..=equals + end].joined() + ";";
            imports.push(
                Import::whole(&tokens[local], Item { text, names, ..Item::default() })
                    .needing(value),
            );
        }
    }
    imports
}
