//! Scheme, in Guile.

use runcode_source::imports::ImportRules;

use super::forms::{DRIVERS_ERROR, SYNTAX, imports, shape};
use crate::spec::{LanguageSpec, REPLACEABLE, driver, utf8_locale};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "scheme",
    aliases: &["scm", "guile"],
    extensions: &["scm", "ss"],
    run: &["guile", "--no-auto-compile", "-L", "{folder}", "-s", "{dir}/runcode_main.scm", "{file}", "{itself}"],
    files: &[driver!("runcode_main.scm")],
    // Guile reads from there to `!#` as a comment.
    keeps_shebang: true,
    syntax: &SYNTAX,
    imports: Some(&ImportRules::new(|context, _| imports(context, "use-modules import load"), "", "+ - * define display let newline")),
    shape,
    error_patterns: &[DRIVERS_ERROR],
    adapt: utf8_locale,
    ..REPLACEABLE
};
