//! The code that a Jupyter kernel for R is sent, besides the person's.

use serde_json::Value;

/// What [`look`] prints before and after its answer.
pub const ANSWER_MARK: char = '\x1d';

/// Code that evaluates `expression`, unless that is empty, and prints the answer to an encoded query.
pub fn look(expression: &str, query: &str) -> String {
    // A string in JSON is one in R too.
    let [expression, query] = [expression, query].map(Value::from);
    format!(
        "base::local(envir = base::new.env(parent = base::baseenv()), {{\n\
         if (is.null(getOption('runcode.look'))) {{\n{}\noptions(runcode.look = answer)\n}}\n\
         cat(paste0('\\035', getOption('runcode.look')({expression}, {query}), '\\035'))\n}})",
        include_str!("runcode_look.R")
    )
}
