//! Shows faults as a compiler shows errors.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use module::{Location, Source};
use serde_json::{Value, json};

use crate::{Allowed, Fault, Faults};

/// A fault or a warning, in a kernel or in a program's host code, with the text of the lines that it is about.
pub struct Diagnostic {
    pub is_warning: bool,
    pub kind: &'static str,
    pub message: String,
    /// Its own line first, and then the others that take part.
    pub marks: Vec<Mark>,
    pub cure: String,
    pub count: u64,
}

pub struct Mark {
    pub source: Source,
    pub line: u32,
    pub label: String,
}

impl Diagnostic {
    pub fn render(&self, in_colour: bool) -> String {
        let level = if self.is_warning { Level::WARNING } else { Level::ERROR };
        let (mut group, mut files_shown) =
            (Group::with_title(level.primary_title(&self.message).id(self.kind)), Vec::new());
        for Source { path, text } in self.marks.iter().map(|mark| &mark.source) {
            if !files_shown.contains(&path) {
                files_shown.push(path);
                let in_file = self.marks.iter().enumerate().filter(|(_, mark)| mark.source.path == *path);
                let annotations = in_file.map(|(index, mark)| {
                    let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
                    kind.span(code_span(text, mark.line)).label(Some(&mark.label).filter(|it| !it.is_empty()))
                });
                group = group.element(Snippet::source(text).path(path).annotations(annotations));
            }
        }
        let renderer = if in_colour { Renderer::styled() } else { Renderer::plain() }.term_width(200);
        renderer.render(&[group.element(Level::HELP.message(&self.cure))])
    }

    pub fn to_json(&self) -> Value {
        let note = |mark: &Mark| json!({ "file": mark.source.path, "line": mark.line, "message": mark.label });
        json!({
            "kind": self.kind,
            "file": self.marks.first().map(|mark| &mark.source.path),
            "line": self.marks.first().map(|mark| mark.line),
            "message": self.message,
            "count": self.count,
            "notes": self.marks.iter().skip(1).map(note).collect::<Vec<_>>(),
            "cure": self.cure,
        })
    }
}

impl Faults {
    pub fn render(&self, in_colour: bool) -> String {
        self.list.iter().map(|fault| self.diagnostic(fault).render(in_colour)).collect::<Vec<_>>().join("\n\n")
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
        self.list.iter().map(|fault| self.diagnostic(fault).to_json()).collect()
    }

    pub fn allowed_to_json(&self) -> Vec<Value> {
        let with_reason = |allowed: &Allowed| {
            let mut value = self.diagnostic(&allowed.fault).to_json();
            value["reason"] = json!(allowed.reason);
            value
        };
        self.allowed.iter().map(with_reason).collect()
    }

    pub fn diagnostic(&self, fault: &Fault) -> Diagnostic {
        let times = match fault.count {
            1 => format!("in `{}`", self.kernel),
            count => format!("{count} times in `{}`", self.kernel),
        };
        let mark =
            |(Location { file, line }, label)| Mark { source: self.description.sources[file].clone(), line, label };
        let notes = fault.notes.iter().map(|note| (note.location, note.text.clone()));
        Diagnostic {
            is_warning: false,
            kind: fault.kind.name(),
            message: fault.message.clone(),
            marks: [(fault.location, times)].into_iter().chain(notes).map(mark).collect(),
            cure: fault.cure.to_owned(),
            count: fault.count,
        }
    }
}

/// The bytes of a line, less its indentation and its comment.
fn code_span(text: &str, line: u32) -> Range<usize> {
    let start: usize = text.split_inclusive('\n').take((line as usize).saturating_sub(1)).map(str::len).sum();
    let whole = text[start..].lines().next().unwrap_or_default();
    let code = whole.split("  //").next().unwrap_or(whole).trim_end();
    start + code.len() - code.trim_start().len()..start + code.len()
}
