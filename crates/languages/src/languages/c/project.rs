//! Builds C and C++ with the project's flags and its other sources.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use runcode_source::draft::Draft;
use runcode_source::program::{Program, quote};
use runcode_source::project::Project;
use runcode_source::words::word;

use super::flags::{Database, is_cpp, own_path};
use super::sources::Linker;
use super::symbols::Unit;

/// The stem of runcode's own source file. In the command, the project's sources go before it.
const LAST_SOURCE: &str = "runcode_unbuffer";
const CPP_LIBRARY: &str = if cfg!(target_os = "macos") { "-lc++" } else { "-lstdc++" };

/// The symbols of the buffer. The latest are kept, as a long one takes milliseconds to read.
fn buffer_unit(text: &str, as_cpp: bool) -> Arc<Unit> {
    static LATEST: Mutex<Option<(String, bool, Arc<Unit>)>> = Mutex::new(None);
    let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    latest.take_if(|(old, was_cpp, _)| old != text || *was_cpp != as_cpp);
    let new = || (text.to_owned(), as_cpp, Arc::new(Unit::of(text, as_cpp)));
    Arc::clone(&latest.get_or_insert_with(new).2)
}

/// The buffer's functions and variables that the linked sources use.
pub fn neighbours_need(
    project: &Project,
    buffer: &str,
    names: &BTreeSet<String>,
    as_cpp: bool,
) -> BTreeSet<String> {
    if project.site.remote {
        return BTreeSet::new();
    }
    let unit = buffer_unit(buffer, as_cpp);
    let database = Database::find(project);
    let mut linker = Linker::new(project, database.as_deref(), unit.has_main());
    linker.link(&unit, names.iter().map(|name| word(name)).collect());
    let needed = unit.defines.iter().filter(|symbol| linker.is_needed_elsewhere(symbol));
    needed.map(|symbol| symbol.name.clone()).filter(|name| name != "main").collect()
}

/// Sources that are compiled in a step of their own.
#[derive(Debug, PartialEq)]
struct Step {
    is_cpp: bool,
    flags: Vec<String>,
}

impl Step {
    /// A shell's loop that compiles the sources to numbered files in `$0`.
    fn script(&self, sources: &[String], project: &Project) -> String {
        let folder = project.folder.display();
        let root = project.site.root.display();
        let search =
            [format!("-iquote{folder}"), format!("-idirafter{root}"), format!("-I{root}/include")];
        let words =
            |words: &[String]| words.iter().map(|word| quote(word) + " ").collect::<String>();
        format!(
            r#"for f in {}; do n=$((n+1)); {} -g1 {}{}-c "$f" -o "$0/$n.o" || exit; done; "#,
            words(sources).trim_end(),
            if self.is_cpp { "c++ -std=gnu++2a" } else { "cc" },
            words(&self.flags),
            words(&search),
        )
    }
}

pub fn adapt(draft: &Draft, program: &mut Program, as_cpp: bool) {
    let project = &draft.project;
    let command = program.compile.as_mut().unwrap_or(&mut program.run);
    // Only a command that names a known compiler has the words of `launch`, from `-g1` to runcode's
    // source.
    let first = command.iter().position(|word| word == "-g1");
    let is_ours = |word: &String| Path::new(word).file_stem().is_some_and(|it| it == LAST_SOURCE);
    let last = command.iter().rposition(is_ours);
    let (Some(first), Some(last)) = (first, last) else { return };
    if project.site.remote {
        return;
    }

    let database = Database::find(project);
    let flags_of = |path: &Path, as_cpp| {
        database.as_ref().map_or(vec![], |database| database.flags(path, as_cpp).words)
    };
    let own = Step { is_cpp: as_cpp, flags: flags_of(&own_path(project), as_cpp) };
    let has_main = buffer_unit(draft.context.unwrap_or(draft.snippet.code), as_cpp).has_main();
    let mut linker = Linker::new(project, database.as_deref(), has_main || cfg!(windows));
    let text = program.files.first().map_or("", |(_, text)| text);
    let unit = Arc::new(Unit::of(text, as_cpp));
    linker.link(&unit, unit.words.clone());

    let mut inputs = Vec::new();
    let mut steps = Vec::<(Step, Vec<String>)>::new();
    for (path, &has_main) in &linker.sources {
        let is_cpp = is_cpp(path).unwrap_or(as_cpp);
        let mut step = Step { is_cpp, flags: flags_of(path, is_cpp) };
        if has_main {
            step.flags.push("-Dmain=unused_main".to_owned());
        }
        let path = path.display().to_string();
        if step == own {
            inputs.push(path);
        } else if cfg!(windows) {
            // There is no shell to run more steps.
            let language = if is_cpp { "-xc++" } else { "-xc" };
            inputs.extend([language.to_owned(), path, "-xnone".to_owned()]);
        } else if let Some((_, sources)) = steps.iter_mut().find(|(other, _)| *other == step) {
            sources.push(path);
        } else {
            steps.push((step, vec![path]));
        }
    }
    let count: usize = steps.iter().map(|(_, sources)| sources.len()).sum();
    let object = |number| project.site.dir.join(format!("{number}.o")).display().to_string();
    inputs.extend((1..=count).map(object));
    let has_cpp = |path: &PathBuf| is_cpp(path) == Some(true);
    if !as_cpp && linker.sources.keys().any(has_cpp) {
        inputs.push(CPP_LIBRARY.to_owned());
    }
    // A source of its own takes half as long again to compile as a short program does.
    if !as_cpp && text.lines().any(|line| line.trim() == "#include <stdio.h>") {
        command[last] = format!("-isystem{}", project.site.dir.display());
        program.files.push(("stdio.h".to_owned(), include_str!("runcode_stdio.h").to_owned()));
    }
    command.splice(last..last, inputs);
    command.splice(first..first, own.flags);
    if count > 0 {
        let loops: String = steps.iter().map(|(step, all)| step.script(all, project)).collect();
        let script = format!(r#"n=0; {loops}exec "$@""#);
        let dir = project.site.dir.display();
        command.splice(0..0, ["sh".to_owned(), "-c".to_owned(), script, dir.to_string()]);
    }
}
