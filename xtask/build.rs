//! Embeds `starter/`, the workspace that `init` makes, so that an installed tool has it too.
//!
//! It is mostly links to the course's own files, which `cargo package` follows. Cargo would leave out a folder that has
//! a manifest, and git does not follow a link called `.gitignore`, so `Cargo.toml.in` and `dot-gitignore` stand for those.

use std::{env, error::Error, fmt::Write, fs, path::Path};

use walkdir::{DirEntry, WalkDir};

const STARTER: &str = "starter";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut list = String::new();
    // A workspace that init made has no starter of its own.
    if Path::new(STARTER).is_dir() {
        let entries = WalkDir::new(STARTER).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| !is_litter(entry)) {
            let entry = entry?;
            // Every new day changes the lock file, and init takes the days out of it anyway.
            if entry.depth() == 1 && entry.file_name() != "Cargo.lock.in" {
                println!("cargo::rerun-if-changed={}", entry.path().display());
            }
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(STARTER)?.to_string_lossy();
                let name = name.strip_suffix(".in").unwrap_or(&name).replace("dot-", ".");
                writeln!(list, "({name:?}, b\"{}\"),", fs::read(entry.path())?.escape_ascii())?;
            }
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("starter.rs"), format!("&[\n{list}]"))?)
}

/// What editors and file managers leave about.
fn is_litter(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name.starts_with(['.', '#']) || name.ends_with('~') || name.ends_with(".orig")
}
