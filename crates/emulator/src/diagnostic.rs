//! Shows faults as a compiler shows errors.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use module::Location;
use serde_json::{Value, json};

use crate::{Allowed, Fault, Faults};

impl Faults {
    pub fn render(&self, in_colour: bool) -> String {
        let renderer = if in_colour { Renderer::styled() } else { Renderer::plain() }.term_width(200);
        let reports: Vec<String> = self.list.iter().map(|fault| renderer.render(&[self.group(fault)])).collect();
        reports.join("\n\n")
    }

    /// A line for each race that a comment allows.
    pub fn list_allowed(&self) -> Vec<String> {
        let line = |Allowed { fault, reason }: &Allowed| {
            let Location { file, line } = fault.location;
            format!("allowed[race]: {}:{line}: {} ({reason})", self.description.sources[file].path, fault.message)
        };
        self.allowed.iter().map(line).collect()
    }

    pub fn to_json(&self) -> Vec<Value> {
        self.list.iter().map(|fault| self.fault_to_json(fault)).collect()
    }

    pub fn allowed_to_json(&self) -> Vec<Value> {
        let with_reason = |allowed: &Allowed| {
            let mut value = self.fault_to_json(&allowed.fault);
            value["reason"] = json!(allowed.reason);
            value
        };
        self.allowed.iter().map(with_reason).collect()
    }

    fn fault_to_json(&self, fault: &Fault) -> Value {
        let path = |location: Location| &self.description.sources[location.file].path;
        let note = |note: &crate::Note| json!({ "file": path(note.location), "line": note.location.line, "message": note.text });
        json!({
            "kind": fault.kind,
            "file": path(fault.location),
            "line": fault.location.line,
            "message": fault.message,
            "count": fault.count,
            "notes": fault.notes.iter().map(note).collect::<Vec<_>>(),
            "cure": fault.cure,
        })
    }

    fn group<'a>(&'a self, fault: &'a Fault) -> Group<'a> {
        let mut group = Group::with_title(Level::ERROR.primary_title(&fault.message).id(fault.kind.name()));
        let times = match fault.count {
            1 => format!("in `{}`", self.kernel),
            count => format!("{count} times in `{}`", self.kernel),
        };
        let notes = fault.notes.iter().map(|note| (AnnotationKind::Context, note.location, note.text.clone()));
        let marks: Vec<_> = [(AnnotationKind::Primary, fault.location, times)].into_iter().chain(notes).collect();
        let mut files_shown = Vec::new();
        for file in marks.iter().map(|mark| mark.1.file) {
            if !files_shown.contains(&file) {
                files_shown.push(file);
                let source = &self.description.sources[file];
                let in_file = marks.iter().filter(|mark| mark.1.file == file);
                let annotations =
                    in_file.map(|(kind, at, label)| kind.span(code_span(&source.text, at.line)).label(label.clone()));
                group = group.element(Snippet::source(&source.text).path(&source.path).annotations(annotations));
            }
        }
        group.element(Level::HELP.message(fault.cure))
    }
}

/// The bytes of a line, less its indentation and its comment.
fn code_span(text: &str, line: u32) -> Range<usize> {
    let start: usize = text.split_inclusive('\n').take((line as usize).saturating_sub(1)).map(str::len).sum();
    let whole = text[start..].lines().next().unwrap_or_default();
    let code = whole.split("  //").next().unwrap_or(whole).trim_end();
    start + code.len() - code.trim_start().len()..start + code.len()
}
