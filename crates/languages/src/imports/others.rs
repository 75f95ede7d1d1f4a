//! The imports of the languages that have no file of their own here.

use super::{Import, Item, Rules, by_commas};
use crate::lex::{Kind, Token, Tokens, is_word, listed};
use crate::project::Project;
use crate::shape::{braces, functional, lines, rust};
use crate::snippet::Snippet;

const fn rules(
    find: fn(&Snippet, &Project) -> Vec<Import>,
    members: &'static str,
    known: &'static str,
) -> Rules {
    Rules { find, members, keys: false, typed: false, known }
}

pub static RUST: Rules = rules(
    rust_uses,
    ". ::",
    "as break const continue else enum false fn for if impl in \
    let loop match move mut pub ref return self Self static struct trait true use while bool char str u8 u32 u64 \
    usize i32 i64 f32 f64 Box Err None Ok Option Result Some String Vec assert assert_eq dbg eprintln format \
    print println vec std _",
);
pub static JAVA: Rules = Rules {
    typed: true,
    ..rules(
        java,
        ".",
        "boolean break byte case catch char class continue do double else \
    false final finally float for if int long new null private public return static switch this throw throws \
    true try var void while Double Exception Integer Long Math Object String StringBuilder System Thread",
    )
};
pub static RUBY: Rules = rules(
    ruby,
    ". :: :",
    "begin break case class def do else elsif end ensure false if in \
    loop module next nil p pp print puts raise rescue return self then true unless until when while yield Array \
    Comparable File Float Hash Integer Math String Struct",
);
pub static PERL: Rules = rules(
    perl,
    "->",
    "chomp defined die do else elsif eq exists for foreach grep if join \
    keys last length map my ne next pop print printf push return reverse say scalar shift sort split sprintf sub \
    unless values while $_ @_",
);
pub static PHP: Rules = rules(
    php,
    "-> :: \\",
    "PHP_EOL array as count echo else elseif false fn for foreach \
    function if implode new null print print_r printf return sprintf strlen true var_dump while",
);
pub static R: Rules = rules(
    r,
    "$ @ ::",
    "FALSE NA NULL TRUE c cat else for function if in length list mean \
    paste paste0 print return seq sprintf sum while",
);
pub static JULIA: Rules = rules(
    julia,
    ".",
    "begin do else elseif end false for function if in length nothing \
    print println return show string sum true while",
);
pub static HASKELL: Rules = rules(
    haskell,
    "",
    "Bool False IO Int Just Maybe Nothing String True case do else \
    filter foldr head if in length let main map mapM_ of otherwise print putStrLn return show sum take then where",
);
pub static OCAML: Rules = rules(
    ocaml,
    ".",
    "Array List Printf String begin do done else end false for fun if in \
    let match print_endline print_int print_string rec string_of_int then to true with",
);
pub static ELIXIR: Rules = rules(
    elixir,
    ". :",
    "Enum IO Kernel List Map String case def defp do else end false \
    fn for if inspect nil true when",
);
pub static TCL: Rules =
    rules(tcl, "$", "else expr for foreach if incr lappend list proc puts return set while");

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

fn owned<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    words.into_iter().map(str::to_owned).collect()
}

fn words(tokens: &[Token]) -> Vec<String> {
    owned(
        tokens
            .iter()
            .flat_map(|token| token.text.split(|c| !is_word(c)))
            .filter(|word| !word.is_empty()),
    )
}

/// Each statement at any depth that begins with one of `keywords`, through its `;`.
fn ended<'t, 'a>(
    tokens: &'t [Token<'a>],
    keywords: &'t str,
) -> impl Iterator<Item = &'t [Token<'a>]> {
    let starts = move |&index: &usize| {
        tokens[index].among(keywords)
            && (tokens[index].first || listed("; { } pub <?php", tokens.before(index)))
    };
    (0..tokens.len()).filter(starts).filter_map(|index| {
        let rest = &tokens[index..tokens.len().min(index + 2000)];
        Some(&rest[..=rest.outer(";")?])
    })
}

/// Makes an import of each statement that `item` has something to say about.
fn each<'t, 'a: 't>(
    statements: impl IntoIterator<Item = &'t [Token<'a>]>,
    item: impl Fn(&[Token], String) -> Option<Item>,
) -> Vec<Import> {
    let import = |tokens: &[Token]| {
        Some(Import::whole(&tokens[0], item(tokens, tokens.joined())?).needing(tokens))
    };
    statements.into_iter().filter_map(import).collect()
}

fn rust_uses(context: &Snippet, project: &Project) -> Vec<Import> {
    let mut imports = Vec::new();
    for statement in ended(&context.tokens, "use mod") {
        if statement[0].text == "use" {
            rust_tree(&statement[0], "", &statement[1..statement.len() - 1], &mut imports);
        } else if let [first, name, _] = statement {
            let text = format!("{}mod {};", rust::module_path(project, name.text), name.text);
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

fn java(context: &Snippet, _: &Project) -> Vec<Import> {
    let statements = braces::statements(&context.tokens, "class interface enum record");
    let mut imports =
        each(statements, |tokens, text| match (tokens.text(0), tokens.before(tokens.len() - 1)) {
            ("package", _) | ("import", "*") => Some(Item::open(text)),
            ("import", name) => Some(Item::named(text, name)),
            _ => None,
        });
    imports.iter_mut().for_each(|import| import.needs.clear());
    imports
}

fn ruby(context: &Snippet, _: &Project) -> Vec<Import> {
    each(lines(&context.tokens), |tokens, text| {
        let path = tokens
            .iter()
            .find(|token| token.kind == Kind::Text)
            .filter(|_| tokens[0].among("require require_relative"))?;
        let parts: Vec<_> = path.unquoted().split('/').collect();
        let camel = |part: &&str| -> String {
            let capital = |word: &str| {
                word.chars()
                    .take(1)
                    .flat_map(char::to_uppercase)
                    .chain(word.chars().skip(1))
                    .collect::<String>()
            };
            part.split('_').map(capital).collect()
        };
        let names =
            parts.iter().map(camel).chain(parts.iter().map(|part| part.to_uppercase())).collect();
        // Some libraries only add methods to other classes.
        let methods =
            parts.iter().map(|part| format!("to_{part}")).chain(owned(parts.iter().copied()));
        let more = if parts == ["tmpdir"] { &["mktmpdir"][..] } else { &[] };
        Some(Item {
            names,
            hints: methods.chain(owned(more.iter().copied())).collect(),
            ..Item::open(text)
        })
    })
}

fn perl(context: &Snippet, _: &Project) -> Vec<Import> {
    each(ended(&context.tokens, "use require"), |tokens, text| {
        let end = 1 + tokens[1..].chunks(2).take_while(|pair| pair.text(1) == "::").count() * 2;
        let (module, list) = tokens.split_at(tokens.len().min(end + 1));
        match tokens.text(1) {
            "strict" | "warnings" | "parent" | "base" => None,
            "constant" => Some(Item { names: words(list), text, ..Item::default() }),
            pragma if !pragma.starts_with(char::is_uppercase) => Some(Item::always(text)),
            _ => {
                let open = list.len() <= 1 || list.iter().any(|token| token.text.contains(':'));
                let hints = owned([module.before(module.len()), &format!("${}", tokens.text(1))]);
                let variables = words(list).into_iter().map(|word| format!("${word}"));
                Some(Item {
                    names: words(list).into_iter().chain(variables).collect(),
                    hints,
                    open,
                    ..Item::open(text)
                })
            }
        }
    })
}

fn php(context: &Snippet, _: &Project) -> Vec<Import> {
    let statements =
        ended(&context.tokens, "use namespace require require_once include include_once");
    each(statements.filter(|tokens| tokens[0].depth == 0), |tokens, text| {
        let is_last = |pair: &&[Token]| pair[0].is_word() && pair[1].among(", ; }");
        let names = owned(tokens.windows(2).filter(is_last).map(|pair| pair[0].text));
        // A class that `use` names is loaded by a `require`.
        let loaded = context
            .tokens
            .windows(2)
            .filter(is_last)
            .filter(|pair| pair[0].text.starts_with(char::is_uppercase));
        Some(match tokens[0].text {
            "use" => Item { names, text, ..Item::default() },
            "namespace" => Item::open(text),
            _ => Item { hints: owned(loaded.map(|pair| pair[0].text)), ..Item::open(text) },
        })
    })
}

fn r(context: &Snippet, _: &Project) -> Vec<Import> {
    each(lines(&context.tokens), |tokens, text| {
        let quiet =
            tokens[0].text.starts_with("suppress") && listed("library require", tokens.text(2));
        (quiet || tokens[0].among("library require source") && tokens.text(1) == "(")
            .then(|| Item::open(text))
    })
}

fn julia(context: &Snippet, _: &Project) -> Vec<Import> {
    each(lines(&context.tokens), |tokens, text| {
        let list = tokens.outer(":");
        let item = Item { names: words(&tokens[list.unwrap_or(0)..]), text, ..Item::default() };
        let open = list.is_none() && tokens[0].text != "import";
        tokens[0].among("using import include").then_some(Item { open, ..item })
    })
}

fn haskell(context: &Snippet, _: &Project) -> Vec<Import> {
    each(functional::blocks(context, ""), |tokens, text| {
        if tokens[0].kind == Kind::Directive && text.contains("LANGUAGE") {
            return Some(Item::always(text));
        }
        (tokens[0].text == "import").then_some(())?;
        let (head, list) = tokens.split_at(tokens.outer("(").unwrap_or(tokens.len()));
        let hiding = head.outer("hiding").is_some();
        let qualified = head.outer("qualified").is_some();
        let qualifier = head
            .iter()
            .rfind(|token| token.text.starts_with(char::is_uppercase))
            .map(|token| token.text);
        let listed = if qualified || hiding { vec![] } else { words(list) };
        // Operators and constructors are not among the words that are looked for.
        let has_operators = list.iter().any(|token| token.kind == Kind::Punct && token.text != ",");
        let always = hiding && qualifier == Some("Prelude") || has_operators && !qualified;
        Some(Item {
            names: listed,
            hints: owned(qualifier),
            open: !qualified && (list.is_empty() || hiding),
            always,
            ..Item::open(text)
        })
    })
}

fn ocaml(context: &Snippet, _: &Project) -> Vec<Import> {
    each(functional::blocks(context, ""), |tokens, text| {
        let text = format!("{};;", text.trim_end_matches([';', ' ']));
        let is_path = |tokens: &[Token]| {
            tokens
                .iter()
                .all(|token| token.text.starts_with(char::is_uppercase) || token.among(". ( ) ; !"))
        };
        match tokens {
            [first, path @ ..] if first.text == "open" && is_path(path) => Some(Item::open(text)),
            [first, name, _, path @ ..] if first.text == "module" && is_path(path) => {
                Some(Item::named(text, name.text))
            }
            _ => None,
        }
    })
}

fn elixir(context: &Snippet, _: &Project) -> Vec<Import> {
    each(lines(&context.tokens), |tokens, text| {
        let is_last = |&index: &usize| tokens[index].is_word() && tokens.text(index + 1) != ".";
        let names = owned((1..tokens.len()).filter(is_last).map(|index| tokens[index].text));
        match tokens[0].text {
            "alias" | "require" => Some(Item { names, text, ..Item::default() }),
            "import" => Some(Item { always: tokens.text(1) == "Bitwise", ..Item::open(text) }),
            "Code" if tokens.text(2) == "require_file" => Some(Item::open(text)),
            _ => None,
        }
    })
}

fn tcl(context: &Snippet, _: &Project) -> Vec<Import> {
    each(lines(&context.tokens), |tokens, text| {
        (tokens.text(0) == "source" || (tokens.text(0), tokens.text(1)) == ("package", "require"))
            .then(|| Item::open(text))
    })
}
