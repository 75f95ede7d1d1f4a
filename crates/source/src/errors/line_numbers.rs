//! Recognising a file's name and line number in a toolchain's output.

use std::ops::Range;

/// What toolchains put between a file's name and a line number.
const BEFORE_LINE: &[&str] = &[
    ":",
    ":(",
    ":line ",
    "\", line ",
    "\", lines ",
    "\" line ",
    ": line ",
    ": -c: line ",
    ": ",
    " line ",
    " on line ",
    " (line ",
    " near line ",
    "(",
];

/// The line number at the start of the text that follows a file's name, and where its digits are.
pub fn line_number(after_name: &[u8]) -> Option<(u32, Range<usize>)> {
    BEFORE_LINE.iter().find_map(|before| {
        let rest = after_name.strip_prefix(before.as_bytes())?;
        let (line, length) = leading_number(rest)?;
        // Only dash writes `name: 3:`, so `name: 3 errors` has no line.
        let is_line = *before != ": " || rest.get(length) == Some(&b':');
        is_line.then_some((line, before.len()..before.len() + length))
    })
}

/// A number and how many digits it has.
pub fn leading_number(text: &[u8]) -> Option<(u32, usize)> {
    let length = text.iter().take(10).take_while(|byte| byte.is_ascii_digit()).count();
    Some((std::str::from_utf8(&text[..length]).ok()?.parse().ok()?, length))
}

/// Whether a name that follows this text is a whole path, and not the end of another.
pub fn starts_name(before: &[u8]) -> bool {
    let ends_in_colour = || {
        let parameters = before[..before.len() - 1].iter().rev();
        parameters.take(24).find(|byte| !b"0123456789;[".contains(byte)) == Some(&0x1b)
    };
    before.last().is_none_or(|byte| {
        b" \t\r\n\"'`([<@".contains(byte) || byte.is_ascii_alphabetic() && ends_in_colour()
    })
}
