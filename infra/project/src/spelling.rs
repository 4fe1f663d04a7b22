//! Guesses what a misspelt word was meant to be.

/// No key or name is longer, and comparing takes time in proportion to it.
const LONGEST: usize = 64;

pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |word: &str| word.to_lowercase().replace(['-', '_'], "");
    let word = Some(plain(word)).filter(|word| word.len() <= LONGEST)?;
    let distances = known.into_iter().map(|known| (strsim::osa_distance(&word, &plain(known)), known));
    let near = distances.filter(|(distance, _)| *distance <= (word.len() / 4).clamp(1, 2));
    near.min().map(|(_, known)| known)
}
