//! The sandbox's own caches for package managers and compilers, which last from run to run.
//!
//! The person runs what is in their own caches, so those stay read-only. Each project has a folder:
//!
//! ```text
//! tools/            writable under this path; a variable leads each tool to its part
//! cargo-registry/   on Linux, shown in place of ~/.cargo/registry
//! cargo-git/        likewise for ~/.cargo/git
//! ```
//!
//! Cargo builds a dependency again when its path changes. So its folders keep their paths where
//! they can, and the person and the sandbox can take turns in one `target`.

mod cargo;
mod folder;
mod go;
mod seed;

use std::ffi::OsStr;

pub use self::folder::Caches;
use self::folder::{Variables, is_writable};
use crate::error::Error;
use crate::layout::Layout;
use crate::paths;

/// The variable that moves a tool's cache, and where that is by default, in the home folder.
const TOOLS: [(&str, &str); 13] = [
    ("BUN_INSTALL_CACHE_DIR", ".bun/install/cache"),
    ("CCACHE_DIR", ".cache/ccache"),
    ("COMPOSER_CACHE_DIR", ".cache/composer"),
    ("DENO_DIR", ".cache/deno"),
    ("GOCACHE", ".cache/go-build"),
    ("GOLANGCI_LINT_CACHE", ".cache/golangci-lint"),
    ("PDM_CACHE_DIR", ".cache/pdm"),
    ("PIP_CACHE_DIR", ".cache/pip"),
    ("PIXI_CACHE_DIR", ".cache/rattler"),
    ("UV_CACHE_DIR", ".cache/uv"),
    ("YARN_GLOBAL_FOLDER", ".yarn/berry"),
    ("ZIG_GLOBAL_CACHE_DIR", ".cache/zig"),
    ("npm_config_cache", ".npm"),
];

impl Caches<'_> {
    /// Makes the caches writable, and gives the variables that lead the tools to them.
    pub fn open(&self, layout: &mut Layout) -> Result<Variables, Error> {
        let tools = match self.folder {
            Some(_) => self.make("tools")?,
            None => self.temporary.to_owned(),
        };
        let mut variables = Variables::new();
        for (name, default) in TOOLS {
            let own = paths::variable(self.env, name).or_else(|| self.in_home(default));
            if !own.is_some_and(|own| is_writable(&own, layout)) {
                let mut parts = default.split(['/', '.']);
                let tool = parts.find(|part| !["", "cache"].contains(part)).unwrap_or(name);
                variables.push((name, tools.join(tool).into()));
            }
        }
        // npm reads either spelling, and takes whichever it sees last.
        let npm = variables.iter().find(|(name, _)| *name == "npm_config_cache").cloned();
        if self.env.contains_key(OsStr::new("NPM_CONFIG_CACHE")) {
            variables.extend(npm.map(|(_, folder)| ("NPM_CONFIG_CACHE", folder)));
        }
        // A hard link can't cross mounts, and uv would warn of that at each install.
        variables.push(("UV_LINK_MODE", "copy".into()));
        // Downloads that would be gone after the run are of less use than the person's, read-only.
        if self.folder.is_some() {
            layout.allow_writing(tools.clone());
            variables.extend(go::open(self, &tools, layout));
            variables.extend(cargo::open(self, &tools, layout)?);
        }
        Ok(variables)
    }
}
