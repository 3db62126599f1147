//! Lines of ours in a file of the user's. A checksum shows whether they are still as we wrote them, and so ours to replace.

use std::path::PathBuf;

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::text_file::{self, Update};

const OPENING: &str = "From `cargo xtask editor`, which keeps these lines current until you edit them. Checksum:";
const CLOSING: &str = "End of the lines from `cargo xtask editor`.";

pub struct Stamped {
    pub path: PathBuf,
    /// What starts a comment in this file.
    pub comment: &'static str,
    pub lines: String,
    /// Whether the lines may follow what a file of the user's own holds.
    pub can_follow: bool,
}

impl Stamped {
    /// None when the user's file, or their edit of our lines, is in the way.
    pub fn update(&self) -> Result<Option<Update>> {
        let old = text_file::read_if_present(&self.path)?.unwrap_or_default();
        let (opening, closing) = (format!("{} {OPENING} ", self.comment), format!("{} {CLOSING}\n", self.comment));
        let stamp = |lines: &str| format!("{opening}{}\n{lines}{closing}", checksum(lines));
        let text = match old.split_once(&opening) {
            Some((before, rest)) => rest.split_once(&closing).and_then(|(ours, after)| {
                let (sum, lines) = ours.split_once('\n')?;
                (sum == checksum(lines)).then(|| [before, &stamp(&self.lines), after].concat())
            }),
            None => (self.can_follow || old.is_empty()).then(|| text_file::append(&old, &stamp(&self.lines))),
        };
        Ok(text.map(|text| Update { path: self.path.clone(), text }))
    }
}

fn checksum(lines: &str) -> String {
    format!("{:x}", Sha256::digest(lines))[..8].to_owned()
}
