//! `docs/conventions.md`, in the files that coding assistants read. What the user writes around it there stays.

use anyhow::Result;
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::regions;
use crate::{
    text_file::{self, Update},
    workspace::Workspace,
};

const SOURCE: &str = "docs/conventions.md";
const REQUEST: &str = "conventions";
const CURSOR_HEADER: &str = "---
description: How CUDA kernels, their Rust hosts and their lessons are written here
globs: **/*.cu,**/*.cuh,day*/**/*.rs,day*/README.md
alwaysApply: false
---
";
/// Each file, and what a new one starts with.
const FILES: [(&str, &str); 3] = [("AGENTS.md", ""), (".cursor/rules/cuda.mdc", CURSOR_HEADER), (".windsurfrules", "")];

/// Every file, made or added to where it lacks the conventions.
pub fn everywhere(workspace: &Workspace) -> Result<Vec<Update>> {
    updates(workspace, true)
}

/// Only the files that have the conventions: a user may do without any of them.
pub fn where_present(workspace: &Workspace) -> Result<Vec<Update>> {
    updates(workspace, false)
}

fn updates(workspace: &Workspace, adds_missing: bool) -> Result<Vec<Update>> {
    let mut updates = Vec::new();
    for (name, header) in FILES {
        let path = workspace.root.join(name);
        let rewrite = |text: &str| {
            let mut has_region = false;
            let update = regions::rewrite_text(&path, text, |request| {
                has_region |= request == REQUEST;
                (request == REQUEST).then(|| conventions(workspace)).transpose()
            })?;
            anyhow::Ok(has_region.then_some(update))
        };
        let old = text_file::read_if_present(&path)?.unwrap_or(header.to_owned());
        updates.extend(match rewrite(&old)? {
            None if adds_missing => rewrite(&text_file::append(&old, &regions::empty(REQUEST)))?,
            update => update,
        });
    }
    Ok(updates)
}

/// The page, with its links made to start from the root.
fn conventions(workspace: &Workspace) -> Result<String> {
    let page = text_file::read(&workspace.root.join(SOURCE))?;
    let (mut text, mut copied) = (format!("<!-- Edit {SOURCE}, then run `cargo xtask refresh`. -->\n\n"), 0);
    for (event, span) in Parser::new_ext(&page, Options::ENABLE_TABLES).into_offset_iter() {
        if let Event::Start(Tag::Link { dest_url, .. }) = event
            && !dest_url.contains(':')
            && !dest_url.starts_with('#')
            && let Some(at) = page[span.clone()].rfind("](")
        {
            let target = span.start + at + "](".len();
            text.extend([&page[copied..target], "docs/"]);
            copied = target;
        }
    }
    Ok(text + &page[copied..])
}
