//! What must hold for any fragment.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use runcode_languages::{Origin, fragment, prepare};

use crate::support::{Bench, has_toolchain};

pub fn seeded(cases: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(std::env::var("SEED").map_or(3, |seed| seed.parse().unwrap()));
    TestRunner::new(Config { cases, rng_seed, failure_persistence: None, ..Config::default() })
}

fn cases() -> u32 {
    std::env::var("CASES").map_or(300, |cases| cases.parse().unwrap())
}

/// What the lexer and the shapes look for, to be strung together in any order.
const PIECES: &str = r##"( ) [ ] { } ( ) { } ; ; , . : :: = := => -> < > << <<< <<E E ? * & / \ # ## @ ! | % ~ - -- $ ${ $( #{ "
    ' ` """ ''' f" r#" R"( [[ ]] /* */ // (* *) {- {-# #-} =pod __END__ <?php ?> é É 雪 1 1. x y A main fmt std
    import from as use using require local const let var type def fn func function class struct mod package
    module open return await async if else for while do end try except pub static void int operator namespace
    sub q s print #include #define #if #endif "a" self constant alias library"##;

fn soup() -> impl Strategy<Value = String> {
    let piece = prop::sample::select(PIECES.split_whitespace().collect::<Vec<_>>());
    let gap = prop::sample::select(vec!["", " ", " ", "\n", "\n  ", "\t", "\u{a0}", "\n \u{3000}"]);
    prop::collection::vec((piece, gap), 0..14)
        .prop_map(|all| all.iter().flat_map(|pair| [pair.0, pair.1]).collect())
}

#[test]
fn any_text_is_prepared_and_windows_changes_nothing() {
    let bench = Bench::new();
    seeded(cases())
        .run(&(soup(), soup(), 0..6_u32, 0..3_u32), |(code, context, line, column)| {
            let origin =
                Origin { name: "a".to_owned(), path: None, line, column, context: Some(context) };
            let from_windows = format!("\u{feff}{}", code.replace('\n', "\r\n"));
            for language in bench.table.iter() {
                let [plain, other] = [&code, &from_windows]
                    .map(|code| prepare(language, code, Some(&origin), &bench.site()).unwrap());
                prop_assert_eq!(&plain.files, &other.files);
                prop_assert!(!plain.source.contains("private run"));
                plain.errors.diagnostics(&format!("{code}a:1{code}"));
            }
            Ok(())
        })
        .unwrap();
}

#[test]
fn any_part_of_real_code_is_prepared() {
    let bench = Bench::new();
    let scenarios = crate::support::files(
        &std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scenarios"),
    );
    for path in scenarios {
        let text: Vec<char> =
            std::fs::read_to_string(&path).unwrap().replace('▶', "").chars().collect();
        let language = bench.table.resolve(path.file_stem().unwrap().to_str(), "").unwrap();
        let part = (0..text.len(), 0..60_usize)
            .prop_map(|(start, length)| text[start..].iter().take(length).collect::<String>());
        seeded(cases())
            .run(&(part.clone(), part.clone(), part), |(start, end, more)| {
                let context = Some(format!("{more}{start}\n{more}"));
                let origin =
                    Origin { name: "a".to_owned(), path: None, line: 3, column: 0, context };
                prop_assert!(
                    prepare(language, &(start + &end), Some(&origin), &bench.site()).is_ok()
                );
                Ok(())
            })
            .unwrap();
    }
}

/// What a string may hold that would mean something outside it.
fn tricky_text() -> impl Strategy<Value = String> {
    let pieces = vec![
        "\n",
        "\n    ",
        "\n\t",
        " ",
        "{",
        "}",
        "(",
        ")",
        ";",
        "'",
        "#",
        "//",
        "/*",
        "é",
        "return ",
        "local ",
        "import x from y",
        "int main() {",
        "fn main() {",
        "func main() {",
        "class A {",
        "use a;",
        "os.sep",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..8).prop_map(|pieces| pieces.concat())
}

#[test]
fn what_a_string_holds_is_kept_and_decides_nothing() {
    let bench = Bench::new();
    let context =
        Some("import os\nimport \"os\"\nuse std::os;\nlocal os = require 'os'\n".to_owned());
    let origin = Origin { name: "a".to_owned(), path: None, line: 9, column: 0, context };
    let forms = [
        ("python", "f(\"\"\"<@>\"\"\")"),
        ("javascript", "f(`<@>`)"),
        ("lua", "f([[<@>]])"),
        ("bash", "cat <<END\n<@>\nEND"),
        ("perl", "f(\"<@>\");"),
        ("php", "f(\"<@>\");"),
        ("go", "f(`<@>`)"),
        ("rust", "f(r#\"<@>\"#);"),
        ("cpp", "f(R\"x(<@>)x\");"),
        ("java", "f(\"\"\"\n<@>\"\"\");"),
        ("elixir", "f(~S\"<@>\")"),
    ];
    seeded(100)
        .run(&(tricky_text(), "[ ]{0,8}|\t{0,2}"), |(text, indent)| {
            for (name, form) in forms {
                let language = bench.table.resolve(Some(name), "").unwrap();
                let shown = |text: &str| {
                    let code = format!("{indent}{}\n{indent}g();\n", form.replace('@', text));
                    fragment(language, &code, Some(&origin), &bench.site()).unwrap().source
                };
                prop_assert_eq!(shown(&text), shown("@").replace('@', &text), "{}", name);
            }
            Ok(())
        })
        .unwrap();
}

#[test]
fn python_prints_the_same_at_any_indentation_and_line() {
    if !has_toolchain("python") {
        return;
    }
    let bench = Bench::new();
    seeded(25)
        .run(
            &(prop::collection::vec(tricky_text(), 1..4), "[ ]{0,8}|\t{0,2}", 1..500_u32),
            |(texts, indent, line)| {
                let print = |text| {
                    format!("{indent}if 1:\n{indent} print(\"\"\"{text}\"\"\",\nend='') # \"\n")
                };
                let body: String = texts.iter().map(print).collect();
                let origin =
                    Origin { name: "a.py".to_owned(), path: None, line, column: 0, context: None };
                let outcome = bench.run(
                    &bench.prepare("python", &format!("{body}{indent}1 / 0"), Some(&origin)),
                    "",
                    None,
                );
                prop_assert_eq!(outcome.stdout, texts.concat());
                prop_assert_eq!(outcome.diagnostics[0].line, line + body.lines().count() as u32);
                Ok(())
            },
        )
        .unwrap();
}

/// Work that grows with the square of the length would take hours here.
#[test]
fn a_long_statement_is_read_a_bounded_number_of_times() {
    let bench = Bench::new();
    for unit in ["a{}", "}"] {
        let code = unit.repeat(100_000 / unit.len());
        for name in ["c", "rust", "go", "java"] {
            let started = std::time::Instant::now();
            assert!(bench.prepare(name, &code, None).source.contains(&code[1..]));
            println!("{unit} {name} {:?}", started.elapsed());
            assert!(started.elapsed().as_secs() < 60, "{unit} in {name}");
        }
    }
}

/// Blanks of one, two and three bytes, some of which only Unicode counts as such.
const BLANKS: &str = "[  \t\u{c}\u{85}\u{a0}\u{2003}\u{2028}\u{3000}\u{feff}]{0,3}";

#[test]
fn real_code_is_prepared_with_wide_blanks_and_letters_in_it() {
    let bench = Bench::new();
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scenarios");
    for path in crate::support::files(&folder) {
        let text = std::fs::read_to_string(&path).unwrap().replace('▶', "");
        let is_code = |line: &&str| !line.starts_with("===") && !line.starts_with("---");
        let lines: Vec<_> = text.lines().filter(is_code).collect();
        let language = bench.table.resolve(path.file_stem().unwrap().to_str(), "").unwrap();
        let changes = prop::collection::vec((BLANKS, BLANKS, 0..4_usize, 0..4_u8), 1..9);
        let case = (0..lines.len(), changes, 0..4_usize, 0..3_u32);
        let check = |(start, changes, skip, column): (usize, Vec<_>, usize, u32)| {
            let widen = |(line, (indent, gap, count, letters)): (&&str, (String, String, _, _))| {
                let line = match letters {
                    0 => line.replace(|c: char| c.is_ascii_uppercase(), "É"),
                    1 => line.replace(['a', 'n', 'x'], "雪"),
                    _ => (*line).to_owned(),
                };
                format!("{indent}{}\n", line.replacen(' ', &gap, count))
            };
            let lines: Vec<_> = lines[start..].iter().zip(changes).map(widen).collect();
            let skip = skip.min(lines.len() - 1);
            let (line, context) = (skip as u32 + 1, Some(lines.concat()));
            let origin = Origin { name: "a".to_owned(), path: None, line, column, context };
            let code = lines[skip..].concat();
            let program = prepare(language, &code, Some(&origin), &bench.site()).unwrap();
            program.errors.diagnostics(&format!("{code}a:1{code}"));
            fragment(language, &code, Some(&origin), &bench.site()).unwrap();
            Ok(())
        };
        seeded(cases() / 20).run(&case, check).unwrap();
    }
}
