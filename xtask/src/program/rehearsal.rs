//! Runs a program on the emulator only to learn what it needs of a Nano.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{self, PathBuf},
    process::{ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use hardware::Arch;
use runtime::Summary;

use super::{
    Flags,
    emulated::Prepared,
    gathered::{self, Gathered},
};
use crate::spinner;

/// With results that were never computed, a program may wait for ever to converge.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Rehearsal {
    pub summary: Summary,
    /// None if it had to be stopped.
    pub status: Option<ExitStatus>,
    /// For each module: its file's place among the sources, and its kernels.
    pub modules: BTreeMap<String, (usize, Vec<String>)>,
}

/// It runs among copies of its data, because what it writes may be nonsense.
pub fn rehearse(files: &[PathBuf], flags: &Flags, program: &Gathered) -> Result<Rehearsal> {
    let mut prepared = Prepared::build(files, flags, Arch::NANO)?;
    (prepared.plan.is_rehearsal, prepared.plan.is_quiet) = (true, true);
    let modules = prepared.plan.modules.iter().zip(&prepared.sources_with_kernels).map(|(it, &source)| {
        (it.module.clone(), (source, it.description.kernels.iter().map(|kernel| kernel.name.clone()).collect()))
    });
    let (modules, folder) = (modules.collect(), tempfile::tempdir()?);
    gathered::copy(&program.data, folder.path())?;

    let words: [OsString; 3] = ["run".into(), path::absolute(&files[0])?.into(), "--".into()];
    let mut command = prepared.command()?;
    command.args(words).args(&program.recipe.arguments).current_dir(&folder);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let started = Instant::now();
    let status = spinner::during("Rehearsing", || {
        loop {
            if let Some(status) = child.try_wait()? {
                return anyhow::Ok(Some(status));
            } else if started.elapsed() > PATIENCE {
                child.kill()?;
                child.wait()?;
                return Ok(None);
            }
            thread::sleep(Duration::from_millis(20));
        }
    })?;
    let summary = prepared.summary()?;
    if let Some(failure) = &summary.failure {
        bail!("{failure}");
    }
    Ok(Rehearsal { summary, status, modules })
}
