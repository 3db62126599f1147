//! Finds and loads the library.
//!
//! cudarc's loader is no use here: it knows neither version 13 nor the toolkit's folder, and panics when it fails.

use std::{env, path::PathBuf, sync::OnceLock};

use libloading::Library;

use crate::Unavailable;

const OLDEST_VERSION: u32 = 10;

/// The newest cuBLAS that this version of the driver can run. It is loaded once, and never unloaded.
pub fn suiting(driver: &str) -> Result<&'static Library, Unavailable> {
    static LIBRARY: OnceLock<Result<Library, String>> = OnceLock::new();
    LIBRARY.get_or_init(|| load(&candidates(driver))).as_ref().map_err(|why| Unavailable(why.clone()))
}

/// Where to look, best first. A library newer than the `driver` would load, and then fail to start.
fn candidates(driver: &str) -> Vec<PathBuf> {
    let newest = driver.split('.').next().and_then(|major| major.parse().ok()).unwrap_or(OLDEST_VERSION);
    let toolkits = ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let chosen = toolkits.flat_map(|toolkit| [toolkit.join("lib64"), toolkit.join("lib")]);
    // A name with no folder is sought on the loader's own path.
    let folders = chosen.chain(["", "/usr/local/cuda/lib64"].map(PathBuf::from));
    let versions_in = |folder: PathBuf| {
        (OLDEST_VERSION..=newest).rev().map(move |version| folder.join(format!("libcublas.so.{version}")))
    };
    folders.flat_map(versions_in).collect()
}

fn load(candidates: &[PathBuf]) -> Result<Library, String> {
    let mut problem = None;
    for path in candidates {
        // SAFETY: loading cuBLAS runs only its own initialisers.
        match unsafe { Library::new(path) } {
            Ok(library) => return Ok(library),
            Err(error) if path.is_absolute() && path.exists() => {
                problem.get_or_insert(format!("{} would not load: {:#}", path.display(), anyhow::Error::from(error)));
            }
            Err(_) => {}
        }
    }
    let absent =
        "no libcublas that suits the driver was found; install the CUDA toolkit, or set CUDA_PATH to its folder";
    Err(problem.unwrap_or(absent.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_suits_the_driver() {
        assert!(candidates("10.2").iter().all(|path| path.ends_with("libcublas.so.10")));
        assert!(candidates("10.2").contains(&"libcublas.so.10".into()));
        assert!(candidates("13.0").contains(&"/usr/local/cuda/lib64/libcublas.so.13".into()));
    }

    #[test]
    fn a_missing_library_and_a_damaged_one_are_told_apart() {
        let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
        assert!(load(&[folder.join("libcublas.so.10")]).unwrap_err().contains("set CUDA_PATH"));
        assert!(load(&[folder.join("Cargo.toml")]).unwrap_err().contains("Cargo.toml would not load"));
    }
}
