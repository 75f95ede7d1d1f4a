//! What can go wrong.

/// Code is padded to its true line, so a wild line number must not fill the memory.
pub(crate) const MAX_LINE: u32 = 10_000_000;

/// Why a language can't be configured, found or prepared.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An entry of the `languages` option is wrong.
    #[error("{path}: {problem}")]
    Option {
        /// The option's whole path, such as `languages.zig.run`.
        path: String,
        /// What is wrong with it.
        problem: String,
    },
    /// No language has this name.
    #[error("unknown language {name:?}; add it to the `languages` option, or use one of: {known}")]
    Unknown {
        /// The name as it was asked for.
        name: String,
        /// The names that exist.
        known: String,
    },
    /// A path that has to go into a command line is not text.
    #[error("the path {0:?} is not valid UTF-8")]
    Path(std::path::PathBuf),
    /// The origin's line is past any real buffer's end.
    #[error("origin.line is {0}, and the limit is {limit}", limit = MAX_LINE)]
    Line(u32),
}
