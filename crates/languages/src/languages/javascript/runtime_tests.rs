//! Runs tests through `deno test` or `bun test`.

use runcode_source::errors::tally::Tally;
use runcode_source::errors::{ErrorMap, OutputReader, Reading, Rewrite, RewriteRules};
use runcode_source::lex::lex;
use runcode_source::program::Program;
use runcode_source::project::Project;
use runcode_source::source::LineMap;
use runcode_source::testing::{TestError, TestRun, Tests};

use super::runner::{Runner, Runtime};
use super::syntax::SYNTAX;
use super::{test_names, testing};
use crate::locations::file_url;

/// Both print an error's text, and then the stack.
pub const ERRORS: &[&str] = &[
    r"^(?:error: (?:Uncaught (?:\(in promise\) )?)?|[A-Za-z]*Error: )(?<message>.*)(?:\n.*)*?\n +at.*{name}:(?<line>\d+):(?<column>\d+)",
];

pub fn run_tests(project: &Project, tests: &Tests) -> Result<Option<TestRun>, TestError> {
    let tokens = lex(&SYNTAX, tests.text).tokens;
    let is_own = tests.text.contains("bun:test") || tests.text.contains("Deno.test");
    if !is_own && Runner::imported(&tokens).or_else(|| Runner::of(project)).is_some() {
        let typescript = project
            .path
            .and_then(|path| path.extension())
            .is_some_and(|end| end.to_string_lossy().contains("ts"));
        return testing::run_tests(
            project,
            &Tests { interpreter: None, chosen: tests.chosen.clone(), ..*tests },
            typescript,
        );
    }
    let is_deno = Runtime::of(project) == Some(Runtime::Deno);
    let runner = if is_deno { "deno test" } else { "bun test" };
    let file = project.file.ok_or(TestError::NotSaved { runner, example: "a.test.ts" })?;
    let mut run: Vec<_> =
        runner.split(' ').chain(is_deno.then_some("-A")).map(str::to_owned).collect();
    run.push(file.display().to_string());
    if !tests.whole_file {
        let mut chosen = tests.chosen.clone();
        if is_deno {
            // Deno picks only among the outermost tests.
            chosen.iter_mut().for_each(|test| test.path.truncate(1));
        }
        let pattern = test_names::pattern(&tokens, &chosen, " ");
        run.push(match is_deno {
            true => format!("--filter=/{}/", pattern.replace("[^]", "(?s:.)")),
            false => format!("--test-name-pattern={pattern}"),
        });
    }
    let rewrites =
        [file_url(file), file.display().to_string()].map(|it| (it, Rewrite::RealName)).to_vec();
    let rules = RewriteRules { name: tests.name.to_owned(), rewrites, lines: LineMap::default() };
    let errors = ErrorMap::new(rules).with_patterns(ERRORS);
    let errors = errors.clone().read_by(Reader { runner, errors });
    let env = Vec::from_iter((!project.site.terminal).then(|| ("NO_COLOR".to_owned(), "1".into())));
    let program = Program { source: String::new(), files: vec![], compile: None, run, env, errors };
    Ok(Some(TestRun { runner: runner.to_owned(), program, reads_saved_file: true }))
}

#[derive(Debug)]
struct Reader {
    runner: &'static str,
    errors: ErrorMap,
}

impl OutputReader for Reader {
    /// Reads `ok | 1 passed | 0 failed`, or lines such as ` 1 pass`.
    fn read(&self, stdout: &str, stderr: &str) -> Reading {
        let output = format!("{stdout}\n{stderr}");
        let mut tally = Tally::default();
        let is_summary = |line: &&str| {
            line.starts_with("ok | ")
                || line.starts_with("FAILED | ")
                || line.starts_with(' ') && line.split(' ').count() == 3
        };
        for part in output.lines().filter(is_summary).flat_map(|line| line.split('|')) {
            if let [count, outcome, ..] = part.split_whitespace().collect::<Vec<_>>()[..] {
                let outcome =
                    if ["skip", "ignored"].contains(&outcome) { "skipped" } else { outcome };
                tally.add(outcome, count.parse().unwrap_or(0));
            }
        }
        let diagnostics = self.errors.diagnostics(&output);
        let if_none = if diagnostics.is_empty() { "found none" } else { "could not load the file" };
        Reading::new(diagnostics, tally.failure(&format!("{} {if_none}", self.runner)))
    }
}
