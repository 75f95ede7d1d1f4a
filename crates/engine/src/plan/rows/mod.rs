//! What a prompt or a dry run shows of a plan.
//!
//! [`describe`] makes all of the text, with hidden characters spelled out. The editor and the
//! terminal only draw it. To add a row, add it in `facts.rs`.

mod describe;
mod description;
mod facts;
mod hidden;
mod margins;
mod subject;
#[cfg(test)]
mod tests;
mod words;

pub use self::describe::{describe, describe_with};
pub use self::description::{Description, FrontEnd, Margin, Position, Row, Tone};
pub use self::hidden::{character_table, reveal};
pub use self::subject::{LongTexts, Subject};
pub(crate) use self::words::command_line;
