//! Guessing what a mistyped name was meant to be.

/// Longer names are not compared, as that takes quadratic time.
const MAX_NAME: usize = 64;

/// ` (did you mean "name"?)` for the known name that is nearest to `typed`, or nothing if none is near.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = typed.to_lowercase();
    let distance = |name: &str| match typed.len() {
        MAX_NAME.. => usize::MAX,
        3.. if name.starts_with(&typed) => 1,
        _ => strsim::osa_distance(&typed, &name.to_lowercase()),
    };
    let nearest = known.into_iter().map(|name| (distance(name), name)).min();
    let nearest =
        nearest.filter(|(distance, _)| *distance <= typed.len().div_ceil(4).min(typed.len() / 2));
    nearest.map_or_else(String::new, |(_, name)| format!(" (did you mean {name:?}?)"))
}
