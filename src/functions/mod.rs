//! The functions that Lua calls. `lua/runcode/native.lua` has their types.

mod engine;
mod permissions;
mod plan;
mod sessions;
mod source;
mod tools;
mod undo;
mod watch;

use runcode_lua::exports::Exports;

pub fn add_all(exports: &Exports) -> mlua::Result<()> {
    runcode_lua::functions::add_all(exports)?;
    engine::add(exports)?;
    permissions::add(exports)?;
    plan::add(exports)?;
    tools::add(exports)?;
    sessions::add(exports)?;
    source::add(exports)?;
    watch::add(exports)?;
    undo::add(exports)
}
