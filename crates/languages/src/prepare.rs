//! From a piece of code to the files and commands that run it.

use std::path::Path;

use crate::command::Placeholders;
use crate::error::{Error, MAX_LINE, Refusal};
use crate::errors::{ErrorMap, Mark, Rules};
use crate::imports;
use crate::input::Input;
use crate::job::Job;
use crate::locate::Located;
use crate::program::{Fragment, Origin, Program, Site};
use crate::project::Project;
use crate::report::Report;
use crate::shape::clauses;
use crate::snippet::{Snippet, clean, with_closed_heredocs};
use crate::source::{LineMap, Numbering};
use crate::spec::{LanguageSpec, OTHER};
use crate::table::Language;

/// Makes the job of running `code`, and hands it to `then` with the name that its errors should have.
fn with_job<T>(
    language: &Language,
    code: &str,
    origin: Option<&Origin>,
    site: &Site,
    then: impl FnOnce(&LanguageSpec, &Job, String) -> Result<T, Error>,
) -> Result<T, Error> {
    if let Some(origin) = origin.filter(|origin| origin.line > MAX_LINE) {
        return Err(Error::Line(origin.line));
    }
    let spec = language.spec.unwrap_or(&OTHER);
    let code = clean(code, spec.keeps_shebang);
    let code = with_closed_heredocs(spec.syntax, &code).map_or(code, Into::into);
    let snippet = Snippet::new(spec.syntax, &code, origin);
    let mended = clauses::mend(&snippet, spec.syntax);
    let snippet = mended.as_ref().map_or(snippet, |code| Snippet::new(spec.syntax, code, origin));
    let context = origin.and_then(|origin| origin.context.as_deref());
    let context = context.map(|context| clean(context, false));
    let lexed = context.as_deref().map(|context| Snippet::new(spec.syntax, context, None));
    let project = Project::new(site, origin);
    let imports = spec.imports.zip(lexed.as_ref());
    let imports =
        imports.map(|(rules, context)| imports::needed(rules, &snippet, context, &project));
    let name = match origin.filter(|origin| !origin.name.is_empty()) {
        Some(origin) => origin.name.replace(char::is_control, "?"),
        None => format!("snippet.{}", language.extension),
    };
    let selected = (snippet.line, snippet.line + snippet.code.lines().count().max(1) as u32 - 1);
    let (context, imports) = (context.as_deref(), imports.unwrap_or_default());
    let (function_head, definitions, names) = Default::default();
    then(
        spec,
        &Job { snippet, context, selected, function_head, imports, definitions, names, project },
        name,
    )
}

fn text(path: &Path) -> Result<&str, Error> {
    path.to_str().ok_or_else(|| Error::Path(path.to_owned()))
}

/// Makes `code` ready for an interpreter that is already running. [`prepare`] says how one is started.
pub fn fragment(
    language: &Language,
    code: &str,
    origin: Option<&Origin>,
    site: &Site,
) -> Result<Fragment, Error> {
    with_job(language, code, origin, site, |spec, job, name| {
        let shaped = (spec.shape)(job);
        let (text, lines) = shaped.source.render(Numbering::Padding, "");
        let marks = lasting_names(job, &name, &format!("snippet.{}", language.extension));
        Ok(Fragment {
            source: shaped.source.shown(),
            text,
            valued: shaped.valued.map(|valued| valued.render(Numbering::Padding, "").0),
            module: shaped.module,
            file: job.project.file.map(Path::to_owned),
            folder: job.project.folder.to_owned(),
            errors: error_map(name.clone(), marks, lines),
            name,
        })
    })
}

/// Turns `code` into a program.
pub fn prepare(
    language: &Language,
    code: &str,
    origin: Option<&Origin>,
    site: &Site,
) -> Result<Program, Error> {
    with_job(language, code, origin, site, |spec, job, name| {
        let (shaped, project) = ((spec.shape)(job), &job.project);
        let dir = text(site.dir)?.trim_end_matches('/');
        let file_name =
            format!("{}.{}", shaped.stem.as_deref().unwrap_or("snippet"), language.extension);
        let (file, output) = (format!("{dir}/{file_name}"), format!("{dir}/program"));
        let lines_file = format!("{dir}/lines.{}", language.extension);
        let itself = project.file.map_or(Ok(file.as_str()), text)?;
        let [folder, cwd, root] =
            [project.folder, site.cwd, site.root].map(|path| path.to_str().unwrap_or("."));
        let mut values = vec![
            ("{file}", file.as_str()),
            ("{output}", &output),
            ("{dir}", dir),
            ("{folder}", folder),
            ("{cwd}", cwd),
            ("{root}", root),
            ("{itself}", itself),
            ("{lines}", &lines_file),
            ("{name}", &name),
        ];
        values.extend(shaped.values.iter().map(|(key, value)| (*key, value.as_str())));
        values.push(("{file_name}", &file_name));
        let fill = Placeholders { values, more: &shaped.more };

        let called = fill.text(spec.called).replace(['\n', '"', '\\'], "/");
        let (code, lines) = shaped.source.render(spec.numbering, &called);
        let mut files = vec![(file_name.clone(), code)];
        files.extend(shaped.files.iter().cloned());
        if spec.called == "{lines}" {
            // The compiler quotes its errors from the file that the directives name.
            let as_written =
                job.after_imports(job.snippet.whole(&[])).render(Numbering::Padding, "").0;
            files.push((format!("lines.{}", language.extension), as_written));
        }
        if !spec.files.is_empty() {
            let kind = if shaped.module { "module" } else { "script" };
            let fields = [&name, &file, itself, folder, cwd, kind, spec.name];
            files.push(("runcode_job".to_owned(), fields.join("\x1f")));
            let valued =
                shaped.valued.as_ref().map(|valued| valued.render(spec.numbering, &called).0);
            files.extend(valued.map(|valued| ("runcode_valued".to_owned(), valued)));
            files.extend(spec.files.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())));
        }

        let mut marks = lasting_names(job, &name, &file_name);
        marks.push((format!("{dir}/"), Mark::Becomes("")));
        marks.push((file.clone(), Mark::Temporary));
        marks.push((
            called,
            if spec.called == "{itself}" { Mark::Lasting } else { Mark::Temporary },
        ));
        // Some toolchains shorten a path that is under the working or the home folder.
        let home = project.var("HOME").and_then(|home| home.to_str()).unwrap_or(cwd);
        let shortened = [cwd, home].into_iter().zip(["", "~/"]).filter_map(|(base, short)| {
            Some(format!("{short}{}", Path::new(&file).strip_prefix(base).ok()?.to_str()?))
        });
        marks.extend(shortened.map(|path| (path, Mark::Temporary)));
        marks.extend(spec.marks.iter().map(|(text, mark)| (fill.text(text), mark.clone())));

        let sandboxed = spec.sandboxed_env.iter().filter(|_| site.sandboxed);
        let env = spec.env.iter().chain(sandboxed);
        let mut program = Program {
            source: shaped.source.shown(),
            files,
            compile: language.compile.as_ref().map(|words| fill.command(spec, words, spec.compile)),
            run: fill.command(spec, &language.run, spec.run),
            env: env.map(|(name, value)| ((*name).to_owned(), fill.text(value).into())).collect(),
            errors: error_map(name.clone(), marks, lines),
        };
        (spec.adapt)(job, &mut program);
        Ok(program)
    })
}

/// The names under which an interpreter may have compiled the code.
fn lasting_names(job: &Job, name: &str, file_name: &str) -> Vec<(String, Mark)> {
    let path = job.project.file.map_or_else(|| job.project.folder.join(file_name), Path::to_owned);
    let relative = path.strip_prefix(job.project.site.cwd).unwrap_or(&path);
    let names = [name, &path.to_string_lossy(), &relative.to_string_lossy()];
    names.map(|name| (name.to_owned(), Mark::Lasting)).to_vec()
}

fn error_map(name: String, mut marks: Vec<(String, Mark)>, lines: LineMap) -> ErrorMap {
    marks.retain(|(text, _)| !text.is_empty());
    marks.sort_by(|(a, _), (b, _)| (b.len(), b).cmp(&(a.len(), a)));
    marks.dedup_by(|(a, _), (b, _)| a == b);
    ErrorMap::new(Rules { name, marks, lines })
}

/// Turns code into a program, with all that [`Input`] can ask for.
pub fn plan(language: &Language, input: &Input, site: &Site) -> Result<(Program, Report), Refusal> {
    if !input.args.is_empty() && !language.takes_arguments() {
        return Err(Refusal::Arguments(language.name().to_owned()));
    }
    if let (Some(true), Some(run)) = (input.test, language.spec.and_then(|spec| spec.run_tests)) {
        let origin = input.origin;
        let text = origin.and_then(|origin| origin.context.as_deref()).unwrap_or(input.code);
        let name = origin.map_or("snippet", |origin| &origin.name);
        let tests =
            crate::testing::Tests { name, text, chosen: vec![], whole_file: true, asked: true };
        if let Some(mut run) = run(&Project::new(site, origin), &tests).map_err(Refusal::Tests)? {
            run.program.run.extend_from_slice(input.args);
            return Ok((run.program, Report { runner: Some(run.runner), ..Report::default() }));
        }
    }
    let mut program = prepare(language, input.code, input.origin, site)?;
    program.run.extend_from_slice(input.args);
    Ok((program, Report::default()))
}

/// The same for an interpreter that is already running, which takes no arguments and runs no tests.
pub fn plan_fragment(
    language: &Language,
    input: &Input,
    site: &Site,
) -> Result<(Fragment, Report), Refusal> {
    Ok((fragment(language, input.code, input.origin, site)?, Report::default()))
}

/// What is at a line, from 1, and a byte of it, from 0.
pub fn locate(
    language: &Language,
    _text: &str,
    _line: u32,
    _column: u32,
) -> Result<Located, Refusal> {
    Err(Refusal::NoGrammar(language.name().to_owned()))
}
