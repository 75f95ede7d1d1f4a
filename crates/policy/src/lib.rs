//! Allow, deny and danger rules for shell text.
