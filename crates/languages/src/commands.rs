//! From a shaped program to the files and commands that run it.

use std::path::Path;

use crate::error::Error;
use crate::errors::{ErrorMap, Mark, Rules};
use crate::job::{Job, Shaped};
use crate::placeholders::{Placeholders, names_toolchain};
use crate::program::{Fragment, Program};
use crate::source::{LineMap, Numbering};
use crate::spec::OTHER;
use crate::table::Language;

/// Whether the language's command starts its driver.
pub(crate) fn has_driver(language: &Language) -> bool {
    let has_file = language.run.iter().any(|word| word == "{file}");
    language.spec.is_some_and(|spec| has_file && names_toolchain(spec, &language.run, spec.run))
}

fn text(path: &Path) -> Result<&str, Error> {
    path.to_str().ok_or_else(|| Error::Path(path.to_owned()))
}

/// All of a fragment but its `source`. Its errors call it `name`.
pub(crate) fn fragment(language: &Language, job: &Job, shaped: &Shaped, name: &str) -> Fragment {
    let (text, lines) = shaped.source.render(shaped.numbering.unwrap_or(Numbering::Padding), "");
    let marks = lasting_names(job, name, &format!("snippet.{}", language.extension));
    Fragment {
        source: String::new(),
        text,
        valued: shaped.valued.as_ref().map(|valued| valued.render(Numbering::Padding, "").0),
        module: shaped.module,
        file: job.project.file.map(Path::to_owned),
        folder: job.project.folder.to_owned(),
        errors: error_map(name.to_owned(), marks, lines),
        name: name.to_owned(),
    }
}

/// All of a program but its `source`.
pub(crate) fn program(
    language: &Language,
    job: &Job,
    shaped: &Shaped,
    name: &str,
) -> Result<Program, Error> {
    let (spec, project, site) = (language.spec.unwrap_or(&OTHER), &job.project, job.project.site);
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
        ("{name}", name),
    ];
    values.extend(shaped.values.iter().map(|(key, value)| (*key, value.as_str())));
    values.push(("{file_name}", &file_name));
    let fill = Placeholders { values, more: &shaped.more };

    let called = fill.text(spec.called).replace(['\n', '"', '\\'], "/");
    let (code, lines) = shaped.source.render(shaped.numbering.unwrap_or(spec.numbering), &called);
    let mut files = vec![(file_name.clone(), code)];
    files.extend(shaped.files.iter().cloned());
    if spec.called == "{lines}" {
        // The compiler quotes its errors from the file that the directives name.
        let as_written = job.lines_as_written();
        files.push((format!("lines.{}", language.extension), as_written));
    }
    if !spec.files.is_empty() {
        let kind = if shaped.module { "module" } else { "script" };
        let fields = [name, &file, itself, folder, cwd, kind, spec.name];
        if let Some(field) = fields.iter().find(|field| field.contains('\x1f')) {
            let problem = format!("rename it, as U+001F can't be passed on: {field:?}");
            return Err(Error::Option { path: "path".to_owned(), problem });
        }
        files.push(("runcode_job".to_owned(), fields.join("\x1f")));
        let valued = shaped.valued.as_ref().map(|valued| valued.render(spec.numbering, &called).0);
        files.extend(valued.map(|valued| ("runcode_valued".to_owned(), valued)));
        files.extend(spec.files.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())));
    }

    let mut marks = lasting_names(job, name, &file_name);
    marks.push((format!("{dir}/"), Mark::Becomes("")));
    marks.push((file.clone(), Mark::Temporary));
    marks.push((called, if spec.called == "{itself}" { Mark::Lasting } else { Mark::Temporary }));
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
        source: String::new(),
        files,
        compile: language.compile.as_ref().map(|words| fill.command(spec, words, spec.compile)),
        run: fill.command(spec, &language.run, spec.run),
        env: env.map(|(name, value)| ((*name).to_owned(), fill.text(value).into())).collect(),
        errors: error_map(name.to_owned(), marks, lines),
    };
    (spec.adapt)(job, &mut program);
    Ok(program)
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
