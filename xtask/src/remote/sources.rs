//! The workspace's files, by the hashes that `sha256sum` gives.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs, io,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::listing;
use crate::workspace::Workspace;

pub type Hashes = BTreeMap<PathBuf, String>;

pub struct Sources {
    pub root: PathBuf,
    pub hashes: Hashes,
}

impl Sources {
    pub fn of(workspace: &Workspace) -> Result<Sources> {
        let mut sources = Sources { root: workspace.root.clone(), hashes: Hashes::new() };
        listing::files(workspace)?.iter().try_for_each(|path| sources.add(path))?;
        Ok(sources)
    }

    /// Everything under `root`.
    pub fn of_folder(root: &Path) -> Result<Sources> {
        let mut sources = Sources { root: root.to_owned(), hashes: Hashes::new() };
        for entry in WalkDir::new(root) {
            let entry = entry?;
            if entry.file_type().is_file() {
                sources.add(entry.path().strip_prefix(root)?)?;
            }
        }
        Ok(sources)
    }

    /// `path` is from the root.
    pub fn add(&mut self, path: &Path) -> Result<()> {
        let mut hasher = Sha256::new();
        fs::File::open(self.root.join(path))
            .and_then(|mut file| io::copy(&mut file, &mut hasher))
            .with_context(|| format!("could not read {}", path.display()))?;
        self.hashes.insert(path.to_owned(), format!("{:x}", hasher.finalize()));
        Ok(())
    }
}

/// Reads lines of `HASH  ./NAME`. One that starts with a backslash has escapes in its name.
pub fn parse_hashes(listing: &[u8]) -> Result<Hashes> {
    let entry = |line: &[u8]| {
        let (hash, name) = line.strip_prefix(b"\\").unwrap_or(line).split_at_checked(64)?;
        let (mut bytes, mut name) = (name.strip_prefix(b"  ./")?.iter().copied(), Vec::new());
        while let Some(byte) = bytes.next() {
            name.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
                Some(b'n') => b'\n',
                Some(b'r') => b'\r',
                _ => byte,
            });
        }
        Some((OsString::from_vec(name).into(), String::from_utf8_lossy(hash).into_owned()))
    };
    let lines = listing.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
    lines.map(|line| entry(line).with_context(|| format!("sha256sum said `{}`", line.escape_ascii()))).collect()
}
