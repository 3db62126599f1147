//! Reads names out of source text.

pub fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether the code, comments aside, names this type or its `make_` function.
pub fn mentions(text: &str, name: &str) -> bool {
    let code = text.lines().map(|line| line.split("//").next().unwrap_or(line));
    !name.is_empty()
        && code.flat_map(|line| line.split(|c| !is_word(c))).any(|word| word.trim_start_matches("make_") == name)
}
