//! Languages as data, and the work that turns a fragment into a program.
