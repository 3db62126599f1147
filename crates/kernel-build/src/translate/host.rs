//! The host pass of a whole program: launches become calls, and a kernel's body hands its arguments to the runtime.

use std::{ops::Range, path::Path};

use anyhow::{Result, bail};

use super::{
    choice, declarations,
    launched::{self, HostKernel},
    outline::{self, Declaration, Kind, Side},
    tokens::Tokens,
    variables,
};

/// A word after one of these is a type's name, and not a parameter's.
const BEFORE_A_TYPE: [&str; 9] = ["(", ",", "::", "class", "const", "enum", "struct", "typename", "volatile"];

pub struct HostPass {
    pub text: String,
    pub kernels: Vec<HostKernel>,
    pub has_variables: bool,
}

/// `module` is what the runtime will know the file's device pass by.
pub fn translate(preprocessed: &str, source: &Path, module: &str, keeps_device_bodies: bool) -> Result<HostPass> {
    let mut tokens = Tokens::read(preprocessed, source)?;
    let outline = outline::read(&tokens);
    for index in 0..tokens.len() {
        match (tokens.at(index), tokens.at(index + 1)) {
            ("<<<", _) | ("<<", "<") if tokens.previous(index) != "operator" => rewrite_launch(&mut tokens, index)?,
            ("__shared__", _) => tokens.remove(index..index + 1),
            _ => declarations::remove_qualifier(&mut tokens, index),
        }
    }

    let candidates = choice::candidates(&tokens, &outline);
    let kernels = launched::list(&candidates);
    for (index, (candidate, kernel)) in candidates.iter().zip(&kernels).enumerate() {
        for &position in &candidate.declarations {
            submit_arguments(&mut tokens, &outline[position], module, &kernel.identify(index));
        }
    }
    let mut variables = Vec::new();
    for declaration in outline.iter().filter(|it| it.side == Side::Device) {
        match declaration.kind {
            Kind::Function { has_body: true, .. } if keeps_device_bodies => make_inline(&mut tokens, declaration),
            Kind::Function { has_body: true, .. } => drop_body(&mut tokens, declaration, &outline),
            Kind::Variable | Kind::Class => register(&mut tokens, declaration, module, &mut variables),
            _ => {}
        }
    }
    Ok(HostPass { text: tokens.render(), kernels, has_variables: !variables.is_empty() })
}

/// `k<<<c>>>(a)` becomes `(Configuration(c), k(a))`. Visual Studio spaces the brackets out, which nvcc allows.
fn rewrite_launch(tokens: &mut Tokens<'_>, open: usize) -> Result<()> {
    let first = open + if tokens.at(open) == "<<<" { 1 } else { 2 };
    let is_close = |&index: &usize| (0..4).map(|offset| tokens.at(index + offset)).eq([">", ">", ">", "("]);
    let in_statement = tokens.outermost(first..tokens.len()).take_while(|&it| !matches!(tokens.at(it), ";" | "}"));
    let (Some(close), Some(start)) = (in_statement.into_iter().find(is_close), callee_start(tokens, open)) else {
        bail!("{}: error: a launch is written as `kernel<<<blocks, threads>>>(arguments)`", tokens.place(open));
    };
    let (callee, end) = (tokens.spelling(start..open), tokens.partner(close + 3));
    tokens.remove(start..first);
    tokens.replace(start, "(::cuda100::Configuration(");
    tokens.remove(close..close + 3);
    tokens.replace(close, format!("), {callee}"));
    tokens.insert_after(end, ")");
    Ok(())
}

/// Where an expression such as `a::k<T>`, `table[i]` or `(*pointer)` starts, given where it ends.
fn callee_start(tokens: &Tokens<'_>, mut end: usize) -> Option<usize> {
    let is_name = |index: usize| tokens.is_word(index) && !matches!(tokens.at(index), "else" | "return" | "do");
    loop {
        let last = end.checked_sub(1)?;
        end = match tokens.at(last) {
            "]" => tokens.partner(last),
            ")" if is_name(tokens.partner(last).wrapping_sub(1)) => tokens.partner(last),
            ")" => return Some(tokens.partner(last)),
            ">" => template_start(tokens, last)?,
            _ if !is_name(last) => return None,
            _ => match tokens.previous(last) {
                "." | "->" => last - 1,
                "template" => last.checked_sub(2)?,
                "::" if is_name(last.wrapping_sub(2)) || tokens.previous(last - 1) == ">" => last - 1,
                "::" => return Some(last - 1),
                _ => return Some(last),
            },
        };
    }
}

fn template_start(tokens: &Tokens<'_>, close: usize) -> Option<usize> {
    let (mut at, mut depth) = (close, 0);
    loop {
        match tokens.at(at) {
            ">" => depth += 1,
            "<" if depth == 1 => return Some(at),
            "<" => depth -= 1,
            _ => at = tokens.partner(at).min(at),
        }
        at = at.checked_sub(1)?;
    }
}

fn body(tokens: &Tokens<'_>, function: &Declaration) -> Range<usize> {
    function.head.end + 1..tokens.partner(function.head.end)
}

/// `identity` is a declaration, and an expression that gives the kernel's key.
fn submit_arguments(tokens: &mut Tokens<'_>, kernel: &Declaration, module: &str, [tag, key]: &[String; 2]) {
    let Kind::Function { parameters, .. } = kernel.kind else { return };
    let list = parameters + 1..tokens.partner(parameters);
    let is_name = |&name: &usize| {
        let follows_type = tokens.is_word(name - 2) || matches!(tokens.previous(name - 1), "*" | ">");
        let is_after_type =
            !BEFORE_A_TYPE.contains(&tokens.previous(name)) || tokens.previous(name) == "const" && follows_type;
        is_after_type && !matches!(tokens.at(name + 1), "*" | "&" | "<" | "::")
    };
    let argument = |name: Option<usize>| match name.filter(is_name) {
        Some(name) if tokens.previous(name) == "." => format!(", ::cuda100::argument({})...", tokens.at(name)),
        Some(name) => format!(", ::cuda100::argument({})", tokens.at(name)),
        None => ", ::cuda100::Argument()".to_owned(),
    };
    let arguments: String = variables::declared_names(tokens, list).into_iter().map(argument).collect();
    tokens.discard(body(tokens, kernel));
    tokens.insert_after(kernel.head.end, &format!("{tag} ::cuda100::submit(\"{module}\", {key}{arguments});"));
}

/// A body stays if the compiler needs it for a constant or a type. A constructor's is only emptied, since the host's
/// copy of a device variable is constructed too.
fn drop_body(tokens: &mut Tokens<'_>, function: &Declaration, outline: &[Declaration]) {
    let says = |word: &str| function.says(tokens, word);
    if says("constexpr") {
        return;
    }
    if (says("auto") || says("decltype")) && !says("->") {
        return make_inline(tokens, function);
    }
    let class = function.class.map(|class| outline[class].name(tokens)).or(function.qualifier.map(|it| tokens.at(it)));
    let is_constructor = class == Some(function.name(tokens));
    tokens.discard(body(tokens, function));
    if !is_constructor {
        tokens.insert_after(function.head.end, "::cuda100DeviceOnly();");
    }
}

/// An inline function that the host never calls is never linked.
fn make_inline(tokens: &mut Tokens<'_>, function: &Declaration) {
    let is_inline = ["inline", "__forceinline__", "__inline__"].iter().any(|word| function.says(tokens, word));
    let qualifier = function.head.clone().find(|&index| tokens.at(index) == "__device__" && !is_inline);
    qualifier.into_iter().for_each(|index| tokens.replace(index, "inline"));
}

/// Tells the runtime of each device variable. `names` gathers them, since two namespaces may share one.
fn register(tokens: &mut Tokens<'_>, declaration: &Declaration, module: &str, names: &mut Vec<String>) {
    let says = |word: &str| declaration.says(tokens, word);
    if says("__shared__") || says("template") || says("extern") || declaration.class.is_some() {
        return;
    }
    let (is_managed, range) = (says("__managed__"), declaration.range.clone());
    let start = if declaration.kind == Kind::Class { tokens.partner(declaration.head.end) + 1 } else { range.start };
    for index in variables::declared_names(tokens, start..range.end - 1).into_iter().flatten() {
        let name = tokens.at(index).to_owned();
        let namesakes = names.iter().filter(|&earlier| *earlier == name).count();
        let tie =
            |copy: &str| format!("::cuda100::variable(\"{module}\", \"{name}\", {namesakes}, {copy}, {is_managed})");
        // The host and the device share a managed variable, so its name comes to mean the device's.
        let statement = match is_managed {
            true => format!(" static auto& {name} = *{};", tie(&variables::rename(tokens, index).1)),
            false => format!(" static auto* cuda100_tied_{name} = {};", tie(&name)),
        };
        tokens.insert_after(range.end - 1, &statement);
        names.push(name);
    }
}
