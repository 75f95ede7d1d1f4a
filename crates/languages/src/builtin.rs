//! The built-in languages.
//!
//! Besides `{file}` and `{output}`, the texts of a row may hold `{dir}` (the run's own folder), `{cwd}`,
//! `{root}`, `{folder}` (the buffer's), `{itself}` (the buffer's file, else `{file}`), `{name}` (what errors
//! call the code), `{lines}` (a copy of the code at its true lines) and the word `{more}` (see [`Shaped`]).

use crate::drivers::{self, driver};
use crate::errors::Mark;
use crate::lex::{Syntax, syntaxes};
use crate::shape::{self, Job, Shaped};
use crate::source::Numbering;
use crate::{Program, Shell, imports};

type Pairs = &'static [(&'static str, &'static str)];

/// A built-in language.
#[derive(Debug)]
pub(crate) struct Row {
    pub name: &'static str,
    /// Other filetypes, fence labels, and programs that a `#!` line may name.
    pub aliases: &'static [&'static str],
    /// The first is the one that source files get.
    pub extensions: &'static [&'static str],
    pub compile: &'static [&'static str],
    pub run: &'static [&'static str],
    /// What the word `{file}` becomes in a command that names one of the space-separated `programs`.
    pub launch: &'static [&'static str],
    pub programs: &'static str,
    /// The drivers that `launch` names. With them comes `runcode_job`, which tells them about the code.
    pub files: Pairs,
    pub env: Pairs,
    /// Caches, for when the home folder is read-only.
    pub sandboxed_env: Pairs,
    pub shell: Option<Shell>,
    pub syntax: &'static Syntax,
    /// A `#!` line is only a comment to it.
    pub keeps_shebang: bool,
    pub imports: Option<&'static imports::Rules>,
    pub shape: fn(&Job) -> Shaped,
    pub numbering: Numbering,
    /// The path in the directives of `numbering`.
    pub called: &'static str,
    /// What else to change in its errors.
    pub marks: &'static [(&'static str, Mark)],
    /// Fits the commands to the project.
    pub adapt: fn(&Job, &mut Program),
}

/// What a row has unless it says otherwise, and all that a language from the options has.
pub(crate) const OTHER: Row = Row {
    name: "",
    aliases: &[],
    extensions: &[],
    compile: &[],
    run: &["{output}"],
    launch: &["{file}"],
    programs: "",
    files: &[],
    env: &[],
    sandboxed_env: &[],
    shell: None,
    syntax: &syntaxes::UNKNOWN,
    keeps_shebang: false,
    imports: None,
    shape: shape::plain,
    numbering: Numbering::Padding,
    called: "",
    marks: &[],
    adapt: |_, _| {},
};
const POSIX: Row = Row {
    shell: Some(Shell::Posix),
    syntax: &syntaxes::SHELL,
    keeps_shebang: true,
    shape: shape::shell::shape,
    adapt: shape::shell::adapt,
    ..OTHER
};
const NODE: Row = Row {
    run: &["node", "{file}"],
    launch: &["{dir}/runcode_main.cjs"],
    programs: "node nodejs",
    files: &[driver!("runcode_main.cjs"), drivers::JAVASCRIPT],
    syntax: &syntaxes::JAVASCRIPT,
    imports: Some(&imports::scripts::JAVASCRIPT),
    shape: shape::javascript::shape,
    ..OTHER
};

pub(crate) static BUILTIN: &[Row] = &[
    Row {
        name: "python",
        aliases: &["py", "python3", "py3", "pypy", "ipython"],
        extensions: &["py", "pyw"],
        run: &["python3", "{file}"],
        launch: &["{dir}/runcode_main.py"],
        programs: "python pypy py",
        files: &[driver!("runcode_main.py"), drivers::PYTHON],
        env: &[("PYTHONUNBUFFERED", "1"), ("PYTHONUTF8", "1"), ("PYTHONDONTWRITEBYTECODE", "1")],
        sandboxed_env: &[("MPLCONFIGDIR", "{dir}/matplotlib")],
        syntax: &syntaxes::PYTHON,
        keeps_shebang: true,
        imports: Some(&imports::scripts::PYTHON),
        shape: shape::python::shape,
        adapt: shape::python::adapt,
        ..OTHER
    },
    Row {
        name: "javascript",
        aliases: &["js", "node", "nodejs", "mjs", "cjs", "javascriptreact"],
        extensions: &["js", "mjs", "cjs"],
        ..NODE
    },
    Row {
        name: "typescript",
        aliases: &["ts", "mts", "cts", "ts-node", "tsx", "typescriptreact"],
        extensions: &["ts", "mts", "cts"],
        ..NODE
    },
    Row {
        name: "lua",
        aliases: &["luajit", "nvim"],
        extensions: &["lua"],
        run: &["nvim", "--clean", "-l", "{file}"],
        launch: &["{dir}/runcode_main.lua"],
        programs: "nvim lua luajit",
        files: &[driver!("runcode_main.lua"), drivers::LUA],
        // Or Neovim would log to the working folder.
        sandboxed_env: &[("NVIM_LOG_FILE", "{dir}/nvim.log")],
        syntax: &syntaxes::LUA,
        imports: Some(&imports::scripts::LUA),
        shape: shape::lua::shape,
        adapt: shape::lua::adapt,
        ..OTHER
    },
    Row {
        name: "sh",
        aliases: &["shell", "dash", "ash", "posix"],
        extensions: &["sh"],
        run: &["sh", "{file}"],
        ..POSIX
    },
    Row { name: "bash", extensions: &["bash"], run: &["bash", "{file}"], ..POSIX },
    Row { name: "zsh", extensions: &["zsh"], run: &["zsh", "{file}"], ..POSIX },
    Row {
        name: "fish",
        extensions: &["fish"],
        run: &["fish", "{file}"],
        shell: Some(Shell::Other),
        keeps_shebang: true,
        ..OTHER
    },
    Row { name: "ruby", aliases: &["rb"], extensions: &["rb"], run: &["ruby", "{file}"], ..OTHER },
    Row { name: "perl", aliases: &["pl"], extensions: &["pl"], run: &["perl", "{file}"], ..OTHER },
    Row { name: "php", extensions: &["php"], run: &["php", "{file}"], ..OTHER },
    Row {
        name: "r",
        aliases: &["rscript"],
        extensions: &["R"],
        run: &["Rscript", "{file}"],
        ..OTHER
    },
    Row {
        name: "julia",
        aliases: &["jl"],
        extensions: &["jl"],
        run: &["julia", "{file}"],
        ..OTHER
    },
    Row {
        name: "go",
        aliases: &["golang"],
        extensions: &["go"],
        compile: &["go", "build", "-o", "{output}", "{file}"],
        ..OTHER
    },
    Row {
        name: "rust",
        aliases: &["rs"],
        extensions: &["rs"],
        compile: &["rustc", "--edition=2021", "-o", "{output}", "{file}"],
        ..OTHER
    },
    Row {
        name: "c",
        extensions: &["c"],
        compile: &["cc", "-o", "{output}", "{file}", "-lm"],
        ..OTHER
    },
    Row {
        name: "cpp",
        aliases: &["c++"],
        extensions: &["cpp"],
        compile: &["c++", "-o", "{output}", "{file}"],
        ..OTHER
    },
    Row { name: "java", extensions: &["java"], run: &["java", "{file}"], ..OTHER },
    Row {
        name: "haskell",
        aliases: &["hs"],
        extensions: &["hs"],
        run: &["runghc", "{file}"],
        ..OTHER
    },
    Row {
        name: "ocaml",
        aliases: &["ml"],
        extensions: &["ml"],
        run: &["ocaml", "{file}"],
        ..OTHER
    },
    Row {
        name: "elixir",
        aliases: &["exs"],
        extensions: &["exs"],
        run: &["elixir", "{file}"],
        ..OTHER
    },
    Row {
        name: "tcl",
        aliases: &["tclsh"],
        extensions: &["tcl"],
        run: &["tclsh", "{file}"],
        ..OTHER
    },
    Row { name: "awk", extensions: &["awk"], run: &["awk", "-f", "{file}"], ..OTHER },
    Row {
        name: "sql",
        aliases: &["sqlite"],
        extensions: &["sql"],
        run: &["sqlite3", "-bail", ":memory:", ".read {file}"],
        ..OTHER
    },
];
