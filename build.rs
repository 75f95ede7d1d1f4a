//! Link flags for a library that Neovim loads.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        // Lua's functions come from the editor.
        Ok("macos") => println!("cargo::rustc-cdylib-link-arg=-Wl,-undefined,dynamic_lookup"),
        // mlua imports them from lua51.dll.
        Ok("windows") => {}
        // The engine's thread may still run when Lua unloads its libraries.
        _ => println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete"),
    }
}
