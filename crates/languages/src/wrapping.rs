//! Gives loose statements a `main`, in languages that have no grammar here.

use std::collections::BTreeSet;

use runcode_source::draft::{Draft, Shaped};
use runcode_source::lex::{Token, Tokens};
use runcode_source::snippet::Edit;
use runcode_source::source::Source;

/// Where a statement goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// First in the file, as imports must be.
    Head,
    Outside,
    /// Inside `main`.
    Inside,
}

pub type Placed<'t, 'a> = Vec<(&'t [Token<'a>], Place)>;

/// The text around the statements.
pub struct Main {
    pub open: &'static str,
    pub close: &'static str,
    /// Imports that are added if the code has one of their space-separated names.
    pub usual_imports: &'static [(&'static str, &'static str)],
}

impl Main {
    /// The imports, then what stays outside, and then `main`. The `edits` must be sorted.
    pub fn around(&self, draft: &Draft, placed: &Placed, edits: &[Edit]) -> Shaped {
        let runs = draft.snippet.split(placed, edits);
        let mut source = draft.after_taken(part(&runs, Place::Head));
        let tokens = || draft.snippet.tokens.iter().chain(&draft.snippet.embedded);
        for (names, import) in self.usual_imports {
            if tokens().any(|token| token.among(names)) && !source.shown().contains(import) {
                source.scaffold(*import);
            }
        }
        source.append(part(&runs, Place::Outside));
        source.scaffold(self.open);
        source.append(part(&runs, Place::Inside));
        source.scaffold(self.close);
        let name = |statement: &[Token]| {
            let words = statement.iter().take_while(|token| !token.among("( { = :"));
            words.filter(|token| token.is_word()).last().map(|name| name.text.to_owned())
        };
        Shaped { only_defines: only_defines(placed, name), ..source.into() }
    }
}

/// The names of the definitions, unless there are statements too.
pub fn only_defines(placed: &Placed, name: impl Fn(&[Token]) -> Option<String>) -> Vec<String> {
    if placed.iter().any(|(_, place)| *place == Place::Inside) {
        return vec![];
    }
    placed
        .iter()
        .filter(|(_, place)| *place == Place::Outside)
        .filter_map(|(it, _)| name(it))
        .collect()
}

/// The runs of statements that go to one place.
pub fn part(runs: &[(Place, Source)], wanted: Place) -> Source {
    runs.iter().filter(|(place, _)| *place == wanted).map(|(_, code)| code.clone()).collect()
}

/// Whether `main(` stands outside all brackets, after a token for which `is_head` holds.
pub fn has_main(tokens: &[Token], is_head: impl Fn(&str) -> bool) -> bool {
    (0..tokens.len()).any(|at| {
        (tokens[at].text, tokens[at].depth, tokens.text(at + 1)) == ("main", 0, "(")
            && is_head(tokens.before(at))
    })
}

/// Moves inside each definition that uses a variable of the statements above it. Outside `main`
/// it could not see that.
pub fn keep_closures_inside(placed: &mut Placed) {
    let mut locals = BTreeSet::new();
    for (statement, place) in placed {
        let uses_local = |at: usize| {
            let is_parameter =
                ["(", ","].contains(&statement.before(at)) && statement.text(at + 1) == ":";
            locals.contains(statement[at].text) && statement.before(at) != "." && !is_parameter
        };
        if *place == Place::Outside && (0..statement.len()).any(uses_local) {
            *place = Place::Inside;
        }
        if *place == Place::Inside {
            locals.extend(declared(statement));
        }
    }
}

/// The name that a statement gives: the last word of the several before its `=`, `:` or `(`.
pub fn declared<'a>(statement: &[Token<'a>]) -> Option<&'a str> {
    let end = statement.iter().position(|token| token.depth == 0 && token.among("= : ( ; by"))?;
    let name = statement.get(end.checked_sub(1).filter(|at| *at > 0)?)?;
    (name.is_word() && statement.before(end - 1) != ".").then_some(name.text)
}
