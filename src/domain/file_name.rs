//! File names made from the names that users give to things.

/// `name` with `filler` in place of each character other than a letter, a digit, `-` and `_`.
pub fn stem(name: &str, filler: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), filler)
}

/// `stem`, with underscores appended until it is not taken.
pub fn unused(mut stem: String, is_taken: impl Fn(&str) -> bool) -> String {
    while is_taken(&stem) {
        stem.push('_');
    }
    stem
}
