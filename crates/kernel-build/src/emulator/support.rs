//! Finds which of the emulator's optional C++ files a module calls into. Compiling the rest would slow every edit.

use std::{fs, path::Path};

use anyhow::Result;
use object::{Object, ObjectSymbol};

use crate::headers;

/// The paths, under the unpacked folder, of the files that define what `object` lacks.
pub fn needed_by(object: &Path) -> Result<Vec<&'static str>> {
    let bytes = fs::read(object)?;
    let file = object::File::parse(&*bytes)?;
    let lacking: Vec<&str> = file.symbols().filter(|it| it.is_undefined()).filter_map(|it| it.name().ok()).collect();
    let needed = headers::SUPPORT.iter().filter(|(word, _)| lacking.iter().any(|name| name.contains(word)));
    // A file that another one calls has a second row, next to its first.
    let mut paths: Vec<&str> = needed.map(|(_, path)| *path).collect();
    paths.dedup();
    Ok(paths)
}
