//! Takes the commands out of a transcript, which has prompts before them and output between them.

use crate::lex::lines_outside_strings;
use crate::lex::syntax::Syntax;

/// Whose prompts a transcript has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prompt {
    /// `$ `, also after a name such as `me@host:~`.
    Shell,
    /// `>>> ` and `... `.
    Python,
}

/// What follows `prompt` and a space.
fn after<'a>(line: &'a str, prompt: &str) -> Option<&'a str> {
    let rest = line.trim_start().strip_prefix(prompt)?;
    rest.strip_prefix(' ').or(rest.is_empty().then_some(rest))
}

/// What follows a prompt such as `$ `, `(venv) $ `, `~/src$ ` or `me@host:~$ `.
fn after_shell_prompt(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let (mut name, _) = line.split_once('$')?;
    let rest = after(&line[name.len()..], "$")?;
    if let Some((environment, more)) = name.strip_prefix('(').and_then(|it| it.split_once(") ")) {
        name = if environment.contains(' ') { name } else { more };
    }
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "@:~/._-".contains(c));
    let is_place = name.is_empty() || name.starts_with('~') || name.contains('@');
    (is_plain && is_place).then_some(rest)
}

impl Prompt {
    /// The commands at their lines, if the text has any prompt outside a string.
    pub fn find_commands(self, syntax: &'static Syntax, text: &str) -> Option<String> {
        let starts = match self {
            Self::Shell => {
                lines_outside_strings(syntax, text, "$ ", |line| after_shell_prompt(line).is_some())
            }
            Self::Python => {
                lines_outside_strings(syntax, text, ">>> ", |line| after(line, ">>>").is_some())
            }
        };
        let has_prompt = starts.into_iter().any(|start| !text[..start].ends_with("\\\n"));
        has_prompt.then(|| self.commands(text))
    }

    /// The commands at their lines. Every other line is left empty.
    pub fn commands(self, text: &str) -> String {
        let mut command: Option<ShellCommand> = None;
        let mut is_in_python = false;
        let lines = text.split('\n').map(|line| match self {
            Self::Python => {
                let code = after(line, ">>>").or(after(line, "...").filter(|_| is_in_python));
                is_in_python = code.is_some();
                code.unwrap_or_default()
            }
            Self::Shell => {
                let unfinished = command.take().filter(ShellCommand::is_unfinished);
                let in_heredoc = unfinished.as_ref().is_some_and(|it| it.heredoc_end.is_some());
                let (mut current, code) = match (after_shell_prompt(line), unfinished) {
                    (Some(code), _) if !in_heredoc => (ShellCommand::default(), code),
                    (_, Some(current)) => (current, after(line, ">").unwrap_or(line)),
                    (_, None) => return "",
                };
                current.read(code);
                command = Some(current);
                code
            }
        });
        lines.collect::<Vec<_>>().join("\n")
    }
}

/// Follows a command line by line, to tell whether the next line is more of it or is its output.
#[derive(Default)]
struct ShellCommand {
    quote: Option<char>,
    /// How many brackets and compound commands are open.
    depth: usize,
    /// The last line ended in a backslash or an operator.
    goes_on: bool,
    heredoc_end: Option<String>,
}

impl ShellCommand {
    fn is_unfinished(&self) -> bool {
        self.quote.is_some() || self.depth > 0 || self.goes_on || self.heredoc_end.is_some()
    }

    fn read(&mut self, line: &str) {
        if let Some(end) = &self.heredoc_end {
            if line.trim() == end {
                self.heredoc_end = None;
            }
            return;
        }
        let bare = self.without_quoted(line);
        let bare = bare.trim_end();
        let continued = std::mem::replace(
            &mut self.goes_on,
            ["\\", "|", "&&"].iter().any(|end| bare.ends_with(end)),
        );
        for (index, command) in bare.split([';', '&', '|', '(', ')']).enumerate() {
            let is_arguments = index == 0 && continued && line.starts_with([' ', '\t']);
            for word in command.split_whitespace().filter(|_| !is_arguments) {
                match word {
                    "if" | "for" | "while" | "until" | "case" | "{" => self.depth += 1,
                    "fi" | "done" | "esac" | "}" => self.depth = self.depth.saturating_sub(1),
                    "then" | "do" | "else" | "!" | "time" => {}
                    _ => break,
                }
            }
        }
        if !bare.contains("case ") && !bare.ends_with(";;") {
            let count = |bracket| bare.matches(bracket).count();
            self.depth = (self.depth + count('(')).saturating_sub(count(')'));
        }
        if bare.contains("<<") && !bare.contains("<<<") && !bare.contains("((") {
            let word = line.split_once("<<").and_then(|(_, rest)| {
                rest.trim_start_matches(['-', ' ']).split([' ', ';', '|', '>', ')']).next()
            });
            self.heredoc_end = word.map(|word| word.replace(['"', '\'', '\\'], ""));
        }
    }

    /// The line without its comment, and with `_` for each character that is quoted.
    fn without_quoted(&mut self, line: &str) -> String {
        let (mut bare, mut characters) = (String::new(), line.chars());
        while let Some(character) = characters.next() {
            let is_quoted = self.quote.is_some();
            match (self.quote, character) {
                (None | Some('"'), '\\') if characters.next().is_some() => {
                    bare.push('_');
                    continue;
                }
                (None, '#') if bare.is_empty() || bare.ends_with(' ') => break,
                (None, '"' | '\'') => self.quote = Some(character),
                (Some(quote), _) if quote == character => self.quote = None,
                _ => {}
            }
            bare.push(if is_quoted || self.quote.is_some() { '_' } else { character });
        }
        bare
    }
}

#[cfg(test)]
mod tests {
    use super::Prompt;

    #[test]
    fn only_commands_and_their_continuations_are_kept() {
        for (transcript, commands) in [
            ("$ npm test\n> app@1 test\nrm x", "npm test\n\n"),
            ("me@host:~/a$ ls \\\n>   -l\ntotal 0", "ls \\\n  -l\n"),
            ("(venv) $ a |\n  b # it's\nout\n$\n5$ each", "a |\n  b # it's\n\n\n"),
            ("$ cat <<'E'\n> $ x\n> E\n$ x\nout", "cat <<'E'\n$ x\nE\nx\n"),
            ("$ for i in 1; do\n> echo if\n> done\nif", "for i in 1; do\necho if\ndone\n"),
            ("$ echo 'a\nb' \\\\\nout", "echo 'a\nb' \\\\\n"),
            ("$ echo $((1<<2)) \"(\" ${a}\nout", "echo $((1<<2)) \"(\" ${a}\n"),
        ] {
            assert_eq!(Prompt::Shell.commands(transcript), commands);
        }
        let doctest = "  >>> if a:\n  ...     b\n  Traceback:\n  ...\n  >>> c";
        assert_eq!(Prompt::Python.commands(doctest), "if a:\n    b\n\n\nc");
    }
}
