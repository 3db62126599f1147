//! Waits for a save. It compares contents, so it is all one whether an editor writes in place or renames a copy.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    thread,
    time::{Duration, SystemTime},
};

const PAUSE: Duration = Duration::from_millis(40);
/// A larger file is no source of the learner's, and is not worth reading so often.
const MOST_BYTES_COMPARED: u64 = 1 << 20;

/// The file and the headers beside it. The time makes a save with no change count too.
#[derive(PartialEq)]
pub struct Snapshot(BTreeMap<PathBuf, (Option<SystemTime>, Vec<u8>)>);

impl Snapshot {
    pub fn of(file: &Path) -> Snapshot {
        let beside = file.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let headers = beside.map(|it| it.path()).filter(|it| it.extension().is_some_and(|it| it == "cuh" || it == "h"));
        let read = |path: PathBuf| {
            let metadata = fs::metadata(&path).ok()?;
            let bytes = if metadata.len() <= MOST_BYTES_COMPARED { fs::read(&path).ok()? } else { Vec::new() };
            Some((path, (metadata.modified().ok(), bytes)))
        };
        Snapshot(headers.chain([file.to_owned()]).filter_map(read).collect())
    }

    /// Returns once the files differ from these, and have stopped changing.
    pub fn wait_for_a_save(&self, file: &Path) {
        let mut last = Snapshot::of(file);
        loop {
            thread::sleep(PAUSE);
            let now = Snapshot::of(file);
            if now != *self && now == last && now.0.contains_key(file) {
                return;
            }
            last = now;
        }
    }
}
