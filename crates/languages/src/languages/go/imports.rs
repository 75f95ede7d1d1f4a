//! Gives a Go program exactly the imports that it uses.

use std::collections::BTreeSet;

use super::header::{Header, Import};
use super::module::{find_package, is_standard};
use super::package::{self, Package};
use super::scopes::Names;
use crate::job::Job;
use crate::report::Role;
use crate::snippet::{Edit, insert};
use crate::source::Source;

/// The packages that a fragment may use without an import.
const LIBRARY: &str = "bufio bytes cmp container/heap container/list context crypto/md5 crypto/sha256 \
    encoding/base64 encoding/binary encoding/csv encoding/hex encoding/json errors flag fmt io iter log \
    maps math math/big math/bits math/rand net net/http net/url os os/exec os/signal path path/filepath \
    reflect regexp runtime slices sort strconv strings sync sync/atomic syscall testing time unicode \
    unicode/utf8";

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The name that a package with this path has by custom.
fn usual_name(path: &str) -> &str {
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|n| n.parse::<u32>().is_ok());
    let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or("");
    last.trim_start_matches("go-").split(['.', '-']).next().unwrap_or(last)
}

/// The files of an imported package, if they can be found.
fn files_of(job: &Job, package: &Package, import: &Import) -> Option<Vec<package::File>> {
    let folder = find_package(&job.project, &import.path)?;
    // An external test sees what the package's own test files export.
    let with_tests = package.is_test && folder == job.project.folder;
    Some(package::files(&folder, &package.target, with_tests)).filter(|files| !files.is_empty())
}

/// Which of the imports gives the name.
fn giver<'i>(job: &Job, package: &Package, all: &'i [Import], name: &str) -> Option<&'i Import> {
    let unnamed = || all.iter().filter(|import| import.alias.is_none());
    (all.iter().find(|import| import.alias.as_deref() == Some(name)))
        .or_else(|| unnamed().find(|import| last_part(&import.path) == name))
        .or_else(|| {
            (!package.declares(name)).then_some(())?;
            let by_custom = unnamed().find(|import| usual_name(&import.path) == name);
            by_custom.or_else(|| unusual_giver(job, package, unnamed(), name))
        })
}

/// The import of a package that is called `name`, though its path says otherwise.
fn unusual_giver<'i>(
    job: &Job,
    package: &Package,
    imports: impl Iterator<Item = &'i Import>,
    name: &str,
) -> Option<&'i Import> {
    let mut unread = Vec::new();
    for import in imports.filter(|import| !is_standard(&job.project, &import.path)) {
        let is_named = |file: &package::File| file.header.package.as_deref() == Some(name);
        match files_of(job, package, import) {
            Some(files) if files.iter().any(is_named) => return Some(import),
            None if import.path.contains('.') => unread.push(import),
            _ => {}
        }
    }
    standard_path(name).is_none().then_some(())?;
    // A file uses all of its imports, so one whose usual name it lacks has another.
    let text = job.context.unwrap_or(job.snippet.code);
    let code = text.get(package.header.imports.last().map_or(0, |last| last.range.end)..)?;
    unread.retain(|import| !code.contains(&format!("{}.", usual_name(&import.path))));
    let only = unread.first().filter(|_| unread.len() == 1);
    unread.iter().find(|import| import.path.contains(name)).or(only).copied()
}

fn standard_path(name: &str) -> Option<&'static str> {
    LIBRARY.split_whitespace().find(|path| last_part(path) == name)
}

/// The imports with a dot that give one of the `unknown` names.
fn dot_imports<'i>(
    job: &Job,
    package: &'i Package,
    mut unknown: BTreeSet<&str>,
) -> Vec<&'i Import> {
    let (mut taken, mut unread) = (Vec::new(), Vec::new());
    for import in package.header.imports.iter().filter(|it| it.alias.as_deref() == Some(".")) {
        unknown.retain(|name| name.starts_with(char::is_uppercase) && !package.declares(name));
        let count = unknown.len();
        match (count > 0).then(|| files_of(job, package, import)).flatten() {
            Some(files) => unknown
                .retain(|&name| !files.iter().any(|file| file.summary().declares.contains(name))),
            None => unread.push(import),
        }
        taken.extend((unknown.len() < count).then_some(import));
    }
    taken.extend(unread.into_iter().filter(|_| !unknown.is_empty()));
    taken
}

/// What the program takes from outside itself.
#[derive(Debug)]
pub struct Needs<'n, 'a> {
    /// Without those that it declares for the whole package.
    pub names: &'n Names<'a>,
    pub embeds: bool,
    /// It is a whole program, whose imports are its author's business.
    pub is_complete: bool,
}

/// The imports to add, and the edits that let the code's own be unused.
pub fn needed(job: &Job, package: &Package, needs: &Needs) -> (Source, Vec<Edit>) {
    let own = Header::of(job.snippet.code, &job.snippet.tokens).imports;
    let (buffer, mut source) = (&package.header.imports, Source::default());
    let is_selected = |import: &Import| {
        own.iter().any(|other| (&other.path, &other.alias) == (&import.path, &import.alias))
    };
    let (mut used, mut taken, mut standard) = (Vec::new(), Vec::new(), Vec::new());
    for &name in &needs.names.qualifiers {
        if let Some(import) = giver(job, package, &own, name) {
            used.push(import.range.start);
        } else if let Some(import) = giver(job, package, buffer, name) {
            taken.push(import);
        } else if !needs.is_complete && !package.declares(name) {
            standard.extend(standard_path(name));
        }
    }
    taken.extend(dot_imports(job, package, needs.names.free.clone()));
    // In a document, other fences are other programs.
    let is_source = job.project.path.is_none_or(|path| package::file_name(path).ends_with(".go"));
    taken.extend(buffer.iter().filter(|import| is_source && import.alias.as_deref() == Some("_")));
    taken.retain(|import| !is_selected(import));
    taken.sort_by_key(|import| import.range.start);
    taken.dedup_by_key(|import| import.range.start);

    let text = job.context.unwrap_or(job.snippet.code);
    for import in &taken {
        let line = import.line.saturating_sub(import.preamble.matches('\n').count() as u32);
        let statement = format!("{}import {}", import.preamble, &text[import.range.clone()]);
        source.taken(statement, line, Role::Import);
    }
    standard.sort_unstable();
    for path in standard {
        source.scaffold(format!("import \"{path}\""));
    }
    if needs.embeds && !taken.into_iter().chain(&own).any(|import| import.path == "embed") {
        source.scaffold("import _ \"embed\"");
    }

    let is_unused = |import: &&Import| {
        let is_sure = match import.alias.as_deref() {
            Some(alias) => alias != "." && alias != "_",
            None => import.path != "C",
        };
        is_sure && !needs.is_complete && !used.contains(&import.range.start)
    };
    let blank = |import: &Import| match &import.alias {
        Some(alias) => (import.range.start..import.range.start + alias.len(), "_".to_owned()),
        None => insert(import.range.start, "_ "),
    };
    (source, own.iter().filter(is_unused).map(blank).collect())
}
