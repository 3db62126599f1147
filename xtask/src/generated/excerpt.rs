//! Quotes source code in a lesson, so that the two cannot drift apart.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::text_file;

/// `FILE NAME` quotes a whole function, struct or constant, with its comment.
/// `FILE NAME | FIRST | LAST` quotes only its lines from the one that holds FIRST to the next that holds LAST.
pub fn code_block(day_dir: &Path, request: &str) -> Result<String> {
    let parts: Vec<&str> = request.split(" | ").map(str::trim).collect();
    let Some((file, name)) = parts[0].rsplit_once(' ') else { bail!("write `code FILE NAME`") };
    let source = text_file::read(&day_dir.join(file))?;
    // A comment that allows a rule speaks to the review, not to the lesson's reader.
    let lines: Vec<&str> = source.lines().filter(|line| !line.trim_start().starts_with("// review:")).collect();
    let item = item(&lines, name).with_context(|| format!("{file} defines no `{name}`; correct the marker"))?;
    let find = |lines: &[&str], text: &str| {
        let found = lines.iter().position(|line| line.contains(text));
        found.with_context(|| format!("`{name}` in {file} has no line with `{text}`; correct the marker"))
    };
    let quoted = match parts[1..] {
        [] => item,
        [only] => &item[find(item, only)?..][..1],
        [first, last] => {
            let rest = &item[find(item, first)?..];
            &rest[..=find(rest, last)?]
        }
        _ => bail!("write `code FILE NAME | FIRST | LAST`"),
    };
    // A preprocessor line starts in the first column, however deep the code around it is.
    let code = quoted.iter().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let margin = code.map(|line| indent(line)).min().unwrap_or(0);
    let text: Vec<&str> = quoted.iter().map(|line| &line[margin.min(indent(line))..]).collect();
    Ok(report::fenced(if file.ends_with(".rs") { "rust" } else { "cuda" }, &text.join("\n")))
}

/// Relies on formatted source, in which an item ends at its own indentation.
fn item<'a>(lines: &'a [&'a str], name: &str) -> Option<&'a [&'a str]> {
    let defines = |line: &str| {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let is_name_at = |at: usize| {
            let (before, after) = (&line[..at], &line[at + name.len()..]);
            let is_declared = ["(", "<", "[", ":", " =", " {"].iter().any(|next| after.starts_with(next));
            is_declared && !before.ends_with(is_word) && (indent(line) == 0 || before.ends_with("fn "))
        };
        !line.trim_start().starts_with("//") && line.match_indices(name).any(|(at, _)| is_name_at(at))
    };
    // clang-format puts a kernel's name on the line after its launch bounds.
    let bounds_it = |at: usize| {
        lines[at].contains("__launch_bounds__") && lines.get(at + 1).is_some_and(|next| defines(next.trim_start()))
    };
    let head = (0..lines.len()).find(|&at| defines(lines[at]) || lines[at].ends_with(')') && bounds_it(at))?;
    let is_preamble = |line: &&&str| {
        ["//", "template", "#[", "extern \"C\""].iter().any(|it| line.trim_start().starts_with(it))
            && !line.ends_with('}')
    };
    let start = head - lines[..head].iter().rev().take_while(is_preamble).count();
    let is_last = |line: &&str| {
        indent(line) == indent(lines[head])
            && line.split("//").next().is_some_and(|it| it.trim_end().ends_with(['}', ';']))
    };
    Some(&lines[start..=head + lines[head..].iter().position(is_last)?])
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
