//! The functions that help to choose code in a buffer.

use mlua::Lua;
use runcode_engine::{Refusal, limits};
use serde_json::json;

use crate::convert::to_lua;
use crate::exports::Exports;
use crate::mailbox::Message;

pub fn functions(exports: &Exports) -> mlua::Result<()> {
    exports.add("text_limit", |_, _, ()| Ok(limits::TEXT))?;
    exports.add("is_text", |_, _, text: mlua::String| {
        let bytes = text.as_bytes();
        Ok(!bytes.contains(&0) && std::str::from_utf8(&bytes).is_ok())
    })?;
    exports.add("locate", |_, state, (language, text, line, column)| {
        let (number, mailbox) = (state.next_call(), state.mailbox.clone());
        state.engine.locate(language, text, (line, column), move |found| {
            let found = match found {
                Ok(located) => json!(located),
                Err(refusal) => json!({
                    "problem": refusal.to_string(),
                    "no_grammar": matches!(refusal, Refusal::NoGrammar(_)),
                    "unparsed": matches!(refusal, Refusal::Unparsed(_)),
                }),
            };
            let make = move |lua: &Lua| lua.create_sequence_from([to_lua(lua, &found)?]);
            mailbox.post(Message::Answer(number, Box::new(make)));
        });
        Ok(number)
    })
}
