//! The built-in languages.

use crate::Shell;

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
    pub shell: Option<Shell>,
}

const PLAIN: Row =
    Row { name: "", aliases: &[], extensions: &[], compile: &[], run: &["{output}"], shell: None };
const POSIX: Row = Row { shell: Some(Shell::Posix), ..PLAIN };

#[rustfmt::skip]
pub(crate) static BUILTIN: &[Row] = &[
    Row { name: "python", aliases: &["py", "python3", "py3"], extensions: &["py"], run: &["python3", "-u", "{file}"], ..PLAIN },
    Row { name: "javascript", aliases: &["js", "node"], extensions: &["js"], run: &["node", "{file}"], ..PLAIN },
    Row { name: "typescript", aliases: &["ts"], extensions: &["ts"], run: &["node", "{file}"], ..PLAIN },
    Row { name: "lua", extensions: &["lua"], run: &["nvim", "-l", "{file}"], ..PLAIN },
    Row { name: "sh", aliases: &["shell"], extensions: &["sh"], run: &["sh", "{file}"], ..POSIX },
    Row { name: "bash", extensions: &["bash"], run: &["bash", "{file}"], ..POSIX },
    Row { name: "zsh", extensions: &["zsh"], run: &["zsh", "{file}"], ..POSIX },
    Row { name: "fish", extensions: &["fish"], run: &["fish", "{file}"], shell: Some(Shell::Other), ..PLAIN },
    Row { name: "ruby", aliases: &["rb"], extensions: &["rb"], run: &["ruby", "{file}"], ..PLAIN },
    Row { name: "perl", aliases: &["pl"], extensions: &["pl"], run: &["perl", "{file}"], ..PLAIN },
    Row { name: "php", extensions: &["php"], run: &["php", "{file}"], ..PLAIN },
    Row { name: "r", aliases: &["rscript"], extensions: &["R"], run: &["Rscript", "{file}"], ..PLAIN },
    Row { name: "julia", aliases: &["jl"], extensions: &["jl"], run: &["julia", "{file}"], ..PLAIN },
    Row { name: "go", aliases: &["golang"], extensions: &["go"], compile: &["go", "build", "-o", "{output}", "{file}"], ..PLAIN },
    Row { name: "rust", aliases: &["rs"], extensions: &["rs"], compile: &["rustc", "--edition=2021", "-o", "{output}", "{file}"], ..PLAIN },
    Row { name: "c", extensions: &["c"], compile: &["cc", "-o", "{output}", "{file}", "-lm"], ..PLAIN },
    Row { name: "cpp", aliases: &["c++"], extensions: &["cpp"], compile: &["c++", "-o", "{output}", "{file}"], ..PLAIN },
    Row { name: "java", extensions: &["java"], run: &["java", "{file}"], ..PLAIN },
    Row { name: "haskell", aliases: &["hs"], extensions: &["hs"], run: &["runghc", "{file}"], ..PLAIN },
    Row { name: "ocaml", aliases: &["ml"], extensions: &["ml"], run: &["ocaml", "{file}"], ..PLAIN },
    Row { name: "elixir", aliases: &["exs"], extensions: &["exs"], run: &["elixir", "{file}"], ..PLAIN },
    Row { name: "tcl", aliases: &["tclsh"], extensions: &["tcl"], run: &["tclsh", "{file}"], ..PLAIN },
    Row { name: "awk", extensions: &["awk"], run: &["awk", "-f", "{file}"], ..PLAIN },
    Row { name: "sql", aliases: &["sqlite"], extensions: &["sql"], run: &["sqlite3", "-bail", ":memory:", ".read {file}"], ..PLAIN },
];
