//! Runs code and commands behind one approval gate.
