//! Vimscript.

use crate::spec::{LanguageSpec, REPLACEABLE, driver, editors_binary};

#[rustfmt::skip]
pub static SPEC: LanguageSpec = LanguageSpec {
    name: "vim",
    aliases: &["vimscript", "viml"],
    extensions: &["vim"],
    run: &["nvim", "--clean", "-l", "{dir}/runcode_main.lua", "{file}", "{folder}"],
    files: &[driver!("runcode_main.lua")],
    sandboxed_env: &[("NVIM_LOG_FILE", "{dir}/nvim.log")],
    error_patterns: &[r"^{name}:(?<line>\d+): (?<message>.*)"],
    adapt: editors_binary,
    ..REPLACEABLE
};
