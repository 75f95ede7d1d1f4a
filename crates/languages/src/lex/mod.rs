//! One lexer for every language, driven by a [`Syntax`].
//!
//! It knows just enough to tell code from strings and comments, and it accepts any text.

pub(crate) mod literals;
pub(crate) mod syntax;
pub(crate) mod typed;

use self::syntax::{Quote, Syntax};

/// Keeps strings within strings from overflowing the stack.
const MAX_NESTING: usize = 48;
const OPERATORS: &[&str] = &[
    "...", "===", "!==", "==", "!=", "~=", "<=", ">=", "=>", "->", "<-", "::", ":=", "++", "--",
    "..", "&&", "||", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Number,
    /// A string, character, regular expression or heredoc.
    Text,
    Open,
    Close,
    Punct,
    /// A whole preprocessor line or pragma.
    Directive,
    /// Comments and the like, which give no token.
    Skip,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    /// From 0.
    pub line: u32,
    /// How many brackets are around it. A bracket is outside itself.
    pub depth: u32,
    /// A line break that no backslash continues comes between it and the token before.
    pub first: bool,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is one of the space-separated `words`.
    pub fn among(&self, words: &str) -> bool {
        listed(words, self.text)
    }

    pub fn is_word(&self) -> bool {
        self.kind == Kind::Word
    }

    /// A string's text without its quotes.
    pub fn unquoted(&self) -> &str {
        self.text.trim_matches(['"', '\'', '`'])
    }
}

/// Whether `word` is one of the space-separated `words`.
pub(crate) fn listed(words: &str, word: &str) -> bool {
    let is_whole = |at: usize| {
        let is_gap = |at: usize| words.as_bytes().get(at).is_none_or(|&byte| byte == b' ');
        is_gap(at.wrapping_sub(1))
            && is_gap(at + word.len())
            && words.as_bytes()[at..].starts_with(word.as_bytes())
    };
    let is_plain = !word.contains(' ');
    word.bytes()
        .next()
        .is_some_and(|first| is_plain && memchr::memchr_iter(first, words.as_bytes()).any(is_whole))
}

/// Looking around in tokens without falling off an end.
pub(crate) trait Tokens {
    /// The text of a token, or nothing.
    fn text(&self, index: usize) -> &str;
    /// The text of the token before.
    fn before(&self, index: usize) -> &str {
        self.text(index.wrapping_sub(1))
    }
    /// The index of the bracket that closes the one at `open`, or of the last token.
    fn closer(&self, open: usize) -> usize;
    /// The index of the bracket that opens the one at `close`, or 0.
    fn opener(&self, close: usize) -> usize;
    /// The index of the first `text` that is no deeper than the first token.
    fn outer(&self, text: &str) -> Option<usize>;
    /// The tokens on one line, with a space wherever there was a gap.
    fn joined(&self) -> String;
}

impl Tokens for [Token<'_>] {
    fn text(&self, index: usize) -> &str {
        self.get(index).map_or("", |token| token.text)
    }

    fn closer(&self, open: usize) -> usize {
        let closes = |&index: &usize| self[index].depth <= self[open].depth;
        (open + 1..self.len()).find(closes).unwrap_or(self.len().saturating_sub(1))
    }

    fn opener(&self, close: usize) -> usize {
        (0..close).rfind(|&index| self[index].depth <= self[close].depth).unwrap_or(0)
    }

    fn outer(&self, text: &str) -> Option<usize> {
        self.iter().position(|token| token.text == text && token.depth <= self[0].depth)
    }

    fn joined(&self) -> String {
        let mut text = String::new();
        for (index, token) in self.iter().enumerate() {
            if index > 0 && self[index - 1].end() < token.start {
                text.push(' ');
            }
            text.push_str(token.text);
        }
        text
    }
}

/// A lexed text.
#[derive(Debug, Default)]
pub(crate) struct Lexed<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The tokens of code within strings.
    pub embedded: Vec<Token<'a>>,
}

#[derive(Debug)]
pub(crate) struct Lexer<'a> {
    syntax: &'static Syntax,
    pub code: &'a str,
    pub at: usize,
    nesting: usize,
    pub previous: Option<Token<'a>>,
    /// The previous token closed the head of an `if`, `for` or `while`.
    after_head: bool,
    /// How far a search for a regular expression's end went in vain, so that it is not repeated.
    no_regex_before: usize,
    /// The words that end the heredocs which begin on the next line.
    heredocs: Vec<&'a str>,
    /// An offset, and the number of its line.
    pub counted: (usize, u32),
    pub lexed: Lexed<'a>,
}

pub(crate) fn lex<'a>(syntax: &'static Syntax, code: &'a str) -> Lexed<'a> {
    let mut lexer = Lexer {
        syntax,
        code,
        at: 0,
        nesting: 0,
        previous: None,
        after_head: false,
        no_regex_before: 0,
        heredocs: vec![],
        counted: (0, 0),
        lexed: Lexed::default(),
    };
    lexer.read_code(false);
    lexer.lexed
}

impl<'a> Lexer<'a> {
    pub fn rest(&self) -> &'a str {
        &self.code[self.at..]
    }

    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        // Most tries fail at the first byte, which is much quicker to compare alone.
        let (rest, wanted) = (&self.code.as_bytes()[self.at..], text.as_bytes());
        let found = wanted.first().is_none_or(|first| rest.first() == Some(first))
            && rest.starts_with(wanted);
        self.at += if found { text.len() } else { 0 };
        found
    }

    pub fn bump(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    pub fn eat_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !test(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    pub fn eat_through(&mut self, end: &str) {
        self.at = self.rest().find(end).map_or(self.code.len(), |at| self.at + at + end.len());
    }

    /// Reads to the end, or within a string to the bracket that ends the hole (or a format's `:`).
    fn read_code(&mut self, stop_at_colon: bool) {
        let (mut heads, mut first) = (Vec::new(), true);
        while let Some(next) = self.rest().chars().next() {
            let start = self.at;
            if self.eat("\\\n") {
                continue;
            }
            let in_body = next == '\n' && !self.heredocs.is_empty();
            if next.is_whitespace() && !in_body {
                first |= next == '\n';
                self.bump();
                continue;
            }
            if self.nesting == 0 {
                let passed =
                    self.code[self.counted.0..start].bytes().filter(|&byte| byte == b'\n').count();
                self.counted = (start, self.counted.1 + passed as u32);
            } else if heads.is_empty() && (")]}".contains(next) || stop_at_colon && next == ':') {
                self.bump();
                return;
            }
            let kind = if in_body { self.read_heredocs() } else { self.read_token(next) };
            let text = &self.code[start..self.at];
            if kind == Kind::Skip {
                first |= text.contains('\n');
                continue;
            }
            self.after_head = kind == Kind::Close && heads.pop().unwrap_or(false);
            let (line, depth) = (self.counted.1, heads.len() as u32);
            if kind == Kind::Open {
                heads.push(self.previous.is_some_and(|token| token.among("if for while")));
            }
            let token = Token { kind, text, start, line, depth, first };
            let list =
                if self.nesting == 0 { &mut self.lexed.tokens } else { &mut self.lexed.embedded };
            list.push(token);
            (self.previous, first) = (Some(token), false);
        }
    }

    fn read_token(&mut self, next: char) -> Kind {
        let (syntax, start) = (self.syntax, self.at);
        for special in syntax.specials {
            match special(self) {
                Some(kind) if self.at > start => return kind,
                _ => self.at = start,
            }
        }
        if let Some((open, close)) = syntax.block_comment.filter(|(open, _)| self.eat(open)) {
            let mut depth = 1;
            while depth > 0 {
                if self.eat(close) {
                    depth -= 1;
                } else if syntax.comments_nest && self.eat(open) {
                    depth += 1;
                } else if self.bump().is_none() {
                    break;
                }
            }
            return Kind::Skip;
        }
        if syntax.line_comments.iter().any(|open| self.eat(open)) {
            self.eat_while(|c| c != '\n');
            return Kind::Skip;
        }
        if let Some(quote) = syntax.quotes.iter().find(|quote| self.eat(quote.open)) {
            return self.read_string(quote);
        }
        if !self.eat_while(|c| is_word(c) || syntax.word_extras.contains(c)).is_empty() {
            return if next.is_ascii_digit() { Kind::Number } else { Kind::Word };
        }
        if !OPERATORS.iter().any(|operator| self.eat(operator)) {
            self.bump();
        }
        match next {
            '(' | '[' | '{' => Kind::Open,
            ')' | ']' | '}' => Kind::Close,
            _ => Kind::Punct,
        }
    }

    /// Reads a string from after its opening quote.
    pub fn read_string(&mut self, quote: &Quote) -> Kind {
        // Python's f-strings have rules of their own.
        let format = quote.holes == ["{"];
        while !self.eat(quote.close) && (quote.multiline || !self.rest().starts_with('\n')) {
            if format && (self.eat("{{") || self.eat("\\{{")) {
                continue;
            }
            let hole = quote.holes.iter().any(|hole| self.eat(hole)) || format && self.eat("\\{");
            if hole && self.nesting < MAX_NESTING {
                self.nesting += 1;
                self.previous = None;
                self.read_code(format);
                self.nesting -= 1;
                continue;
            }
            match self.bump() {
                Some('\\') if quote.escapes => _ = self.bump(),
                Some(_) => {}
                None => break,
            }
        }
        Kind::Text
    }

    /// Reads the waiting heredocs, from the line break before them to the last one's final word.
    fn read_heredocs(&mut self) -> Kind {
        for end in std::mem::take(&mut self.heredocs) {
            while self.eat("\n") && self.eat_while(|c| c != '\n').trim() != end {}
        }
        Kind::Text
    }
}

pub(crate) fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || !c.is_ascii() && !c.is_whitespace()
}

/// Splits tokens at the commas that are no deeper than the first.
pub(crate) fn by_commas<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let depth = tokens.first().map_or(0, |token| token.depth);
    tokens
        .split(move |token| token.text == "," && token.depth <= depth)
        .filter(|part| !part.is_empty())
}

/// Splits tokens at each `;` and line break that is outside all brackets.
pub(crate) fn lines<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    tokens
        .chunk_by(|last, next| {
            next.depth > 0 || next.kind == Kind::Close || !(next.first || last.text == ";")
        })
        .collect()
}
