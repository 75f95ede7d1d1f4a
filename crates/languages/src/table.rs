//! The table of languages: the built-in specs with the person's own on top.

use std::collections::BTreeMap;
use std::path::Path;

use runcode_source::error::Error;
use runcode_source::project::Project;
use serde::{Deserialize, Serialize};

use crate::languages::BUILTIN;
use crate::spec::{LanguageSpec, Shell};

/// The language of code that names none.
const DEFAULT: &str = "python";

/// One entry of the `languages` option. What it leaves out stays as the built-in language has it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Override {
    /// The source file's extension.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extension: Option<String>,
    /// The command that runs `{file}` or `{output}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<Vec<String>>,
    /// The command that makes `{output}` from `{file}`. An empty list removes a built-in one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compile: Option<Vec<String>>,
    /// More names for the language.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aliases: Option<Vec<String>>,
}

/// A language that code can be run in.
#[derive(Clone, Debug)]
pub struct Language {
    name: String,
    pub(crate) extension: String,
    pub(crate) run: Vec<String>,
    pub(crate) compile: Option<Vec<String>>,
    /// The built-in spec that this began as.
    pub(crate) spec: Option<&'static LanguageSpec>,
}

impl Language {
    /// The language's own name, in lower case.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The extension of its source files, without the dot.
    pub fn extension(&self) -> &str {
        &self.extension
    }

    /// Whether its code is shell commands, and of which family.
    pub fn shell(&self) -> Option<Shell> {
        self.spec.and_then(|spec| spec.shell)
    }

    /// The program that must be installed: the compiler if there is one, else the interpreter.
    pub fn toolchain(&self) -> &str {
        self.compile.as_ref().unwrap_or(&self.run).first().map_or("", String::as_str)
    }

    /// Whether the value of its last expression is in its output too.
    pub fn prints_value(&self) -> bool {
        self.spec.is_some_and(|spec| spec.prints_value)
    }

    /// Whether words after its command reach the program. A person's own command is assumed to pass
    /// them on.
    pub(crate) fn takes_arguments(&self) -> bool {
        self.spec.is_none_or(|spec| spec.takes_arguments || self.run != spec.run)
    }

    /// This language in the runtime that the project is for, unless the person has chosen a command.
    pub(crate) fn for_project(&self, project: &Project) -> Option<Self> {
        let spec = self.spec.filter(|spec| self.run == spec.run && self.compile.is_none())?;
        let runtime = (spec.for_project)(project)?;
        let own = project.path.and_then(|path| path.extension()?.to_str());
        let extension =
            own.filter(|own| runtime.extensions.contains(own)).unwrap_or(&self.extension);
        Some(Self {
            name: self.name.clone(),
            extension: extension.to_owned(),
            ..Self::from_spec(runtime)
        })
    }

    fn from_spec(spec: &'static LanguageSpec) -> Self {
        let words =
            |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>();
        Self {
            name: spec.name.to_owned(),
            extension: spec.extensions.first().copied().unwrap_or(spec.name).to_owned(),
            run: words(spec.run),
            compile: (!spec.compile.is_empty()).then(|| words(spec.compile)),
            spec: Some(spec),
        }
    }

    fn apply(&mut self, key: &str, entry: &Override) -> Result<(), Error> {
        if let Some(extension) = &entry.extension {
            extension.trim_start_matches('.').clone_into(&mut self.extension);
        }
        if let Some(run) = &entry.run {
            self.run.clone_from(run);
            // A command that runs the source itself has no use for the built-in compiler.
            if !mentions(run, "{output}") && mentions(run, "{file}") {
                self.compile = None;
            }
        }
        if let Some(compile) = &entry.compile {
            self.compile = (!compile.is_empty()).then(|| compile.clone());
        }
        if self.run.is_empty() && entry.run.is_none() && self.compile.is_some() {
            self.run = vec!["{output}".to_owned()];
        }

        let plain = |c: char| c.is_alphanumeric() || "._+-".contains(c);
        if self.extension.is_empty() || !self.extension.chars().all(plain) {
            return Err(invalid(key, ".extension", "expected a file extension, such as \"zig\""));
        }
        for (field, command) in [(".run", Some(&self.run)), (".compile", self.compile.as_ref())] {
            let Some(command) = command else { continue };
            if command.first().is_none_or(String::is_empty) {
                return Err(invalid(
                    key,
                    field,
                    "expected a command, such as { \"zig\", \"run\", \"{file}\" }",
                ));
            }
            if command.iter().any(|word| word.contains('\0')) {
                return Err(invalid(key, field, "a word of a command can't hold a NUL"));
            }
        }
        if self.compile.is_none() && mentions(&self.run, "{output}") {
            return Err(invalid(
                key,
                ".run",
                "\"{output}\" needs a `compile` command that makes it",
            ));
        }
        let (field, first) =
            self.compile.as_ref().map_or((".run", &self.run), |compile| (".compile", compile));
        if !mentions(first, "{file}") && !mentions(&self.run, "{file}") {
            return Err(invalid(
                key,
                field,
                "no word holds \"{file}\", so the code would never be read",
            ));
        }
        Ok(())
    }
}

fn mentions(command: &[String], placeholder: &str) -> bool {
    command.iter().any(|word| word.contains(placeholder))
}

fn invalid(key: &str, field: &str, problem: &str) -> Error {
    Error::Option { path: format!("languages.{key}{field}"), problem: problem.to_owned() }
}

/// Every language that can be run.
#[derive(Clone, Debug)]
pub struct Table {
    languages: BTreeMap<String, Language>,
    /// From an alias to a language's own name.
    aliases: BTreeMap<String, String>,
    /// From a file extension to a language's own name.
    extensions: BTreeMap<String, String>,
}

impl Default for Table {
    fn default() -> Self {
        let index = |keys: fn(&LanguageSpec) -> &'static [&'static str]| {
            BUILTIN
                .iter()
                .flat_map(|spec| {
                    keys(spec).iter().map(|key| (key.to_lowercase(), spec.name.to_owned()))
                })
                .collect()
        };
        Self {
            languages: BUILTIN
                .iter()
                .map(|spec| (spec.name.to_owned(), Language::from_spec(spec)))
                .collect(),
            aliases: index(|spec| spec.aliases),
            extensions: index(|spec| spec.extensions),
        }
    }
}

impl Table {
    /// The built-in languages, extended and changed by the `languages` option.
    pub fn new(overrides: &BTreeMap<String, Override>) -> Result<Self, Error> {
        let mut table = Self::default();
        for (key, entry) in overrides {
            let name = key.trim().to_lowercase();
            if name.is_empty() {
                return Err(invalid(key, "", "a language needs a name"));
            }
            // An entry under an alias starts as a copy of that language, and leaves the original alone.
            let blank = || Language {
                name: String::new(),
                extension: name.clone(),
                run: vec![],
                compile: None,
                spec: None,
            };
            let only_renames = entry.aliases.is_some()
                && (&entry.extension, &entry.run, &entry.compile) == (&None, &None, &None);
            let is_kept =
                |it: &&Language| only_renames || !it.spec.is_some_and(|spec| spec.is_replaceable);
            let mut language = table.named(&name).filter(is_kept).cloned().unwrap_or_else(blank);
            language.name.clone_from(&name);
            language.apply(key, entry)?;
            if entry.extension.is_some() || language.spec.is_none() {
                table.extensions.insert(language.extension.to_lowercase(), name.clone());
            }
            table.languages.insert(name, language);
        }
        for (key, entry) in overrides {
            for alias in entry.aliases.iter().flatten() {
                let alias = alias.trim().to_lowercase();
                let name = key.trim().to_lowercase();
                if alias.is_empty() {
                    return Err(invalid(key, ".aliases", "an alias can't be empty"));
                }
                // An alias may hide a built-in language, but not another language from the option.
                if alias != name
                    && overrides.keys().any(|other| other.trim().to_lowercase() == alias)
                {
                    return Err(invalid(
                        key,
                        ".aliases",
                        &format!("{alias:?} is a language of its own"),
                    ));
                }
                table.aliases.insert(alias, name);
            }
            table.aliases.remove(&key.trim().to_lowercase());
        }
        Ok(table)
    }

    /// The language called `name`; without a name, that of the code's `#!` line, else Python.
    ///
    /// Neovim calls bash scripts `sh` too, so under that name a `#!` line may pick another POSIX shell.
    pub fn resolve(&self, name: Option<&str>, code: &str) -> Result<&Language, Error> {
        let name = name.map(str::trim).filter(|name| !name.is_empty());
        let found = match name {
            None => self.for_shebang(code).or_else(|| self.named(DEFAULT)),
            Some(name) => {
                let name = name.to_lowercase();
                let named =
                    self.named(&name).or_else(|| name.split('.').find_map(|part| self.named(part)));
                named.map(|language| self.refine(language, code))
            }
        };
        found.ok_or_else(|| Error::Unknown {
            name: name.unwrap_or(DEFAULT).to_owned(),
            known: self.names().join(", "),
        })
    }

    /// The language of a file, by its extension or its `#!` line.
    pub fn for_file(&self, path: &Path, code: &str) -> Option<&Language> {
        let extension =
            path.extension().and_then(|extension| extension.to_str()).map(str::to_lowercase);
        let known =
            extension.and_then(|extension| self.languages.get(self.extensions.get(&extension)?));
        known.map(|language| self.refine(language, code)).or_else(|| self.for_shebang(code))
    }

    /// The languages' own names, sorted.
    pub fn names(&self) -> Vec<String> {
        self.languages.keys().cloned().collect()
    }

    /// The languages, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = &Language> {
        self.languages.values()
    }

    fn named(&self, name: &str) -> Option<&Language> {
        self.languages.get(self.aliases.get(name).map_or(name, String::as_str))
    }

    fn refine<'a>(&'a self, language: &'a Language, code: &str) -> &'a Language {
        let posix =
            |other: &&Language| language.name == "sh" && other.shell() == Some(Shell::Posix);
        self.for_shebang(code).filter(posix).unwrap_or(language)
    }

    fn for_shebang(&self, code: &str) -> Option<&Language> {
        let line =
            code.trim_start_matches('\u{feff}').trim_start_matches([' ', '\t']).lines().next()?;
        let mut words = line.strip_prefix("#!")?.split_whitespace();
        let base = |word: &str| word.rsplit('/').next().unwrap_or(word).to_lowercase();
        let mut program = base(words.next()?);
        if program == "env" {
            program = loop {
                match words.next()? {
                    "-u" | "-C" | "--unset" | "--chdir" => _ = words.next(),
                    word if word.len() > 2 && word.starts_with("-S") => break base(&word[2..]),
                    word if word.starts_with('-') || word.contains('=') => {}
                    word => break base(word),
                }
            };
        }
        self.named(&program).or_else(|| {
            self.named(program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
        })
    }
}
