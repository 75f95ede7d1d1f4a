//! Makes IPython's tracebacks name a buffer and its lines, as Python's own do in other runs.

use runcode_languages::Fragment;

/// The code at its true lines. IPython drops a cell's leading blank lines, but not after a comment.
pub fn padded(fragment: &Fragment) -> String {
    let comment = if fragment.text.starts_with('\n') { "#" } else { "" };
    format!("{comment}{}", fragment.text)
}

/// A frame laid out as Python's are, in which the cell with this number is the file `name`.
pub fn renamed(frame: &str, cell: u64, name: &str) -> Option<String> {
    let plain = without_colours(frame);
    let mut lines = plain.trim_start().lines();
    let place = lines.next().filter(|it| it.starts_with("Cell In[") || it.starts_with("File "))?;
    let mut frame = match place.strip_prefix(&format!("Cell In[{cell}], ")) {
        Some(line) => format!("  File \"{name}\", {line}"),
        None => format!("  {place}"),
    };
    for line in lines {
        // Unless it is indented, the code that is quoted reads as the error's message.
        let is_code = line.starts_with(|c: char| c == '-' || c == ' ' || c.is_ascii_digit());
        frame += if is_code { "\n  " } else { "\n" };
        frame += line;
    }
    Some(frame)
}

fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next();
    let rest = pieces.map(|piece| piece.split_once('m').map_or(piece, |(_, text)| text));
    first.into_iter().chain(rest).collect()
}
