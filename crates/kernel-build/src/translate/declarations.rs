//! Walks namespaces and classes, and sends each function and variable to its rewriting.

use std::ops::Range;

use super::{FoundKernel, body, tokens::Tokens, variables};

/// Words whose parentheses are not a parameter list.
const ATTRIBUTES: [&str; 7] =
    ["__attribute__", "__launch_bounds__", "alignas", "decltype", "noexcept", "sizeof", "static_assert"];
const QUALIFIERS: [&str; 7] =
    ["__global__", "__device__", "__host__", "__constant__", "__managed__", "__noinline__", "__grid_constant__"];

#[derive(Default)]
pub struct Found {
    pub kernels: Vec<FoundKernel>,
    pub constants: Vec<String>,
    pub variables: Vec<String>,
    /// Shared arrays declared outside any function: each name, and the statement that binds it inside one.
    outer_shared: Vec<(String, String)>,
    /// The bare name of the only kernel that will run, if there is just one.
    only: Option<String>,
}

pub fn rewrite(tokens: &mut Tokens<'_>, wanted: Option<&str>) -> Found {
    for index in 0..tokens.len() {
        match tokens.at(index) {
            word if QUALIFIERS.contains(&word) => tokens.remove(index..index + 1),
            "__forceinline__" if tokens.previous(index) == "inline" => tokens.remove(index..index + 1),
            "__forceinline__" => tokens.replace(index, if tokens.at(index + 1) == "inline" { "" } else { "inline" }),
            "__launch_bounds__" => tokens.remove(index..tokens.partner(index + 1) + 1),
            _ => body::rewrite_builtin(tokens, index),
        }
    }
    let only = wanted.and_then(|name| Some(name.split('<').next()?.rsplit("::").next()?.trim().to_owned()));
    let mut found = Found { only, ..Found::default() };
    found.scope(tokens, 0..tokens.len(), "");
    found
}

impl Found {
    /// `prefix` qualifies the names declared here.
    fn scope(&mut self, tokens: &mut Tokens<'_>, range: Range<usize>, prefix: &str) {
        let (mut start, mut at) = (range.start, range.start);
        while at < range.end {
            let next = tokens.partner(at) + 1;
            let is_finished = match tokens.at(at) {
                ";" => {
                    self.statement(tokens, start..at, prefix);
                    true
                }
                "{" => self.braces(tokens, start..at, prefix),
                _ => false,
            };
            if is_finished {
                start = next;
            }
            at = next;
        }
    }

    /// Handles the braces that follow `head`, and says whether they end the declaration.
    fn braces(&mut self, tokens: &mut Tokens<'_>, head: Range<usize>, prefix: &str) -> bool {
        let inside = head.end + 1..tokens.partner(head.end);
        let words = tokens.outside_templates(head.clone());
        let position = |word: &str| words.iter().copied().find(|&index| tokens.at(index) == word);

        if let Some(keyword) = position("namespace") {
            let name: String = (keyword + 1..head.end).map(|index| tokens.at(index)).collect();
            self.scope(tokens, inside, &if name.is_empty() { prefix.to_owned() } else { format!("{prefix}{name}::") });
            return true;
        }
        if tokens.previous(head.end).starts_with('"') {
            self.scope(tokens, inside, prefix);
            return true;
        }
        if position("=").is_some() && position("operator").is_none() {
            return false;
        }
        let Some(parameters) = parameter_list(tokens, &words) else {
            if ["struct", "class", "union"].into_iter().any(|word| position(word).is_some()) {
                self.scope(tokens, inside, "::");
            }
            return false;
        };
        let has_initializers = words.iter().any(|&index| index > parameters && tokens.at(index) == ":");
        if has_initializers && !matches!(tokens.previous(head.end), ")" | "}") {
            return false;
        }
        self.function(tokens, head, parameters, prefix);
        true
    }

    fn function(&mut self, tokens: &mut Tokens<'_>, head: Range<usize>, parameters: usize, prefix: &str) {
        let (open, close) = (head.end, tokens.partner(head.end));
        let [is_kernel, is_device, is_constexpr] =
            ["__global__", "__device__", "constexpr"].map(|word| tokens.contains(head.clone(), word));
        if is_constexpr {
            return;
        }
        if !is_kernel && !is_device {
            // Host code would need the whole runtime API to compile, and nothing here calls it.
            tokens.remove(open + 1..close);
            tokens.insert_after(open, "::cuda100::unsupported(\"calling a function that lacks __device__\");");
            return;
        }
        if is_kernel && tokens.is_word(parameters - 1) {
            let names = variables::declared_names(tokens, parameters + 1..tokens.partner(parameters));
            self.kernels.push(FoundKernel {
                name: format!("{prefix}{}", tokens.previous(parameters)),
                location: tokens.location(parameters - 1),
                parameters: names.into_iter().map(|name| name.map(|index| tokens.at(index).to_owned())).collect(),
                is_template: tokens.contains(head.clone(), "template"),
            });
            if self.only.as_ref().is_some_and(|only| only != tokens.previous(parameters)) {
                // It would cost time to compile, and may use what the emulator lacks.
                return tokens.remove(open + 1..close);
            }
        }

        let mut prologue = String::new();
        if let Some(bounds) = head.clone().find(|&index| tokens.at(index) == "__launch_bounds__") {
            prologue +=
                &format!("::cuda100::launch_bounds{};", tokens.spelling(bounds + 1..tokens.partner(bounds + 1) + 1));
        }
        for (name, binding) in &self.outer_shared {
            if tokens.contains(open..close, name) && !tokens.contains(parameters..open, name) {
                prologue += binding;
            }
        }
        if !prologue.is_empty() {
            tokens.insert_after(open, &(prologue + "{"));
            tokens.insert_before(close, "}");
        }
        body::rewrite(tokens, open + 1..close, is_kernel);
    }

    fn statement(&mut self, tokens: &mut Tokens<'_>, range: Range<usize>, prefix: &str) {
        let words = tokens.outside_templates(range.clone());
        let declarator: Vec<usize> = words.iter().copied().take_while(|&index| tokens.at(index) != "=").collect();
        let has = |word: &str| declarator.iter().any(|&index| tokens.at(index) == word);
        if parameter_list(tokens, &declarator).is_some() || has("template") {
            return;
        }
        let is_compile_time = has("constexpr") || has("const") && !has("[") && !has("*") && !has("__constant__");
        if has("__shared__") {
            self.outer_shared.extend(variables::rewrite_shared(tokens, range));
        } else if !is_compile_time && (has("__constant__") || has("__device__") || has("__managed__")) {
            let names = variables::rewrite_global(tokens, range);
            self.variables.extend(names.into_iter().filter(|_| prefix.is_empty()));
        } else if has("constexpr") && !has("[") && prefix.is_empty() {
            let names = variables::declared_names(tokens, range).into_iter().flatten();
            self.constants.extend(names.map(|index| tokens.at(index).to_owned()));
        }
    }
}

fn parameter_list(tokens: &Tokens<'_>, words: &[usize]) -> Option<usize> {
    words.iter().copied().find(|&index| tokens.at(index) == "(" && !ATTRIBUTES.contains(&tokens.previous(index)))
}
