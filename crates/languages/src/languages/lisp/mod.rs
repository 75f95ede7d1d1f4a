//! Clojure, Racket, Scheme and Common Lisp, which are all read as lists.

pub mod clojure;
pub mod common;
mod forms;
pub mod racket;
pub mod scheme;
