//! Perl.

use crate::imports::{Import, Item, Rules, each, ended, owned, words};
use crate::job::{Job, Shaped};
use crate::lex::syntax::{BRACES, Blocks, HASH, Syntax, long};
use crate::lex::{Kind, Lexer, Tokens, listed, literals};
use crate::project::Project;
use crate::shape::{head_of, outside_functions};
use crate::snippet::Snippet;
use crate::source::{LINE_DIRECTIVE, Source};
use crate::spec::{LanguageSpec, OTHER};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "perl",
    aliases: &["pl", "perl5"],
    extensions: &["pl", "pm"],
    run: &["perl", "{file}"],
    launch: &["-I{folder}", "-I{folder}/lib", "-I{root}/lib", "{file}"],
    programs: "perl",
    env: &[("PERL_BADLANG", "0")],
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    numbering: LINE_DIRECTIVE,
    called: "{itself}",
    ..OTHER
};

static SYNTAX: Syntax = Syntax {
    quotes: &[long("\"", &["@{", "${"]), long("'", &[]), long("`", &[])],
    word_extras: "$@",
    specials: &[literals::perl_or_ruby, perl_quote, literals::regex],
    blocks: Blocks::Delimited(&BRACES),
    ..HASH
};

/// `qw(a b)`, `s/a/b/` and their like.
fn perl_quote(lexer: &mut Lexer) -> Option<Kind> {
    lexer.previous.is_none_or(|token| !token.among("-> sub % & -")).then_some(())?;
    let word = lexer.eat_while(|c| c.is_ascii_lowercase());
    listed("q qq qw qr qx m s tr y", word).then_some(())?;
    lexer.eat_while(|c| c == ' ');
    (!lexer.rest().starts_with(['=', ',', ';', ')', '}'])).then_some(())?;
    let open = lexer.read_delimited()?;
    if listed("s tr y", word) {
        if "([{<".contains(open) {
            lexer.eat_while(char::is_whitespace);
        } else if lexer.code[..lexer.at].ends_with(open) {
            lexer.at -= open.len_utf8();
        }
        lexer.read_delimited();
    }
    Some(Kind::Text)
}

static IMPORTS: Rules = Rules::new(
    find_imports,
    "->",
    "chomp defined die do else elsif eq exists for foreach grep if join \
    keys last length map my ne next pop print printf push return reverse say scalar shift sort split sprintf sub \
    unless values while $_ @_",
);

fn find_imports(context: &Snippet, _: &Project) -> Vec<Import> {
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

fn shape(job: &Job) -> Shaped {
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
