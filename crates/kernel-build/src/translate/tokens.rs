//! The tokens of the user's own files within preprocessor output, and edits to them.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use module::Location;

use super::lexing::{line_end, line_marker, shipped_name, token_len, words};

/// The limit of both g++ and clang is lower; this one keeps our own recursion off the end of the stack.
const DEEPEST_NESTING: usize = 256;
/// A longer line is a macro's expansion, whose columns are not the user's anyway.
const WIDEST_LINE: usize = 256;
/// Each applies to the statement after it, and must go when that does.
const STATEMENT_PRAGMAS: [&str; 4] = ["#pragma omp", "#pragma GCC unroll", "#pragma GCC ivdep", "#pragma clang loop"];

struct Token {
    span: Range<usize>,
    location: Location,
    /// For a bracket, the index of its partner. For anything else, its own.
    partner: usize,
    before: String,
    replacement: Option<String>,
    after: String,
    /// Left out, whatever later edits say.
    is_discarded: bool,
}

pub struct Tokens<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    pub files: Vec<PathBuf>,
    /// Each of the emulator's headers that a user's file includes, and the token that comes next.
    pub shipped_includes: Vec<(String, usize)>,
    /// The lines of all other files, and whether each is from one of the emulator's headers.
    library: Vec<(&'a str, bool)>,
}

impl<'a> Tokens<'a> {
    pub fn read(text: &'a str, source: &Path) -> Result<Tokens<'a>> {
        let (tokens, shipped_includes, library) = Default::default();
        let mut this = Tokens { text, tokens, files: vec![source.to_owned()], shipped_includes, library };
        let (mut file, mut is_shipped, mut line, mut at) = (None, false, 1, 0);
        while at < text.len() {
            let end = line_end(text, at);
            if let Some(directive) = text[at..end].trim_start().strip_prefix('#') {
                if let Some((number, path, flags)) = line_marker(directive) {
                    let shipped = shipped_name(&path);
                    // The runtime API is for the host alone.
                    is_shipped = shipped.as_ref().is_some_and(|name| !name.starts_with("cuda100_api"));
                    let is_ours = shipped.is_some();
                    let included = shipped.filter(|_| file.is_some() && flags.trim().starts_with('1'));
                    this.shipped_includes.extend(included.map(|name| (name, this.tokens.len())));
                    (file, line, at) = (if is_ours { None } else { this.user_file(path, flags) }, number, end + 1);
                    continue;
                }
            } else if let Some(file) = file {
                let next = this.read_line(at, Location { file, line });
                line += text[at..next].matches('\n').count() as u32 + 1;
                at = next + 1;
                continue;
            } else {
                this.library.push((&text[at..end], is_shipped));
            }
            (line, at) = (line + 1, end + 1);
        }
        this.pair_brackets()?;
        Ok(this)
    }

    /// Flag 1 enters a file, and flag 3 says that it is a system header.
    fn user_file(&mut self, path: PathBuf, flags: &str) -> Option<usize> {
        let is_new = flags.trim() == "1" && !self.files.contains(&path) && path.is_file();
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
            self.tokens.push(Token { span, location, partner, before, replacement: None, after, is_discarded: false });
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

    /// Such as `add.cu:12`.
    pub fn place(&self, index: usize) -> String {
        let Location { file, line } = self.location(index);
        format!("{}:{line}", self.files[file].display())
    }

    /// The words of every header that is not the user's.
    pub fn library_words(&self) -> impl Iterator<Item = &'a str> {
        self.library.iter().flat_map(|&(line, _)| words(line))
    }

    /// The functions that the emulator's own headers declare or call.
    pub fn shipped_functions(&self) -> impl Iterator<Item = &'a str> {
        let lines = self.library.iter().filter(|(_, is_shipped)| *is_shipped);
        let leads = lines.flat_map(|&(line, _)| line.rsplit('(').skip(1));
        leads.filter_map(|lead| words(lead).last().filter(|word| lead.ends_with(word)))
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

    /// As [`Self::remove`], along with all that is or will be inserted there.
    pub fn discard(&mut self, range: Range<usize>) {
        self.tokens[range].iter_mut().for_each(|token| token.is_discarded = true);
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
            if token.is_discarded {
                rendered += &blank_lines(&self.text[copied..token.span.start], &STATEMENT_PRAGMAS);
                rendered.extend(self.text[token.span.clone()].matches('\n'));
                (copied, is_shifted) = (token.span.end, true);
                continue;
            }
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
        blank_lines(&rendered, &["#pragma unroll", "#pragma nv"])
    }

    /// What puts a token back in its own column after an edit, so that a compiler's caret points at it.
    fn return_to(&self, token: &Token) -> String {
        let mut before = self.text.as_bytes()[..token.span.start].iter().rev().take(WIDEST_LINE);
        let column = before.position(|&byte| byte == b'\n');
        column.map(|column| format!("\n# {}\n{:column$}", token.location.line, "")).unwrap_or_default()
    }
}

fn blank_lines(text: &str, starts: &[&str]) -> String {
    let is_blanked = |line: &str| starts.iter().any(|start| line.trim_start().starts_with(start));
    text.split('\n').map(|line| if is_blanked(line) { "" } else { line }).collect::<Vec<_>>().join("\n")
}
