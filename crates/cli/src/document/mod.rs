//! `runcode run FILE.md`: a document's fences, run one by one behind one prompt.

mod cells;
mod check;

pub use self::cells::{Cell, cells};
pub use self::check::{difference, unprinted_value};
