//! Builds a program for the emulator: each file by itself, on all cores, and only if it has changed.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    fs,
    num::NonZero,
    path::{self, Path, PathBuf},
    sync::Mutex,
    thread,
};

use anyhow::{Result, anyhow};
use hardware::Arch;
use kernel_build::program;
use runtime::Kernels;
use serde::{Deserialize, Serialize};

use super::{
    Flags,
    cache::{Cache, Kept},
    is_source,
};

/// The emulator stands in for these, so it must be the one to say what it lacks of them.
const NVIDIAS: [&str; 9] =
    ["cuda", "cudart", "cudart_static", "cudadevrt", "cublas", "cublasLt", "cufft", "curand", "nvToolsExt"];

#[derive(Serialize, Deserialize)]
pub struct Unit {
    object: PathBuf,
    /// The real path of the source and of each of the user's headers, and how messages show it.
    pub sources: BTreeMap<PathBuf, String>,
    pub warnings: String,
    pub kernels: Option<Kernels>,
}

/// The files stay for as long as this does.
pub struct Built {
    pub units: Vec<Kept<Unit>>,
    pub api: Kept<PathBuf>,
    /// The host's library, and the file with its lines.
    pub host: Kept<[PathBuf; 2]>,
}

pub fn build(files: &[PathBuf], options: &Flags, arch: Arch) -> Result<Built> {
    let settings = kernel_build::Options {
        arch,
        standard: "c++17",
        folders: options.includes.iter().map(path::absolute).collect::<Result<_, _>>()?,
        macros: options.macros.clone(),
        relaxed_constexpr: options.expt_relaxed_constexpr,
        ..Default::default()
    };
    let tool = kernel_build::host_compiler(None)?;
    let cache = Cache::open(tool.path(), tool.args())?;
    let here = fs::canonicalize(env::current_dir()?)?;
    let flags = (&here, arch.0, &settings.folders, &settings.macros, settings.relaxed_constexpr);

    let sources: Vec<&PathBuf> = files.iter().filter(|file| is_source(file)).collect();
    let build_api = |folder: &Path| Ok((program::api(&runtime::entry_points(), folder, &settings)?, Vec::new()));
    let (units, api) = thread::scope(|scope| {
        let api = scope.spawn(|| cache.get("api", build_api));
        let units =
            on_all_cores(&sources, |source| cache.get((source, flags), |it| compile(source, it, &here, &settings)));
        anyhow::Ok((units?, api.join().map_err(|_| anyhow!("building the runtime API panicked"))??))
    })?;

    let objects: Vec<PathBuf> = units.iter().map(|unit| unit.value.object.clone()).collect();
    let (rest, libraries) = link_arguments(files, options, &NVIDIAS)?;
    let host = cache.get_after((&here, &sources, flags, &rest), (&objects, &api.value), |folder| {
        let host = program::link(&objects, &api.value, &rest, folder, &settings)?;
        Ok(([host.library, host.lines], libraries))
    })?;
    Ok(Built { units, api, host })
}

fn compile(
    source: &Path,
    folder: &Path,
    here: &Path,
    settings: &kernel_build::Options,
) -> Result<(Unit, Vec<PathBuf>)> {
    let module = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let compile = |settings: &kernel_build::Options| program::compile(source, &module, folder, settings);
    let program::Unit { object, inputs, warnings, device } =
        compile(settings).or_else(|error| compile(&super::thrust::settings_after(error, settings)?))?;
    let real = |path: &Path| fs::canonicalize(path).unwrap_or(path.to_owned());
    let shown = |path: &Path| real(path).strip_prefix(here).unwrap_or(&real(path)).display().to_string();
    let kernels = device.map(|(mut compiled, keys)| {
        compiled.description.sources.iter_mut().zip(&compiled.inputs).for_each(|(it, path)| it.path = shown(path));
        Kernels { module, library: compiled.library, description: compiled.description, keys }
    });
    let sources = inputs.iter().map(|path| (real(path), shown(path))).collect();
    Ok((Unit { object, sources, warnings, kernels }, inputs))
}

/// What the linker takes besides the compiled sources, and the files that it may read for them.
pub fn link_arguments(files: &[PathBuf], options: &Flags, left_out: &[&str]) -> Result<(Vec<OsString>, Vec<PathBuf>)> {
    let mut read: Vec<PathBuf> =
        files.iter().filter(|it| !is_source(it)).map(path::absolute).collect::<Result<_, _>>()?;
    let mut arguments: Vec<OsString> = read.iter().map(Into::into).collect();
    let libraries = options.libraries.iter().filter(|name| !left_out.contains(&name.as_str()));
    for folder in &options.library_folders {
        let folder = path::absolute(folder)?;
        arguments.extend([
            "-L".into(),
            folder.clone().into(),
            "-Xlinker".into(),
            "-rpath".into(),
            "-Xlinker".into(),
            folder.clone().into(),
        ]);
        read.extend(libraries.clone().map(|name| folder.join(format!("lib{name}.a"))));
    }
    arguments.extend(libraries.map(|name| format!("-l{name}").into()));
    Ok((arguments, read))
}

/// The results are in the order of the items, and so is the choice among errors.
fn on_all_cores<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let (waiting, done) = (Mutex::new(items.iter().enumerate()), Mutex::new(BTreeMap::new()));
    let take = || waiting.lock().ok()?.next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get).min(items.len()) {
            scope.spawn(|| {
                while let Some((index, item)) = take() {
                    let result = work(item);
                    done.lock().expect("no thread panics while it holds this").insert(index, result);
                }
            });
        }
    });
    done.into_inner().expect("as above").into_values().collect()
}
