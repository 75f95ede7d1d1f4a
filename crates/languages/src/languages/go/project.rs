//! Builds Go within the buffer's package and module.
//!
//! An overlay shows the compiler the program in the place of the buffer's file, and hides the files
//! that are not needed. Nothing is written into the project.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use runcode_source::draft::Draft;
use runcode_source::lex::{Tokens, lex};
use runcode_source::program::Program;
use runcode_source::snippet::Snippet;

use super::constraints::Built;
use super::module::{self, Module};
use super::package::{Package, PackageFile, Summary};
use super::shape::{OTHER_MAIN, uses_and_declares};
use super::statements::{declared, rename, statements};
use super::syntax::SYNTAX;
use super::value;

const VALUE_HELPER: &str = "runcode_value.go";
/// The program with its last expression reported, as `prepare` names it.
const VALUED: &str = "runcode_valued";
/// Builds the code so that it reports its last call's results, or as it is if the call has none.
const TRY_VALUED: &str = r#""$@" 2>/dev/null || { cp "$0.plain" "$0" && exec "$@"; }"#;

/// The files that the compiler sees instead of those on the disk.
struct Overlay<'a> {
    dir: &'a Path,
    /// For each replaced path, the file that has its text. An empty path hides the file.
    replaced: BTreeMap<PathBuf, PathBuf>,
    /// The files for the run's folder.
    files: Vec<(String, String)>,
}

impl Overlay<'_> {
    fn add(&mut self, path: PathBuf, text: &str) {
        let name = format!("overlaid{}.go", self.files.len());
        let text = format!("//line {}:1:1\n{text}", path.display().to_string().replace('\n', " "));
        self.replaced.insert(path, self.dir.join(&name));
        self.files.push((name, text));
    }

    /// Adds the overlay's files to the program, and returns the flag that makes Go use it.
    fn write(self, program: &mut Program) -> String {
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        let replaced: BTreeMap<_, _> =
            self.replaced.iter().map(|(a, b)| (text(a), text(b))).collect();
        let json = serde_json::json!({ "Replace": replaced }).to_string();
        program.files.extend(self.files.into_iter().chain([("overlay.json".to_owned(), json)]));
        format!("-overlay={}", self.dir.join("overlay.json").display())
    }
}

/// A file's text as part of the package `name`, and with one of its names changed.
fn rewritten(text: &str, name: &str, renamed: Option<(&str, &str)>) -> String {
    let file = Snippet::new(&SYNTAX, text.trim_start_matches('\u{feff}'), None);
    let clause = file.tokens.get(1).filter(|_| file.tokens.text(0) == "package");
    let mut edits = Vec::from_iter(clause.map(|old| (old.start..old.end(), name.to_owned())));
    edits.extend(renamed.into_iter().flat_map(|(old, new)| rename(&file.tokens, old, new)));
    edits.sort_by_key(|(range, _)| range.start);
    file.edited(0..file.code.len(), &edits)
}

fn take_file(program: &mut Program, name: &str) -> Option<String> {
    let at = program.files.iter().position(|(other, _)| other == name)?;
    Some(program.files.remove(at).1)
}

pub fn adapt(draft: &Draft, program: &mut Program) {
    let valued = take_file(program, VALUED);
    let helper = take_file(program, VALUE_HELPER);
    let project = &draft.project;
    // A caller that keeps caches from run to run, as the engine does, gives its sandboxes Go's too.
    if project.site.sandboxed && project.var(crate::CACHE_VARIABLE).is_none() {
        program.env.push(("GOCACHE".to_owned(), project.site.dir.join("go-cache").into()));
    }
    let is_build = |words: &Vec<String>| {
        let is_file = |(name, _): &(String, _)| words.last().is_some_and(|it| it.ends_with(name));
        words.len() > 2
            && words[..2] == ["go", "build"]
            && program.files.first().is_some_and(is_file)
    };
    let Some(mut compile) = program.compile.clone().filter(is_build) else {
        // The person's own commands get a program that stands alone.
        if let Some((_, text)) = program.files.first_mut() {
            *text = rewritten(text, "main", None);
        }
        return;
    };
    let file = compile.pop().unwrap_or_default();
    // As `go run` does, leave out what only a debugger reads.
    let has_own_flags = compile.len() > 4
        || project.var("GOFLAGS").is_some_and(|it| it.to_string_lossy().contains("ldflags"));
    compile.extend((!has_own_flags).then(|| "-ldflags=-s -w".to_owned()));

    let definitions = draft.definitions.shown();
    let last = value::last(&draft.snippet.tokens, &lex(&SYNTAX, &definitions).tokens);
    let is_sure = last.is_some_and(|last| last.is_sure);
    let valued = valued.filter(|_| is_sure || cfg!(unix) && project.has_program("go"));
    let helper = helper.filter(|_| valued.is_some());
    let plain = valued.map(|valued| std::mem::replace(&mut program.files[0].1, valued));

    let package = Package::new(project, draft.context.unwrap_or(draft.snippet.code));
    let module = Module::around(project, project.folder);
    let build = PackageBuild { draft, package: &package, module: module.as_ref(), file: &file };
    build.arrange(program, helper, &mut compile);
    if let Some(plain) = plain.filter(|_| !is_sure) {
        program.files.push((format!("{}.plain", program.files[0].0), plain));
        compile.splice(0..0, ["sh", "-c", TRY_VALUED, &file].map(str::to_owned));
    }
    module::enter(project, module.as_ref(), &mut compile);
    program.compile = Some(compile);
}

struct PackageBuild<'b, 'a> {
    draft: &'b Draft<'a>,
    package: &'b Package<'a>,
    module: Option<&'b Module>,
    /// The program, in the run's folder.
    file: &'b str,
}

impl<'b> PackageBuild<'b, '_> {
    /// Completes the command, and adds the files that it needs.
    fn arrange(
        &self,
        program: &mut Program,
        value_helper: Option<String>,
        compile: &mut Vec<String>,
    ) {
        let Self { draft, package, module, file } = *self;
        let project = &draft.project;
        let folder = draft.project.folder;
        let text = program.files[0].1.clone();
        let tokens = lex(&SYNTAX, &text).tokens;
        let (mut uses, declares) = uses_and_declares(&text, &tokens);
        if uses.contains(OTHER_MAIN) {
            uses.insert("main");
        }
        let mut siblings = package.needed(uses, &declares);
        let is_alone = module.is_none() && siblings.is_empty() && !self.is_test();
        if is_alone || folder.to_str().is_none() {
            compile.push(file.to_owned());
            if let Some(helper) = value_helper {
                compile.push(Path::new(file).with_file_name(VALUE_HELPER).display().to_string());
                program.files.push((VALUE_HELPER.to_owned(), helper));
            }
            return;
        }

        let import_path = package.import_path(module);
        let name = package.name_in(module);
        siblings.retain(|file| import_path.is_some() || file.built >= Built::Likely);

        let dir = project.site.dir;
        let mut overlay = Overlay { dir, replaced: BTreeMap::new(), files: vec![] };
        let suffix = if self.is_test() { "_test.go" } else { ".go" };
        let added = |stem: &str| folder.join(format!("{stem}{suffix}"));
        let own_path = package.member.map_or_else(|| added("runcode_snippet"), Path::to_owned);
        overlay.replaced.insert(own_path, file.into());
        if let Some(helper) = value_helper {
            overlay.add(added("runcode_value"), &rewritten(&helper, name, None));
        }
        let mut tested = self.tested_files();
        if package.is_isolated_test && siblings.is_empty() {
            let is_named = |file: &&PackageFile| {
                let exported = tokens.iter().filter(|it| it.text.starts_with(char::is_uppercase));
                let mut names = exported.map(|token| token.text);
                file.is_test() && names.any(|name| file.summary().declares.contains(name))
            };
            if !tested.iter().any(is_named) {
                tested.retain(|file| !file.is_test());
            }
        }
        for file in siblings.iter().chain(&tested) {
            self.fit(file, name, &mut overlay);
        }

        let mut target = folder.to_owned();
        if self.is_test() {
            let has_own = statements(&tokens).any(|one| declared(one) == ["TestMain"]);
            if has_own {
                program.files[0].1 = rewritten(&text, name, Some(TEST_MAIN));
            }
            overlay.add(added("runcode_entry"), &test_entry(name, folder));
            if cfg!(unix) {
                let words =
                    ["sh", "-c", module::IN_FOLDER, &folder.to_string_lossy()].map(str::to_owned);
                program.run.splice(0..0, words);
            }
            compile.splice(1..2, ["test", "-c", "-vet=off"].map(str::to_owned));
        } else if let Some(path) = import_path.as_ref().filter(|_| name != "main") {
            let entry = format!("package {name}\nfunc Runcode_entry() {{ main() }}\n");
            overlay.add(added("runcode_entry"), &entry);
            target = folder.join("runcode_entry");
            let main =
                format!("package main\nimport p {path:?}\nfunc main() {{ p.Runcode_entry() }}\n");
            overlay.add(target.join("main.go"), &main);
        }
        let built = || siblings.iter().chain(&tested).map(|file| &file.path);
        let targets: BTreeSet<_> = if import_path.is_some() {
            let built: BTreeSet<_> = built().collect();
            let hidden: Vec<_> =
                package.files.iter().filter(|it| !built.contains(&it.path)).collect();
            overlay.add(added("runcode_imports"), &self.imports_of(&hidden));
            overlay.replaced.extend(hidden.iter().map(|file| (file.path.clone(), PathBuf::new())));
            // Stamping the binary with version control data would run git, which fails in another
            // user's repository.
            compile.push("-buildvcs=false".to_owned());
            [target].into()
        } else {
            overlay.replaced.keys().chain(built()).cloned().collect()
        };
        compile.extend(package.target.flag());
        compile.push(overlay.write(program));
        compile.extend(targets.iter().map(|path| path.display().to_string()));
        // Go compares paths as they are spelt, and takes the working folder's from here.
        program.env.push(("PWD".to_owned(), project.site.cwd.into()));
    }

    fn is_test(&self) -> bool {
        self.package.is_test && self.package.member.is_some()
    }

    /// For an external test, all the files of the package that it tests.
    fn tested_files(&self) -> Vec<&'b PackageFile> {
        let tested = self.package.name.strip_suffix("_test").filter(|_| self.is_test());
        let is_tested =
            |file: &&PackageFile| tested.is_some() && file.header.package.as_deref() == tested;
        self.package.files.iter().filter(is_tested).collect()
    }

    /// Changes a file that would not fit beside the program, which is in the package `name`.
    fn fit(&self, file: &PackageFile, name: &str, overlay: &mut Overlay) {
        let Some(own_name) = file.header.package.as_deref() else { return };
        let is_sibling = own_name == self.package.name;
        let Summary { declares, uses, .. } = file.summary();
        // The code may be the very `main` that a sibling calls.
        let mut code = statements(&self.draft.snippet.tokens);
        let calls_other = uses.contains("main") && code.all(|one| declared(one) != ["main"]);
        let renamed = if file.is_test() && declares.contains(TEST_MAIN.0) {
            Some(TEST_MAIN)
        } else {
            let has_other = is_sibling && (declares.contains("main") || calls_other);
            has_other.then_some(("main", OTHER_MAIN))
        };
        let name = if is_sibling { name } else { own_name };
        if renamed.is_some() || name != own_name {
            let Some(text) = self.draft.project.read(&file.path) else { return };
            overlay.add(file.path.clone(), &rewritten(&text, name, renamed));
        }
    }

    /// A file that imports what the hidden ones do, since importing a package may register something.
    fn imports_of(&self, hidden: &[&PackageFile]) -> String {
        let is_sure = |file: &&PackageFile| {
            file.built == Built::Yes
                && !self.package.is_isolated_test
                && hidden.iter().any(|other| other.path == file.path)
                && !file.summary().declares.contains("main")
        };
        let imports = self.package.siblings().filter(is_sure).flat_map(|it| &it.header.imports);
        let paths: BTreeSet<_> = imports.map(|it| &it.path).filter(|path| *path != "C").collect();
        let lines: String = paths.iter().map(|path| format!("import _ {path:?}\n")).collect();
        format!("package {}\n{lines}", self.package.name)
    }
}

/// The old and the new name of the package's own `TestMain`. It was not selected and must not run,
/// and the generated entry needs its name.
const TEST_MAIN: (&str, &str) = ("TestMain", "testMain_");

/// Makes a test binary run the program instead of the tests, in the folder where those run.
fn test_entry(package: &str, folder: &Path) -> String {
    let folder = serde_json::Value::from(folder.to_string_lossy());
    // Windows has no shell to enter the folder. `testing.Short` wants the flags parsed.
    format!(
        r#"package {package}
import (runcode_flag "flag"; runcode_os "os"; runcode_testing "testing")
var _ = runcode_os.Chdir({folder})
func TestMain(*runcode_testing.M) {{ runcode_flag.CommandLine.Parse(nil); main() }}
"#
    )
}
