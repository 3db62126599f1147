//! Finds what came after the target's chip or toolkit.

use std::collections::HashMap;

use hardware::{
    Arch,
    features::{self, Toolkit},
};

use super::Refusal;
use crate::translate::{
    names::Names,
    outline::{Declaration, Kind},
    tokens::Tokens,
};

/// A header that the toolkit lacks stops a whole file, but one kernel only if it calls what the header is named for.
pub fn names(names: &Names<'_>, functions: &[&Declaration], arch: Arch, is_whole_file: bool) -> Vec<Refusal> {
    let tokens = names.tokens;
    let mut first_uses = HashMap::new();
    for index in functions.iter().flat_map(|function| names.uses(function, function.range.clone())) {
        // A file may define for itself what its toolkit lacks.
        if !names.is_declared(tokens.at(index)) {
            first_uses.entry(tokens.at(index)).or_insert(index);
        }
    }
    let lacking = |(name, &index): (&&str, &usize)| Some((index, features::lack(features::NAMES, name, arch)?));
    let mut refusals: Vec<Refusal> = first_uses.iter().filter_map(lacking).collect();
    for (header, next_token) in &tokens.shipped_includes {
        let Some(cause) = features::lack(features::HEADERS, header, arch) else { continue };
        let topic = header.trim_end_matches(".h").rsplit('/').next().unwrap_or_default();
        let is_call = |(name, index): &(&&str, &usize)| name.ends_with(topic) && tokens.at(**index + 1) == "(";
        let call = first_uses.iter().filter(is_call).map(|(_, &index)| index).min();
        refusals.extend(call.or(is_whole_file.then_some(*next_token)).map(|index| (index, cause)));
    }
    refusals
}

/// The parts of C++17 that g++ and clang let into C++14.
pub fn syntax(tokens: &Tokens<'_>, outline: &[Declaration]) -> Vec<Refusal> {
    let refusal = |index: usize, (what, cure): (&str, &str)| {
        (index, format!("{what} is C++17, and {} stops at C++14. Use {cure}.", Toolkit::NANO))
    };
    let has_semicolon = |open: usize| tokens.outermost(open + 1..tokens.partner(open)).any(|it| tokens.at(it) == ";");
    let found = |index: usize| {
        let what = match [0, 1, 2, 3, 4].map(|offset| tokens.at(index + offset)) {
            ["if", "constexpr", ..] => ("`if constexpr`", "a plain `if`, or two overloads"),
            ["if" | "switch", "(", ..] if has_semicolon(index + 1) => {
                ("a declaration before a condition", "a statement of its own")
            }
            ["auto", "[", ..] | ["auto", "&", "[", ..] => ("a structured binding", "a variable, and name its fields"),
            ["namespace", _, "::", ..] if tokens.previous(index) != "using" => {
                ("`namespace a::b`", "one namespace inside another")
            }
            ["+" | "," | "|", ".", ".", ".", ")"] if tokens.at(index) != "," || tokens.previous(index) == ")" => {
                ("a fold expression", "a recursive template")
            }
            ["(", ".", ".", ".", "+" | "*" | "&" | "|" | ","] => ("a fold expression", "a recursive template"),
            _ => return None,
        };
        Some(refusal(index, what))
    };
    let is_inline = |it: &&Declaration| it.kind == Kind::Variable && it.says(tokens, "inline");
    let variables = outline
        .iter()
        .filter(is_inline)
        .map(|it| refusal(it.head.start, ("an `inline` variable", "`constexpr` alone")));
    (0..tokens.len()).filter_map(found).chain(variables).collect()
}
