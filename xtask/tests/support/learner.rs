//! Someone who practises the course's own days, in a workspace that borrows them and their build.

use std::{fs, os::unix::fs::symlink};

use super::{Folder, Ran, repository};

pub struct Learner {
    pub folder: Folder,
    cargo: String,
}

impl Learner {
    pub fn new() -> Learner {
        Learner::with_days(&[1, 2, 4, 13, 14, 22])
    }

    pub fn with_days(days: &[u32]) -> Learner {
        let folder = Folder::new();
        folder.write("Cargo.toml", "");
        folder.write("template/build.rs", "");
        for day in days.iter().map(|number| format!("day{number:03}")) {
            symlink(repository().join(&day), folder.path.join(day)).unwrap();
        }
        folder.write_program(".cargo-there", "#!/bin/sh\ncd \"$COURSE\" && exec \"$REAL_CARGO\" \"$@\"\n");
        Learner { cargo: folder.path.join(".cargo-there").to_str().unwrap().to_owned(), folder }
    }

    pub fn environment(&self) -> [(&str, &str); 4] {
        let course = repository().to_str().unwrap();
        [("CARGO", &self.cargo), ("REAL_CARGO", env!("CARGO")), ("COURSE", course), ("CUDA100_BACKEND", "emulator")]
    }

    pub fn practice(&self, arguments: &str) -> Ran {
        let arguments: Vec<&str> = ["practice"].into_iter().chain(arguments.split_whitespace()).collect();
        self.folder.xtask_with(&self.environment(), &arguments)
    }

    /// Hands in the day's own file, such as `day001/vector_add.cu`, with one change.
    pub fn hand_in(&self, file: &str, from: &str, to: &str) -> Ran {
        self.folder.write(&format!("practice/{file}"), &answer(file, from, to));
        self.practice(&file[..6])
    }
}

pub fn answer(file: &str, from: &str, to: &str) -> String {
    let text = fs::read_to_string(repository().join(file.replace('/', "/src/"))).unwrap();
    assert!(text.contains(from), "{file} has no `{from}`");
    text.replacen(from, to, 1)
}
