//! Adds the trace and the failing frame's variables that a driver has left in its folder to a result.

use std::path::Path;

use runcode_languages::ErrorMap;
use runcode_languages::look::Variable;
use runcode_languages::trace::{self, LOCALS_FILE, TRACE_FILE};
use runcode_sandbox::secrets;

use super::artifacts::take_text;
use crate::model::result::{RunResult, Status};

/// Twice what a driver writes, which leaves room for its first and last record.
const MAX_TRACE_BYTES: u64 = 8 << 20;
const MAX_LOCALS_BYTES: u64 = 256 << 10;

/// The files are removed, as a session's next run has the same folder.
pub fn collect(folder: &Path, is_traced: bool, errors: &ErrorMap, result: &mut RunResult) {
    let has_succeeded = result.status == Status::Ok;
    if !has_succeeded {
        let text = take_text(folder, LOCALS_FILE, MAX_LOCALS_BYTES);
        let variables = trace::read_locals(&text).into_iter().map(masked);
        result.locals = variables.filter(|_| result.status == Status::Failed).collect();
    }
    if is_traced {
        let text = take_text(folder, TRACE_FILE, MAX_TRACE_BYTES);
        result.trace = trace::read(&text, errors, has_succeeded);
        if result.trace.is_none() && has_succeeded {
            let why = "it was not traced: the parser can't read it, or it is past a limit";
            result.warnings.push(why.into());
        }
    }
}

fn masked(mut variable: Variable) -> Variable {
    if secrets::is_secret_name_in_code(&variable.name) {
        variable.preview = secrets::MASK.into();
    } else if let Some(preview) = secrets::mask(&variable.preview) {
        variable.preview = preview;
    }
    variable
}
