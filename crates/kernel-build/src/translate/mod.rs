//! Turns preprocessed CUDA into C++ that a host compiler accepts, keeping every token on its line.
//!
//! This finds where declarations begin and end, and their names. Types are left to the compiler.

mod body;
mod declarations;
pub mod exports;
mod locals;
mod tokens;
mod variables;

use std::path::{Path, PathBuf};

use anyhow::Result;
use module::Location;

use self::tokens::Tokens;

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
    pub is_template: bool,
}

/// Exports `wanted`, or with none named every kernel that is not a template.
pub fn translate(preprocessed: &str, source: &Path, wanted: Option<&str>) -> Result<Translation> {
    let mut tokens = Tokens::read(preprocessed, source)?;
    let found = declarations::rewrite(&mut tokens, wanted);
    let kernels = exports::choose(found.kernels, wanted, source)?;
    let (constants, variables) = if wanted.is_some() { Default::default() } else { (found.constants, found.variables) };
    let text = tokens.render() + &exports::write(&kernels, &constants, &variables);
    Ok(Translation { text, files: tokens.files, kernels, constants, variables })
}
