//! Asks a kernel which names it has, and about its variables.

use std::collections::HashMap;

use base64::Engine as _;
use runcode_jupyter::message::ExecuteRequest;
use runcode_languages::drivers::{python_kernel, r_kernel};
use serde_json::Value;

/// The name under which a Python kernel replies with the answer.
const ANSWER: &str = "answer";

/// A request that runs `code`, evaluates `expression`, and leaves the history and its count alone.
fn asking_python(code: String, expression: String) -> ExecuteRequest {
    let user_expressions = HashMap::from([(ANSWER.to_owned(), expression)]);
    ExecuteRequest { user_expressions, ..ExecuteRequest::silent(code) }
}

/// Asks a Python kernel for a `1` or a `0` for each name.
///
/// The expression uses no built-in, as the person may have given its name to something else. What
/// IPython itself puts among the globals, such as `open` and `In`, doesn't count. A member counts
/// if its owner does, since looking for it could run a property.
pub fn names_request(names: &[(&str, bool)]) -> ExecuteRequest {
    let names = Value::from_iter(names.iter().map(|(name, _)| name.split('.').next()));
    let flags = format!(
        "(lambda own, hidden: ''.join([
            '1' if name in own and not (name in hidden and hidden[name] is own[name]) else '0'
            for name in {names}
        ]))((lambda: 0).__globals__, get_ipython().user_ns_hidden if 'get_ipython' in (lambda: 0).__globals__ else {{}})"
    );
    asking_python(String::new(), flags)
}

/// The string that a Python kernel's reply has as its answer.
pub fn python_answer(reply: &Value) -> Option<&str> {
    Some(reply["user_expressions"][ANSWER]["data"]["text/plain"].as_str()?.trim_matches('\''))
}

/// Evaluates `expression` for the slot, unless it is empty, and asks an encoded query.
pub fn look_request(language: &str, slot: &str, expression: &str, query: &str) -> ExecuteRequest {
    if language == "r" {
        // R's kernels publish nothing for a silent request, and evaluate no other expression.
        return ExecuteRequest {
            silent: false,
            ..ExecuteRequest::silent(r_kernel::look(expression, query))
        };
    }
    let code =
        if expression.is_empty() { String::new() } else { python_kernel::keep(slot, expression) };
    asking_python(code, python_kernel::look(query))
}

/// The answer to a look, from what the kernel has replied or printed.
pub fn look_answer(language: &str, heard: &str) -> Option<String> {
    if language == "r" {
        return heard.rsplit(r_kernel::ANSWER_MARK).nth(1).map(str::to_owned);
    }
    String::from_utf8(base64::engine::general_purpose::STANDARD.decode(heard).ok()?).ok()
}
