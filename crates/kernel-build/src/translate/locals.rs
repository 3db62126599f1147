//! Makes local variables visible to the emulator: margins around arrays that are reached through pointers, where the
//! compiler's own index check cannot see, and a mark on whatever is declared with no value.

use std::ops::Range;

use super::{tokens::Tokens, variables};

/// Words that start a statement which only looks like a declaration, or declares something that is not on the stack.
const LEFT_ALONE: [&str; 16] = [
    "__constant__",
    "__shared__",
    "case",
    "constexpr",
    "default",
    "delete",
    "do",
    "else",
    "extern",
    "goto",
    "new",
    "return",
    "static",
    "throw",
    "typedef",
    "using",
];
const TAKE_PARENTHESES: [&str; 3] = ["__attribute__", "alignas", "decltype"];
const CLASS_KEYS: [&str; 4] = ["class", "enum", "struct", "union"];

struct Declarator {
    name: usize,
    is_array: bool,
    has_value: bool,
}

/// Whether these tokens, which come before a brace, start a type. Its members are not statements.
pub fn defines_a_type(tokens: &Tokens<'_>, head: Range<usize>) -> bool {
    tokens.outermost(head).any(|index| CLASS_KEYS.contains(&tokens.at(index)))
}

/// Handles the statements directly inside the braces that open at `open`.
pub fn rewrite_block(tokens: &mut Tokens<'_>, open: usize) {
    let close = tokens.partner(open);
    let top: Vec<usize> = tokens.outermost(open + 1..close).collect();
    // A jump may not pass the reference that replaces an array.
    let has_labels = top.iter().any(|&index| tokens.at(index) == ":" && !is_conditional(tokens, &top, index));
    let mut start = open + 1;
    for index in top {
        match tokens.at(index) {
            ";" => rewrite_statement(tokens, start..index, close, has_labels),
            "{" if !matches!(tokens.previous(index), "=" | "]") => {}
            _ => continue,
        }
        start = tokens.partner(index) + 1;
    }
}

/// Marks the counter of `for (int i; ...)`. Only a second declarator can do that before the loop's first test.
pub fn rewrite_loop_start(tokens: &mut Tokens<'_>, open: usize) {
    let Some(end) = tokens.outermost(open + 1..tokens.partner(open)).find(|&at| tokens.at(at) == ";") else { return };
    for Declarator { name, .. } in declarators(tokens, open + 1..end).into_iter().filter(|it| !it.has_value) {
        let name = tokens.at(name);
        tokens.insert_before(end, &format!(", *cuda100_unset_{name} __attribute__((unused)) = {}", mark(name)));
    }
}

fn mark(name: &str) -> String {
    format!("::cuda100::declared_unset({name}, \"{name}\")")
}

fn is_conditional(tokens: &Tokens<'_>, top: &[usize], colon: usize) -> bool {
    let before = top[..top.partition_point(|&index| index < colon)].iter().rev();
    before.map(|&index| tokens.at(index)).take_while(|&token| token != ";").any(|token| token == "?")
}

fn rewrite_statement(tokens: &mut Tokens<'_>, statement: Range<usize>, scope_end: usize, has_labels: bool) {
    for Declarator { name: at, is_array, has_value } in declarators(tokens, statement.clone()) {
        let name = tokens.at(at);
        if has_value && !is_array || tokens.contains(at + 1..statement.end, name) {
            continue;
        }
        let uses = |tokens: &Tokens<'_>, wanted: &dyn Fn(&Tokens<'_>, usize) -> bool| {
            (statement.end..scope_end).any(|index| tokens.at(index) == name && wanted(tokens, index))
        };
        if is_array && !has_labels && !tokens.contains(statement.start..at, "const") && uses(tokens, &escapes) {
            let (_, declared) = variables::rename(tokens, at);
            let storage = format!("cuda100_storage_{name}");
            let kind = format!("::cuda100::Local<decltype({declared}), __alignof__({declared})>");
            let binding = format!(" {kind} {storage}; auto& {name} = {storage}.adopt({declared}, \"{name}\");");
            tokens.insert_after(statement.end, &binding);
        }
        // A variable that nothing names is left for the compiler to warn of.
        if !has_value && uses(tokens, &|_, _| true) {
            tokens.insert_after(statement.end, &format!(" {};", mark(name)));
        }
    }
}

/// The array decays to a pointer here, or an element's address is taken, as in `&(a[0])` and `cast<float4&>(a[0])`.
fn escapes(tokens: &Tokens<'_>, name: usize) -> bool {
    let mut before = (0..name).rev().map(|index| tokens.at(index));
    tokens.at(name + 1) != "[" || before.find(|token| !matches!(*token, "(" | ")" | ">")) == Some("&")
}

/// The variables that a statement declares, as far as its shape shows: `type name`, with stars and brackets.
fn declarators(tokens: &Tokens<'_>, statement: Range<usize>) -> Vec<Declarator> {
    let is_attribute =
        |index: &usize| [tokens.at(*index), tokens.previous(*index)].iter().any(|it| TAKE_PARENTHESES.contains(it));
    let mut words = tokens.outside_templates(statement.clone());
    let has_decltype = tokens.at(statement.start) == "decltype";
    words.retain(|index| !is_attribute(index));
    let mut found = Vec::new();
    for part in words.split(|&index| tokens.at(index) == ",") {
        let is_in_head = |&&index: &&usize| tokens.is_word(index) || matches!(tokens.at(index), "::" | "*");
        let (head, rest) = part.split_at(part.iter().take_while(is_in_head).count());
        let Some((&name, before)) = head.split_last() else { break };
        let has_type = before.first().map_or(has_decltype, |&first| tokens.at(first) != "*");
        let is_name = tokens.is_word(name) && tokens.previous(name) != "::";
        let is_forward = before.len() == 1 && CLASS_KEYS.contains(&tokens.at(before[0]));
        let brackets = rest.iter().take_while(|&&index| tokens.at(index) == "[").count();
        let after = rest.get(brackets).map(|&index| tokens.at(index));
        if !is_name
            || is_forward
            || found.is_empty() && !has_type
            || head.iter().any(|&index| LEFT_ALONE.contains(&tokens.at(index)))
            || !matches!(after, None | Some("=" | "{" | "("))
        {
            break;
        }
        found.push(Declarator { name, is_array: brackets > 0, has_value: after.is_some() });
    }
    found
}
