//! Takes out of a buffer what may keep it from compiling, and keeps every line in its place.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use super::super::statements::kind_and_name;
use super::super::syntax::SYNTAX;
use crate::lex::{Kind, lex};
use crate::snippet::Edit;

/// Removes some text, but for its line breaks.
pub fn blank(code: &str, range: Range<usize>) -> Edit {
    let spaces = code[range.clone()].chars().map(|c| if c == '\n' { c } else { ' ' }).collect();
    (range, spaces)
}

/// Replaces a function's body, braces included, by one that has no error and must not be called.
pub fn stub(code: &str, body: Range<usize>, name: &str) -> Edit {
    let breaks = "\n".repeat(code[body.clone()].matches('\n').count());
    let why = format!("`{name}` was left out, since its file has an error; fix that first");
    (body, format!("{{ panic!(\"{{}}\", {why:?}){breaks} }}"))
}

fn is_balanced(code: &str) -> bool {
    let mut open = Vec::new();
    let matched = lex(&SYNTAX, code).tokens.iter().all(|token| match token.kind {
        Kind::Open => (open.push(token.text), true).1,
        Kind::Close => matches!(
            (open.pop(), token.text),
            (Some("("), ")") | (Some("["), "]") | (Some("{"), "}")
        ),
        _ => true,
    });
    matched && open.is_empty()
}

/// A bracket or a quote that is not closed hides where everything after it is. This finds the
/// function that has it by indentation, and empties that, unless its head is among the `selected`
/// lines or it `is_needed`.
pub fn balanced<'c>(
    code: &'c str,
    selected: RangeInclusive<u32>,
    is_needed: impl Fn(&str) -> bool,
) -> Cow<'c, str> {
    if is_balanced(code) {
        return Cow::Borrowed(code);
    }
    let lines: Vec<_> = code.split_inclusive('\n').collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut repaired, mut first) = (String::new(), 0);
    while let Some(head) = lines.get(first) {
        let tokens = lex(&SYNTAX, head).tokens;
        let (kind, name) = kind_and_name(&tokens);
        let mut end = first + 1;
        if kind == "fn" {
            let goes_on = |line: &str| {
                let text = line.trim();
                text.is_empty()
                    || indent(line) > indent(head)
                    || text.starts_with([')', '{', '>'])
                    || text.starts_with("where")
            };
            end += lines[end..].iter().take_while(|line| goes_on(line)).count();
            let closes =
                |line: &&&str| indent(line) == indent(head) && line.trim_start().starts_with('}');
            end += lines.get(end).filter(closes).iter().count();
        }
        let text = lines[first..end].concat();
        let is_kept = kind != "fn" || selected.contains(&(first as u32 + 1)) || is_needed(name);
        if is_kept || is_balanced(&text) {
            repaired.push_str(&text);
        } else {
            let whole = 0..text.trim_end().len();
            let (range, new) = match text.find('{').filter(|&open| is_balanced(&text[..open])) {
                Some(open) => stub(&text, open..whole.end, name),
                None => blank(&text, whole),
            };
            repaired.extend([&text[..range.start], &new, &text[range.end..]]);
        }
        first = end;
    }
    Cow::Owned(repaired)
}
