//! Running a plan on another machine.
//!
//! A target is a command that gives a `sh` there, with three pipes. That shell is sent `far.sh`,
//! makes a private folder and names it. It is then sent an `upload`, which writes the program's files.
//! From there on its input carries short commands and the program's input (`conversation`), and its
//! outputs carry the program's, with marked messages in between (`marked`). When its input ends, for
//! whatever reason, it ends the program's processes and removes the folder.

pub(super) mod backend;
pub(super) mod connect;
pub(super) mod conversation;
mod failure;
pub(super) mod master;
mod notice;
pub(super) mod route;
pub(super) mod upload;
