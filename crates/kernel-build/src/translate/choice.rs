//! Finds the kernel that a user names, among namespaces, templates and overloads.

use std::{ops::Range, path::Path};

use anyhow::{Result, bail, ensure};

use super::{
    FoundKernel,
    lexing::words,
    outline::{Declaration, Kind, Side},
    tokens::Tokens,
    variables::declared_names,
};

/// They make no difference to which overload is meant.
const QUALIFIERS: [&str; 4] = ["const", "__restrict__", "__restrict", "__grid_constant__"];

/// The one kernel to export.
#[derive(Clone)]
pub struct Wanted {
    /// Such as `scale`, `sum<float, 256>` or `fill(float*, int)`.
    pub name: String,
    /// How many arguments it will be given, which may tell overloads apart.
    pub arguments: usize,
}

pub struct Candidate {
    pub kernel: FoundKernel,
    /// Its place in the outline, then those of its specializations.
    pub declarations: Vec<usize>,
    /// Such as `(float*, int)`.
    types: String,
}

/// Each kernel that the file defines.
pub fn candidates(tokens: &Tokens<'_>, outline: &[Declaration]) -> Vec<Candidate> {
    let (mut found, mut specializations) = (Vec::new(), Vec::new());
    for (position, declaration) in outline.iter().enumerate().filter(|(_, it)| it.side == Side::Kernel) {
        let (Kind::Function { parameters, has_body: true }, Some(&name)) =
            (declaration.kind, declaration.names.first())
        else {
            continue;
        };
        let full_name = format!("{}{}", declaration.namespace, tokens.at(name));
        if (0..3).map(|offset| tokens.at(declaration.head.start + offset)).eq(["template", "<", ">"]) {
            specializations.push((full_name, position));
            continue;
        }
        let list = parameters + 1..tokens.partner(parameters);
        let names = declared_names(tokens, list.clone());
        let types = parameter_types(tokens, list, &names);
        let kernel = FoundKernel {
            name: full_name,
            location: tokens.location(name),
            parameters: names.into_iter().map(|name| name.map(|index| tokens.at(index).to_owned())).collect(),
            textures: (0..types.len()).filter(|&index| types[index] == "cudaTextureObject_t").collect(),
            is_template: declaration.says(tokens, "template"),
            address: None,
        };
        found.push(Candidate { kernel, declarations: vec![position], types: format!("({})", types.join(", ")) });
    }
    for (name, position) in specializations {
        let templates = found.iter_mut().filter(|it| it.kernel.is_template && it.kernel.name == name);
        templates.for_each(|it| it.declarations.push(position));
    }
    found
}

fn parameter_types(tokens: &Tokens<'_>, list: Range<usize>, names: &[Option<usize>]) -> Vec<String> {
    let commas = tokens.outside_templates(list.clone()).into_iter().filter(|&index| tokens.at(index) == ",");
    let mut start = list.start;
    let spell = |end: usize| {
        let parameter = std::mem::replace(&mut start, end + 1)..end;
        // A parameter of one word has a type and no name.
        let is_name = |index: usize| parameter.len() > 1 && names.contains(&Some(index));
        let words = parameter.clone().take_while(|&index| tokens.at(index) != "=");
        let words = words.filter(|&index| !is_name(index) && !QUALIFIERS.contains(&tokens.at(index)));
        let spaced = |index: usize| format!("{}{}", if tokens.is_word(index) { " " } else { "" }, tokens.at(index));
        words.map(spaced).collect::<String>().replace(":: ", "::").trim().to_owned()
    };
    commas.chain([list.end]).map(spell).filter(|it| !it.is_empty() && it != "void").collect()
}

pub fn choose(candidates: Vec<Candidate>, wanted: &Wanted, source: &Path) -> Result<Candidate> {
    let text = wanted.name.trim();
    let (instance, types) = text.split_at(text.find('(').unwrap_or(text.len()));
    let (name, arguments) = instance.split_at(instance.find('<').unwrap_or(instance.len()));
    let name = name.trim();
    let is_plain = |c: char| c.is_alphanumeric() || " _:<>,*+-".contains(c);
    ensure!(
        instance.chars().all(is_plain),
        "`{text}` is not a kernel's name; write it as `scale`, `sum<float, 256>` or `fill(float*, int)`"
    );
    let file = source.file_name().unwrap_or_default().display();
    ensure!(!candidates.is_empty(), "{file} defines no __global__ function");

    let suffix = format!("::{name}");
    let (mut matches, others): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|it| it.kernel.name == name || it.kernel.name.ends_with(&suffix));
    ensure!(!matches.is_empty(), "{file} has no kernel `{name}`. Its kernels are: {}", list(&others, false));
    if !types.is_empty() {
        let bare = |types: &str| QUALIFIERS.iter().fold(types.replace(' ', ""), |text, it| text.replace(it, ""));
        let all = list(&matches, true);
        matches.retain(|it| bare(&it.types) == bare(types));
        ensure!(!matches.is_empty(), "{file} has no kernel `{text}`. It has {all}");
    }
    let preferences: [&dyn Fn(&Candidate) -> bool; 3] =
        [&|it| it.kernel.name == name, &|it| it.kernel.is_template != arguments.is_empty(), &|it| {
            it.kernel.parameters.len() == wanted.arguments
        }];
    for prefers in preferences {
        if matches.iter().any(prefers) {
            matches.retain(prefers);
        }
    }
    if matches.len() > 1 {
        bail!("`{name}` could be any of {}. Give one of those to --kernel, in quotes", list(&matches, true));
    }
    let mut chosen = matches.remove(0);
    match (chosen.kernel.is_template, arguments.is_empty()) {
        (true, true) => bail!("`{name}` is a template; give its arguments, as in '{name}<float, 256>'"),
        (false, false) => bail!("`{name}` is not a template; leave out `{arguments}`"),
        _ => chosen.kernel.name += arguments.trim_end(),
    }
    Ok(chosen)
}

/// The places in the outline of what a template's arguments name, as `Real` does in `sum<Real, kBlock>`.
pub fn named_in_arguments(tokens: &Tokens<'_>, outline: &[Declaration], wanted: &Wanted) -> Vec<usize> {
    let arguments = wanted.name.split_once('<').map_or("", |(_, arguments)| arguments);
    let is_named = |&index: &usize| words(arguments).any(|word| word == tokens.at(index));
    (0..outline.len()).filter(|&at| outline[at].class.is_none() && outline[at].names.iter().any(is_named)).collect()
}

fn list(candidates: &[Candidate], with_types: bool) -> String {
    let shown = |Candidate { kernel, types, .. }: &Candidate| {
        let arguments = if kernel.is_template { "<...>" } else { "" };
        format!("{}{arguments}{}", kernel.name, if with_types { types } else { "" })
    };
    candidates.iter().map(shown).collect::<Vec<_>>().join(", ")
}
