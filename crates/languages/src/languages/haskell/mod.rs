//! Haskell.

mod value;

use runcode_source::draft::{Draft, Shaped};
use runcode_source::imports::{Import, ImportRules, Item, each, owned, words};
use runcode_source::lex::literals::{self, LOOKAHEAD};
use runcode_source::lex::syntax::{NONE, Syntax, TRIPLE, line, long};
use runcode_source::lex::{Kind, Lexer, Token, Tokens, is_word};
use runcode_source::project::Project;
use runcode_source::shape::blocks;
use runcode_source::snippet::{Edit, Snippet};
use runcode_source::source::{Numbering, Source};

use crate::spec::{DEFAULTS, LanguageSpec, UTF8_LOCALE, driver};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "haskell",
    aliases: &["hs", "runghc", "runhaskell"],
    extensions: &["hs"],
    run: &["runghc", "{file}"],
    launch: &["--ghc-arg=-i{folder}", "--ghc-arg=-i{root}/src", "--ghc-arg=-i{dir}", "{file}"],
    programs: "runghc runhaskell",
    files: &[driver!("LastValue.hs")],
    // It can't print what its locale can't encode, and a locale that is not installed is ASCII.
    env: &[("LC_ALL", UTF8_LOCALE)],
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    numbering: Numbering::Directive("{-# LINE {line} \"{path}\" #-}"),
    directive_path: "{lines}",
    adapt: value::adapt,
    ..DEFAULTS
};

static SYNTAX: Syntax = Syntax {
    line_comments: &["--"],
    block_comment: Some(("{-", "-}")),
    comments_nest: true,
    quotes: &[long(TRIPLE, &[]), line("\"")],
    word_extras: "'",
    custom_tokens: &[haskell, literals::character],
    ..NONE
};

/// `{-# LANGUAGE X #-}`, and `[name|text|]`.
fn haskell(lexer: &mut Lexer) -> Option<Kind> {
    if lexer.eat("{-#") {
        lexer.eat_through("#-}");
        return Some(Kind::Directive);
    }
    lexer.expect("[")?;
    if lexer.eat_while(is_word).is_empty() || !lexer.eat("|") {
        return None;
    }
    // Without an end it is a list comprehension.
    let rest = lexer.rest().as_bytes();
    lexer.at += memchr::memmem::find(&rest[..rest.len().min(LOOKAHEAD * 16)], b"|]")? + 2;
    Some(Kind::Text)
}

static IMPORTS: ImportRules = ImportRules::new(
    find_imports,
    "",
    "Bool False IO Int Just Maybe Nothing String True case do else \
    filter foldr head if in length let main map mapM_ of otherwise print putStrLn return show sum take then where",
);

fn find_imports(context: &Snippet, _: &Project) -> Vec<Import> {
    each(blocks(context, ""), |tokens, text| {
        if tokens[0].kind == Kind::Directive && text.contains("LANGUAGE") {
            return Some(Item::always(text));
        }
        if tokens[0].text != "import" {
            return None;
        }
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

fn is_haskell_definition(block: &[Token]) -> bool {
    let is_alone = |index: usize| {
        let touches =
            |other: &Token| other.kind == Kind::Punct && other.start == block[index].end();
        !block.get(index + 1).is_some_and(touches)
    };
    let decides = |&index: &usize| {
        let token = &block[index];
        token.depth == 0
            && (token.among("let do <- \\ if case where") || token.among("= ::") && is_alone(index))
    };
    // Names with commas between them, where a name may be an operator in brackets.
    let is_signature = |at: usize| {
        block[..at].split(|token| token.text == ",").all(|name| match name {
            [word] => word.is_word(),
            [open, signs @ .., _] => {
                open.text == "(" && signs.iter().all(|sign| sign.kind == Kind::Punct)
            }
            [] => false,
        })
    };
    block[0].among("data type newtype class instance infix infixl infixr deriving foreign")
        || block[0].kind == Kind::Directive
        || (0..block.len())
            .find(decides)
            .is_some_and(|at| block[at].text == "=" || block[at].text == "::" && is_signature(at))
}

fn shape(draft: &Draft) -> Shaped {
    #[derive(Clone, Copy, PartialEq)]
    enum Section {
        Head,
        Top,
        Main,
        /// The last statement, if it may have a value.
        Last,
    }
    let snippet = &draft.snippet;
    let blocks = blocks(snippet, "where then else in |");
    let has_main =
        blocks.iter().any(|block| block[0].text == "main" && is_haskell_definition(block));
    let section = |block: &[Token]| match block[0].text {
        "module" => Section::Head,
        pragma
            if pragma.starts_with("{-#")
                && (pragma.contains("LANGUAGE") || pragma.contains("OPTIONS")) =>
        {
            Section::Head
        }
        word if word == "import" || has_main || is_haskell_definition(block) => Section::Top,
        _ => Section::Main,
    };
    let mut placed: Vec<_> = blocks.into_iter().map(|block| (block, section(block))).collect();
    // `maxBound :: Int` is a signature only if the code defines that name.
    if let Some(((last, section), earlier)) = placed.split_last_mut().filter(|_| !has_main) {
        let is_defined = earlier.iter().any(|(block, _)| block.outer(last[0].text).is_some());
        if last.text(1) == "::" && last.outer("=").is_none() && !is_defined {
            *section = Section::Main;
        }
    }
    let margin = snippet.margin();
    let mut edits: Vec<Edit> = Vec::new();
    for (block, section) in &placed {
        for token in block.iter().filter(|token| token.starts_line) {
            let left = snippet.left_of(token.start);
            let indent = left.chars().take_while(|c| c.is_whitespace()).take(margin);
            let start = token.start - left.len();
            // Statements keep their columns if those are within a `do`.
            match section {
                Section::Main if margin > 0 => {}
                Section::Main => edits.push((start..start, "  ".to_owned())),
                _ => edits.push((
                    start..start + indent.map(char::len_utf8).sum::<usize>(),
                    String::new(),
                )),
            }
        }
    }
    let first =
        placed.iter().find(|(_, section)| *section == Section::Main).map(|(block, _)| &block[0]);
    let indent = first.filter(|_| margin > 0).map_or("  ".to_owned(), |first| {
        let unselected = if first.line == 0 { snippet.column } else { 0 };
        // A comment may come before it, and a tab is wider than a space.
        let blank = |c| if c == '\t' { c } else { ' ' };
        " ".repeat(unselected)
            + &snippet.left_of(first.start).chars().map(blank).collect::<String>()
    });
    if let Some((last, section @ Section::Main)) = placed.last_mut()
        && value::may_have_value(&snippet.tokens, last)
    {
        *section = Section::Last;
    }
    let mut runs = snippet.split(&placed, &edits);
    if let Some((Section::Head | Section::Top, first)) = runs.first_mut() {
        first.unindent_first(snippet.column);
    }
    let part = |wanted| {
        runs.iter().filter(move |(section, _)| *section == wanted).map(|(_, code)| code.clone())
    };
    let program = |valued: bool| {
        let added = |text: &str| valued.then(|| Source::scaffolding(text));
        let mut source: Source =
            added(value::PRAGMA).into_iter().chain(part(Section::Head)).collect();
        source.append(draft.imports.clone());
        source.extend(added(value::IMPORT));
        source.extend(part(Section::Top));
        if !has_main {
            // GHC takes a sixth longer with a signature, which only its warnings ask for.
            let has_options = snippet.code.contains("OPTIONS");
            source.scaffold(if has_options { "main :: IO ()\nmain = do" } else { "main = do" });
            source.extend(part(Section::Main));
            source.extend(added(&format!("{indent}{}", value::OPEN)));
            source.extend(part(Section::Last));
            source.extend(added(value::CLOSE));
            source.scaffold(format!("{indent}return ()"));
        }
        source
    };
    let valued = part(Section::Last).next().map(|_| program(true));
    Shaped { valued, ..program(false).into() }
}
