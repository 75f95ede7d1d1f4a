//! Rust's `use`, `mod` and `extern crate` lines.

use super::statements::{attribute_name, attributes, is_inner_attribute};
use crate::imports::{Import, Item, Rules, owned};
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
    ("BorrowMut", "borrow_mut"),
    ("DerefMut", "deref_mut"),
    ("BuildHasher", "build_hasher hash_one"),
    ("Any", "type_id"),
    ("Display", "fmt"),
    ("Debug", "fmt"),
    ("Future", "poll"),
    ("ToSocketAddrs", "to_socket_addrs"),
    ("RangeBounds", "end_bound start_bound"),
    ("Termination", "report"),
    ("Add", "add"),
    ("Sub", "sub"),
    ("Mul", "mul"),
    ("Div", "div"),
    ("Rem", "rem"),
    ("Neg", "neg"),
    ("Not", "not"),
    ("Index", "index"),
    ("AsFd", "as_fd"),
    ("AsRawFd", "as_raw_fd"),
    ("FromRawFd", "from_raw_fd"),
    ("IntoRawFd", "into_raw_fd"),
];

/// A `use` has no more tokens than this.
const MAX_TOKENS: usize = 2000;

fn find_imports(context: &Snippet, _: &Project) -> Vec<Import> {
    let (tokens, mut imports) = (&context.tokens[..], Vec::new());
    for at in 0..tokens.len() {
        let rest = &tokens[at..tokens.len().min(at + MAX_TOKENS)];
        if is_inner_attribute(rest) && rest[0].depth == 0 && rest.text(3) == "feature" {
            imports.push(Import::whole(&rest[0], Item::always(rest[..=rest.closer(2)].joined())));
        }
        let is_import = match (rest.text(0), rest.text(1), rest.text(2)) {
            ("use", next, _) => next != "<",
            ("mod", _, ";") | ("extern", "crate", _) => true,
            _ => false,
        };
        let Some(end) = is_import.then(|| rest.outer(";")).flatten() else { continue };
        let (statement, start) = (&rest[..=end], start_of(tokens, at));
        let marks = attributes(&tokens[start..at]);
        let marks: Vec<_> =
            marks.filter(|one| listed("cfg macro_use path", &attribute_name(one))).collect();
        let has = |name| marks.iter().any(|one| attribute_name(one) == name);
        let before: String = marks.iter().map(|one| one.joined() + " ").collect();

        let known = imports.len();
        if statement[0].text == "use" {
            rust_tree(&statement[0], "", &statement[1..end], &mut imports);
            // In an inline module this only passes on a name that the file has further out.
            let passes_on = |import: &mut Import| {
                let item = &import.items[0];
                let path = item.text.replace("super::", "");
                statement[0].depth > 0
                    && path != item.text
                    && path == format!("use {};", item.names[0])
            };
            imports.extract_if(known.., passes_on).for_each(drop);
        } else {
            let item = Item::named(statement.joined(), statement.text(end - 1));
            imports.push(Import::whole(&statement[0], Item { open: has("macro_use"), ..item }));
        }
        for item in imports[known..].iter_mut().flat_map(|import| &mut import.items) {
            item.text.insert_str(0, &before);
            // Each platform may have its own import of a name, and only the compiler can choose.
            if has("cfg") {
                item.hints.extend(item.names.clone());
            }
        }
    }
    // An item may be used above where it is declared, but the search for what an import needs goes upwards.
    imports.sort_by_key(|import| import.items[0].text.split(' ').any(|word| word == "use"));
    imports
}

/// Where the attributes and the visibility before the keyword at `at` begin.
fn start_of(tokens: &[Token], mut at: usize) -> usize {
    loop {
        let open = || tokens.opener(at - 1);
        at = match tokens.before(at) {
            "pub" => at - 1,
            ")" if tokens.before(open()) == "pub" => open() - 1,
            "]" if tokens.before(open()) == "#" => open() - 1,
            _ => return at,
        };
    }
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
    // These are traits, of whose methods nothing is known.
    let is_extension =
        original.ends_with("Ext") || name == "_" || name == "*" && path.contains("prelude");
    let item = Item {
        always: is_extension && root == "std",
        hints: owned(methods.flat_map(|(_, methods)| methods.split(' '))),
        open: name == "*" && root != "super",
        ..Item::named(format!("use {path};"), name)
    };
    let module = parts.iter().find(|part| !listed("crate self super", part));
    imports.push(Import { needs: owned(module.copied()), ..Import::whole(first, item) });
}
