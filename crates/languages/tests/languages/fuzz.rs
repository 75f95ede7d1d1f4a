//! No buffer may panic, abort or hang planning, which happens in the editor's process.
//!
//! `RUNCODE_FUZZ_ROUNDS` is how many buffers each language gets, and `SEED` picks others.
//! `RUNCODE_FUZZ_DEPTH` is the length of the chains. An abort leaves its buffer in `target/tmp`, in a
//! file whose name begins with `fuzz-`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use runcode_languages::{Include, Input, Origin, Refusal, Report, locate, plan_fragment};

use crate::support::{Bench, files};

/// That of the engine's threads.
const STACK: usize = 16 << 20;

/// Each language that has a grammar, with the scenarios that it starts from and a file's name.
const LANGUAGES: [(&str, &str, &str); 13] = [
    ("python", "python", "test_a.py"),
    ("javascript", "javascript", "a.test.js"),
    ("typescript", "typescript", "a.tsx"),
    ("lua", "lua", "a.lua"),
    ("go", "go", "a_test.go"),
    ("rust", "rust", "a.rs"),
    ("c", "c", "a.c"),
    ("cpp", "cpp", "a.cpp"),
    ("java", "java", "A.java"),
    ("ruby", "ruby", "a.rb"),
    ("r", "r", "a.R"),
    ("sh", "posix", "a.sh"),
    ("bash", "posix", "a.bash"),
];

#[rustfmt::skip]
const STRAYS: &[&str] = &[
    "(", ")", "[", "]", "{", "}", "<", ">", "\"", "'", "`", "\"\"\"", "f\"{", "${", "$(", "#{", "r#\"",
    "R\"x(", "r\"(", "[==[", "--[[", "/*", "*/", "//", "#", "<<E\n", "<<~E", "<<-'E'\n", "<<", "\nE\n",
    "%w(", "=begin\n", "#if A\n", "#endif\n", "<a>", "\\", "\\\n", "\0", "\r", "\r\n", "\x0c", "\n",
    "\n\n", "\t", "    ", "é", "雪", "🦀", "\u{feff}", "\u{a0}", "\u{2028}", ";", ",", ".", ":", "::", "=",
    "@", " end ", " else ", " class ", " import ", " test ",
];

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % limit as u64) as usize
    }

    fn pick<'a, T>(&mut self, all: &'a [T]) -> &'a T {
        &all[self.below(all.len())]
    }

    /// Some characters of a text, or some whole lines.
    fn range(&mut self, text: &str) -> std::ops::Range<usize> {
        let whole_lines = self.below(2) == 0;
        let is_cut = |&at: &usize| match whole_lines {
            true => at == 0 || text.as_bytes()[at - 1] == b'\n',
            false => text.is_char_boundary(at),
        };
        let cuts: Vec<_> = (0..text.len()).filter(is_cut).chain([text.len()]).collect();
        let first = self.below(cuts.len());
        let last = first + 1 + self.below(if whole_lines { 6 } else { 40 });
        cuts[first]..cuts[last.min(cuts.len() - 1)]
    }

    fn mutate(&mut self, text: &mut String, others: &[String]) {
        let range = self.range(text);
        let piece = text[range.clone()].to_owned();
        match self.below(8) {
            0 => text.replace_range(range, ""),
            1 => text.insert_str(range.start, &piece),
            2 => {
                let later = self.range(&text[range.end..]);
                let later = range.end + later.start..range.end + later.end;
                let other = text[later.clone()].to_owned();
                text.replace_range(later, &piece);
                text.replace_range(range, &other);
            }
            3 => text.insert_str(range.start, self.pick(others).as_str()),
            4 => text.truncate(range.end),
            5 => {
                // Recovering from many errors is slow, so long runs are rare.
                let most = if self.below(10) == 0 { 300 } else { 4 };
                text.insert_str(range.start, &self.pick(STRAYS).repeat(1 + self.below(most)));
            }
            _ => text.insert_str(range.start, self.pick::<&str>(STRAYS)),
        }
    }

    /// Usually `right`.
    fn or_wild(&mut self, right: usize) -> u32 {
        match self.below(10) {
            0 => *self.pick(&[0, 1, 2, 7, 5000, 10_000_001, u32::MAX]),
            _ => right as u32,
        }
    }
}

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap())
}

fn on_the_engines_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(STACK).spawn(work).unwrap().join().unwrap();
}

/// Runs `work` with its input on disk, where an abort leaves it.
fn recorded<T>(name: &str, input: &str, work: impl FnOnce() -> T) -> T {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz-{name}"));
    std::fs::write(&path, input).unwrap();
    let outcome = work();
    drop(std::fs::remove_file(path));
    outcome
}

fn scenario_buffers(prefix: &str) -> Vec<String> {
    let mut paths = files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scenarios"));
    paths.retain(|path| {
        path.file_name().unwrap().to_str().unwrap().split('.').next() == Some(prefix)
    });
    paths.sort();
    let mut buffers = Vec::new();
    for path in paths {
        let text = std::fs::read_to_string(path).unwrap().replace('▶', "");
        let sections = text.split("\n=== ").flat_map(|scenario| scenario.split("\n--- "));
        let bodies =
            sections.filter_map(|section| section.strip_prefix("buffer")?.split_once('\n'));
        buffers.extend(bodies.map(|(_, body)| format!("{body}\n")));
    }
    buffers
}

/// Asks in every way for what is at an origin. Any answer will do.
fn ask_everything(bench: &Bench, name: &str, code: &str, origin: &Origin) {
    let language = bench.table.resolve(Some(name), "").unwrap();
    let text = origin.context.as_deref().unwrap();
    let mut input = Input::new(code, Some(origin));
    for include in [Include::Imports, Include::Definitions, Include::All] {
        input.include = include;
        if let Ok((_, report)) = bench.plan(name, &input) {
            input.values = report.missing.into_iter().map(|it| (it.name, "1".into())).collect();
        }
    }
    drop(plan_fragment(language, &input, &bench.site()));
    input.test = Some(true);
    drop(bench.plan(name, &input));

    let Ok(located) = locate(language, text, origin.line, origin.column) else { return };
    let function = located.function.map(|function| function.span);
    let asked = [
        (located.statement, None, None),
        (function, None, Some("1")),
        (located.test, Some(true), None),
    ];
    for (span, test, call) in asked {
        let Some(span) = span else { continue };
        let lines = text.split_inclusive('\n').take(span.last as usize);
        let code: String = lines.skip(span.first as usize - 1).collect();
        let origin = Origin { line: span.first, column: 0, ..origin.clone() };
        let mut input = Input::new(&code, Some(&origin));
        (input.test, input.call) = (test, call);
        drop(bench.plan(name, &input));
    }
}

#[test]
fn every_language_with_a_grammar_is_fuzzed() {
    for language in Bench::new().table.iter() {
        let lacks_grammar = matches!(locate(language, "", 1, 0), Err(Refusal::NoGrammar(_)));
        // zsh has the grammar of bash.
        let name = language.name().replace("zsh", "bash");
        assert!(lacks_grammar || LANGUAGES.iter().any(|known| known.0 == name), "{name}");
    }
}

#[test]
fn a_mangled_buffer_is_planned_or_refused() {
    on_the_engines_stack(|| {
        let (bench, mut panics) = (Bench::new(), Vec::new());
        for (name, scenarios, file) in LANGUAGES {
            let (buffers, mut random) = (scenario_buffers(scenarios), Random(number("SEED", 3)));
            let path = bench.write(&format!("{name}/{file}"), "");
            for _ in 0..number("RUNCODE_FUZZ_ROUNDS", 15) {
                let mut text = random.pick(&buffers).clone();
                for _ in 0..random.below(5) {
                    random.mutate(&mut text, &buffers);
                }
                let range = random.range(&text);
                let (code, before) = (&text[range.clone()], &text[..range.start]);
                let origin = Origin {
                    name: file.to_owned(),
                    path: (random.below(4) > 0).then(|| path.clone()),
                    line: random.or_wild(before.matches('\n').count() + 1),
                    column: random.or_wild(before.rsplit('\n').next().unwrap().len()),
                    context: Some(text.clone()),
                };
                let case = format!("{name}: {code:?} at {origin:?}");
                let ask = AssertUnwindSafe(|| ask_everything(&bench, name, code, &origin));
                if recorded("mangled", &case, || catch_unwind(ask)).is_err() {
                    panics.push(case);
                }
            }
        }
        panics.sort_by_key(String::len);
        assert!(
            panics.is_empty(),
            "{} panics:\n{}",
            panics.len(),
            panics[..panics.len().min(9)].join("\n")
        );
    });
}

/// The report on a line below `text` that uses its `x`. The cursor is tried within `text` too.
fn report_below(bench: &Bench, name: &str, text: &str) -> Report {
    let code = if name.ends_with("sh") { "echo $x\n" } else { "print(x);\n" };
    let (line, context) = (text.lines().count() as u32 + 2, format!("{text}\n\n{code}"));
    recorded(&format!("{name}-{}", context.len()), &context, || {
        let language = bench.table.resolve(Some(name), "").unwrap();
        drop(locate(language, &context, line / 2, 9));
        let context = Some(context.clone());
        let origin = Origin { name: "a".to_owned(), path: None, line, column: 0, context };
        let mut input = Input::new(code, Some(&origin));
        input.include = Include::All;
        bench.plan(name, &input).unwrap().1
    })
}

fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn past_a_limit_only_imports_are_taken_and_the_report_says_so() {
    on_the_engines_stack(|| {
        let bench = Bench::new();
        let check = |name: &str, text: &str, why: &str| {
            let Report { notes, taken, .. } = report_below(&bench, name, text);
            assert_eq!(notes, [format!("only imports were taken, as the buffer {why}")], "{name}");
            assert!(taken.is_empty(), "{name}");
        };
        let stairs: String = (0..300).map(|depth| " ".repeat(depth) + "if x:\n").collect();
        let deep = [
            format!("x = {}", nested("(", "1", ")", 201)),
            format!("x = {}", nested("[{", "1", "}]", 1000)),
            format!("x = {}", nested("`${", "1", "}`", 500)),
            format!("x = {}", nested("\"$(#{", "1", "})\"", 500)),
            stairs,
        ];
        let huge = format!("x = \"{}\"", "a".repeat(1 << 20));
        for (name, ..) in LANGUAGES {
            deep.iter().for_each(|text| check(name, text, "is nested more than 200 deep"));
        }
        check("python", &huge, "is larger than 1 MiB");
        check("go", &huge, "is larger than 1 MiB");
        for name in ["python", "lua", "ruby", "r"] {
            for text in [nested("- ", "y", "", 520), nested("y + ", "y", "", 520)] {
                check(name, &format!("x = {text}"), "has an expression more than 500 levels deep");
            }
        }
        for text in ["x = <<A\n".repeat(300), format!("x = <<{}\n", "A".repeat(300))] {
            check("ruby", &text, "has heredocs past the parser's limits");
        }
    });
}

/// These are deep in one grammar and nonsense in the next, so only that there is a plan is certain.
#[test]
fn a_long_chain_of_anything_is_planned() {
    const CHAINS: &[(&str, &str, &str, &str)] = &[
        ("python javascript rust c java go", "!-", "y", ""),
        ("python typescript rust cpp java go lua ruby r", "", "y", ".a()"),
        ("python javascript c ruby r", "x = ", "y", ""),
        ("javascript rust c java go r", "if (y) {x = 1;} else ", "{}", ""),
        ("typescript rust cpp java", "A<", "B", ">"),
        ("typescript", "<a>", "y", "</a>"),
        ("javascript java", "y => ", "y", ""),
        ("python", "lambda: ", "y", ""),
        ("python", "f'", "y", "'"),
        ("lua", "function() return ", "y", " end"),
        ("lua", "=", "[[y]]", "="),
        ("ruby", "begin\n", "y", "\nend"),
        ("ruby", "%w<", "y", ">"),
        ("bash", "if y; then\n", "x=1", "\nfi"),
        ("bash", "y && ", "x=1", " | y"),
        ("bash ruby", "cat <<E ", "\n", "E\n"),
        ("bash ruby", "cat <<E\n$(", "y", ")\nE\n"),
        ("rust", "/*", "y", "*/"),
        ("rust", "r#", "\"y\"", "#"),
        ("cpp", "R\"a", "(y)", "a\""),
        ("c", "\n#if A\n", "int x;", "\n#endif\n"),
        ("r", "r\"-", "(y)", "-\""),
        ("python javascript lua go rust c java ruby r bash", "y, ", "y", ""),
    ];
    on_the_engines_stack(|| {
        let (bench, depth) = (Bench::new(), number("RUNCODE_FUZZ_DEPTH", 520) as usize);
        for (names, open, middle, close) in CHAINS {
            for name in names.split(' ') {
                let chain = nested(open, middle, close, depth);
                report_below(
                    &bench,
                    name,
                    &match name {
                        "rust" => format!("fn x() {{ {chain}; }}"),
                        "go" => format!("func x() {{ {chain}; }}"),
                        "c" | "cpp" | "java" => format!("int x() {{ {chain}; }}"),
                        "bash" => format!("x=1 {chain}"),
                        _ => format!("x = {chain}"),
                    },
                );
            }
        }
    });
}
