//! The native module of runcode.nvim: the engine, as functions for `lua/runcode`.
//!
//! nvim-oxi gives only the entry point, the Lua state and a way to wake the main loop. Its `api`
//! is tied to one Neovim's ABI and is not used. Functions are made by mlua, which turns a wrong
//! argument or a panic into a Lua error.

mod convert;
mod environment;
mod exports;
mod mailbox;
mod source;
mod state;
mod undo;

/// Leaves the function `open` in `package.loaded.runcode_native`.
#[nvim_oxi::plugin]
fn runcode_native() {
    // The default hook would write over the editor's screen. A panic on this thread becomes a Lua
    // error, and one in a run becomes its result.
    std::panic::set_hook(Box::new(|_| {}));
    let lua = nvim_oxi::mlua::lua();
    let publish = || {
        let loaded: mlua::Table = lua.named_registry_value("_LOADED")?;
        loaded.set("runcode_native", lua.create_function(exports::open)?)
    };
    // The loader notices that it is missing.
    let _: mlua::Result<()> = publish();
}
