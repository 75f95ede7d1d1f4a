//! The message protocol of `runcode serve --messages`: its types, its framing, and a client.
//!
//! ```no_run
//! use runcode_messages::{Client, Command, Reply, Request};
//!
//! # async fn example(token: &str) -> Result<(), runcode_messages::Error> {
//! let mut client = Client::connect("127.0.0.1:7001", token).await?;
//! client.send(Request::Command(Command::new("make test"))).await?;
//! loop {
//!     match client.receive().await?.body {
//!         Reply::Output { data, .. } => print!("{data}"),
//!         Reply::Completion { .. } | Reply::Error { .. } => break,
//!         _ => {}
//!     }
//! }
//! # Ok(())
//! # }
//! ```

mod bounds;
mod client;
mod frame;
mod types;

pub use bounds::{OBJECT_LIMIT, TooMany, VALUE_LIMIT, abridged, check_parts};
pub use client::{Client, Error};
pub use frame::{Invalid, LINE_LIMIT, Line, Lines, Message, find_id, plain};
pub use types::{Command, ErrorCode, Id, Reply, Request, RunState, Script, Stream};
