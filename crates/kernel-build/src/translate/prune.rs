//! Drops all that one kernel does not need, so that the rest of its file need not compile.

use std::collections::HashSet;

use super::{
    names::Names,
    outline::{Declaration, Kind},
    reach,
    tokens::Tokens,
};

/// The words of C++ that a declaration may hold and the C library's headers do not.
const KEYWORDS: [&str; 9] =
    ["explicit", "final", "friend", "mutable", "override", "private", "protected", "this", "virtual"];

/// Leaves in `tokens` only what the `roots` of the outline reach, and says of each declaration whether it stays.
pub fn keep_reached(tokens: &mut Tokens<'_>, outline: &[Declaration], roots: Vec<usize>) -> Vec<bool> {
    let names = Names::new(tokens, outline);
    let pruner = Pruner::new(&names);
    let mut kept = reach::from(&names, roots, |declaration| pruner.admits(declaration));

    // An assertion about what stays still holds the kernel to it.
    let staying = outline.iter().zip(&kept).filter(|(_, is_kept)| **is_kept).flat_map(|(it, _)| &it.names);
    let staying: HashSet<&str> = staying.map(|&index| tokens.at(index)).collect();
    for (declaration, is_kept) in outline.iter().zip(&mut kept) {
        let is_left = |index: usize| staying.contains(tokens.at(index)) || tokens.at(index) == "sizeof";
        let inside = declaration.head.start + 1..declaration.head.end;
        *is_kept |= tokens.at(declaration.head.start) == "static_assert"
            && declaration.class.is_none()
            && inside.filter(|&index| tokens.is_word(index)).all(is_left);
    }
    for (declaration, _) in outline.iter().zip(&kept).filter(|(_, is_kept)| !**is_kept) {
        tokens.discard(declaration.range.clone());
    }
    kept
}

struct Pruner<'a> {
    names: &'a Names<'a>,
    /// Every word of the headers that are not the user's.
    library: HashSet<&'a str>,
    namespaces: HashSet<&'a str>,
}

impl<'a> Pruner<'a> {
    fn new(names: &'a Names<'a>) -> Pruner<'a> {
        let tokens = names.tokens;
        let (mut library, mut namespaces, mut previous) = (HashSet::from(KEYWORDS), HashSet::new(), "");
        for word in tokens.library_words() {
            library.insert(word);
            if std::mem::replace(&mut previous, word) == "namespace" {
                namespaces.insert(word);
            }
        }
        let opens = |&index: &usize| tokens.at(index) == "namespace" && tokens.previous(index) != "using";
        for keyword in (0..tokens.len()).filter(opens) {
            let words = (keyword + 1..tokens.len()).map(|index| tokens.at(index));
            namespaces.extend(words.take_while(|word| !matches!(*word, "{" | "=" | ";")));
        }
        Pruner { names, library, namespaces }
    }

    /// Whether to keep a declaration whose name the kernel reaches. The name may be meant for another.
    fn admits(&self, declaration: &Declaration) -> bool {
        let (names, tokens) = (self.names, self.names.tokens);
        if declaration.kind == Kind::Directive {
            // An alias that is used stays, so that the compiler says what it lacks.
            return !declaration.names.is_empty() || self.is_namespace(declaration.head.end - 1);
        }
        let (name, owner) = (declaration.name(tokens), names.owner(declaration));
        let is_host_code = reach::is_host_code(names, declaration);
        if let (true, Some(owner), Kind::Function { parameters, .. }) = (is_host_code, owner, declaration.kind) {
            // A kernel is given the bytes of its arguments. Only the host's copies are constructed and destroyed.
            let copies = name == owner && tokens.contains(parameters..tokens.partner(parameters), owner);
            if declaration.class.is_none() || copies && !tokens.contains(declaration.head.clone(), "default") {
                return false;
            }
            if declaration.says(tokens, "~") && !declaration.says(tokens, "virtual") {
                return false;
            }
        }
        let is_field = declaration.class.is_some() && !declaration.is_function();
        let has_rivals = names.declarations(name).nth(1).is_some() || name == "operator";
        is_field || !(is_host_code || has_rivals) || self.is_understood(declaration)
    }

    fn is_namespace(&self, index: usize) -> bool {
        let name = self.names.tokens.at(index);
        let is_broken_alias = |it: &Declaration| {
            it.kind == Kind::Directive && !self.namespaces.contains(self.names.tokens.previous(it.head.end))
        };
        self.namespaces.contains(name) && !self.names.declarations(name).any(is_broken_alias)
    }

    /// Whether something declares each type in its head.
    fn is_understood(&self, declaration: &Declaration) -> bool {
        let is_known = |word: &str| {
            let is_qualifier = word.starts_with("__") && word.ends_with("__");
            is_qualifier
                || self.names.is_declared(word)
                || self.library.contains(word)
                || self.namespaces.contains(word)
        };
        let uses = self.names.uses(declaration, declaration.head.clone());
        uses.into_iter().all(|index| is_known(self.names.tokens.at(index)))
    }
}
