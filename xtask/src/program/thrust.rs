//! Finds Thrust's headers, which are NVIDIA's and which the emulator does not carry.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Error, Result, bail};
use kernel_build::{Options, nvcc::Nvcc};

/// The release that CUDA 12.9 has.
const RELEASE: &str = "v2.8.2";
const REPOSITORY: &str = "https://github.com/NVIDIA/cccl.git";
/// Where a clone of that keeps headers, and where CUDA 13 and CUDA 12 do.
const IN_A_CLONE: [&str; 3] = ["thrust", "libcudacxx/include", "cub"];
const IN_A_TOOLKIT: [&str; 4] =
    ["include/cccl", "include", "targets/x86_64-linux/include", "targets/sbsa-linux/include"];

fn has_thrust(folder: &Path) -> bool {
    folder.join("thrust/version.h").is_file()
}

fn clone_folder() -> Result<PathBuf> {
    Ok(emulator::cache_folder()?.join("cccl"))
}

/// The folders to include: those among `given`, or else a clone's, or else the toolkit's.
pub fn find(given: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let has_part =
        |folder: &&PathBuf| has_thrust(folder) || ["cuda/std", "cub"].iter().any(|it| folder.join(it).is_dir());
    let named = given.iter().filter(has_part).cloned().collect();
    let cloned = clone_folder().map(|clone| IN_A_CLONE.map(|part| clone.join(part)).to_vec()).unwrap_or_default();
    [named, cloned].into_iter().find(|folders: &Vec<PathBuf>| folders.iter().any(|it| has_thrust(it))).or_else(|| {
        let nvcc = fs::canonicalize(which::which(Nvcc::find().ok()??.path).ok()?).ok()?;
        let toolkit = nvcc.parent()?.parent()?;
        // The system's own folder of headers cannot be named again without breaking the C++ library's.
        let mut folders =
            IN_A_TOOLKIT.into_iter().map(|it| toolkit.join(it)).filter(|it| it != Path::new("/usr/include"));
        folders.find(|it| has_thrust(it)).map(|folder| vec![folder])
    })
}

/// The command that gets the headers.
pub fn how_to_get() -> Result<String> {
    let folder = clone_folder()?;
    Ok(format!("git clone --depth 1 --branch {RELEASE} {REPOSITORY} {}", shlex::try_quote(&folder.to_string_lossy())?))
}

/// The settings with which to compile again, if `error` came of a file's including Thrust. No other file gets its
/// folders, which may hold the rest of NVIDIA's headers too.
pub fn settings_after(error: Error, settings: &Options) -> Result<Options> {
    let includes_thrust =
        |line: &str| line.contains("thrust/") && (line.contains("include") || line.contains("not found"));
    if !format!("{error:#}").lines().any(includes_thrust) {
        return Err(error);
    }
    match find(&settings.folders) {
        Some(thrust) => Ok(Options { thrust, ..settings.clone() }),
        None => bail!(
            "this program uses Thrust, whose headers are not on this machine. Get them with:\n\n  {}",
            how_to_get()?
        ),
    }
}
