//! Loads a shared library from its bytes.

use std::io::Write;

use anyhow::{Context, Result};
use libloading::Library;

/// The system loads only files. The temporary one is gone again by the time this returns.
///
/// # Safety
/// Loading runs the library's initialisers.
pub unsafe fn load_library(bytes: &[u8], what: &str) -> Result<Library> {
    let cure =
        || format!("could not load {what} through a temporary file; set TMPDIR to a folder that allows programs");
    let mut file = tempfile::Builder::new().prefix("cuda100-").suffix(".so").tempfile().with_context(cure)?;
    file.write_all(bytes).with_context(cure)?;
    // SAFETY: as the caller promises.
    unsafe { Library::new(file.path()) }.with_context(cure)
}
