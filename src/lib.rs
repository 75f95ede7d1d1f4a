//! The native module of runcode.nvim.
