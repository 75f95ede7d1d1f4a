//! JavaScript and TypeScript: tells a module from a script, and finds the last expression.

use runcode_source::draft::{Draft, Shaped};
use runcode_source::lex::{Kind, Token, Tokens, lex};
use runcode_source::shape::braces::own_words;
use runcode_source::shape::jumps;
use runcode_source::snippet::insert;
use runcode_source::source::Source;

use super::syntax::SYNTAX;

/// Statements that end at their closing brace.
const BLOCKS: &str = "{ function class if for while try switch do with enum interface namespace";
const OTHER_STATEMENTS: &str = "; const let var return throw break continue debugger export else";

/// A line that begins with one of these goes on with the line above.
const JOINING: &[char] = &['(', '[', '`', '+', '-', '/', '<'];

pub fn shape(draft: &Draft) -> Shaped {
    shape_as(draft, false)
}

/// For a runtime that has only modules.
pub fn as_module(draft: &Draft) -> Shaped {
    shape_as(draft, true)
}

fn shape_as(draft: &Draft, must_be_module: bool) -> Shaped {
    let snippet = &draft.snippet;
    let tokens = &draft.snippet.tokens[..];
    let statements = statements(tokens);
    let exports = statements.iter().any(|statement| statement.text(0) == "export");
    let last_import = statements.iter().rposition(|statement| is_import(statement));
    // Wrap the code in a function if its own variables have the same names as outer ones that were
    // taken.
    let in_function = !draft.shadowed.is_empty() && last_import.is_none() && !exports;
    let [outer, inner] =
        [&draft.outer, &draft.inner].map(|taken| taken.map(without_export).separated(JOINING));
    let taken = [outer.clone(), inner.clone()].into_iter().collect::<Source>().separated(JOINING);
    let taken_text = taken.shown();
    let lexed = lex(&SYNTAX, &taken_text);
    let module = must_be_module
        || is_module(tokens, &snippet.embedded)
        || is_module(&lexed.tokens, &lexed.embedded);

    // A script is run as a function's body, but a module has no `return` of its own.
    let body = &statements[last_import.map_or(0, |index| index + 1)..];
    let mut jumps = jumps::labelled(tokens, "break continue");
    jumps.extend(statements.iter().flat_map(|statement| jumps::unlabelled(statement)));
    let returns = !own_words(tokens, "return").is_empty() || !jumps.is_empty();
    let yields = own_words(tokens, "yield").into_iter().any(|at| tokens.text(at + 1) != ":")
        && !tokens.windows(2).any(|pair| pair[0].among("var let const") && pair[1].text == "yield");
    let wrap = (module && returns || yields || in_function) && !exports && !body.is_empty();
    let last = statements.last().filter(|statement| is_expression(statement) && !yields);
    // What was taken may end in a comment, or rely on a semicolon that was not taken.
    let ends_cleanly =
        lexed.tokens.last().is_none_or(|last| last.text == ";" && last.end() == taken_text.len());
    let build = |valued: bool| {
        let mut source = taken.clone();
        let mut edits = Vec::new();
        if wrap {
            let function =
                if yields { "__runcode_yielded(async function* () {" } else { "(async () => {" };
            let text = format!("{}(await {function}", if valued { "__runcode_value" } else { "" });
            // Put the wrapper's opening on the line above if possible, to keep the first
            // statement's columns.
            match tokens.partition_point(|token| token.start < body[0][0].start).checked_sub(1) {
                _ if in_function => {
                    let opener = Source::scaffolding(&format!(";{text}"));
                    source = [outer.clone(), opener, inner.clone()].into_iter().collect();
                }
                Some(previous) => {
                    let end = if tokens[previous].text == ";" { "" } else { ";" };
                    edits.push(insert(tokens[previous].end(), format!("{end} {text}")));
                }
                None if snippet.line > 1 && source.is_empty() => source.scaffold(text),
                None if ends_cleanly && source.extend_last(&format!(" {text}")) => {}
                None => edits.push(insert(body[0][0].start, format!(";{text}"))),
            }
        }
        if let Some(last) = last.filter(|_| valued) {
            // V8 reports some errors where their statement begins, so that must be the expression's
            // own place. The driver takes this text's width off the columns after it.
            let opener = if wrap { "return __runcode_value((" } else { "__runcode_value((" };
            edits.push(insert(last[0].start, opener));
            let end = last.iter().rfind(|token| token.text != ";").map_or(0, Token::end);
            edits.push(insert(end, "))"));
        }
        let could_join = tokens.text(0).starts_with(JOINING);
        if could_join && !ends_cleanly && edits.iter().all(|(at, _)| at.start > tokens[0].start) {
            edits.push(insert(tokens[0].start, ";"));
        }
        edits.extend(jumps.iter().map(|jump| jumps::replace(jump, "return")));
        edits.sort_by_key(|(range, _)| range.start);
        source.append(snippet.whole(&edits));
        if wrap {
            source.scaffold(if yields { "}.call(this)));" } else { "})());" });
        }
        source
    };
    Shaped { valued: (wrap || last.is_some()).then(|| build(true)), module, ..build(false).into() }
}

/// Removes `export` from a statement that was taken, so that it does not turn a script into a
/// module.
fn without_export(statement: &str) -> String {
    let code = statement.trim_start();
    let rest =
        code.strip_prefix("export default ").or(code.strip_prefix("export ")).unwrap_or(code);
    [&statement[..statement.len() - code.len()], rest].concat()
}

/// Whether code has what only an ES module may. `embedded` is the code within its strings.
pub fn is_module(tokens: &[Token], embedded: &[Token]) -> bool {
    let uses_meta = |tokens: &[Token]| {
        tokens.windows(3).any(|three| [0, 1, 2].map(|at| three[at].text) == ["import", ".", "meta"])
    };
    statements(tokens).iter().any(|statement| statement.text(0) == "export" || is_import(statement))
        || uses_meta(tokens)
        || uses_meta(embedded)
}

pub fn is_import(statement: &[Token]) -> bool {
    statement.text(0) == "import" && !["(", ".", ":"].contains(&statement.text(1))
}

/// The word that says what kind of statement this is.
fn keyword<'t>(statement: &'t [Token]) -> &'t str {
    let modifier = |pair: &[Token]| {
        pair[0].among("export default async declare abstract") && pair[1].is_word()
    };
    statement.text(statement.windows(2).take_while(|pair| modifier(pair)).count())
}

fn is_expression(statement: &[Token]) -> bool {
    let [first, rest @ ..] = statement else { return false };
    let word = keyword(statement);
    let is_object =
        word == "{" && rest.text(1) == ":" && !rest.iter().any(|token| token.text == ";");
    let declares =
        first.among("type declare module using") && rest.first().is_some_and(Token::is_word);
    is_object
        || !(runcode_source::lex::listed(BLOCKS, word)
            || first.among(OTHER_STATEMENTS)
            || is_import(statement)
            || declares
            || first.text == "@"
            || rest.text(0) == ":")
}

/// The outermost statements, by JavaScript's rules for leaving out semicolons.
pub fn statements<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    const UNFINISHED: &str = "else do new typeof void delete await in instanceof of import export \
        const let var function class extends as from";
    let mut statements = Vec::new();
    let mut start = 0;
    for index in 1..tokens.len() {
        let last = &tokens[index - 1];
        let next = &tokens[index];
        if next.depth > 0 || next.kind == Kind::Close || next.text == ";" {
            continue;
        }
        let so_far = &tokens[start..index];
        let finished = match last.kind {
            Kind::Word => !last.among(UNFINISHED) || tokens.before(index - 1) == ".",
            Kind::Close if last.text == ")" => {
                let open = tokens.opener(index - 1);
                let ends_do = keyword(so_far) == "do" && tokens.before(open) == "while";
                ends_do
                    || !(["if", "for", "while", "with"].contains(&tokens.before(open))
                        || tokens.before(open.wrapping_sub(1)) == "for")
            }
            // A `!` that touches its operand is TypeScript's.
            Kind::Punct if last.text == "!" => index > 1 && tokens[index - 2].end() == last.start,
            Kind::Punct => last.among("++ --") || last.text == ">" && keyword(so_far) == "type",
            _ => true,
        };
        let continues = match next.kind {
            Kind::Word => next.among("in instanceof as satisfies extends implements from"),
            Kind::Text => next.text.starts_with('`'),
            Kind::Open => next.text != "{" || runcode_source::lex::listed(BLOCKS, keyword(so_far)),
            Kind::Punct => !next.among("++ -- ! ~ @"),
            _ => false,
        };
        let same =
            next.among("else catch finally") || next.text == "while" && keyword(so_far) == "do";
        let ends_block = last.text == "}" && runcode_source::lex::listed(BLOCKS, keyword(so_far));
        let ends_import = last.kind == Kind::Text && is_import(so_far);
        if !same
            && (last.text == ";"
                || ends_block
                || next.starts_line && (ends_import || finished && !continues))
        {
            statements.push(so_far);
            start = index;
        }
    }
    statements.extend(tokens.get(start..).filter(|rest| !rest.is_empty()));
    statements
}
