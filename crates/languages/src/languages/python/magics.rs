//! Hides IPython's magics from the parser, which would take them for syntax errors.

use std::ops::Range;

use runcode_source::lex::{is_word, lines_outside_strings};

use super::syntax::SYNTAX;

/// The part of a line that is a magic: all but the indentation, and the `name =` of an assignment.
fn magic_in(line: &str) -> Option<Range<usize>> {
    let is_target = |character| is_word(character) || ", ".contains(character);
    let code = line.trim();
    let assigned = code.trim_start_matches(is_target).strip_prefix('=');
    let magic = assigned.map_or(code, str::trim_start);
    let is_named = |name: &str| name.trim_start_matches('%').starts_with(char::is_alphabetic);
    let name = magic.trim_matches('?');
    let is_help = name.len() < magic.len() && name.chars().all(|it| is_word(it) || it == '.');
    let is_command = magic.starts_with('!') && !magic.starts_with("!=");
    let end = line.trim_end().len();
    (is_help || is_command || magic.strip_prefix('%').is_some_and(is_named))
        .then(|| end - magic.len()..end)
}

/// Python of the same length as a magic, which uses the same names.
fn stand_in(magic: &str, is_assigned: bool) -> String {
    let timed = ["%time ", "%timeit "].iter().find_map(|name| magic.strip_prefix(name));
    if let Some(code) = timed.filter(|code| !code.trim_start().starts_with('-')) {
        let before = if is_assigned { "0," } else { "0;" };
        return format!("{before:width$}{code}", width = magic.len() - code.len());
    }
    // A call makes an assignment work, and not a constant.
    let mut text = String::from(if magic.len() >= 3 { "0()" } else { "0" });
    for (at, _) in magic.match_indices(['{', '$']).filter(|(at, _)| *at >= 3) {
        let name = magic[at + 1..].split(|it| !is_word(it)).next().unwrap_or_default();
        if name.starts_with(char::is_alphabetic) {
            text += &format!("{},{name}", " ".repeat(at - text.len()));
        }
    }
    text.clone() + &" ".repeat(magic.len() - text.len())
}

pub fn mask(text: &str) -> Option<String> {
    let mut masked = None;
    for sign in ["%", "!", "?"] {
        for start in lines_outside_strings(&SYNTAX, text, sign, |line| magic_in(line).is_some()) {
            let line = text[start..].lines().next().unwrap_or_default();
            let Some(magic) = magic_in(line) else { continue };
            let code = stand_in(&line[magic.clone()], line[..magic.start].contains('='));
            let masked = masked.get_or_insert_with(|| text.to_owned());
            masked.replace_range(start + magic.start..start + magic.end, &code);
        }
    }
    masked
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_magic_becomes_code_with_the_same_names_in_the_same_places() {
        for (text, expected) in [
            ("%time x = f(y)\n", "0;    x = f(y)\n"),
            ("if a:\n  !ls é {path} $b\n", "if a:\n  0()    ,path  ,b\n"),
            ("files = !ls\r\ndf?\n%%time", "files = 0()\r\n0()\n0()   "),
        ] {
            assert_eq!(super::mask(text).as_deref(), Some(expected));
        }
        assert_eq!(super::mask("x = '''\n!ls\n'''\n(a\n% b\n!= c) # why?\n"), None);
    }
}
