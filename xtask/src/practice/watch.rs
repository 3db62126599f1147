//! Judges each save. It compares contents, so it is all one whether an editor writes in place or renames a copy.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, IsTerminal},
    path::PathBuf,
    thread,
    time::{Duration, SystemTime},
};

use report::{say, warn};

use super::{judging::Judge, sitting::Sitting};

const CLEAR_SCREEN: &str = "\x1b[2J\x1b[H";
const PAUSE: Duration = Duration::from_millis(40);
/// A larger file is no source of the learner's, and is not worth reading so often.
const MOST_BYTES_COMPARED: u64 = 1 << 20;

pub fn run(sitting: &Sitting<'_>) -> ! {
    let mut judge = Judge::new(sitting);
    let files: Vec<PathBuf> = sitting.chosen_sheets().map(|sheet| sitting.file(sheet)).collect();
    loop {
        let judged = Snapshot::of(&files);
        if let Err(error) = judge.judge() {
            warn(format!("error: {error:#}"));
        }
        // After a save in the middle of all that, it is not known which version passed.
        if Snapshot::of(&files) != judged {
            judge.forget_passes();
        }
        say("Watching for the next save. Ctrl-C stops.");
        judged.wait_for_a_save(&files);
        say(if io::stdout().is_terminal() { CLEAR_SCREEN } else { "" });
    }
}

/// The files and the headers beside them. The time makes a save with no change count too.
#[derive(PartialEq)]
struct Snapshot(BTreeMap<PathBuf, (Option<SystemTime>, Vec<u8>)>);

impl Snapshot {
    fn of(files: &[PathBuf]) -> Snapshot {
        let beside = files.first().and_then(|file| fs::read_dir(file.parent()?).ok()).into_iter().flatten().flatten();
        let headers = beside.map(|it| it.path()).filter(|it| it.extension().is_some_and(|it| it == "cuh" || it == "h"));
        let read = |path: PathBuf| {
            let metadata = fs::metadata(&path).ok()?;
            let bytes = if metadata.len() <= MOST_BYTES_COMPARED { fs::read(&path).ok()? } else { Vec::new() };
            Some((path, (metadata.modified().ok(), bytes)))
        };
        Snapshot(headers.chain(files.iter().cloned()).filter_map(read).collect())
    }

    /// Returns once the files differ from these, and have stopped changing.
    fn wait_for_a_save(&self, files: &[PathBuf]) {
        let mut last = Snapshot::of(files);
        loop {
            thread::sleep(PAUSE);
            let now = Snapshot::of(files);
            if now != *self && now == last && files.iter().all(|file| now.0.contains_key(file)) {
                return;
            }
            last = now;
        }
    }
}
