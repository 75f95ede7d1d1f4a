//! Recognising secrets, by a variable's name or in any text. In doubt, a value counts as a secret.

mod issued;
mod mask;
mod names;
mod options;
mod patterns;
mod text;
mod values;

pub use mask::mask;
pub use names::{is_secret_name, is_secret_name_in_code};
pub use values::MASK;
