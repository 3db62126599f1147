//! `check`: finds lessons that lack a section, and generated parts that are stale.

use anyhow::Result;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use crate::{
    Verdict, generated,
    text_file::{self, Update},
    workspace::{Day, Workspace},
};

const SECTIONS: [&str; 7] = [
    "Overview",
    "Implementation Details",
    "Key CUDA Concepts",
    "Performance Considerations",
    "Building and Running",
    "Execution Results",
    "Learnings and Observations",
];

/// Fail if a lesson lacks a section, or a generated part is stale
#[derive(clap::Args)]
#[command(after_help = "Example: cargo xtask check day001")]
pub struct Arguments {
    /// Only these days [default: all, with the root README and the assistants' rules]
    days: Vec<String>,
}

pub fn run(workspace: &Workspace, arguments: &Arguments) -> Result<Verdict> {
    let days = workspace.select(&arguments.days)?;
    let stale = |updates: Result<Vec<Update>>| match updates {
        Ok(updates) => (updates.iter().filter(|update| update.is_needed()))
            .map(|update| format!("{} is out of date; run `cargo xtask refresh`", workspace.relative(&update.path)))
            .collect(),
        Err(error) => vec![format!("{error:#}")],
    };
    let mut problems = Vec::new();
    for day in &days {
        problems.extend(missing_sections(day));
        problems.extend(stale(generated::lesson(&day.dir)));
    }
    if arguments.days.is_empty() {
        problems.extend(stale(generated::front_page(workspace).map(|update| vec![update])));
        problems.extend(stale(generated::rules::where_present(workspace)));
    }
    if problems.is_empty() {
        report::say(format!("Lessons checked: {}. All are complete and current.", days.len()));
        return Ok(Verdict::Pass);
    }
    problems.iter().for_each(|problem| report::warn(format!("error: {problem}")));
    Ok(Verdict::Fail)
}

/// An unreadable README is reported with the generated parts.
fn missing_sections(day: &Day) -> Vec<String> {
    let Ok(readme) = text_file::read(&day.dir.join("README.md")) else { return Vec::new() };
    let headings = headings(&readme);
    let missing = SECTIONS.iter().filter(|section| !headings.iter().any(|it| it.trim().eq_ignore_ascii_case(section)));
    missing.map(|section| format!("{}/README.md lacks a section; add `## {section}`", day.name())).collect()
}

fn headings(markdown: &str) -> Vec<String> {
    let (mut headings, mut open) = (Vec::new(), None::<String>);
    for event in Parser::new(markdown) {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level: HeadingLevel::H2, .. }), _) => open = Some(String::new()),
            (Event::Text(text), Some(heading)) => heading.push_str(&text),
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            _ => {}
        }
    }
    headings
}
