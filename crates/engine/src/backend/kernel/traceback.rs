//! Makes IPython's tracebacks name a buffer and its lines, as Python's own do in other runs.

/// A frame laid out as Python's are, in which the cell with this number is the file `name`.
pub fn renamed(frame: &str, cell: u64, is_timed: bool, name: &str) -> Option<String> {
    let plain = without_colours(frame);
    let mut lines = plain.trim_start().lines();
    let place = lines.next().filter(|it| it.starts_with("Cell In[") || it.starts_with("File "))?;
    // The body of `%%time` has a name of its own.
    let timed =
        ["File <timed exec>:", "File <timed eval>:"].iter().find_map(|it| place.strip_prefix(it));
    let timed = timed.filter(|_| is_timed);
    let mut frame = match place.strip_prefix(&format!("Cell In[{cell}], line ")).or(timed) {
        Some(line) => format!("  File \"{name}\", line {line}"),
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

/// The library would drop the tabs of quoted code too.
fn without_colours(text: &str) -> String {
    text.split('\t').map(strip_ansi_escapes::strip_str).collect::<Vec<_>>().join("\t")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_frame_loses_its_colours_and_keeps_its_tabs() {
        let frame =
            "Cell \x1b[32mIn[3], line 2\x1b[39m\n\x1b[32m----> 2\x1b[39m \t\x1b[1;31mé\x1b[K()";
        let expected = "  File \"a.py\", line 2\n  ----> 2 \té()";
        assert_eq!(super::renamed(frame, 3, false, "a.py").as_deref(), Some(expected));
    }
}
