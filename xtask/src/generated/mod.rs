//! The parts of READMEs that are made from sources and results. Each function says what a file should hold, so that one
//! piece of logic serves both to rewrite it and to check it.

mod chart;
mod excerpt;
mod regions;
mod results;
pub mod rules;
mod tables;

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::{text_file::Update, workspace::Workspace};

/// Rewrites these days' lessons; with none named, every lesson, the root README and the assistants' rules.
pub fn refresh(workspace: &Workspace, days: &[String]) -> Result<()> {
    for day in workspace.select(days)? {
        lesson(&day.dir)?.iter().try_for_each(Update::apply)?;
    }
    if days.is_empty() {
        front_page(workspace)?.apply()?;
        rules::where_present(workspace)?.iter().try_for_each(Update::apply)?;
    }
    Ok(())
}

/// The root README, with its progress table current and the rest as it is.
pub fn progress(workspace: &Workspace) -> Result<Update> {
    root_readme(workspace, false)
}

/// The root README, with every part current.
pub fn front_page(workspace: &Workspace) -> Result<Update> {
    root_readme(workspace, true)
}

fn root_readme(workspace: &Workspace, includes_scoreboard: bool) -> Result<Update> {
    let (days, mut has_progress) = (workspace.days()?, false);
    let update = regions::rewrite(&workspace.root.join("README.md"), |request| match request {
        "progress" => {
            has_progress = true;
            Ok(Some(tables::progress(&days)))
        }
        "scoreboard" => includes_scoreboard.then(|| tables::scoreboard(&days)).transpose(),
        _ => bail!("the root README can generate `progress` or `scoreboard`"),
    })?;
    let cure = "put the lines `<!-- generated: progress -->` and `<!-- /generated -->` where it should go";
    ensure!(has_progress, "README.md has no progress table; {cure}");
    Ok(update)
}

/// A day's README and its charts.
pub fn lesson(day_dir: &Path) -> Result<Vec<Update>> {
    let recorded = report::results::load_all(day_dir)?;
    let (section, mut updates) = results::section(day_dir, &recorded)?;
    updates.push(regions::rewrite(&day_dir.join("README.md"), |request| match request.split_once(' ') {
        None if request == "results" => Ok(Some(section.clone())),
        Some(("code", what)) => excerpt::code_block(day_dir, what).map(Some),
        _ => bail!("a lesson can generate `results` or `code FILE NAME`"),
    })?);
    Ok(updates)
}
