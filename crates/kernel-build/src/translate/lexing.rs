//! Reads the pieces of preprocessor output: its lines, its markers and its tokens.

use std::path::{Path, PathBuf};

use crate::headers::{EMULATOR_INCLUDE, is_the_emulators};

pub fn line_end(text: &str, from: usize) -> usize {
    text[from..].find('\n').map_or(text.len(), |length| from + length)
}

/// Reads ` 12 "path" 1 3`.
pub fn line_marker(directive: &str) -> Option<(u32, PathBuf, &str)> {
    let (number, rest) = directive.split_once('"')?;
    let (quoted, flags) = rest.rsplit_once('"')?;
    let (mut path, mut bytes) = (Vec::new(), quoted.bytes());
    while let Some(byte) = bytes.next() {
        path.push(match if byte == b'\\' { (true, bytes.next()?) } else { (false, byte) } {
            (true, high @ b'0'..=b'3') => (high & 7) << 6 | (bytes.next()? & 7) << 3 | bytes.next()? & 7,
            (true, b't') => b'\t',
            (_, plain) => plain,
        });
    }
    Some((number.trim().parse().ok()?, String::from_utf8_lossy(&path).into_owned().into(), flags))
}

pub fn token_len(text: &str) -> usize {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '\\';
    let run = |belongs: &dyn Fn(char) -> bool| text.find(|c| !belongs(c)).unwrap_or(text.len());
    let first = text.chars().next().unwrap_or(' ');
    if let Some((delimiter, _)) = text.strip_prefix("R\"").and_then(|rest| rest.split_once('(')) {
        let closing = format!("){delimiter}\"");
        return text.find(&closing).map_or(text.len(), |at| at + closing.len());
    }
    match first {
        '"' | '\'' => {
            let mut is_escaped = true;
            let closes = |c: char| {
                let closes = c == first && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                closes
            };
            text[..line_end(text, 0)].find(closes).map_or(line_end(text, 0), |at| at + 1)
        }
        '0'..='9' => run(&|c| is_word(c) || c == '.' || c == '\''),
        _ if is_word(first) => run(&is_word),
        _ => ["<<<", "<<", "<=", "==", "!=", "::", "->"]
            .iter()
            .find(|operator| text.starts_with(**operator))
            .map_or(first.len_utf8(), |operator| operator.len()),
    }
}

pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// What `#include` calls one of the emulator's headers. None for any other file.
pub fn shipped_name(path: &Path) -> Option<String> {
    let folder = path.ancestors().find(|folder| folder.ends_with(EMULATOR_INCLUDE) && is_the_emulators(path))?;
    Some(path.strip_prefix(folder).ok()?.display().to_string())
}
