//! Takes a user's file through the preprocessor, the refusals and the translator to the compiler.

use std::{path::Path, process::Command};

use anyhow::Result;
use hardware::{Arch, features::Toolkit};

use super::{Compiler, Options, absent, missing};
use crate::{
    process,
    translate::{self, Dialect, Translation},
};

/// The release whose functions the emulator's headers follow.
const NEWEST_TOOLKIT: Toolkit = Toolkit(12, 9);

pub struct Front {
    pub translation: Translation,
    pub warnings: String,
    pub absent_headers: Vec<String>,
}

/// Leaves the kernels' object file with `compiler`.
pub fn compile(compiler: &Compiler<'_>, source: &Path, scratch: &Path, options: &Options) -> Result<Front> {
    let (source, wanted) = (std::path::absolute(source)?, options.kernel.as_ref());
    let command = |names_toolkit: bool| preprocessor(compiler, &source, options, names_toolkit);
    let launched = options.launched.as_deref();
    let mut absent_headers = Vec::new();
    let mut preprocessed = process::run(command(wanted.is_some() || launched.is_some()).arg("-E"));
    if preprocessed.is_err() && wanted.is_some() {
        let folder;
        (absent_headers, folder) = absent::stand_in(command(true), scratch)?;
        preprocessed = process::run(command(true).arg("-E").arg("-idirafter").arg(folder));
    }
    let explain = |error| missing::explain(error, &absent_headers);
    let preprocessed = preprocessed.map_err(explain)?;

    let is_cpp14 = options.standard == "c++14";
    let dialect = Dialect { arch: options.arch, is_cpp14, relaxed_constexpr: options.relaxed_constexpr };
    let check = |text: &str| translate::check(text, &source, wanted, launched, dialect);
    match check(&preprocessed.stdout) {
        // A whole file is compiled as no release in particular, so that its tests can run here what a guard keeps from
        // the Nano. What counts is the code that the Nano's release sees.
        Err(_) if wanted.is_none() && launched.is_none() => check(&process::run(command(true).arg("-E"))?.stdout)?,
        checked => checked?,
    }

    let translation = translate::translate(&preprocessed.stdout, &source, wanted, launched)?;
    let warnings = preprocessed.stderr + &compiler.kernels(&translation.text).map_err(explain)?;
    Ok(Front { translation, warnings, absent_headers })
}

fn preprocessor(compiler: &Compiler<'_>, source: &Path, options: &Options, names_toolkit: bool) -> Command {
    let mut command = compiler.with_headers();
    command.arg(format!("-D__CUDA_ARCH__={}0", options.arch.0));
    configure(&mut command, options, names_toolkit);
    command.args(["-include", "cuda100_prelude.h", "-x", "c++"]).arg(source);
    command
}

/// Adds the macros and the folders that every pass has.
pub fn configure(command: &mut Command, options: &Options, names_toolkit: bool) {
    if names_toolkit {
        let Toolkit(major, minor) = if options.arch == Arch::NANO { Toolkit::NANO } else { NEWEST_TOOLKIT };
        command.args([format!("-D__CUDACC_VER_MAJOR__={major}"), format!("-D__CUDACC_VER_MINOR__={minor}")]);
        command.args(["CUDART_VERSION", "CUDA_VERSION"].map(|name| format!("-D{name}={}", 1000 * major + 10 * minor)));
    }
    if let Some(folder) = &options.include {
        command.arg("-iquote").arg(folder);
    }
    // The toolkit's own headers would hide the emulator's, and only nvcc can compile them.
    for folder in options.folders.iter().filter(|folder| !folder.join("cuda_runtime.h").exists()) {
        command.arg("-I").arg(folder);
    }
    for folder in &options.thrust {
        command.args(["-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP", "-isystem"]).arg(folder);
    }
    command.args(options.macros.iter().map(|definition| format!("-D{definition}")));
}
