//! Finds `<!-- generated: REQUEST -->` ... `<!-- /generated -->` in Markdown, and replaces what lies between.

use std::path::Path;

use anyhow::{Context, Result, bail};
use pulldown_cmark::{Event, Parser, Tag};

use crate::text_file::{self, Update};

const OPENING: &str = "<!-- generated:";
const CLOSING: &str = "<!-- /generated -->";

/// `generate` answers each request with its Markdown, or with None to leave that region alone.
pub fn rewrite(path: &Path, generate: impl FnMut(&str) -> Result<Option<String>>) -> Result<Update> {
    rewrite_text(path, &text_file::read(path)?, generate)
}

/// A region that is yet to be filled in.
pub fn empty(request: &str) -> String {
    format!("{OPENING} {request} -->\n{CLOSING}\n")
}

/// As [`rewrite`], for a file that holds `old`.
pub fn rewrite_text(
    path: &Path,
    old: &str,
    mut generate: impl FnMut(&str) -> Result<Option<String>>,
) -> Result<Update> {
    let place = |offset: usize| format!("{}:{}", path.display(), old[..offset].matches('\n').count() + 1);
    if let Some(start) = unclosed_fence(old).filter(|&start| old[start..].contains(OPENING)) {
        bail!("{}: this code fence is never closed, so no generated part can follow it; close it", place(start));
    }
    let (mut edits, mut open) = (Vec::new(), None::<(&str, usize)>);
    // The parser tells a marker from the same text inside a code block.
    let markers = Parser::new(old).into_offset_iter().filter(|(event, _)| matches!(event, Event::Html(_)));
    for (_, span) in markers {
        let line = old[span.clone()].trim();
        match (line.strip_prefix(OPENING).and_then(|rest| rest.strip_suffix("-->")), open) {
            (Some(request), None) => open = Some((request.trim(), span.end)),
            (Some(_), Some(_)) => break,
            (None, Some((request, start))) if line == CLOSING => {
                if let Some(body) = generate(request).with_context(|| place(start - 1))? {
                    edits.push((start..span.start, format!("\n{}\n\n", body.trim_end())));
                }
                open = None;
            }
            _ => {}
        }
    }
    if let Some((request, start)) = open {
        bail!("{}: `{request}` is never closed; add a line `{CLOSING}` after it", place(start - 1));
    }
    Ok(Update { path: path.to_owned(), text: text_file::splice(old, edits) })
}

/// The start of a code block that would take in whatever is added to the text.
fn unclosed_fence(text: &str) -> Option<usize> {
    let extended = format!("{text}\n\nmore");
    let is_code = |event: &Event| matches!(event, Event::Start(Tag::CodeBlock(_)));
    let mut events = Parser::new(&extended).into_offset_iter();
    events.find(|(event, span)| is_code(event) && span.end == extended.len()).map(|(_, span)| span.start)
}
