//! A hash of everything that a day's results depend on. When it is unchanged, the day need not run again.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use toml_edit::{DocumentMut, Table};

use crate::{remote::Sources, text_file, workspace::Day};

/// No day is built from these. The lock file counts only for the packages that a day uses.
const BUILD_NO_DAY: [&str; 7] =
    ["docs", "practice", "xtask", "template", "Cargo.lock", "LICENSE", "crates/conformance"];

pub fn of_each(sources: &Sources, days: &[Day], backend: &str) -> Result<Vec<String>> {
    let lock = text_file::read(&sources.root.join("Cargo.lock"))?;
    let lock: DocumentMut = lock.parse().context("Cargo.lock is damaged; delete it, and run `cargo check`")?;
    let packages: Vec<&Table> =
        lock.get("package").and_then(|it| it.as_array_of_tables()).into_iter().flatten().collect();
    let inputs: Vec<_> = sources.hashes.iter().filter(|(path, _)| is_input(path)).collect();

    // A day uses another by naming it, in its manifest or in an #include.
    let mut uses: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (path, _) in &inputs {
        if let Some(day) = owner(path) {
            let bytes = fs::read(sources.root.join(path))?;
            let named = bytes.windows(6).filter(|word| is_day(word)).map(|word| word.escape_ascii().to_string());
            uses.entry(day.to_owned()).or_default().extend(named);
        }
    }
    let fingerprint = |day: &Day| {
        let used_days = reach(day.name(), |day| uses.get(day).into_iter().flatten().cloned().collect());
        let used_packages = reach(day.name(), |name| named(&packages, name).flat_map(dependencies).collect());
        let mut hasher = Sha256::new_with_prefix(backend);
        for (path, hash) in inputs.iter().filter(|(path, _)| owner(path).is_none_or(|it| used_days.contains(it))) {
            hasher.update(format!("{path:?} {hash}\n"));
        }
        used_packages.iter().flat_map(|name| named(&packages, name)).for_each(|it| hasher.update(it.to_string()));
        format!("{:.32x}", hasher.finalize())
    };
    Ok(days.iter().map(fingerprint).collect())
}

/// Recording a day changes its results and its README, which must not make it run again.
fn is_input(path: &Path) -> bool {
    let is_recorded = owner(path).is_some() && path.iter().nth(1).is_some_and(|it| it == "results" || it == "output");
    !is_recorded && path.extension().is_none_or(|it| it != "md") && !BUILD_NO_DAY.iter().any(|it| path.starts_with(it))
}

fn owner(path: &Path) -> Option<&str> {
    path.iter().next()?.to_str().filter(|folder| is_day(folder.as_bytes()))
}

fn is_day(word: &[u8]) -> bool {
    word.strip_prefix(b"day").is_some_and(|digits| digits.len() == 3 && digits.iter().all(u8::is_ascii_digit))
}

fn named<'a>(packages: &'a [&Table], name: &'a str) -> impl Iterator<Item = &'a Table> {
    packages.iter().copied().filter(move |package| package.get("name").and_then(|it| it.as_str()) == Some(name))
}

/// An entry is a name, or a name and a version.
fn dependencies(package: &Table) -> impl Iterator<Item = String> {
    let entries = package.get("dependencies").and_then(|it| it.as_array()).into_iter().flatten();
    entries.filter_map(|entry| Some(entry.as_str()?.split(' ').next()?.to_owned()))
}

/// `start`, and everything that `next` leads to from it.
fn reach(start: String, next: impl Fn(&str) -> Vec<String>) -> BTreeSet<String> {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(name) = pending.pop() {
        if !reached.contains(&name) {
            pending.extend(next(&name));
            reached.insert(name);
        }
    }
    reached
}
