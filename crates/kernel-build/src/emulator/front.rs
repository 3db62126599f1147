//! Takes a user's file through the preprocessor and the translator to the compiler.

use std::path::Path;

use anyhow::Result;

use super::{Compiler, Options};
use crate::{
    process,
    translate::{self, Translation},
};

/// Leaves the kernels' object file with `compiler`, and returns what it was made from and any warnings.
pub fn compile(compiler: &Compiler<'_>, source: &Path, options: &Options) -> Result<(Translation, String)> {
    let source = std::path::absolute(source)?;
    let mut preprocess = compiler.with_headers();
    preprocess.arg(format!("-D__CUDA_ARCH__={}0", options.arch.0));
    if let Some(folder) = &options.include {
        preprocess.arg("-iquote").arg(folder);
    }
    preprocess.args(["-E", "-include", "cuda100_prelude.h", "-x", "c++"]).arg(&source);
    let preprocessed = process::run(&mut preprocess)?;

    let translation = translate::translate(&preprocessed.stdout, &source, options.kernel.as_deref())?;
    let warnings = compiler.kernels(&translation.text)?;
    Ok((translation, preprocessed.stderr + &warnings))
}
