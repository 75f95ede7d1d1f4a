//! Rust's `use` and `mod` lines.

use super::shape::module_path;
use crate::imports::{Import, Item, Rules, ended, owned};
use crate::lex::{Token, Tokens, by_commas, listed};
use crate::project::Project;
use crate::snippet::Snippet;

pub static IMPORTS: Rules = Rules::new(
    find_imports,
    ". ::",
    "as break const continue else enum false fn for if impl in \
    let loop match move mut pub ref return self Self static struct trait true use while bool char str u8 u32 u64 \
    usize i32 i64 f32 f64 Box Err None Ok Option Result Some String Vec assert assert_eq dbg eprintln format \
    print println vec std _",
);

/// Traits of the standard library, whose names need not appear where their methods are called.
const RUST_TRAITS: &[(&str, &str)] = &[
    ("Write", "flush write write_all write_char write_fmt write_str writeln"),
    ("Read", "bytes read read_exact read_to_end read_to_string take"),
    ("BufRead", "lines read_line read_until split"),
    ("Seek", "rewind seek stream_position"),
    ("FromStr", "from_str"),
    ("Hash", "hash"),
    ("Hasher", "finish"),
    ("Error", "source"),
    ("Deref", "deref"),
    ("Borrow", "borrow"),
    ("IsTerminal", "is_terminal"),
];

fn find_imports(context: &Snippet, project: &Project) -> Vec<Import> {
    let mut imports = Vec::new();
    for statement in ended(&context.tokens, "use mod") {
        if statement[0].text == "use" {
            rust_tree(&statement[0], "", &statement[1..statement.len() - 1], &mut imports);
        } else if let [first, name, _] = statement {
            let text = format!("{}mod {};", module_path(project, name.text), name.text);
            imports.push(Import::whole(first, Item::named(text, name.text)));
        }
    }
    // An item may be used above where it is declared, but the search for what an import needs goes upwards.
    imports.sort_by_key(|import| import.items[0].text.starts_with("use"));
    imports
}

/// One import for each leaf of `a::{b, c::{d}}`.
fn rust_tree(first: &Token, prefix: &str, tree: &[Token], imports: &mut Vec<Import>) {
    if let Some(open) = tree.outer("{").filter(|&open| tree[open].depth < 16) {
        let prefix = format!("{prefix}{}", tree[..open].joined());
        let branches = tree.get(open + 1..tree.len() - 1).unwrap_or_default();
        return by_commas(branches).for_each(|branch| rust_tree(first, &prefix, branch, imports));
    }
    let path = format!("{prefix}{}", tree.joined()).replace("::self", "");
    let parts: Vec<_> = path.split([':', ' ']).filter(|part| !part.is_empty()).collect();
    let (Some(&root), Some(&name)) = (parts.first(), parts.last()) else { return };
    let original = if name == "_" { parts[parts.len().saturating_sub(3)] } else { name };
    let methods = RUST_TRAITS
        .iter()
        .filter(|(known, _)| *known == original || name == "*" && path.contains("io::prelude"));
    let item = Item {
        hints: owned(methods.flat_map(|(_, methods)| methods.split(' '))),
        open: name == "*" && root != "super",
        ..Item::named(format!("use {path};"), name)
    };
    let module = parts.iter().find(|part| !listed("crate self", part));
    imports.push(Import { needs: owned(module.copied()), ..Import::whole(first, item) });
}
