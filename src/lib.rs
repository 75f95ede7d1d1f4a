//! The native module of runcode.nvim: the engine, as functions for `lua/runcode`.
//!
//! It calls nothing of the editor's but Lua's C API, so one build serves every Neovim. Functions
//! are made by mlua, which turns a wrong argument or a panic into a Lua error.

mod convert;
mod environment;
mod exports;
mod mailbox;
mod source;
mod state;
mod undo;
mod wake;

/// Gives the function `open`.
#[mlua::lua_module]
fn runcode_native(lua: &mlua::Lua) -> mlua::Result<mlua::Function> {
    // The default hook would write over the editor's screen. A panic on this thread becomes a Lua
    // error, and one in a run becomes its result.
    std::panic::set_hook(Box::new(|_| {}));
    lua.create_function(exports::open)
}
