//! Reads names out of source text.

use module::{Description, Location};

pub fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether the code, comments aside, has this word, or a type's `make_` function.
pub fn mentions(text: &str, name: &str) -> bool {
    let code = text.lines().map(code);
    !name.is_empty()
        && code.flat_map(|line| line.split(|c| !is_word(c))).any(|word| word.trim_start_matches("make_") == name)
}

/// A line without its comment.
pub fn code(line: &str) -> &str {
    line.split("//").next().unwrap_or(line).trim()
}

/// The reason given by `// emulator: allow(race) ...` at the end of this line, or in the comment just above it.
pub fn allowance(description: &Description, at: Location) -> Option<&str> {
    let above = (1..at.line).rev().map(|line| description.line_text(Location { line, ..at }));
    let comments_above = above.take_while(|line| line.trim_start().starts_with("//"));
    [description.line_text(at)].into_iter().chain(comments_above).find_map(|line| {
        let comment = line.split_once("//").or(line.split_once("/*"))?.1;
        let reason = ["emulator", ":", "allow", "(", "race", ")"].into_iter().try_fold(comment, |rest, word| {
            rest.trim_start().split_at_checked(word.len()).filter(|it| it.0.eq_ignore_ascii_case(word)).map(|it| it.1)
        })?;
        Some(reason.trim_start_matches([':', '-', ' ']).trim_end().trim_end_matches("*/").trim_end())
    })
}
