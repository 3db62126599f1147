//! Turns preprocessed CUDA into C++ that a host compiler accepts, keeping every token on its line.
//!
//! This finds where declarations begin and end, and their names. Types are left to the compiler.

mod body;
mod choice;
mod declarations;
pub mod exports;
mod lexing;
mod locals;
mod names;
mod outline;
mod prune;
mod reach;
mod refusals;
mod tokens;
mod variables;

use std::path::{Path, PathBuf};

use anyhow::Result;
use module::Location;

use self::tokens::Tokens;
pub use self::{choice::Wanted, refusals::Dialect};

pub struct Translation {
    pub text: String,
    /// The user's files, the `.cu` first.
    pub files: Vec<PathBuf>,
    pub kernels: Vec<FoundKernel>,
    /// `constexpr` names at file scope.
    pub constants: Vec<String>,
    /// `__constant__` and `__device__` names at file scope.
    pub variables: Vec<String>,
}

#[derive(Clone)]
pub struct FoundKernel {
    /// With its namespaces.
    pub name: String,
    pub location: Location,
    pub parameters: Vec<Option<String>>,
    /// Which parameters are declared as texture objects. To the compiler they are integers.
    pub textures: Vec<usize>,
    pub is_template: bool,
}

/// Fails if nvcc would refuse `wanted`, or with none named any of the file.
pub fn check(preprocessed: &str, source: &Path, wanted: Option<&Wanted>, dialect: Dialect) -> Result<()> {
    let tokens = Tokens::read(preprocessed, source)?;
    let outline = outline::read(&tokens);
    let chosen = wanted.map(|it| choice::choose(choice::candidates(&tokens, &outline), it, source)).transpose()?;
    refusals::check(&tokens, &outline, chosen.as_ref().map(|it| &it.declarations[..]), dialect)
}

/// Exports `wanted` and drops all that it does not need, or with none named exports every kernel that is not a template.
pub fn translate(preprocessed: &str, source: &Path, wanted: Option<&Wanted>) -> Result<Translation> {
    let mut tokens = Tokens::read(preprocessed, source)?;
    let outline = outline::read(&tokens);
    let candidates = choice::candidates(&tokens, &outline);
    let (kernels, kept): (Vec<FoundKernel>, _) = match wanted {
        Some(wanted) => {
            let chosen = choice::choose(candidates, wanted, source)?;
            (vec![chosen.kernel], prune::keep_reached(&mut tokens, &outline, chosen.declarations))
        }
        None => {
            let kernels = candidates.into_iter().map(|it| it.kernel);
            (kernels.filter(|it| !it.is_template && !it.name.contains("::")).collect(), vec![true; outline.len()])
        }
    };
    let found =
        declarations::rewrite(&mut tokens, outline.iter().zip(kept).filter_map(|(it, kept)| kept.then_some(it)));
    let (constants, variables) = if wanted.is_some() { Default::default() } else { (found.constants, found.variables) };
    let text = tokens.render() + &exports::write(&kernels, &constants, &variables);
    Ok(Translation { text, files: tokens.files, kernels, constants, variables })
}
