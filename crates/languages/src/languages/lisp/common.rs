//! Common Lisp, in SBCL.

use runcode_source::imports::ImportRules;

use super::forms::{DRIVERS_ERROR, SYNTAX, imports, shape};
use crate::spec::{LanguageSpec, REPLACEABLE, driver, utf8_locale};

const IMPORTING: &str =
    "require load ql:quickload asdf:load-system defpackage in-package use-package";

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "lisp",
    aliases: &["commonlisp", "common-lisp", "common_lisp", "cl", "sbcl"],
    extensions: &["lisp", "cl", "lsp"],
    run: &["sbcl", "--script", "{dir}/runcode_main.lisp", "{file}", "{itself}"],
    files: &[driver!("runcode_main.lisp")],
    syntax: &SYNTAX,
    imports: Some(&ImportRules::new(|context, _| imports(context, IMPORTING), "", "+ - * defun format let print t")),
    shape,
    error_patterns: &[DRIVERS_ERROR],
    adapt: utf8_locale,
    ..REPLACEABLE
};
