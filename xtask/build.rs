//! Embeds `starter/`, the workspace that `init` makes, so that an installed tool has it too.
//!
//! It is mostly links to the course's own files, which `cargo package` follows. Cargo would leave out a folder that has
//! a manifest, and git does not follow a link called `.gitignore`, so `Cargo.toml.in` and `dot-gitignore` stand for those.

use std::{
    env,
    error::Error,
    fmt::Write,
    fs, io,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

const STARTER: &str = "starter";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut list = String::new();
    // A workspace that init made has no starter of its own.
    if Path::new(STARTER).is_dir() {
        for (name, source) in files(Path::new(STARTER), Path::new(""))? {
            writeln!(list, "({:?}, b\"{}\"),", in_workspace(&name), fs::read(source)?.escape_ascii())?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("starter.rs"), format!("&[\n{list}]"))?)
}

/// Each file at or under `source`, which is `name` in the starter: its own name there, and where to read it.
pub fn files(source: &Path, name: &Path) -> Result<Vec<(PathBuf, PathBuf)>, Box<dyn Error>> {
    let mut found = Vec::new();
    let entries = WalkDir::new(source).follow_links(true).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_litter(entry)) {
        let entry = entry?;
        let name: PathBuf = name.iter().chain(entry.path().strip_prefix(source)?).collect();
        let is_top = name.iter().count() == 1 || entry.depth() == 0 && name.file_name().is_some();
        // Every new day changes the lock file, and init takes the days out of it anyway.
        if is_top && name != Path::new("Cargo.lock.in") {
            println!("cargo::rerun-if-changed={}", entry.path().display());
        }
        if entry.file_type().is_file() {
            match link_written_as_text(entry.path())? {
                Some(target) => found.extend(files(&target, &name)?),
                None => found.push((name, entry.into_path())),
            }
        }
    }
    Ok(found)
}

/// With `core.symlinks=false`, git writes a link as a file that holds its target.
fn link_written_as_text(file: &Path) -> io::Result<Option<PathBuf>> {
    let text = String::from_utf8(fs::read(file)?).ok().filter(|text| text.starts_with("../"));
    Ok(text.map(|text| file.with_file_name(text)).filter(|target| target.exists()))
}

pub fn in_workspace(name: &Path) -> String {
    let name = name.to_string_lossy().replace("Cargo.toml.in", "Cargo.toml").replace("Cargo.lock.in", "Cargo.lock");
    name.strip_prefix("dot-").map_or(name.clone(), |rest| format!(".{rest}"))
}

/// What editors and file managers leave about.
fn is_litter(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name.starts_with(['.', '#']) || name.ends_with('~') || name.ends_with(".orig")
}
