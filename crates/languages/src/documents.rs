//! The code in a document's fences, and the cells of a file.

pub use runcode_source::cells::Cell;
pub use runcode_source::fences::{Fence, find as fences};

use crate::spec::DEFAULTS;
use crate::table::Language;

/// The `# %%` cells of a text.
pub fn cells(language: Option<&Language>, text: &str) -> Vec<Cell> {
    let spec = language.and_then(|language| language.spec).unwrap_or(&DEFAULTS);
    runcode_source::cells::find(spec.syntax, text)
}

/// A fence's code, line for line. Of a transcript only the commands are left, without their prompts.
pub fn code(fence: &Fence, language: Option<&Language>, document: &[&str]) -> String {
    let text = fence.lines(document).join("\n");
    if let Some(prompt) = fence.transcript {
        return prompt.commands(&text);
    }
    let spec = language.and_then(|language| language.spec).unwrap_or(&DEFAULTS);
    spec.prompt.and_then(|prompt| prompt.find_commands(spec.syntax, &text)).unwrap_or(text)
}

/// The fences that run when a whole document does, if their language is known.
pub fn evaluated(fences: &[Fence], is_knitted: bool) -> impl Iterator<Item = &Fence> {
    fences.iter().filter(move |fence| fence.evaluates && !(is_knitted && fence.is_only_shown))
}
