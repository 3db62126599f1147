//! Links a program's host code into a shared library, whose `main` the runtime calls.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use object::{Object, ObjectSymbol};

use super::complaints;
use crate::{
    Options,
    emulator::{
        Compiler,
        compiler::{gather_lines, is_for_apple},
    },
    headers, process,
};

pub struct Host {
    pub library: PathBuf,
    /// The file that holds its debug information.
    pub lines: PathBuf,
}

/// `objects` came from [`super::compile`] and `api` from [`super::api`]. `rest` goes to the linker after them.
pub fn link(objects: &[PathBuf], api: &Path, rest: &[OsString], scratch: &Path, options: &Options) -> Result<Host> {
    headers::unpack(scratch)?;
    let (compiler, library) = (Compiler::new(scratch, options)?, scratch.join("cuda100-program.so"));
    let mut command = compiler.with_headers();
    command.args(["-shared", "-pthread"]).args(objects).args(compiler.support_for(objects)?).arg(api).args(rest);
    // `main` may be in an archive, as Google Test's is. The program's own names win over the C library's, as they would
    // in an executable.
    let is_apple = is_for_apple(api)?;
    command.arg(if is_apple { "-Wl,-u,_main" } else { "-Wl,-u,main,--no-undefined,-Bsymbolic" });
    process::run(command.arg("-o").arg(&library)).map_err(complaints::of_linker)?;
    if is_apple {
        return Ok(Host { lines: gather_lines(&library)?, library });
    }
    let bytes = fs::read(&library)?;
    ensure!(
        object::File::parse(&*bytes)?.symbol_by_name("main").is_some_and(|it| it.is_definition()),
        complaints::NO_MAIN
    );
    Ok(Host { lines: library.clone(), library })
}
