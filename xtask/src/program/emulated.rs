//! Runs a program on the emulator, in a child process that it may crash or end as it likes.

use std::{
    convert::Infallible,
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use hardware::Arch;
use report::warn;
use runtime::{Plan, Summary};

use super::{Check, Options, build, verdict, wait_for};
use crate::{probe::Format, spinner};

/// Set in the child, to the file that says what it is to run.
pub const PLAN: &str = "CUDA100_PROGRAM_PLAN";

/// Returns the exit status.
pub fn run(files: &[PathBuf], options: &Options) -> Result<u8> {
    let arch = options.arch.map_or(Arch::NANO, |chip| chip.arch);
    let mut built = spinner::during("Compiling", || build::build(files, options, arch))?;
    let warnings = built.units.iter().filter(|unit| unit.is_new).map(|unit| unit.value.warnings.trim_end());
    warnings.filter(|text| !text.is_empty()).for_each(warn);

    let scratch = tempfile::tempdir()?;
    let [plan_file, summary] = ["plan.json", "summary.json"].map(|name| path_in(scratch.path(), name));
    let [host, host_lines] = built.host.value.clone();
    let plan = Plan {
        api: built.api.value.clone(),
        host,
        host_lines,
        sources: built.units.iter().flat_map(|unit| unit.value.sources.clone()).collect(),
        modules: built.units.iter_mut().filter_map(|unit| unit.value.kernels.take()).collect(),
        arch: arch.to_string(),
        checks_all: options.check == Check::All,
        is_quiet: options.format == Format::Json,
        summary: summary.clone(),
    };
    fs::write(&plan_file, serde_json::to_vec(&plan)?)?;
    fs::write(&summary, serde_json::to_vec(&Summary::default())?)?;

    let mut child = Command::new(env::current_exe()?);
    let ended = wait_for(child.args(env::args_os().skip(1)).env(PLAN, plan_file), options.format)?;
    let summary = serde_json::from_slice(&fs::read(summary)?).context("the run left no summary")?;
    verdict::give(&summary, &ended, arch, options)
}

/// The program may change its working folder.
fn path_in(folder: &Path, name: &str) -> PathBuf {
    std::path::absolute(folder).unwrap_or(folder.to_owned()).join(name)
}

pub fn become_program(plan: &Path, words: &[OsString]) -> Result<Infallible> {
    let plan: Plan = serde_json::from_slice(&fs::read(plan)?)?;
    let summary = plan.summary.clone();
    // SAFETY: this process has no other thread yet, and the user asked to run what the plan names.
    let Err(error) = unsafe {
        env::remove_var(PLAN);
        runtime::run(plan, words)
    };
    fs::write(summary, serde_json::to_vec(&Summary { failure: Some(format!("{error:#}")), ..Summary::default() })?)?;
    std::process::exit(2)
}
