//! The tokens that a table of quotes can't describe. Each function may move on and still give `None`.

use super::{Kind, Lexer, Quote, Token, is_word};

/// Bounds the search for the end of something that may not be a literal at all.
const LOOKAHEAD: usize = 1000;

fn plain(close: &str) -> Quote<'_> {
    Quote { open: "", close, escapes: true, multiline: true, holes: &[] }
}

impl Lexer<'_> {
    fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    fn char_before(&self) -> Option<char> {
        self.code[..self.at].chars().next_back()
    }

    fn at_line_start(&self) -> bool {
        self.char_before().is_none_or(|c| c == '\n')
    }

    /// Whether a value may start here, so that `/` is no division.
    fn wants_value(&self) -> bool {
        const KEYWORDS: &str = "return typeof case in of do else void throw yield await delete new \
            if elsif unless while until when and or not split grep map print";
        self.previous.is_none_or(|token| match token.kind {
            Kind::Word => token.among(KEYWORDS),
            Kind::Close => self.after_head,
            Kind::Number | Kind::Text => false,
            _ => !token.among("++ -- $"),
        })
    }

    /// Reads from a delimiter through its partner. Brackets nest.
    fn read_delimited(&mut self) -> Option<char> {
        let open = self.bump().filter(|&c| !is_word(c) && !c.is_whitespace())?;
        let close = "([{<".find(open).and_then(|at| ")]}>".chars().nth(at)).unwrap_or(open);
        let mut depth = 1;
        while depth > 0 {
            match self.bump() {
                Some('\\') => _ = self.bump(),
                Some(c) if c == close => depth -= 1,
                Some(c) if c == open => depth += 1,
                Some(_) => {}
                None => break,
            }
        }
        Some(open)
    }
}

/// `f"{x}"`, whose holes are code.
pub fn python_format(lexer: &mut Lexer) -> Option<Kind> {
    let prefix = lexer.eat_while(|c| "fFtTrR".contains(c));
    (prefix.len() <= 2 && prefix.contains(['f', 'F', 't', 'T'])).then_some(())?;
    let close = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| lexer.eat(quote))?;
    Some(lexer.read_string(&Quote { multiline: close.len() == 3, holes: &["{"], ..plain(close) }))
}

/// `/a"b/g`
pub fn regex(lexer: &mut Lexer) -> Option<Kind> {
    lexer.expect("/")?;
    (lexer.wants_value() && !lexer.rest().starts_with(['/', '*'])).then_some(())?;
    (lexer.at > lexer.no_regex_before).then_some(())?;
    let mut in_class = false;
    for _ in 0..LOOKAHEAD {
        let Some(next) = lexer.bump().filter(|&c| c != '\n') else { break };
        match next {
            '\\' => _ = lexer.bump(),
            '[' => in_class = true,
            ']' => in_class = false,
            '/' if !in_class => {
                lexer.eat_while(is_word);
                return Some(Kind::Text);
            }
            _ => {}
        }
    }
    lexer.no_regex_before = lexer.at;
    None
}

/// `[==[ text ]==]`, and the same after `--`.
pub fn lua_long(lexer: &mut Lexer) -> Option<Kind> {
    let kind = if lexer.eat("--") { Kind::Skip } else { Kind::Text };
    lexer.expect("[")?;
    let level = lexer.eat_while(|c| c == '=');
    lexer.expect("[")?;
    lexer.eat_through(&format!("]{level}]"));
    Some(kind)
}

/// `'x'` and `'\n'`, where a lone `'` is a lifetime, a type variable or an operator.
pub fn character(lexer: &mut Lexer) -> Option<Kind> {
    lexer.expect("'")?;
    if lexer.bump()? == '\\' {
        lexer.bump();
        lexer.eat_while(|c| is_word(c) || "{}^".contains(c));
    }
    lexer.eat("'").then_some(Kind::Text)
}

/// `1.5` and `1'000`
pub fn number(lexer: &mut Lexer) -> Option<Kind> {
    let digit = |c: char| c.is_ascii_digit();
    lexer.rest().starts_with(digit).then_some(())?;
    loop {
        lexer.eat_while(is_word);
        let mut next = lexer.rest().chars();
        match (next.next(), next.next()) {
            (Some('\''), Some(c)) if c.is_ascii_hexdigit() => lexer.bump(),
            (Some('.'), c) if c.is_none_or(|c| c != '.') => lexer.bump(),
            _ => return Some(Kind::Number),
        };
    }
}

/// `r#"text"#`
pub fn rust_raw(lexer: &mut Lexer) -> Option<Kind> {
    _ = lexer.eat("b") || lexer.eat("c");
    lexer.expect("r")?;
    let hashes = lexer.eat_while(|c| c == '#');
    lexer.expect("\"")?;
    lexer.eat_through(&format!("\"{hashes}"));
    Some(Kind::Text)
}

/// `R"x(text)x"`
pub fn cpp_raw(lexer: &mut Lexer) -> Option<Kind> {
    _ = ["u8", "u", "U", "L"].iter().any(|prefix| lexer.eat(prefix));
    lexer.expect("R\"")?;
    let tag = lexer.eat_while(|c| !"(\" \n".contains(c));
    lexer.expect("(")?;
    lexer.eat_through(&format!("){tag}\""));
    Some(Kind::Text)
}

/// `r"-(text)-"`
pub fn r_raw(lexer: &mut Lexer) -> Option<Kind> {
    (lexer.eat("r") || lexer.eat("R")).then_some(())?;
    let quote = lexer.bump().filter(|&c| c == '"' || c == '\'')?;
    let dashes = lexer.eat_while(|c| c == '-');
    let close = ")]}".chars().nth("([{".find(lexer.bump()?)?)?;
    lexer.eat_through(&format!("{close}{dashes}{quote}"));
    Some(Kind::Text)
}

/// `{id|text|id}`
pub fn ocaml_raw(lexer: &mut Lexer) -> Option<Kind> {
    lexer.expect("{")?;
    let tag = lexer.eat_while(|c| c.is_ascii_lowercase() || c == '_');
    lexer.expect("|")?;
    lexer.eat_through(&format!("|{tag}}}"));
    Some(Kind::Text)
}

/// A preprocessor line with its continuations.
pub fn directive(lexer: &mut Lexer) -> Option<Kind> {
    lexer.expect("#")?;
    while !lexer.rest().is_empty() && !lexer.rest().starts_with('\n') {
        if lexer.eat("/*") {
            lexer.eat_through("*/");
        } else if lexer.eat("//") {
            lexer.eat_while(|c| c != '\n');
        } else if lexer.eat("\"") {
            lexer.read_string(&Quote { multiline: false, ..plain("\"") });
        } else if !lexer.eat("\\\n") {
            lexer.bump();
        }
    }
    Some(Kind::Directive)
}

/// `{-# LANGUAGE X #-}`, and `[name|text|]`.
pub fn haskell(lexer: &mut Lexer) -> Option<Kind> {
    if lexer.eat("{-#") {
        lexer.eat_through("#-}");
        return Some(Kind::Directive);
    }
    lexer.expect("[")?;
    (!lexer.eat_while(is_word).is_empty() && lexer.eat("|")).then_some(())?;
    // Without an end it is a list comprehension.
    let rest = lexer.rest().as_bytes();
    lexer.at += memchr::memmem::find(&rest[..rest.len().min(LOOKAHEAD * 16)], b"|]")? + 2;
    Some(Kind::Text)
}

/// `<<END`. Its body is read at the next line break.
fn heredoc(lexer: &mut Lexer, spaced: bool) -> Option<Kind> {
    lexer.expect("<<")?;
    _ = lexer.eat("-") || lexer.eat("~");
    lexer.eat_while(|c| spaced && " \t\\".contains(c));
    let end = match ["'", "\""].into_iter().find(|quote| lexer.eat(quote)) {
        Some(quote) => {
            let end = lexer.eat_while(|c| c != '\n' && !quote.contains(c));
            lexer.expect(quote).map(|()| end)?
        }
        None => Some(lexer.eat_while(|c| is_word(c) || spaced && "-.".contains(c)))
            .filter(|end| end.starts_with(|c: char| c.is_alphabetic() || c == '_'))?,
    };
    lexer.heredocs.push(end);
    Some(Kind::Text)
}

/// Heredocs, escapes, expansions, and the `#` that starts no comment.
pub fn shell(lexer: &mut Lexer) -> Option<Kind> {
    let in_word = lexer.char_before().is_some_and(|c| !c.is_whitespace() && !";&|(".contains(c));
    if lexer.eat("\\") {
        lexer.bump();
    } else if lexer.rest().starts_with("${") || lexer.rest().starts_with("$((") {
        lexer.bump();
        lexer.read_delimited();
    } else if lexer.rest().starts_with("((") {
        lexer.read_delimited();
    } else if !(lexer.eat("<<<") || in_word && lexer.eat("#")) {
        return heredoc(lexer, true);
    }
    Some(Kind::Text)
}

/// Heredocs, `=pod` or `=begin` blocks, and all that follows `__END__`.
pub fn perl_or_ruby(lexer: &mut Lexer) -> Option<Kind> {
    if lexer.at_line_start() {
        if lexer.eat("__END__") || lexer.eat("__DATA__") {
            lexer.at = lexer.code.len();
            return Some(Kind::Directive);
        }
        if lexer.eat("=") {
            let word = Some(lexer.eat_while(is_word)).filter(|word| !word.is_empty())?;
            let is_ruby = word == "begin" && lexer.syntax.word_extras.is_empty();
            lexer.eat_through(if is_ruby { "\n=end" } else { "\n=cut" });
            return Some(Kind::Skip);
        }
    }
    // `$'` and `$#list` are variables.
    if lexer.eat("$") {
        return lexer.bump().filter(|&c| "'\"#`/".contains(c)).map(|_| Kind::Word);
    }
    heredoc(lexer, false)
}

/// `qw(a b)`, `s/a/b/` and their like.
pub fn perl_quote(lexer: &mut Lexer) -> Option<Kind> {
    lexer.previous.is_none_or(|token| !token.among("-> sub % & -")).then_some(())?;
    let word = lexer.eat_while(|c| c.is_ascii_lowercase());
    super::listed("q qq qw qr qx m s tr y", word).then_some(())?;
    lexer.eat_while(|c| c == ' ');
    (!lexer.rest().starts_with(['=', ',', ';', ')', '}'])).then_some(())?;
    let open = lexer.read_delimited()?;
    if super::listed("s tr y", word) {
        if "([{<".contains(open) {
            lexer.eat_while(char::is_whitespace);
        } else if lexer.code[..lexer.at].ends_with(open) {
            lexer.at -= open.len_utf8();
        }
        lexer.read_delimited();
    }
    Some(Kind::Text)
}

/// `%w[a b]`
pub fn ruby_percent(lexer: &mut Lexer) -> Option<Kind> {
    lexer.expect("%")?;
    let letter = lexer.eat_while(|c| "qQwWiIrsx".contains(c));
    (letter.len() == 1 || letter.is_empty() && lexer.wants_value()).then_some(())?;
    lexer.read_delimited().map(|_| Kind::Text)
}

/// `~r/a"b/` and `?"`
pub fn elixir(lexer: &mut Lexer) -> Option<Kind> {
    if lexer.char_before().is_none_or(|c| !is_word(c)) && lexer.eat("?") {
        lexer.eat("\\");
        return lexer.bump().map(|_| Kind::Text);
    }
    lexer.expect("~")?;
    (!lexer.eat_while(|c| c.is_ascii_alphabetic()).is_empty()).then_some(())?;
    if let Some(close) = ["\"\"\"", "'''"].into_iter().find(|quote| lexer.eat(quote)) {
        return Some(lexer.read_string(&plain(close)));
    }
    lexer.read_delimited().map(|_| Kind::Text)
}

/// Tags, the text between `?>` and the next tag, attributes and heredocs.
pub fn php(lexer: &mut Lexer) -> Option<Kind> {
    if lexer.eat("<?php") || lexer.eat("<?=") {
        return Some(Kind::Directive);
    }
    if lexer.eat("?>") {
        lexer.at += lexer.rest().find("<?").unwrap_or(lexer.rest().len());
        return Some(Kind::Directive);
    }
    if lexer.rest().starts_with("#[") {
        return lexer.bump().map(|_| Kind::Punct);
    }
    lexer.expect("<<<")?;
    lexer.eat_while(|c| " '\"".contains(c));
    let end = Some(lexer.eat_while(is_word)).filter(|end| !end.is_empty())?;
    loop {
        lexer.eat_through("\n");
        lexer.eat_while(|c| c == ' ' || c == '\t');
        if lexer.eat_while(is_word) == end || lexer.rest().is_empty() {
            return Some(Kind::Text);
        }
    }
}

/// `(* "*)" *)`: a comment in which strings count.
pub fn ocaml_comment(lexer: &mut Lexer) -> Option<Kind> {
    lexer.expect("(*")?;
    let mut depth = 1;
    while depth > 0 && !lexer.rest().is_empty() {
        if lexer.eat("*)") {
            depth -= 1;
        } else if lexer.eat("(*") {
            depth += 1;
        } else if !lexer.eat("'\"'") && lexer.bump() == Some('"') {
            lexer.read_string(&plain("\""));
        }
    }
    Some(Kind::Skip)
}

/// `"{name}"`, whose names a macro may capture.
pub fn rust_format(lexer: &mut Lexer) -> Option<Kind> {
    let start = lexer.at;
    lexer.expect("\"")?;
    lexer.read_string(&plain("\""));
    let string = &lexer.code[start..lexer.at];
    for (at, _) in string.match_indices('{').filter(|&(at, _)| !string[..at].ends_with('{')) {
        let rest = &string[at + 1..];
        let (text, after) = rest.split_at(rest.find(|c| !is_word(c)).unwrap_or(0));
        if text.starts_with(char::is_alphabetic) && after.starts_with([':', '}']) {
            let (start, line) = (start + at + 1, lexer.counted.1);
            lexer.lexed.embedded.push(Token {
                kind: Kind::Word,
                text,
                start,
                line,
                depth: 0,
                first: true,
            });
        }
    }
    Some(Kind::Text)
}
