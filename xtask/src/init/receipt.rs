//! What `init` wrote in a workspace, by hash. Whatever differs from that is the user's work.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Component, Path},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    text_file::{self, Update},
    workspace::Workspace,
};

const FILE: &str = ".cuda100-receipt.json";
const FORMAT: u32 = 1;
/// The first release left no receipt. This is the one that it would have left.
const FIRST_RELEASE: &str = include_str!("first_release.json");

/// Names, and the hash of each.
pub type Hashes = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    format: u32,
    pub files: Ledger,
    /// Those of the root `Cargo.toml`, which holds the user's too.
    pub settings: Ledger,
}

#[derive(Serialize, Deserialize)]
pub struct Ledger {
    wrote: Hashes,
    /// Newer versions that may yet be found in place: an update was about to write them, or the user may copy them in.
    #[serde(default, skip_serializing_if = "Hashes::is_empty")]
    offered: Hashes,
}

/// What an update does about one file or setting.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Write,
    Remove,
    /// The user deleted it.
    LeaveOut,
    /// The user changed it, and we have not changed ours since.
    Keep,
    /// The user changed it, and ours has changed too.
    Merge,
    /// The user changed it, and we no longer have it.
    Orphan,
}

impl Receipt {
    pub fn new(files: Hashes, settings: Hashes) -> Receipt {
        let [files, settings] = [files, settings].map(|wrote| Ledger { wrote, offered: Hashes::new() });
        Receipt { format: FORMAT, files, settings }
    }

    pub fn of(workspace: &Workspace) -> Result<Receipt> {
        let text = text_file::read_if_present(&workspace.root.join(FILE))?;
        let text = text.as_deref().unwrap_or(FIRST_RELEASE);
        let damaged = || format!("{FILE} is damaged; restore it, or delete it and have more files to merge");
        let format = serde_json::from_str::<serde_json::Value>(text).with_context(damaged)?["format"].as_u64();
        ensure!(format <= Some(FORMAT.into()), "newer tools than these wrote {FILE}; update with those");
        let receipt: Receipt = serde_json::from_str(text).with_context(damaged)?;
        let is_inside = |name: &String| Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
        ensure!(receipt.files.names().all(is_inside), damaged());
        Ok(receipt)
    }

    pub fn save(&self, workspace: &Workspace) -> Result<()> {
        Update { path: workspace.root.join(FILE), text: serde_json::to_string_pretty(self)? + "\n" }.apply()
    }
}

impl Ledger {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.wrote.keys().chain(self.offered.keys())
    }

    /// Decides how to get from what is `found` to `ours`, and notes what may be about to be written. What the user
    /// deleted stays deleted, unless it `is_needed`.
    pub fn plan(&mut self, found: &Hashes, ours: &Hashes, is_needed: impl Fn(&str) -> bool) -> Vec<(String, Action)> {
        self.settle(found, ours);
        let action = |name: &String| {
            let (found, wrote, ours) = (found.get(name), self.wrote.get(name), ours.get(name));
            let is_replaceable = found == wrote || found.is_none() && is_needed(name);
            Some(match ours {
                _ if found == ours => return None,
                Some(_) if is_replaceable => Action::Write,
                Some(_) if found.is_none() => Action::LeaveOut,
                Some(_) if wrote == ours => Action::Keep,
                Some(_) => Action::Merge,
                None if is_replaceable => Action::Remove,
                None => Action::Orphan,
            })
        };
        let names: BTreeSet<&String> = self.wrote.keys().chain(ours.keys()).collect();
        names.into_iter().filter_map(|name| Some((name.clone(), action(name)?))).collect()
    }

    /// Takes whatever is `found` to be as we offered it for written by us, and forgets what neither side has.
    pub fn settle(&mut self, found: &Hashes, ours: &Hashes) {
        let offers = self.offered.iter().chain(ours);
        let taken = offers.filter(|&(name, hash)| found.get(name) == Some(hash));
        self.wrote.extend(taken.map(|(name, hash)| (name.clone(), hash.clone())));
        self.wrote.retain(|name, _| found.contains_key(name) || ours.contains_key(name));
        self.offered = ours.clone();
        self.offered.retain(|name, hash| self.wrote.get(name) != Some(hash));
    }
}

/// CRLF line ends and a byte-order mark are no edit.
pub fn hash(bytes: &[u8]) -> String {
    let mut hasher = Sha256::new();
    for line in bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).split_inclusive(|&byte| byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(text) => hasher.update([text, b"\n"].concat()),
            None => hasher.update(line),
        }
    }
    format!("{:.24x}", hasher.finalize())
}
