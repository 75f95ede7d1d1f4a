//! From what is asked for to a program and a report on it.

use std::borrow::Cow;

use runcode_source::draft::{Draft, Shaped};
use runcode_source::error::{Error, MAX_LINE, Refusal};
use runcode_source::gather::{Gathered, Selection};
use runcode_source::input::Input;
use runcode_source::listing::Listing;
use runcode_source::locate::Located;
use runcode_source::outline::cursor;
use runcode_source::program::{Origin, Program, Site};
use runcode_source::project::Project;
use runcode_source::purpose::{self, Defines};
use runcode_source::report::{Report, Role};
use runcode_source::shape::clauses;
use runcode_source::snippet::{Snippet, clean, with_closed_heredocs};
use runcode_source::source::Source;
use runcode_source::testing::Tests;

use crate::commands;
use crate::fragment::Fragment;
use crate::spec::DEFAULTS;
use crate::table::Language;

/// Turns `code` into a program with the defaults of [`Input`], except that it uses no test runner, and
/// no runtime that a project asks for.
pub fn prepare(
    language: &Language,
    code: &str,
    origin: Option<&Origin>,
    site: &Site,
) -> Result<Program, Error> {
    let mut input = Input::new(code, origin);
    (input.test, input.needs_driver) = (Some(false), true);
    plan(language, &input, site).map(|(program, _)| program).map_err(as_error)
}

/// Makes `code` ready for an interpreter that is already running. [`prepare`] says how one is started.
pub fn fragment(
    language: &Language,
    code: &str,
    origin: Option<&Origin>,
    site: &Site,
) -> Result<Fragment, Error> {
    plan_fragment(language, &Input::new(code, origin), site)
        .map(|(fragment, _)| fragment)
        .map_err(as_error)
}

/// With the default [`Input`] only `Invalid` can occur, but any other refusal still gets its
/// message through.
fn as_error(refusal: Refusal) -> Error {
    match refusal {
        Refusal::Invalid(error) => error,
        other => Error::Option { path: "code".to_owned(), problem: other.to_string() },
    }
}

/// Turns code into a program, with all that [`Input`] can ask for.
pub fn plan(language: &Language, input: &Input, site: &Site) -> Result<(Program, Report), Refusal> {
    if !input.args.is_empty() && !language.takes_arguments() {
        return Err(Refusal::Arguments(language.name().to_owned()));
    }
    let own_runtime = language.for_project(&Project::new(site, input.origin));
    let language = own_runtime.as_ref().filter(|_| !input.needs_driver).unwrap_or(language);
    let (mut program, mut report) = with_selection(language, input, site, |selection, name| {
        let mut notes = Vec::new();
        if let Some(planned) = tests(language, selection, name, &mut notes)? {
            return Ok(planned);
        }
        let (mut program, source, mut report) =
            shaped(language, selection, commands::has_driver(language), |draft, shaped| {
                commands::program(language, draft, shaped, name)
            })?;
        program.source = source;
        report.notes.extend(notes);
        Ok((program, report))
    })?;
    program.run.extend_from_slice(input.args);
    if let Some(spec) = own_runtime.and_then(|own| own.spec).filter(|_| input.needs_driver) {
        report.notes.push(format!("this ran in Node, as {} can't be traced", spec.name));
    }
    Ok((program, report))
}

/// Like [`plan`], for an interpreter that is already running. That takes no arguments and runs no
/// tests.
pub fn plan_fragment(
    language: &Language,
    input: &Input,
    site: &Site,
) -> Result<(Fragment, Report), Refusal> {
    with_selection(language, input, site, |selection, name| {
        let (fragment, source, report) =
            shaped(language, selection, !input.foreign_interpreter, |draft, shaped| {
                Ok(commands::fragment(language, draft, shaped, name))
            })?;
        Ok((Fragment { source, ..fragment }, report))
    })
}

/// Finds the statement, function and test at a cursor. `line` counts from 1, and `column` is a byte
/// offset from 0.
pub fn locate(language: &Language, text: &str, line: u32, column: u32) -> Result<Located, Refusal> {
    let grammar = language.spec.and_then(|spec| spec.grammar);
    let grammar = grammar.ok_or_else(|| Refusal::NoGrammar(language.name().to_owned()))?;
    cursor::locate(grammar, &clean(text, false), line, column)
        .map_err(|error| Refusal::Unparsed(error.to_string()))
}

/// Cleans and mends the code, and hands it to `then` with the name that its errors should have.
fn with_selection<T>(
    language: &Language,
    input: &Input,
    site: &Site,
    then: impl FnOnce(&Selection, &str) -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    let origin = input.origin;
    if let Some(origin) = origin.filter(|origin| origin.line > MAX_LINE) {
        return Err(Error::Line(origin.line).into());
    }
    let spec = language.spec.unwrap_or(&DEFAULTS);
    let written = clean(input.code, spec.keeps_shebang);
    let commands = spec.prompt.and_then(|prompt| prompt.find_commands(spec.syntax, &written));
    if commands.as_ref().is_some_and(|commands| commands.trim().is_empty()) {
        return Err(
            Error::Option { path: "code".into(), problem: "its prompts are empty".into() }.into()
        );
    }
    let written = commands.map_or(written, Cow::Owned);
    let code =
        with_closed_heredocs(spec.syntax, &written).map_or(Cow::Borrowed(&*written), Cow::Owned);
    let snippet = Snippet::new(spec.syntax, &code, origin);
    let mended = clauses::mend(&snippet, spec.syntax);
    let snippet = mended.as_ref().map_or(snippet, |code| Snippet::new(spec.syntax, code, origin));
    let context =
        origin.and_then(|origin| origin.context.as_deref()).map(|context| clean(context, false));
    let name = match origin.filter(|origin| !origin.name.is_empty()) {
        Some(origin) => origin.name.replace(char::is_control, "?"),
        None => format!("snippet.{}", language.extension),
    };
    let context = context.as_deref();
    let project = Project::new(site, origin);
    let spec = spec.for_gathering();
    then(&Selection { spec, input, written: &written, snippet: &snippet, context, project }, &name)
}

/// Gathers what the code needs and shapes it. Returns the result of `make`, the source that the
/// prompt shows, and the report.
fn shaped<T>(
    language: &Language,
    selection: &Selection,
    has_driver: bool,
    make: impl FnOnce(&Draft, &Shaped) -> Result<T, Error>,
) -> Result<(T, String, Report), Refusal> {
    let Selection { spec, snippet, context, project, .. } = *selection;
    let Gathered { pieces, call, names, shadowed, function_head, mut report } =
        selection.gather()?;
    let selected = (snippet.line, snippet.line + snippet.code.lines().count().max(1) as u32 - 1);
    let mut inner = pieces.inner;
    let mut listing = Listing::new(selected, call.is_some());
    let mut code = match &call {
        Some(call) => Snippet { line: snippet.line, ..Snippet::new(spec.syntax, call, None) },
        None => snippet.clone(),
    };
    let merged;
    if spec.grammar.is_some_and(|grammar| grammar.scoping.has_main) && !inner.is_empty() {
        let first;
        (merged, first) = listing.merge(&std::mem::take(&mut inner), &code);
        code = Snippet { line: first, ..Snippet::new(spec.syntax, &merged, None) };
    }
    let is_import = |role| role == Role::Import;
    let draft = Draft {
        snippet: code,
        context,
        selected,
        function_head,
        imports: pieces.outer.only(is_import),
        definitions: pieces.outer.only(|role| !is_import(role)),
        outer: pieces.outer,
        containers: pieces.containers,
        inner,
        shadowed,
        names,
        is_call: call.is_some(),
        has_driver,
        project,
    };
    let shaped = (language.spec.unwrap_or(&DEFAULTS).shape)(&draft);
    let source;
    (source, report.parts) = listing.of(&shaped.source);
    if call.is_none() {
        report.only_defines =
            only_defines(selection).unwrap_or_else(|| shaped.only_defines.clone());
    }
    Ok((make(&draft, &shaped)?, source, report))
}

fn only_defines(selection: &Selection) -> Option<Vec<String>> {
    let Selection { spec, snippet, .. } = *selection;
    let grammar = spec
        .grammar
        .filter(|grammar| snippet.tokens.iter().any(|token| token.among(grammar.words.defining)))?;
    let buffer = selection.parsed(grammar, selection.context.unwrap_or(selection.written)).ok()?;
    purpose::only_defines(&buffer, &selection.range_in(&buffer)?)
}

/// The run of a test runner, if tests were asked for or the code only defines some.
fn tests(
    language: &Language,
    selection: &Selection,
    name: &str,
    notes: &mut Vec<String>,
) -> Result<Option<(Program, Report)>, Refusal> {
    let Selection { spec, input, written, project, .. } = *selection;
    let asked = input.test == Some(true);
    let may_have_tests =
        input.call.is_none() && purpose::TEST_WORDS.iter().any(|word| written.contains(word));
    let should_look = asked || input.test.is_none() && may_have_tests;
    if !should_look {
        return Ok(None);
    }
    let run_tests = language.spec.and_then(|spec| spec.run_tests);
    let Some((run_tests, grammar)) = run_tests.zip(spec.grammar) else {
        let problem = format!(
            "run them with :RunCommand, as runcode knows no test runner for {}",
            language.name()
        );
        return if asked { Err(Refusal::Tests(problem)) } else { Ok(None) };
    };
    let text = selection.context.unwrap_or(written);
    let whole_file = text.trim() == clean(written, false).trim() || selection.context.is_none();
    let buffer = selection.parsed(grammar, text).ok();
    let place = buffer.as_ref().and_then(|buffer| Some((buffer, selection.range_in(buffer)?)));
    if !asked {
        let stem = project
            .file
            .and_then(|file| file.file_name()?.to_str())
            .unwrap_or_default()
            .to_lowercase();
        let in_test_file =
            stem.split(['_', '.', '-']).any(|word| ["test", "tests", "spec"].contains(&word));
        match place
            .as_ref()
            .map(|(buffer, range)| purpose::defines_tests(buffer, range, in_test_file))
        {
            Some(Defines::OnlyTests) => {}
            Some(Defines::TestsAmongWork) if !grammar.tests_run_themselves => {
                notes.push("its tests were only defined; :RunCode test runs them".to_owned());
                return Ok(None);
            }
            _ => return Ok(None),
        }
    }
    let chosen =
        place.map(|(buffer, range)| purpose::touched_tests(buffer, &range)).unwrap_or_default();
    if chosen.is_empty() && !whole_file {
        return Err(Refusal::Tests(
            "these lines have no test; put the cursor in one, or run the whole file".into(),
        ));
    }
    let before_file = language.run.split(|word| word == "{file}").next();
    let interpreter = before_file.filter(|_| commands::has_driver(language));
    let Some(run) =
        run_tests(&project, &Tests { name, text, chosen, whole_file, asked, interpreter })
            .map_err(|error| Refusal::Tests(error.to_string()))?
    else {
        return Ok(None);
    };
    let saved = || Some(String::from_utf8_lossy(&std::fs::read(project.file?).ok()?).into_owned());
    let differs = |saved: String| clean(&saved, false).trim_end() != clean(text, false).trim_end();
    let mut shown = Source::default();
    shown.code(written, selection.snippet.line);
    let (source, parts) = Listing::new((0, 0), false).of(&shown);
    let unsaved = run.reads_saved_file && saved().is_some_and(differs);
    let mut report = Report::default();
    (report.parts, report.runner, report.unsaved) = (parts, Some(run.runner), unsaved);
    Ok(Some((Program { source, ..run.program }, report)))
}
