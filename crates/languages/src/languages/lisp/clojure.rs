//! Clojure.

use runcode_source::draft::{Draft, Shaped};
use runcode_source::errors::Rewrite;
use runcode_source::imports::ImportRules;
use runcode_source::lex::Tokens;
use runcode_source::program::Program;

use super::forms::{self, SYNTAX, imports, lists};
use crate::spec::{LanguageSpec, REPLACEABLE, driver, utf8_locale};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "clojure",
    aliases: &["clj", "cljc"],
    extensions: &["clj", "cljc"],
    run: &["clojure", "-M", "{dir}/runcode_main.clj", "{file}", "{folder}"],
    files: &[driver!("runcode_main.clj")],
    syntax: &SYNTAX,
    imports: Some(&ImportRules::new(|context, _| imports(context, "ns require import use"), "", "+ - * def defn let println")),
    shape,
    rewrites: &[("{file_name}", Rewrite::RealName)],
    error_patterns: &[r"^.* error .*{name}:(?<line>\d+)(?::(?<column>\d+))?\)\.\n(?<message>.*)"],
    adapt,
    ..REPLACEABLE
};

/// Code that ends by defining `-main` is a program.
fn shape(draft: &Draft) -> Shaped {
    let mut shaped = forms::shape(draft);
    if lists(&draft.snippet)
        .last()
        .is_some_and(|list| (list.text(1), list.text(2)) == ("defn", "-main"))
    {
        shaped.source.scaffold("(apply -main *command-line-args*)");
        shaped.only_defines.clear();
    }
    shaped
}

/// Debian's `clojure` is a short script that starts `clojure.main`, and knows no `-M`.
fn adapt(draft: &Draft, program: &mut Program) {
    utf8_locale(draft, program);
    let script = draft.project.program("clojure").and_then(|path| draft.project.read(&path));
    if script.is_some_and(|script| script.contains("clojure.main") && !script.contains("deps.edn"))
    {
        program.run.remove(1);
    }
}
