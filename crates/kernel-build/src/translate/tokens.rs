//! The tokens of the user's own files within preprocessor output, and edits to them.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use module::Location;

/// The limit of both g++ and clang is lower; this one keeps our own recursion off the end of the stack.
const DEEPEST_NESTING: usize = 256;
/// A longer line is a macro's expansion, whose columns are not the user's anyway.
const WIDEST_LINE: usize = 256;

struct Token {
    span: Range<usize>,
    location: Location,
    /// For a bracket, the index of its partner. For anything else, its own.
    partner: usize,
    before: String,
    replacement: Option<String>,
    after: String,
}

pub struct Tokens<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    pub files: Vec<PathBuf>,
}

impl<'a> Tokens<'a> {
    pub fn read(text: &'a str, source: &Path) -> Result<Tokens<'a>> {
        let mut this = Tokens { text, tokens: Vec::new(), files: vec![source.to_owned()] };
        let (mut file, mut line, mut at) = (None, 1, 0);
        while at < text.len() {
            let end = line_end(text, at);
            if let Some(directive) = text[at..end].trim_start().strip_prefix('#') {
                if let Some((number, path, flags)) = line_marker(directive) {
                    (file, line, at) = (this.user_file(path, flags), number, end + 1);
                    continue;
                }
            } else if let Some(file) = file {
                let next = this.read_line(at, Location { file, line });
                line += text[at..next].matches('\n').count() as u32 + 1;
                at = next + 1;
                continue;
            }
            (line, at) = (line + 1, end + 1);
        }
        this.pair_brackets()?;
        Ok(this)
    }

    /// Flag 1 enters a file, and flag 3 says that it is a system header.
    fn user_file(&mut self, path: PathBuf, flags: &str) -> Option<usize> {
        let is_ours = crate::headers::is_the_emulators(&path);
        let is_new = flags.trim() == "1" && !is_ours && !self.files.contains(&path) && path.is_file();
        if is_new {
            self.files.push(path.clone());
        }
        self.files.iter().position(|file| *file == path)
    }

    /// Returns where the line ends, which a raw string may put several lines on.
    fn read_line(&mut self, mut at: usize, location: Location) -> usize {
        loop {
            let rest = self.text[at..].trim_start_matches([' ', '\t', '\r', '\x0c']);
            at = self.text.len() - rest.len();
            if rest.is_empty() || rest.starts_with('\n') {
                return at;
            }
            let (span, partner) = (at..at + token_len(rest), self.tokens.len());
            at = span.end;
            let (before, after) = Default::default();
            self.tokens.push(Token { span, location, partner, before, replacement: None, after });
        }
    }

    fn pair_brackets(&mut self) -> Result<()> {
        let mut open: Vec<usize> = Vec::new();
        for index in 0..self.len() {
            match (open.last().map(|&last| self.at(last)), self.at(index)) {
                (_, "(" | "[" | "{") if open.len() == DEEPEST_NESTING => {
                    bail!("{}: error: brackets nest more than {DEEPEST_NESTING} deep", self.place(index))
                }
                (_, "(" | "[" | "{") => open.push(index),
                (Some("("), ")") | (Some("["), "]") | (Some("{"), "}") => {
                    let start = open.pop().unwrap_or(index);
                    (self.tokens[start].partner, self.tokens[index].partner) = (index, start);
                }
                (Some("{") | None, stray @ (")" | "]" | "}")) => {
                    bail!("{}: error: this `{stray}` closes nothing", self.place(index))
                }
                (Some(_), ")" | "]" | "}") => break,
                _ => {}
            }
        }
        match open.last() {
            Some(&index) => bail!("{}: error: this `{}` is never closed", self.place(index), self.at(index)),
            None => Ok(()),
        }
    }

    fn place(&self, index: usize) -> String {
        let Location { file, line } = self.location(index);
        format!("{}:{line}", self.files[file].display())
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// The token as written. Empty past either end.
    pub fn at(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| &self.text[token.span.clone()])
    }

    pub fn previous(&self, index: usize) -> &'a str {
        self.at(index.wrapping_sub(1))
    }

    pub fn is_word(&self, index: usize) -> bool {
        self.at(index).starts_with(|c: char| c.is_alphabetic() || c == '_')
    }

    pub fn location(&self, index: usize) -> Location {
        self.tokens.get(index).or(self.tokens.last()).map(|token| token.location).unwrap_or_default()
    }

    pub fn partner(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(index, |token| token.partner)
    }

    /// The indices in `range` that no bracket within it encloses. An opening bracket stands for its whole group.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let next = |&index: &usize| Some(self.partner(index).max(index) + 1);
        std::iter::successors(Some(range.start), next).take_while(move |&index| index < range.end)
    }

    /// As [`Self::outermost`], and outside `<...>` too. Only for declarations, where `<` is no comparison.
    pub fn outside_templates(&self, range: Range<usize>) -> Vec<usize> {
        let (mut depth, mut in_initializer) = (0, false);
        let keep = |&index: &usize| {
            match self.at(index) {
                "=" | "operator" if depth == 0 => in_initializer = true,
                "," if depth == 0 => in_initializer = false,
                "<" if !in_initializer && self.is_word(index.wrapping_sub(1)) => depth += 1,
                ">" if depth > 0 => {
                    depth -= 1;
                    return false;
                }
                _ => {}
            }
            depth == 0
        };
        self.outermost(range).filter(keep).collect()
    }

    pub fn contains(&self, range: Range<usize>, word: &str) -> bool {
        range.into_iter().any(|index| self.at(index) == word)
    }

    pub fn spelling(&self, range: Range<usize>) -> String {
        let joined =
            |index: usize| if self.tokens[index - 1].span.end == self.tokens[index].span.start { "" } else { " " };
        range.map(|index| format!("{}{}", joined(index), self.at(index))).collect()
    }

    pub fn replace(&mut self, index: usize, text: impl Into<String>) {
        if let Some(token) = self.tokens.get_mut(index) {
            token.replacement = Some(text.into());
        }
    }

    pub fn remove(&mut self, range: Range<usize>) {
        for index in range {
            self.replace(index, " ");
        }
    }

    pub fn insert_before(&mut self, index: usize, text: &str) {
        if let Some(token) = self.tokens.get_mut(index) {
            token.before += text;
        }
    }

    pub fn insert_after(&mut self, index: usize, text: &str) {
        if let Some(token) = self.tokens.get_mut(index) {
            token.after += text;
        }
    }

    pub fn render(&self) -> String {
        let (mut rendered, mut copied) = (String::with_capacity(self.text.len()), 0);
        let mut is_shifted = false;
        for token in &self.tokens {
            let spelling = token.replacement.as_deref().unwrap_or(&self.text[token.span.clone()]);
            rendered.extend([&self.text[copied..token.span.start], &token.before]);
            if is_shifted || !token.before.is_empty() {
                rendered += &self.return_to(token);
            }
            rendered.extend([spelling, &token.after]);
            (copied, is_shifted) = (token.span.end, token.replacement.is_some() || !token.after.is_empty());
        }
        rendered += &self.text[copied..];
        // Hints for nvcc mean nothing here, and their macros were left unexpanded.
        let is_hint = |line: &str| ["#pragma unroll", "#pragma nv"].iter().any(|it| line.trim_start().starts_with(it));
        rendered.split('\n').map(|line| if is_hint(line) { "" } else { line }).collect::<Vec<_>>().join("\n")
    }

    /// What puts a token back in its own column after an edit, so that a compiler's caret points at it.
    fn return_to(&self, token: &Token) -> String {
        let mut before = self.text.as_bytes()[..token.span.start].iter().rev().take(WIDEST_LINE);
        let column = before.position(|&byte| byte == b'\n');
        column.map(|column| format!("\n# {}\n{:column$}", token.location.line, "")).unwrap_or_default()
    }
}

fn line_end(text: &str, from: usize) -> usize {
    text[from..].find('\n').map_or(text.len(), |length| from + length)
}

/// Reads ` 12 "path" 1 3`.
fn line_marker(directive: &str) -> Option<(u32, PathBuf, &str)> {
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

fn token_len(text: &str) -> usize {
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
