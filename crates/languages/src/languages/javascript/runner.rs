//! Chooses the runtime and the test runner for a file, and finds them in the project.

use std::path::{Path, PathBuf};

use runcode_source::lex::{Kind, Token, Tokens};
use runcode_source::project::Project;
use serde_json::Value;

const CONFIG_ENDINGS: [&str; 7] = ["ts", "js", "mts", "mjs", "cts", "cjs", "json"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    Node,
    Vitest,
    Jest,
}

/// What may run a project's code in place of Node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    Deno,
    Bun,
}

impl Runtime {
    /// The one that the nearest settings or lock file belongs to, if it is installed.
    pub fn of(project: &Project) -> Option<Self> {
        const MARKS: [(&str, Option<Runtime>); 9] = [
            ("deno.json", Some(Runtime::Deno)),
            ("deno.jsonc", Some(Runtime::Deno)),
            ("deno.lock", Some(Runtime::Deno)),
            ("bun.lock", Some(Runtime::Bun)),
            ("bun.lockb", Some(Runtime::Bun)),
            ("bunfig.toml", Some(Runtime::Bun)),
            ("package-lock.json", None),
            ("pnpm-lock.yaml", None),
            ("yarn.lock", None),
        ];
        let mark_in = |folder: &Path| MARKS.iter().find(|(name, _)| folder.join(name).is_file());
        let runtime = project.folders().find_map(mark_in)?.1?;
        project.has_program(if runtime == Self::Deno { "deno" } else { "bun" }).then_some(runtime)
    }
}

/// A runner in `node_modules`.
#[derive(Debug)]
pub struct Installed {
    pub script: PathBuf,
    pub major_version: u32,
}

/// How a project starts its runner.
#[derive(Debug)]
pub struct Setup<'a> {
    /// Where it is run.
    pub folder: &'a Path,
    /// The words of the `test` script there, if that starts it.
    pub script: Vec<String>,
}

impl Runner {
    pub fn name(self) -> &'static str {
        match self {
            Self::Node => "node:test",
            Self::Vitest => "vitest",
            Self::Jest => "jest",
        }
    }

    /// The runner that the code imports.
    pub fn imported(tokens: &[Token]) -> Option<Self> {
        tokens.iter().enumerate().find_map(|(at, token)| {
            let is_called = tokens.before(at) == "("
                && ["require", "import"].contains(&tokens.before(at.wrapping_sub(1)));
            if token.kind != Kind::Text || (!is_called && tokens.before(at) != "from") {
                return None;
            }
            match token.unquoted() {
                "node:test" => Some(Self::Node),
                "vitest" | "@effect/vitest" => Some(Self::Vitest),
                "@jest/globals" => Some(Self::Jest),
                _ => None,
            }
        })
    }

    /// The runner that gives `test` and `expect` as globals, going by the nearest package that
    /// names one.
    pub fn of(project: &Project) -> Option<Self> {
        let both = [Self::Vitest, Self::Jest];
        let named = folders(project).find_map(|folder| {
            let package = package(project, folder);
            let depends = |runner: &Self| {
                ["devDependencies", "dependencies"]
                    .iter()
                    .any(|key| package[key][runner.name()].is_string())
            };
            (both.into_iter().find(|runner| !runner.script(&package).is_empty()))
                .or_else(|| both.into_iter().find(|runner| has_config(folder, runner.name())))
                .or_else(|| both.into_iter().find(depends))
        });
        named.or_else(|| both.into_iter().find(|runner| runner.installed(project).is_some()))
    }

    pub fn installed(self, project: &Project) -> Option<Installed> {
        if project.site.remote {
            return None;
        }
        project.folder.ancestors().find_map(|folder| {
            let home = folder.join("node_modules").join(self.name());
            let package = package(project, &home);
            let script =
                package["bin"].as_str().or_else(|| package["bin"][self.name()].as_str())?;
            let major_version = package["version"].as_str()?.split('.').next()?.parse().ok()?;
            Some(Installed { script: home.join(script.trim_start_matches("./")), major_version })
        })
    }

    /// The nearest folder that configures or starts it, else the nearest package.
    pub fn setup<'a>(self, project: &Project<'a>) -> Setup<'a> {
        let configures = |folder: &Path, package: &Value| match self {
            Self::Vitest => ["vitest", "vite"].iter().any(|name| has_config(folder, name)),
            Self::Jest => has_config(folder, "jest") || !package["jest"].is_null(),
            Self::Node => false,
        };
        let nearest = folders(project).find_map(|folder| {
            let package = package(project, folder);
            let script = self.script(&package);
            (!script.is_empty() || configures(folder, &package)).then_some(Setup { folder, script })
        });
        nearest.unwrap_or_else(|| {
            let package = project.folders().find(|folder| folder.join("package.json").is_file());
            Setup { folder: package.unwrap_or(project.site.cwd), script: vec![] }
        })
    }

    /// The words of the command in a package's `test` script that starts it.
    fn script(self, package: &Value) -> Vec<String> {
        let starts = |word: &str| {
            let program = word.rsplit('/').next().unwrap_or(word);
            program.trim_end_matches(".js").trim_end_matches(".mjs") == self.name()
        };
        let scripts =
            ["test", "test:unit"].iter().filter_map(|name| package["scripts"][name].as_str());
        let command = scripts
            .flat_map(|script| script.split(['&', ';', '|']))
            .find(|command| command.split_whitespace().any(starts));
        let words = command.unwrap_or_default().split([' ', '=']).filter(|word| !word.is_empty());
        words.map(|word| word.trim_matches(['"', '\'']).to_owned()).collect()
    }
}

/// The command that adds a package to the project's tools.
pub fn install_command(project: &Project, package: &str) -> String {
    let has = |name| folders(project).any(|folder| folder.join(name).is_file());
    let managers =
        [("pnpm-lock.yaml", "pnpm add"), ("yarn.lock", "yarn add"), ("bun.lock", "bun add")];
    let command =
        managers.iter().find(|(lock, _)| has(lock)).map_or("npm install", |found| found.1);
    format!("{command} -D {package}")
}

/// The file's folder and those above it to the top of its repository, which may be above the root.
fn folders<'a>(project: &Project<'a>) -> impl Iterator<Item = &'a Path> + use<'a> {
    let first = Some(project.folder).filter(|_| !project.site.remote);
    std::iter::successors(first, |folder| folder.parent().filter(|_| !folder.join(".git").exists()))
}

/// The folder's package.json, or null.
fn package(project: &Project, folder: &Path) -> Value {
    let text = project.read(&folder.join("package.json")).unwrap_or_default();
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

fn has_config(folder: &Path, tool: &str) -> bool {
    CONFIG_ENDINGS.iter().any(|ending| folder.join(format!("{tool}.config.{ending}")).is_file())
}
