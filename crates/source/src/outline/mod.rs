//! A buffer as tree-sitter parses it: its statements, and what each gives, uses and changes.
//!
//! A language's `query.scm` puts [`marks`] on nodes, and nothing here knows a language by name.
//! A [`buffer::Buffer`] is parsed once and kept. Its statements are only listed and indexed by
//! their words; the [`facts`] of one are worked out when somebody asks for them.

pub(crate) mod block;
pub(crate) mod buffer;
pub mod cursor;
mod effects;
pub(crate) mod facts;
pub mod grammar;
pub(crate) mod index;
pub mod limits;
mod marks;
mod notes;
mod parse;
mod paths;
pub mod query;
mod scopes;
pub(crate) mod surroundings;
mod walk;

pub use self::parse::sound_tree;
