//! Reading a run's output. Each function gives the next portion in one form, and whether more is
//! waiting.

use mlua::Value;

use crate::convert::to_lua;
use crate::exports::Exports;

/// The most output in one call, which keeps the editor's work on it short.
const TEXT_PORTION: usize = 128 << 10;
const TERMINAL_PORTION: usize = 32 << 10;

pub fn add(exports: &Exports) -> mlua::Result<()> {
    exports.add("text", |lua, state, id: u64| {
        let read = state.read(id, |readers| {
            let (feed, reader) = readers.text.as_mut()?;
            let taken = feed.take(TEXT_PORTION);
            Some((reader.read(&taken), taken.more))
        });
        let (pieces, more) = read.unwrap_or_default();
        Ok((to_lua(lua, &pieces)?, more))
    })?;
    exports.add("bytes", |lua, state, id: u64| {
        let taken = state.read(id, |readers| Some(readers.bytes.as_ref()?.take(TERMINAL_PORTION)));
        let taken = taken.unwrap_or_default();
        let bytes: Vec<u8> = taken.chunks.into_iter().flat_map(|chunk| chunk.bytes).collect();
        Ok((lua.create_string(bytes)?, taken.more))
    })?;
    exports.add("raw", |lua, state, id: u64| {
        let taken = state.read(id, |readers| Some(readers.raw.as_ref()?.take(TEXT_PORTION)));
        let taken = taken.unwrap_or_default();
        let pieces = lua.create_table()?;
        for chunk in taken.chunks {
            pieces.push([
                to_lua(lua, &chunk.stream)?,
                Value::String(lua.create_string(chunk.bytes)?),
            ])?;
        }
        Ok((pieces, taken.more))
    })?;
    exports.add("frame", |lua, state, id: u64| {
        let frame = state.read(id, |readers| {
            let (feed, reader) = readers.frames.as_mut()?;
            Some((reader.read(feed)?, (reader.replaces_earlier(), reader.take_styled_parts())))
        });
        let (frame, about) = frame.unzip();
        let (replaces, parts) = about.unzip();
        let more = frame.as_ref().is_some_and(|frame| frame.more);
        Ok((to_lua(lua, &frame)?, more, replaces, to_lua(lua, &parts)?))
    })
}
