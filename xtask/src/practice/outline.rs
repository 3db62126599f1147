//! The functions of a `.cu` file, and which of them a kernel leads to.

use std::{
    collections::{BTreeMap, BTreeSet},
    iter,
    ops::{Range, RangeInclusive},
};

use anyhow::{Context, Result};
use tree_sitter::{Node, Parser};

use crate::text_file;

/// What holds definitions without being one.
const CONTAINERS: [&str; 8] = [
    "translation_unit",
    "namespace_definition",
    "linkage_specification",
    "declaration_list",
    "preproc_if",
    "preproc_ifdef",
    "preproc_elif",
    "preproc_else",
];

pub struct Outline<'a> {
    pub text: &'a str,
    definitions: Vec<Definition<'a>>,
}

/// A function, struct, macro or anything else at file scope.
struct Definition<'a> {
    name: &'a str,
    span: Range<usize>,
    lines: RangeInclusive<u32>,
    /// Itself, or a struct's methods.
    functions: Vec<Function<'a>>,
}

pub struct Function<'a> {
    /// Such as `Tile::at`, for a method.
    pub name: String,
    pub line: u32,
    /// With its braces.
    pub body: Range<usize>,
    pub returns_a_value: bool,
    /// Without comments.
    pub statements: Vec<&'a str>,
    pub comments: Vec<&'a str>,
    /// The compiler needs this body to make sense of the file, or it is a helper for chips that the emulator is not.
    is_given: bool,
    /// For a kernel that only passes its parameters on, the function that takes them.
    forwards_to: Option<&'a str>,
}

impl Function<'_> {
    /// Its own, or for a method its struct's.
    pub fn outermost_name(&self) -> &str {
        self.name.split_once("::").map_or(&self.name, |(owner, _)| owner)
    }
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Result<Outline<'a>> {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_cuda::LANGUAGE.into()).ok().context("the parser does not suit its grammar")?;
        let tree = parser.parse(text, None).context("the file could not be parsed")?;
        let nodes = descendants(tree.root_node(), |node| CONTAINERS.contains(&node.kind()));
        let is_definition = |node: &Node<'_>| !CONTAINERS.contains(&node.kind()) && node.kind() != "comment";
        Ok(Outline { text, definitions: nodes.filter(is_definition).map(|node| definition(node, text)).collect() })
    }

    /// The functions that the kernels on these lines lead to, and that a learner can write, in the file's order.
    pub fn tasks(&self, kernel_lines: &[u32], is_wanted: impl Fn(&Function<'_>) -> bool) -> Vec<&Function<'a>> {
        let reached = self.reach(kernel_lines).into_iter().flat_map(|at| &self.definitions[at].functions);
        let mut tasks: Vec<&Function<'a>> = reached.filter(|it| !it.is_given && is_wanted(it)).collect();
        let names: BTreeSet<&str> = tasks.iter().map(|&task| task.name.as_str()).collect();
        tasks.retain(|task| !task.forwards_to.is_some_and(|callee| names.contains(callee)));
        tasks
    }

    /// The text, less the functions that those kernels cannot call. While this stays the same, so does their verdict.
    pub fn text_that_matters_to(&self, kernel_lines: &[u32]) -> String {
        let reached = self.reach(kernel_lines);
        let is_called_by_name = |it: &Definition<'_>| {
            matches!(&it.functions[..], [only] if only.name == it.name && !only.is_given)
                && !it.name.starts_with("operator")
        };
        let others =
            self.definitions.iter().enumerate().filter(|(at, it)| !reached.contains(at) && is_called_by_name(it));
        text_file::splice(self.text, others.map(|(_, it)| (it.span.clone(), String::new())))
    }

    /// A definition leads to any other whose name it mentions, which follows macros and templates as well as calls.
    fn reach(&self, lines: &[u32]) -> BTreeSet<usize> {
        let mut unreached: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        self.definitions.iter().enumerate().for_each(|(at, it)| unreached.entry(it.name).or_default().push(at));
        let is_start = |&at: &usize| lines.iter().any(|line| self.definitions[at].lines.contains(line));
        let mut pending: Vec<usize> = (0..self.definitions.len()).filter(is_start).collect();
        let mut reached = BTreeSet::new();
        while let Some(at) = pending.pop() {
            if reached.insert(at) {
                let mentioned = words(&self.text[self.definitions[at].span.clone()]);
                pending.extend(mentioned.filter_map(|word| unreached.remove(word)).flatten());
            }
        }
        reached
    }
}

/// The words of some code, apart from those in `//` comments.
pub fn words(code: &str) -> impl Iterator<Item = &str> {
    let lines = code.lines().filter_map(|line| line.split("//").next());
    lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_')).filter(|word| !word.is_empty())
}

fn definition<'a>(node: Node<'_>, text: &'a str) -> Definition<'a> {
    let is_function = |node: &Node<'_>| node.kind() == "function_definition";
    let templated = |node: &Node<'_>| node.kind() == "template_declaration";
    let inner = iter::successors(Some(node), |it| templated(it).then(|| children(*it).pop()).flatten()).last();
    let inner = inner.unwrap_or(node);
    let owner = if is_function(&inner) { String::new() } else { format!("{}::", name(inner, text)) };
    let functions = descendants(node, |it| !is_function(it)).filter(is_function);
    Definition {
        name: name(inner, text),
        span: node.byte_range(),
        lines: line(node)..=node.end_position().row as u32 + 1,
        functions: functions.filter_map(|it| function(it, &owner, text)).collect(),
    }
}

fn function<'a>(node: Node<'_>, owner: &str, text: &'a str) -> Option<Function<'a>> {
    let (body, returned) = (node.child_by_field_name("body")?, node.child_by_field_name("type"));
    let (declarator, source) = (node.child_by_field_name("declarator")?, |node: Node<'_>| &text[node.byte_range()]);
    let has = |word: &str| words(&text[node.start_byte()..declarator.start_byte()]).any(|it| it == word);
    let statements: Vec<Node<'_>> = children(body).into_iter().filter(|it| it.kind() != "comment").collect();
    let comments = descendants(body, |_| true).filter(|it| it.kind() == "comment");
    let is_conditional = iter::successors(node.parent(), Node::parent).any(|it| it.kind().starts_with("preproc_"));
    let is_for_some_chips = !has("__global__") && (is_conditional || source(body).contains("__CUDA_ARCH__"));
    Some(Function {
        name: format!("{owner}{}", name(node, text)),
        line: line(node),
        body: body.byte_range(),
        returns_a_value: returned.is_some() && !has("void") || declarator.kind() == "pointer_declarator",
        is_given: has("constexpr") || has("auto") || returned.is_none() || is_for_some_chips,
        forwards_to: match statements[..] {
            [only] if has("__global__") => forwarded_call(only).map(|callee| name(callee, text)),
            _ => None,
        },
        statements: statements.into_iter().map(source).collect(),
        comments: comments.map(source).collect(),
    })
}

/// The callee, if the statement is a call whose arguments are all plain names.
fn forwarded_call(statement: Node<'_>) -> Option<Node<'_>> {
    let call = statement.named_child(0)?;
    let arguments = children(call.child_by_field_name("arguments")?);
    arguments.iter().all(|it| it.kind() == "identifier").then(|| call.child_by_field_name("function"))?
}

fn name<'a>(node: Node<'_>, text: &'a str) -> &'a str {
    let innermost = iter::successors(Some(node), |it| match it.kind() {
        "reference_declarator" => it.named_child(0),
        _ => it.child_by_field_name("name").or_else(|| it.child_by_field_name("declarator")),
    });
    &text[innermost.last().unwrap_or(node).byte_range()]
}

fn line(node: Node<'_>) -> u32 {
    node.start_position().row as u32 + 1
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

/// `root`, and in the file's order whatever lies within the nodes that `is_entered` accepts.
fn descendants<'t>(root: Node<'t>, is_entered: impl Fn(&Node<'t>) -> bool) -> impl Iterator<Item = Node<'t>> {
    let mut pending = vec![root];
    iter::from_fn(move || {
        let node = pending.pop()?;
        if is_entered(&node) {
            pending.extend(children(node).into_iter().rev());
        }
        Some(node)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = r#"constexpr int twice(int n) { return 2 * n; }
template <int N> struct Tile { float cells[N]; __device__ float& at(int i) { return cells[i]; } };
template <class T> __device__ void through(float* x) { T tile; tile.at(twice(1)) = *x; }  // Not `unused`.
__device__ int unused() { return 1; }
extern "C" __global__ void __launch_bounds__(32) forwards(float* x) { through<Tile<4>>(x); }
extern "C" __global__ void computes(float* x) { through<Tile<4>>(x + 1); }
#define KERNEL(name) extern "C" __global__ void name(float* x) { through<Tile<8>>(x); }
KERNEL(by_macro)
"#;

    fn tasks(line: u32) -> Vec<String> {
        Outline::of(SOURCE).unwrap().tasks(&[line], |_| true).iter().map(|task| task.name.clone()).collect()
    }

    #[test]
    fn a_kernel_leads_through_templates_structs_and_macros() {
        assert_eq!(tasks(5), ["Tile::at", "through"]);
        assert_eq!(tasks(6), ["Tile::at", "through", "computes"]);
        assert_eq!(tasks(8), ["Tile::at", "through"]);
    }

    #[test]
    fn only_functions_out_of_reach_do_not_matter() {
        let matters = |source: &str| Outline::of(source).unwrap().text_that_matters_to(&[5]);
        assert_eq!(matters(SOURCE), matters(&SOURCE.replace("x + 1", "x + 2").replace("return 1", "return 2")));
        for (old, new) in [("2 * n", "3 * n"), ("cells[i]", "cells[0]"), ("= *x", "= 0")] {
            assert_ne!(matters(SOURCE), matters(&SOURCE.replace(old, new)), "{old}");
        }
    }
}
