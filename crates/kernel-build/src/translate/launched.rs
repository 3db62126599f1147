//! How a program's two passes agree on its kernels.
//!
//! A plain kernel goes by its name. An instance of a template, or an overload, goes by the name that C++ gives to a
//! struct inside it. The host's object file holds those names, and so tells the device pass what to instantiate.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};

use super::{
    FoundKernel,
    choice::Candidate,
    lexing::words,
    outline::{Declaration, Kind, Side},
    tokens::Tokens,
};

/// Followed by the kernel's index.
pub const TAG: &str = "Cuda100Kernel";

/// A kernel as the host pass sees it.
pub struct HostKernel {
    name: String,
    /// How many earlier kernels have that name.
    namesakes: usize,
    is_overloaded: bool,
    is_template: bool,
}

/// A kernel, or an instance of one, for the device pass to export.
#[derive(Clone)]
pub struct Launched {
    /// What the host pass gives the runtime for it.
    pub key: String,
    name: String,
    namesakes: usize,
    /// Such as `<float, 256u>`.
    arguments: String,
    /// An overload's parameters, such as `(float*, int)`.
    types: Option<String>,
}

pub(super) fn list(candidates: &[Candidate]) -> Vec<HostKernel> {
    let describe = |(index, Candidate { kernel, .. }): (usize, &Candidate)| {
        let count = |some: &[Candidate]| some.iter().filter(|it| it.kernel.name == kernel.name).count();
        let (namesakes, is_overloaded) = (count(&candidates[..index]), count(candidates) > 1);
        HostKernel { name: kernel.name.clone(), namesakes, is_overloaded, is_template: kernel.is_template }
    };
    candidates.iter().enumerate().map(describe).collect()
}

impl HostKernel {
    /// None if only the host's object file can tell.
    pub fn plain(&self) -> Option<Launched> {
        let (key, name) = (self.name.clone(), self.name.clone());
        let launched = Launched { key, name, namesakes: 0, arguments: String::new(), types: None };
        (!self.is_overloaded && !self.is_template).then_some(launched)
    }

    /// A declaration for its body, and the expression that gives its key there.
    pub(super) fn identify(&self, index: usize) -> [String; 2] {
        match self.plain() {
            Some(plain) => [String::new(), format!("\"{}\"", plain.key)],
            None => [format!("struct {TAG}{index} {{}};"), format!("typeid({TAG}{index}).name()")],
        }
    }
}

/// Reads a tag's name, such as `sum<float, 256u>(float*, int)::Cuda100Kernel3`.
pub fn instance(kernels: &[HostKernel], key: &str, demangled: &str) -> Result<Launched> {
    let text = demangled.replace("(anonymous namespace)::", "").replace("[abi:cxx11]", "");
    let read = || {
        let (function, index) = text.rsplit_once(&format!("::{TAG}"))?;
        let (kernel, mut depth) = (kernels.get(index.parse::<usize>().ok()?)?, 0);
        let (instance, types) = function.split_at(function.rfind(|c| {
            depth += i32::from(c == ')') - i32::from(c == '(');
            depth == 0
        })?);
        let name_end = instance.find(&format!("{}<", kernel.name)).map(|start| start + kernel.name.len());
        Some((kernel, name_end.map_or("", |end| &instance[end..]), types))
    };
    let (kernel, arguments, types) =
        read().with_context(|| format!("could not read the kernel's name `{demangled}`"))?;
    ensure!(
        !["{lambda", "'lambda", "$_", ")::"].iter().any(|mark| arguments.contains(mark)),
        "the emulator does not support a lambda, or a type declared inside a function, as a template argument of the \
         kernel `{}`. Use a struct with a `__device__` operator(), declared outside any function",
        kernel.name
    );
    Ok(Launched {
        key: key.to_owned(),
        name: kernel.name.clone(),
        namesakes: kernel.namesakes,
        arguments: arguments.to_owned(),
        types: kernel.is_overloaded.then(|| types.to_owned()),
    })
}

/// The kernels to export, in the order given, and the places in the outline that the device pass starts from.
pub(super) fn choose(
    tokens: &Tokens<'_>,
    candidates: &[Candidate],
    outline: &[Declaration],
    launched: &[Launched],
) -> Result<(Vec<FoundKernel>, Vec<usize>)> {
    let is_variable = |it: &Declaration| it.side == Side::Device && matches!(it.kind, Kind::Variable | Kind::Class);
    // Only host code may name a type, a function or a constant that is a template's argument.
    let arguments: HashSet<&str> = launched.iter().flat_map(|it| words(&it.arguments)).collect();
    let is_argument =
        |it: &Declaration| it.class.is_none() && it.names.iter().any(|&name| arguments.contains(tokens.at(name)));
    let mut roots: Vec<usize> =
        (0..outline.len()).filter(|&at| is_variable(&outline[at]) || is_argument(&outline[at])).collect();
    let export = |Launched { name, namesakes, arguments, types, .. }: &Launched| {
        let candidate = candidates.iter().filter(|it| it.kernel.name == *name).nth(*namesakes);
        let candidate =
            candidate.with_context(|| format!("the kernel `{name}` must not depend on __CUDA_ARCH__ to exist"))?;
        roots.extend(&candidate.declarations);
        let address = types.as_ref().map(|types| format!("static_cast<void (*){types}>(&{name}{arguments})"));
        let name = format!("{name}{arguments}{}", types.as_deref().unwrap_or_default());
        Ok(FoundKernel { name, address, ..candidate.kernel.clone() })
    };
    let kernels = launched.iter().map(export).collect::<Result<_>>()?;
    Ok((kernels, roots))
}
