//! The functions that help to choose code in a buffer.

use runcode_engine::{Refusal, documents, limits};
use runcode_lua::convert::Serialized;
use runcode_lua::exports::Exports;
use serde_json::json;

pub fn add(exports: &Exports) -> mlua::Result<()> {
    exports.add("text_limit", |_, _, ()| Ok(limits::TEXT))?;
    exports.add("is_text", |_, _, text: mlua::String| {
        let bytes = text.as_bytes();
        Ok(!bytes.contains(&0) && std::str::from_utf8(&bytes).is_ok())
    })?;
    exports.add("fences", |_, _, text: mlua::String| {
        let text = text.to_string_lossy();
        Ok(Serialized(documents::fences(&text.split('\n').collect::<Vec<_>>())))
    })?;
    // Takes a fence with its markers, and gives its code.
    exports.add("fence_code", |_, state, (text, language): (mlua::String, Option<String>)| {
        let text = text.to_string_lossy();
        let lines: Vec<_> = text.split('\n').collect();
        Ok(state.engine.with_languages(|all| {
            let language = language.and_then(|name| all.resolve(Some(&name), "").ok());
            Some(documents::code(documents::fences(&lines).first()?, language, &lines))
        }))
    })?;
    exports.add("cells", |_, state, (text, language): (mlua::String, Option<String>)| {
        Ok(Serialized(state.engine.with_languages(|all| {
            let language = language.and_then(|name| all.resolve(Some(&name), "").ok());
            documents::cells(language, &text.to_string_lossy())
        })))
    })?;
    exports.add("locate", |_, state, (language, text, line, column)| {
        let (number, answer) = state.answer_later();
        state.engine.locate(language, text, (line, column), move |found| {
            let found = match found {
                Ok(located) => json!(located),
                Err(refusal) => json!({
                    "problem": refusal.to_string(),
                    "no_grammar": matches!(refusal, Refusal::NoGrammar(_)),
                    "unparsed": matches!(refusal, Refusal::Unparsed(_)),
                }),
            };
            answer.send(Serialized(found));
        });
        Ok(number)
    })
}
