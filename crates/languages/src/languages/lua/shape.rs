//! Lua: finds the last expression.

use runcode_source::draft::{Draft, Shaped};
use runcode_source::lex::{Kind, Token, Tokens};
use runcode_source::shape::jumps;
use runcode_source::snippet::insert;

const STATEMENTS: &str = "; local return break goto do while repeat if for function ::";
/// Words after which more must come.
const UNFINISHED: &str = "and or not local return goto until in for while function";

pub fn shape(draft: &Draft) -> Shaped {
    let snippet = &draft.snippet;
    let all = statements(&snippet.tokens);
    let last = all.last().copied().unwrap_or_default();
    let breaks = all.iter().flat_map(|statement| stray_breaks(statement));
    let stray = breaks.chain(jumps::labelled(&snippet.tokens, "goto"));
    let mut plain: Vec<_> = stray.map(|jump| jumps::replace(jump, "do return end")).collect();
    plain.sort_by_key(|(range, _)| range.start);
    let expression = last.first().filter(|first| !first.among(STATEMENTS) && !assigns(last));
    // Pass the value through a function, so that a call is not a tail call, whose errors have no
    // line.
    let valued = expression.map(|first| {
        let end = last.iter().rfind(|token| token.text != ";").unwrap_or(first).end();
        let mut edits = plain.clone();
        edits.push(insert(first.start, " return (function(...) return ... end)("));
        edits.push(insert(end, ")"));
        edits.sort_by_key(|(range, _)| range.start);
        snippet.whole(&edits)
    });
    let with_taken = |code| draft.after_taken(code).separated(&['(']);
    let code = if plain.is_empty() { snippet.verbatim() } else { snippet.whole(&plain) };
    Shaped { valued: valued.map(with_taken), ..with_taken(code).into() }
}

/// The `break`s that are in no loop.
fn stray_breaks<'t, 'a>(statement: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    // For each open block, whether it is in a loop.
    let mut blocks = Vec::new();
    let mut in_head = false;
    statement.chunks(1).filter(move |token| {
        let in_loop = blocks.last() == Some(&true);
        match token[0].text {
            "for" | "while" => in_head = true,
            "do" => blocks.push(std::mem::take(&mut in_head) || in_loop),
            "repeat" => blocks.push(true),
            "if" | "function" => blocks.push(in_loop),
            "end" | "until" => _ = blocks.pop(),
            _ => {}
        }
        token[0].text == "break" && !in_loop
    })
}

fn assigns(statement: &[Token]) -> bool {
    let function = statement.iter().position(|token| token.text == "function" && token.depth == 0);
    statement[..function.unwrap_or(statement.len())].outer("=").is_some()
}

/// The outermost statements. Lua needs no separator: one ends where two operands meet.
pub fn statements<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let mut statements = Vec::new();
    let mut start = 0;
    let mut blocks = 0_usize;
    for index in 1..tokens.len() {
        let last = &tokens[index - 1];
        let next = &tokens[index];
        match last.text {
            "function" | "do" | "if" | "repeat" => blocks += 1,
            "end" | "until" => blocks = blocks.saturating_sub(1),
            _ => {}
        }
        if blocks > 0 || next.depth > 0 || next.kind == Kind::Close {
            continue;
        }
        let finished = match last.kind {
            Kind::Word => !last.among(UNFINISHED),
            Kind::Punct => last.text == "...",
            _ => true,
        };
        let callable = last.among(") ]") || last.is_word() && !last.among("end nil true false");
        let begins = match next.kind {
            Kind::Word if next.text == "do" => {
                !tokens[start].among("for while") || last.text == "end"
            }
            Kind::Word => !next.among("and or in"),
            Kind::Number => true,
            Kind::Text => !callable,
            Kind::Open => next.text != "[" && !callable && next.starts_line,
            _ => next.text == "#",
        };
        if last.text == ";" || finished && begins {
            statements.push(&tokens[start..index]);
            start = index;
        }
    }
    statements.extend(tokens.get(start..).filter(|rest| !rest.is_empty()));
    statements
}
