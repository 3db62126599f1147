//! The files of a new workspace.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use pulldown_cmark::{Event, Options, Parser, Tag};
use toml_edit::DocumentMut;

use crate::text_file;

/// Each file's path and bytes, which build.rs took from `starter/`.
const CARRIED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/starter.rs"));

pub struct File {
    /// From the workspace's root.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

pub fn files() -> Result<Vec<File>> {
    let is_carried = |path: &str| CARRIED.iter().any(|(carried, _)| carried.starts_with(path));
    ensure!(is_carried("Cargo.toml"), "this workspace was itself made by init; run init in the course's folder");
    let adapt = |&(path, bytes): &(&str, &[u8])| {
        let text = || str::from_utf8(bytes);
        let bytes = match path {
            "Cargo.toml" => without_days(text()?)?.into(),
            _ if path.ends_with("/Cargo.toml") => without_tests(text()?)?.into(),
            _ if path.starts_with("docs/") && path.ends_with(".md") => without_links_out(text()?, is_carried).into(),
            _ => bytes.into(),
        };
        Ok(File { path: path.into(), bytes })
    };
    CARRIED.iter().map(adapt).collect()
}

fn without_days(manifest: &str) -> Result<String> {
    let mut manifest: DocumentMut = manifest.parse()?;
    if let Some(dependencies) = manifest["workspace"]["dependencies"].as_table_mut() {
        dependencies
            .retain(|_, it| !it.get("path").and_then(|path| path.as_str()).is_some_and(|path| path.starts_with("day")));
    }
    Ok(manifest.to_string())
}

/// The tools' `tests/` and `benches/` stay behind, since some need the course's days.
fn without_tests(manifest: &str) -> Result<String> {
    let mut manifest: DocumentMut = manifest.parse()?;
    manifest.retain(|key, _| key != "test" && key != "bench");
    Ok(manifest.to_string())
}

/// `[day 1](../day001)` would lead to the user's own first day, or nowhere.
fn without_links_out(page: &str, is_carried: impl Fn(&str) -> bool) -> String {
    let mut edits = Vec::new();
    for (event, span) in Parser::new_ext(page, Options::ENABLE_TABLES).into_offset_iter() {
        if let Event::Start(Tag::Link { dest_url, .. }) = event
            && dest_url.strip_prefix("../").and_then(|it| it.split('#').next()).is_some_and(|path| !is_carried(path))
            && let Some((label, _)) = page[span.start + 1..span.end].rsplit_once("](")
        {
            edits.push((span, format!("{label} (in the course)")));
        }
    }
    text_file::splice(page, edits)
}
