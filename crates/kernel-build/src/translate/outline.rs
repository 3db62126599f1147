//! Finds each declaration outside a function: where it begins and ends, what it names, and where it may run.

use std::ops::Range;

use super::{tokens::Tokens, variables::declared_names};

/// Words whose parentheses are not a parameter list.
const ATTRIBUTES: [&str; 8] = [
    "__attribute__",
    "__cluster_dims__",
    "__launch_bounds__",
    "alignas",
    "decltype",
    "noexcept",
    "sizeof",
    "static_assert",
];
const DEVICE_SPACES: [&str; 4] = ["__device__", "__constant__", "__shared__", "__managed__"];

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Host,
    /// `__host__ __device__`
    Both,
    Device,
    Kernel,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Where its parameter list opens. A prototype has no body.
    Function {
        parameters: usize,
        has_body: bool,
    },
    Class,
    Variable,
    /// `using namespace`, or a namespace's alias.
    Directive,
    /// An alias, an enumeration, an assertion, or a macro that no header defined.
    Other,
}

pub struct Declaration {
    /// Through its last `;` or `}`.
    pub range: Range<usize>,
    /// Up to the body of a function or a class, or else to the `;`.
    pub head: Range<usize>,
    pub kind: Kind,
    pub side: Side,
    /// An operator goes by the word `operator`.
    pub names: Vec<usize>,
    /// Such as `outer::inner::`.
    pub namespace: String,
    /// The class that it lies in, as an index into the outline.
    pub class: Option<usize>,
    /// `Span`, in `float Span::at(int i)`.
    pub qualifier: Option<usize>,
}

impl Declaration {
    pub fn is_function(&self) -> bool {
        matches!(self.kind, Kind::Function { .. })
    }

    /// Whether `word` is in the head, outside brackets and before any value.
    pub fn says(&self, tokens: &Tokens<'_>, word: &str) -> bool {
        let words = tokens.outside_templates(self.head.clone()).into_iter().map(|index| tokens.at(index));
        words.take_while(|&it| it != "=").any(|it| it == word)
    }

    pub fn name<'a>(&self, tokens: &Tokens<'a>) -> &'a str {
        self.names.first().map_or("", |&index| tokens.at(index))
    }
}

/// In the file's order. A class comes before its members.
pub fn read(tokens: &Tokens<'_>) -> Vec<Declaration> {
    let mut reader = Reader { tokens, found: Vec::new() };
    reader.scope(0..tokens.len(), "", None);
    reader.found
}

struct Reader<'a> {
    tokens: &'a Tokens<'a>,
    found: Vec<Declaration>,
}

impl Reader<'_> {
    fn scope(&mut self, range: Range<usize>, namespace: &str, class: Option<usize>) {
        let mut start = range.start;
        while start < range.end {
            start = match (self.tokens.at(start), self.tokens.at(start + 1)) {
                (";", _) => start + 1,
                ("public" | "protected" | "private", ":") => start + 2,
                _ => self.declaration(start..range.end, namespace, class),
            };
        }
    }

    /// Reads the declaration at the start of `rest`, and returns its end.
    fn declaration(&mut self, rest: Range<usize>, namespace: &str, class: Option<usize>) -> usize {
        let (tokens, start) = (self.tokens, rest.start);
        let blank = |range: Range<usize>, head_end: usize| Declaration {
            range,
            head: start..head_end,
            kind: Kind::Other,
            side: Side::Host,
            names: Vec::new(),
            namespace: namespace.to_owned(),
            class,
            qualifier: None,
        };
        if let Some(end) = undefined_macro_end(tokens, start).filter(|_| class.is_none()) {
            self.found.push(blank(start..end, end));
            return end;
        }
        let (mut members, mut head_end, mut end) = (None, rest.end, rest.end);
        for at in tokens.outermost(rest).filter(|&at| matches!(tokens.at(at), ";" | "{")) {
            let close = tokens.partner(at);
            match if close == at { Opens::Body } else { opened_by(tokens, start..at) } {
                Opens::Namespace(name) => {
                    self.scope(at + 1..close, &format!("{namespace}{name}"), class);
                    return close + 1;
                }
                Opens::Members => members = members.or(Some(at)),
                Opens::Value => {}
                Opens::Body => {
                    (head_end, end) = (at, close + 1);
                    break;
                }
            }
        }
        let mut declaration = blank(start..end, members.unwrap_or(head_end));
        classify(tokens, &mut declaration, members.is_some());
        self.found.push(declaration);
        if let Some(open) = members {
            self.scope(open + 1..tokens.partner(open), namespace, Some(self.found.len() - 1));
        }
        end
    }
}

/// A macro of an absent header may stand for whole declarations, and then no `;` parts it from the next.
fn undefined_macro_end(tokens: &Tokens<'_>, start: usize) -> Option<usize> {
    let is_call = tokens.at(start + 1) == "(";
    let end = if is_call { tokens.partner(start + 1) + 1 } else { start + 1 };
    let starts_another = match is_call {
        true => tokens.is_word(end) && tokens.location(end) != tokens.location(end - 1),
        false => matches!(tokens.at(end), "template" | "namespace" | "using" | "typedef"),
    };
    let word = tokens.at(start);
    (word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase) && starts_another).then_some(end)
}

enum Opens {
    /// What it adds to the names inside.
    Namespace(String),
    Members,
    Body,
    /// An initializer, or enumerators.
    Value,
}

/// What the braces after `head` hold.
fn opened_by(tokens: &Tokens<'_>, head: Range<usize>) -> Opens {
    let words = tokens.outside_templates(head.clone());
    let position = |word: &str| words.iter().copied().find(|&index| tokens.at(index) == word);
    if let Some(keyword) = position("namespace") {
        let name: String = (keyword + 1..head.end).map(|index| tokens.at(index)).collect();
        return Opens::Namespace(if name.is_empty() { name } else { name + "::" });
    }
    if tokens.previous(head.end).starts_with('"') {
        return Opens::Namespace(String::new());
    }
    if position("=").is_some() && position("operator").is_none() {
        return Opens::Value;
    }
    let Some(parameters) = parameter_list(tokens, &words) else {
        let is_class = ["struct", "class", "union"].into_iter().any(|word| position(word).is_some());
        return if is_class && position("enum").is_none() { Opens::Members } else { Opens::Value };
    };
    let has_initializers = words.iter().any(|&index| index > parameters && tokens.at(index) == ":");
    if has_initializers && !matches!(tokens.previous(head.end), ")" | "}") { Opens::Value } else { Opens::Body }
}

fn classify(tokens: &Tokens<'_>, it: &mut Declaration, has_members: bool) {
    let all = tokens.outside_templates(it.head.clone());
    let operator = all.iter().position(|&index| tokens.at(index) == "operator");
    let is_declarator = |&index: &usize| operator.is_some() || tokens.at(index) != "=";
    let words: Vec<usize> = all.into_iter().take_while(is_declarator).collect();
    let has = |word: &str| words.iter().any(|&index| tokens.at(index) == word);
    let declared = |range: Range<usize>| declared_names(tokens, range).into_iter().flatten();
    it.side = match (has("__global__"), DEVICE_SPACES.into_iter().any(has), has("__host__")) {
        (true, ..) => Side::Kernel,
        (_, true, true) => Side::Both,
        (_, true, false) => Side::Device,
        _ => Side::Host,
    };
    // `int count(5)` and `float (*step)(int)` are variables.
    let holds_parameters = |&open: &usize| {
        operator.is_some() || tokens.is_word(open + 1) || matches!(tokens.at(open + 1), ")" | "::" | "." | "[")
    };
    let is_instantiation = tokens.at(it.head.start) == "template" && tokens.at(it.head.start + 1) != "<";

    if has("namespace") {
        it.kind = Kind::Directive;
        it.names.extend(declared(it.head.clone()).filter(|_| !has("using")));
    } else if has_members {
        it.kind = Kind::Class;
        let before_bases = words.iter().copied().take_while(|&index| tokens.at(index) != ":");
        let is_name = |&index: &usize| {
            let is_keyword = matches!(tokens.at(index), "final" | "struct" | "class" | "union");
            tokens.is_word(index) && !is_keyword && tokens.at(index + 1) != "("
        };
        let from_keyword = before_bases.skip_while(|&index| !matches!(tokens.at(index), "struct" | "class" | "union"));
        it.names.extend(from_keyword.filter(is_name).last());
        it.names.extend(declared(tokens.partner(it.head.end) + 1..it.range.end));
    } else if let Some(open) = words.iter().copied().find(|&index| has("enum") && tokens.at(index) == "{") {
        let enumerators = tokens.outermost(open + 1..tokens.partner(open));
        it.names.extend(enumerators.filter(|&index| matches!(tokens.previous(index), "{" | ",")));
        it.names.extend(declared(tokens.partner(open) + 1..it.head.end));
        let is_name = |&index: &usize| matches!(tokens.previous(index), "enum" | "class" | "struct");
        it.names.extend(words.iter().copied().rfind(is_name));
        it.names.retain(|&index| tokens.is_word(index));
    } else if is_instantiation || has("static_assert") {
        // It names nothing new.
    } else if let Some(parameters) = parameter_list(tokens, &words).filter(|it| holds_parameters(it) && !has("typedef"))
    {
        it.kind = Kind::Function { parameters, has_body: tokens.at(it.head.end) == "{" };
        let name = operator.or(words.partition_point(|&index| index < parameters).checked_sub(1));
        let before = words[..name.unwrap_or(0)].iter().rev().filter(|&&index| tokens.at(index) != "~");
        if let [&colons, &qualifier] = before.take(2).collect::<Vec<_>>()[..] {
            it.qualifier = Some(qualifier).filter(|_| tokens.at(colons) == "::");
        }
        it.names.extend(name.map(|position| words[position]));
    } else {
        it.names.extend(declared(it.head.clone()));
        let is_forward = it.names.iter().any(|&name| matches!(tokens.previous(name), "struct" | "class" | "union"));
        if !has("typedef") && !has("using") && !is_forward {
            it.kind = Kind::Variable;
        }
    }
}

fn parameter_list(tokens: &Tokens<'_>, words: &[usize]) -> Option<usize> {
    words.iter().copied().find(|&index| tokens.at(index) == "(" && !ATTRIBUTES.contains(&tokens.previous(index)))
}
