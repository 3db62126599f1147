//! Tells what a word refers to, by its name alone: something local, one of the file's declarations, or a header's.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::{
    outline::{Declaration, Kind},
    tokens::Tokens,
};

/// A word after one of these is being used. After any other word, it is being declared.
const BEFORE_A_USE: [&str; 19] = [
    "and",
    "case",
    "class",
    "const",
    "constexpr",
    "delete",
    "do",
    "else",
    "enum",
    "inline",
    "new",
    "not",
    "or",
    "return",
    "sizeof",
    "static",
    "struct",
    "throw",
    "volatile",
];

pub struct Names<'a> {
    pub tokens: &'a Tokens<'a>,
    pub outline: &'a [Declaration],
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Names<'a> {
    pub fn new(tokens: &'a Tokens<'a>, outline: &'a [Declaration]) -> Names<'a> {
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        for (position, declaration) in outline.iter().enumerate() {
            for &name in &declaration.names {
                by_name.entry(tokens.at(name)).or_default().push(position);
            }
        }
        Names { tokens, outline, by_name }
    }

    /// The declarations of `name`, in any namespace or class.
    pub fn declarations(&self, name: &str) -> impl Iterator<Item = &'a Declaration> + Clone {
        self.by_name.get(name).into_iter().flatten().map(|&position| &self.outline[position])
    }

    pub fn is_declared(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// The name of the class that a declaration belongs to, whether it is written inside that class or not.
    pub fn owner(&self, declaration: &Declaration) -> Option<&'a str> {
        let is_class = |name: &&str| self.declarations(name).any(|it| it.kind == Kind::Class);
        let inside = declaration.class.map(|class| self.outline[class].name(self.tokens));
        inside.or(declaration.qualifier.map(|index| self.tokens.at(index)).filter(is_class))
    }

    /// The words in `range`, a part of `declaration`, that are neither its own variables nor follow `.` or `->`.
    ///
    /// A local name hides another up to the declaration's end, so that doubt never counts as a use.
    pub fn uses(&self, declaration: &Declaration, range: Range<usize>) -> Vec<usize> {
        let tokens = self.tokens;
        let classes = std::iter::successors(declaration.class, |&class| self.outline[class].class);
        let class_heads = classes.flat_map(|class| self.outline[class].head.clone());
        let is_template_parameter =
            |&index: &usize| tokens.is_word(index.wrapping_sub(1)) && matches!(tokens.at(index + 1), "," | ">" | "=");
        let heads = class_heads.chain(declaration.head.clone()).filter(is_template_parameter);
        let types: HashSet<&str> = heads.map(|index| tokens.at(index)).collect();

        let is_signature = |index: usize| declaration.is_function() && declaration.head.contains(&index);
        let (mut locals, mut uses) = (HashSet::new(), Vec::new());
        // For each open bracket: whether its statement declares variables, so that a comma brings another.
        let mut is_declaring = vec![false];
        for index in declaration.range.start..range.end {
            let (word, depth) = (tokens.at(index), is_declaring.len() - 1);
            match word {
                "[" if self.before_pointers(index) == "auto" => is_declaring.push(true),
                "(" | "[" | "{" => is_declaring.push(false),
                ")" | "]" | "}" if depth > 0 => is_declaring.truncate(depth),
                ";" => is_declaring[depth] = false,
                _ if !tokens.is_word(index) || matches!(tokens.previous(index), "." | "->") => {}
                _ if tokens.previous(index) == "typename" && types.contains(word) => {}
                _ if self
                    .declares(index, is_declaring[depth], |it| !is_signature(it) && self.is_value(it, &locals)) =>
                {
                    is_declaring[depth] = true;
                    locals.insert(word);
                }
                _ if tokens.previous(index) != "::" && (locals.contains(word) || types.contains(word)) => {}
                _ => uses.extend(Some(index).filter(|index| range.contains(index))),
            }
        }
        uses
    }

    /// After a value, `* x` multiplies and `> x` compares. After a type, they declare `x`.
    fn is_value(&self, index: usize, locals: &HashSet<&str>) -> bool {
        let word = self.tokens.at(index);
        let is_variable = self.declarations(word).any(|it| it.kind == Kind::Variable) || word == "warpSize";
        is_variable || locals.contains(word) || matches!(self.tokens.previous(index), "." | "->")
    }

    fn declares(&self, name: usize, is_in_list: bool, is_value: impl Fn(usize) -> bool) -> bool {
        let (tokens, next) = (self.tokens, self.tokens.at(name + 1));
        let Some(before) = self.skip_pointers(name) else { return false };
        let ends_declarator =
            matches!(next, "=" | ";" | "," | ")" | "[" | "]" | "(" | "{" | ":" | ">" | "__attribute__");
        match tokens.at(before) {
            _ if !ends_declarator => false,
            "," | "[" => is_in_list,
            // A label.
            ";" | "{" | "}" => next == ":",
            // `float (*rows)[16]`
            "(" => before + 1 < name && next == ")" && matches!(tokens.at(name + 2), "[" | "("),
            ">" => next == "=" || !matches!(tokens.previous(before), ")" | "]") && !is_value(before.wrapping_sub(1)),
            word => {
                tokens.is_word(before) && !BEFORE_A_USE.contains(&word) && (before + 1 == name || !is_value(before))
            }
        }
    }

    /// The token before `name` and any `*`, `&` and qualifiers that lead it.
    fn skip_pointers(&self, name: usize) -> Option<usize> {
        let leads = |index: usize| matches!(self.tokens.at(index), "*" | "&" | "const" | "__restrict__" | "__restrict");
        (0..name).rev().find(|&index| !leads(index))
    }

    fn before_pointers(&self, name: usize) -> &'a str {
        self.skip_pointers(name).map_or("", |index| self.tokens.at(index))
    }
}
