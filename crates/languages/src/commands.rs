//! From a shaped program to the files and commands that run it.

use std::path::Path;

use runcode_source::draft::{Draft, Shaped};
use runcode_source::error::Error;
use runcode_source::errors::{ErrorMap, Rewrite, RewriteRules};
use runcode_source::program::Program;
use runcode_source::source::{LineMap, Numbering};

use crate::fragment::Fragment;
use crate::locations::relative;
use crate::placeholders::{Placeholders, names_toolchain};
use crate::spec::DEFAULTS;
use crate::table::Language;

/// Whether the language's command starts its driver.
pub(crate) fn has_driver(language: &Language) -> bool {
    let has_file = language.run.iter().any(|word| word == "{file}");
    language.spec.is_some_and(|spec| has_file && names_toolchain(spec, &language.run, spec.run))
}

fn text(path: &Path) -> Result<&str, Error> {
    path.to_str().ok_or_else(|| Error::Path(path.to_owned()))
}

/// Makes a fragment with an empty `source`. Its errors will call it `name`.
pub(crate) fn fragment(
    language: &Language,
    draft: &Draft,
    shaped: &Shaped,
    name: &str,
) -> Fragment {
    let (text, lines) = shaped.source.render(shaped.numbering.unwrap_or(Numbering::Padding), "");
    let rewrites = real_names(draft, name, &format!("snippet.{}", language.extension));
    Fragment {
        source: String::new(),
        text,
        valued: shaped.valued.as_ref().map(|valued| valued.render(Numbering::Padding, "").0),
        module: shaped.module,
        file: draft.project.file.map(Path::to_owned),
        folder: draft.project.folder.to_owned(),
        errors: error_map(name.to_owned(), rewrites, lines),
        name: name.to_owned(),
    }
}

/// Makes a program with an empty `source`. Its errors will call it `name`.
pub(crate) fn program(
    language: &Language,
    draft: &Draft,
    shaped: &Shaped,
    name: &str,
) -> Result<Program, Error> {
    let spec = language.spec.unwrap_or(&DEFAULTS);
    let project = &draft.project;
    let site = draft.project.site;
    let dir = text(site.dir)?.trim_end_matches('/');
    let file_name =
        format!("{}.{}", shaped.stem.as_deref().unwrap_or("snippet"), language.extension);
    let file = format!("{dir}/{file_name}");
    let output = format!("{dir}/program");
    let lines_file = format!("{dir}/lines.{}", language.extension);
    let itself = project.file.map_or(Ok(file.as_str()), text)?;
    let [folder, cwd, root] =
        [project.folder, site.cwd, site.root].map(|path| path.to_str().unwrap_or("."));
    let from_cwd = relative(site.cwd, Path::new(&file));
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
        ("{relative}", from_cwd.to_str().unwrap_or_default()),
    ];
    values.extend(shaped.values.iter().map(|(key, value)| (*key, value.as_str())));
    values.push(("{file_name}", &file_name));
    let fill = Placeholders { values, more: &shaped.more };

    let directive_path = fill.text(spec.directive_path).replace(['\n', '"', '\\'], "/");
    let (code, lines) =
        shaped.source.render(shaped.numbering.unwrap_or(spec.numbering), &directive_path);
    let mut files = vec![(file_name.clone(), code)];
    files.extend(shaped.files.iter().cloned());
    if spec.directive_path == "{lines}" {
        // A compiler quotes source lines from the file that the line directives name, so write that
        // file.
        let as_written = draft.lines_as_written();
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
        if let Some(valued) = &shaped.valued {
            files.push((
                "runcode_valued".to_owned(),
                valued.render(spec.numbering, &directive_path).0,
            ));
        }
        files.extend(spec.files.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())));
    }

    let mut rewrites = real_names(draft, name, &file_name);
    rewrites.push((format!("{dir}/"), Rewrite::ReplaceWith("")));
    rewrites.push((file.clone(), Rewrite::TemporaryName));
    rewrites.push((
        directive_path,
        if spec.directive_path == "{itself}" { Rewrite::RealName } else { Rewrite::TemporaryName },
    ));
    // Some toolchains shorten a path that is under the working or the home folder.
    let home = project.var("HOME").and_then(|home| home.to_str()).unwrap_or(cwd);
    let shortened = [cwd, home].into_iter().zip(["", "~/"]).filter_map(|(base, short)| {
        Some(format!("{short}{}", Path::new(&file).strip_prefix(base).ok()?.to_str()?))
    });
    rewrites.extend(shortened.map(|path| (path, Rewrite::TemporaryName)));
    rewrites.extend(spec.rewrites.iter().map(|(text, rewrite)| (fill.text(text), rewrite.clone())));

    let sandboxed = if site.sandboxed { spec.sandboxed_env } else { &[] };
    let env = spec.env.iter().chain(sandboxed);
    let mut program = Program {
        source: String::new(),
        files,
        compile: language.compile.as_ref().map(|words| fill.command(spec, words, spec.compile)),
        run: fill.command(spec, &language.run, spec.run),
        env: env.map(|(name, value)| ((*name).to_owned(), fill.text(value).into())).collect(),
        errors: error_map(name.to_owned(), rewrites, lines).with_patterns(spec.error_patterns),
    };
    (spec.adapt)(draft, &mut program);
    Ok(program)
}

/// The names under which an interpreter may have compiled the code.
fn real_names(draft: &Draft, name: &str, file_name: &str) -> Vec<(String, Rewrite)> {
    let path =
        draft.project.file.map_or_else(|| draft.project.folder.join(file_name), Path::to_owned);
    let relative = path.strip_prefix(draft.project.site.cwd).unwrap_or(&path);
    let names = [name, &path.to_string_lossy(), &relative.to_string_lossy()];
    names.map(|name| (name.to_owned(), Rewrite::RealName)).to_vec()
}

fn error_map(name: String, mut rewrites: Vec<(String, Rewrite)>, lines: LineMap) -> ErrorMap {
    rewrites.retain(|(text, _)| !text.is_empty());
    // Longest first.
    rewrites.sort_by(|(a, _), (b, _)| (b.len(), b).cmp(&(a.len(), a)));
    rewrites.dedup_by(|(a, _), (b, _)| a == b);
    ErrorMap::new(RewriteRules { name, rewrites, lines })
}
