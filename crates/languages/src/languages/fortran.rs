//! Fortran.

use runcode_source::draft::{Draft, Shaped};
use runcode_source::errors::Rewrite;
use runcode_source::imports::{ImportRules, Item, each};
use runcode_source::lex::syntax::{NONE, Quote, Syntax, line};
use runcode_source::lex::{Token, Tokens, lines, listed};
use runcode_source::source::{Numbering, Source};

use crate::spec::{LanguageSpec, REPLACEABLE};
use crate::wrapping::{Place, Placed, part};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "fortran",
    aliases: &["f90", "f95", "f03", "f08"],
    extensions: &["f90", "f95", "f03", "f08", "f", "for"],
    compile: &["gfortran", "-g", "-fcheck=all", "-I{folder}", "-J{dir}", "{more}", "-o", "{output}", "{file}"],
    env: &[("GFORTRAN_UNBUFFERED_PRECONNECTED", "y"), ("GFORTRAN_ERROR_BACKTRACE", "n")],
    syntax: &SYNTAX,
    imports: Some(&IMPORTS),
    shape,
    numbering: Numbering::Directive("# {line} \"{path}\""),
    directive_path: "{lines}",
    rewrites: &[(".o: in function `", Rewrite::DropLine)],
    error_patterns: &[
        r"{name}:(?<line>\d+):(?<column>\d+)[-\d]*:\n(?:(?: .*)?\n)*(?:Fatal )?(?<severity>Error|Warning): (?<message>.*)",
        r"^At line (?<line>\d+) of file{name}.*\nFortran runtime (?<severity>error|warning): (?<message>.*)",
    ],
    ..REPLACEABLE
};

static SYNTAX: Syntax = Syntax {
    line_comments: &["!"],
    quotes: &[Quote { escapes: false, ..line("\"") }, Quote { escapes: false, ..line("'") }],
    ..NONE
};

static IMPORTS: ImportRules = ImportRules::new(
    |context, _| {
        each(lines(&context.tokens), |tokens, text| match word(tokens, 0).as_str() {
            "use" => Some(Item::open(text)),
            // Without it, a variable that was not selected would be made up.
            "implicit" => Some(Item::always(text)),
            _ => None,
        })
    },
    "%",
    "call do else end if integer print real then write",
);

fn word(tokens: &[Token], at: usize) -> String {
    tokens.text(at).to_lowercase()
}

/// Which of the units that have an `end` of their own a line begins.
fn begins(line: &[Token]) -> Option<String> {
    let words = (0..line.len())
        .filter(|&at| line[at].depth == 0 && line.get(at + 1).is_some_and(Token::is_word));
    let unit = words
        .map(|at| word(line, at))
        .find(|word| listed("program module submodule subroutine function", word));
    let is_interface = [0, 1].iter().any(|&at| word(line, at) == "interface");
    let opens = !word(line, 0).starts_with("end") && word(line, 1) != "procedure";
    unit.or(is_interface.then(|| "interface".to_owned())).filter(|_| opens)
}

fn ends(line: &[Token]) -> bool {
    let words = word(line, 0) + &word(line, 1);
    let units = ["program", "module", "submodule", "subroutine", "function", "interface"];
    words
        .strip_prefix("end")
        .is_some_and(|rest| rest.is_empty() || units.iter().any(|unit| rest.starts_with(unit)))
}

/// Modules go first, and procedures inside the program that the statements become.
fn shape(draft: &Draft) -> Shaped {
    let extension =
        draft.project.path.and_then(|path| path.extension()?.to_str()).unwrap_or_default();
    let is_fixed = listed("f for ftn", &extension.to_lowercase());
    let mut more = Vec::from_iter(is_fixed.then(|| "-ffixed-form".to_owned()));
    more.extend(extension.starts_with('F').then(|| "-cpp".to_owned()));

    let (mut placed, mut depth, mut place) = (Placed::new(), 0_usize, Place::Inside);
    for line in lines(&draft.snippet.tokens) {
        let unit = begins(line);
        if depth == 0 {
            place = match unit.as_deref() {
                _ if ends(line) => return Shaped { more, ..draft.snippet.whole(&[]).into() },
                Some("module" | "submodule") => Place::Head,
                Some("subroutine" | "function") => Place::Outside,
                Some("program") => return Shaped { more, ..draft.snippet.whole(&[]).into() },
                _ => Place::Inside,
            };
        }
        depth = (depth + usize::from(unit.is_some())).saturating_sub(usize::from(ends(line)));
        placed.push((line, place));
    }
    let has_contains =
        placed.iter().any(|(line, place)| *place == Place::Inside && word(line, 0) == "contains");
    let runs = draft.snippet.split(&placed, &[]);
    let procedures = part(&runs, Place::Outside);
    let mut source: Source =
        [part(&runs, Place::Head), draft.after_taken(part(&runs, Place::Inside))]
            .into_iter()
            .collect();
    if !procedures.is_empty() && !has_contains {
        source.scaffold("      contains");
    }
    source.append(procedures);
    source.scaffold("      end");
    Shaped { more, ..source.into() }
}
