//! Follows names from some declarations to all the others that they need.

use std::collections::{HashMap, HashSet};

use super::{
    names::Names,
    outline::{Declaration, Kind, Side},
};

/// For each declaration in the outline, whether the roots lead to it through ones that `admits` accepts.
pub fn from(names: &Names<'_>, roots: Vec<usize>, admits: impl Fn(&Declaration) -> bool) -> Vec<bool> {
    let (tokens, outline) = (names.tokens, names.outline);
    let mut waiting: HashMap<&str, Vec<usize>> = HashMap::new();
    let mut members = vec![Vec::new(); outline.len()];
    for (position, declaration) in outline.iter().enumerate() {
        for word in keys(names, declaration).into_iter().chain(names.owner(declaration)) {
            waiting.entry(word).or_default().push(position);
        }
        if let Some(class) = declaration.class {
            members[class].push(position);
        }
    }

    // A `for` over a range calls these two without naming them.
    let mentioned = HashSet::from(["", "begin", "end"]);
    let mut walk = Walk { names, mentioned, used: HashSet::new(), reached: vec![false; outline.len()] };
    let mut pending: Vec<(usize, bool)> = roots.into_iter().map(|root| (root, true)).collect();
    pending.extend((0..outline.len()).map(|position| (position, false)));
    while let Some((position, is_root)) = pending.pop() {
        let declaration = &outline[position];
        if walk.reached[position] || !(is_root || walk.wants(declaration) && admits(declaration)) {
            continue;
        }
        walk.reached[position] = true;
        // Members speak for themselves, and a host function's body is never compiled.
        let is_head_only = declaration.kind == Kind::Class || is_host_code(names, declaration);
        let text = if is_head_only { declaration.head.clone() } else { declaration.range.clone() };
        // `make_float3` makes a `float3`, whose operators are then needed.
        let words = text.clone().map(|index| tokens.at(index)).flat_map(|it| [it, it.trim_start_matches("make_")]);
        let mut fresh: Vec<&str> = words.filter(|word| walk.mentioned.insert(word)).collect();
        let uses = names.uses(declaration, text).into_iter().map(|index| tokens.at(index));
        fresh.extend(uses.filter(|word| walk.used.insert(word)));
        let woken = fresh.iter().filter_map(|word| waiting.get(word)).flatten().chain(&members[position]);
        pending.extend(woken.map(|&position| (position, false)));
    }
    walk.reached
}

/// A function that no kernel can run, even at compile time.
pub fn is_host_code(names: &Names<'_>, declaration: &Declaration) -> bool {
    declaration.is_function() && declaration.side == Side::Host && !declaration.says(names.tokens, "constexpr")
}

/// The words that call for a declaration. The empty one always does.
fn keys<'a>(names: &Names<'a>, declaration: &Declaration) -> Vec<&'a str> {
    let tokens = names.tokens;
    let is_operator = declaration.name(tokens) == "operator";
    let is_member = names.owner(declaration).is_some();
    let is_always_needed = match declaration.kind {
        Kind::Function { .. } if is_member => is_operator || declaration.says(tokens, "virtual"),
        Kind::Function { .. } => is_operator && declaration.says(tokens, "template"),
        Kind::Directive => declaration.names.is_empty(),
        _ => is_member,
    };
    match declaration.kind {
        _ if is_always_needed => vec![""],
        Kind::Function { parameters, .. } if is_operator => {
            let types = names.uses(declaration, parameters..tokens.partner(parameters));
            let is_class = |word: &&str| !matches!(*word, "const" | "double" | "float" | "int" | "std" | "unsigned");
            types.into_iter().map(|index| tokens.at(index)).filter(is_class).collect()
        }
        _ => declaration.names.iter().map(|&index| tokens.at(index)).collect(),
    }
}

struct Walk<'a> {
    names: &'a Names<'a>,
    /// Every word of what was reached.
    mentioned: HashSet<&'a str>,
    /// Those that are certainly not the names of local variables or members.
    used: HashSet<&'a str>,
    reached: Vec<bool>,
}

impl Walk<'_> {
    fn wants(&self, declaration: &Declaration) -> bool {
        let (names, owner) = (self.names, self.names.owner(declaration));
        let is_in_reach = match declaration.class {
            Some(class) => self.reached[class],
            None => owner.is_none_or(|owner| self.mentioned.contains(owner)),
        };
        // A kernel seldom means the host's `n` or `result`, so a local variable of that name does not count.
        let is_constant = ["const", "constexpr"].iter().any(|word| declaration.says(names.tokens, word));
        let is_host_data = declaration.kind == Kind::Variable && declaration.side == Side::Host && !is_constant;
        let is_hosts = owner.is_none() && (is_host_data || is_host_code(names, declaration));
        let words = if is_hosts { &self.used } else { &self.mentioned };
        is_in_reach && declaration.side != Side::Kernel && keys(names, declaration).iter().any(|it| words.contains(it))
    }
}
