//! Shells: makes the lines of a function's body a function again.

use super::{Job, Shaped, outside_functions};
use crate::Program;
use crate::lex::{Token, Tokens};
use crate::snippet::insert;

/// Linux refuses an argument of 128 KiB.
const MAX_ARGUMENT: usize = 100_000;

pub fn shape(job: &Job) -> Shaped {
    let snippet = &job.snippet;
    let Some(first) = snippet.tokens.first().filter(|_| needs_function(&snippet.tokens)) else {
        return snippet.verbatim().into();
    };
    let mut source = snippet.whole(&[insert(first.start, "__fragment() { ")]);
    source.scaffold("}; __fragment \"$@\"");
    source.into()
}

fn needs_function(tokens: &[Token]) -> bool {
    let opens_body = |index: usize| {
        let named = tokens[..index].iter().rev().skip(1).take_while(|token| !token.among("; { }"));
        let mut line = named.take_while(|token| token.line + 1 >= tokens[index].line);
        tokens.before(index) == ")" && tokens.before(index - 1) == "("
            || line.any(|token| token.text == "function")
    };
    let is_command = |&index: &usize| {
        let (token, next) = (&tokens[index], tokens.get(index + 1));
        let starts = token.first || tokens[index - 1].among("; && || then do else { )");
        let whole_word = next.is_none_or(|next| next.start > token.end() || next.text == ";");
        // `return 2>/dev/null` is how a script asks whether it was sourced.
        token.among("local return") && starts && whole_word && tokens.text(index + 2) != ">"
    };
    outside_functions(tokens, opens_body).iter().any(is_command)
}

/// Lets a script start `$0`, and find the files beside it.
pub fn adapt(job: &Job, program: &mut Program) {
    // Either way runs the code faithfully, so a mention in a string or a comment does no harm.
    let asks = ["$0", "${0", "BASH_SOURCE"].iter().any(|name| job.snippet.code.contains(name));
    let (true, [shell, _], Some((_, text))) = (asks, &program.run[..], program.files.first_mut())
    else {
        return;
    };
    let Some(path) = job.project.file.and_then(|path| path.to_str()) else {
        return text.insert_str(0, "command -p chmod u+x \"$0\"; ");
    };
    let first = match shell.as_str() {
        "zsh" if !path.contains('\n') => {
            return text.insert_str(0, &format!("0='{}'; ", path.replace('\'', r"'\''")));
        }
        _ if text.len() > MAX_ARGUMENT || text.contains('\0') => return,
        // bash takes this variable from the environment, but refuses to assign it.
        "bash" => {
            program.env.push(("BASH_SOURCE".to_owned(), path.into()));
            "export -n BASH_SOURCE;"
        }
        "sh" => "",
        _ => return,
    };
    program.run = vec![shell.clone(), "-c".to_owned(), format!("{first} {text}"), path.to_owned()];
}
