//! The library that a program's host code links to in place of NVIDIA's runtime.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;

use crate::{Options, emulator::Compiler, headers, process};

/// Its `cuda100_connect` will take the addresses of `functions` in the order given.
pub fn api(functions: &[&str], scratch: &Path, options: &Options) -> Result<PathBuf> {
    headers::unpack(scratch)?;
    let list: String = functions.iter().enumerate().map(|(index, name)| format!(" X({name}, {index})")).collect();
    let list = format!("#define CUDA100_FUNCTION_COUNT {}\n#define CUDA100_FUNCTIONS(X){list}\n", functions.len());
    let (sources, library) = (headers::API.map(|path| scratch.join(path)), scratch.join("libcuda100-api.so"));
    fs::write(sources[0].with_file_name("functions.h"), list)?;
    let mut command = Compiler::new(scratch, options)?.with_headers();
    process::run(command.args(["-shared", "-fvisibility=default"]).args(sources).arg("-o").arg(&library))
        .map(|_| library)
}
