//! What each part of the report says, in no format yet.

use hardware::Dim3;

use crate::{Evidence, Finding, RULES, Report, Severity};

pub struct Part {
    pub title: &'static str,
    pub lines: Vec<Line>,
}

pub enum Line {
    Sentence(String),
    Heading(String),
    Item(String),
    /// In a language, under the item before it.
    Code(&'static str, Vec<String>),
}

pub fn of(report: &Report) -> [Part; 6] {
    let part = |title, lines: Vec<Line>| Part {
        title,
        lines: if lines.is_empty() { vec![Line::Sentence("None.".to_owned())] } else { lines },
    };
    let actions = next_actions(report).into_iter().map(|action| item(action, Evidence::Documentation));
    [
        part("Verdict", vec![Line::Sentence(verdict(report))]),
        part("Evidence level", evidence(report)),
        part("Findings", findings(report)),
        part("Recommended NVIDIA tool invocations", invocations(report)),
        part("Safe next actions", actions.collect()),
        part("Open questions", questions(report)),
    ]
}

fn item(text: String, evidence: Evidence) -> Line {
    Line::Item(format!("{text} [{}]", evidence.label()))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn verdict(report: &Report) -> String {
    let count = |severity| report.findings.iter().filter(|finding| finding.severity == severity).count();
    let counts: Vec<String> = Severity::ALL
        .into_iter()
        .filter(|&it| count(it) > 0)
        .map(|it| format!("{} {}", count(it), it.name()))
        .collect();
    let word = match () {
        _ if report.fails() => "Needs changes",
        _ if !report.not_reviewed.is_empty() => "Incomplete",
        _ if report.kernels.is_empty() && report.other_functions == 0 && counts.is_empty() => "Nothing to review",
        _ => "Passes",
    };
    let kernels = report.kernels.chunk_by(|a, b| (&a.name, &a.file, a.line) == (&b.name, &b.file, b.line));
    let scope = format!(
        "{} in {}, for {}",
        counted(kernels.count(), "kernel"),
        counted(report.files.len(), "file"),
        report.arch
    );
    let mut sentence = format!("{word}: {scope}.");
    if !report.not_reviewed.is_empty() {
        sentence += &format!(" {} not reviewed.", counted(report.not_reviewed.len(), "part"));
    }
    match (counts.is_empty(), report.not_reviewed.is_empty()) {
        (false, _) => sentence += &format!(" Findings: {}.", counts.join(", ")),
        (true, true) => sentence += " No findings.",
        (true, false) => {}
    }
    if !report.allowed.is_empty() {
        sentence += &format!(" {} allowed by comments.", report.allowed.len());
    }
    sentence
}

fn evidence(report: &Report) -> Vec<Line> {
    let mut lines = vec![
        item("The source was read. Nothing was compiled, run or profiled.".to_owned(), Evidence::Source),
        item(format!("Limits and costs are those of {}.", report.arch), Evidence::Documentation),
    ];
    let alike = report.kernels.chunk_by(|a, b| (&a.file, a.block, &a.basis) == (&b.file, b.block, &b.basis));
    lines.extend(alike.map(|kernels| {
        let names: Vec<String> = kernels.iter().map(|kernel| format!("`{}`", kernel.name)).collect();
        let first = &kernels[0];
        item(
            format!("{} in {}: block {} {}.", names.join(", "), first.file, Dim3::from(first.block), first.basis),
            first.evidence,
        )
    }));
    lines
}

/// The same words for several kernels, as a helper draws them, make one entry.
fn entries<'a>(findings: impl Iterator<Item = (&'a Finding, String)>) -> Vec<Line> {
    let mut findings: Vec<_> = findings.collect();
    findings.sort_by_key(|(it, _)| (&it.file, it.line, it.rule));
    let alike = findings.chunk_by(|(a, first), (b, second)| {
        (&a.file, a.line, &a.message, first) == (&b.file, b.line, &b.message, second)
    });
    let entry = |alike: &[(&Finding, String)]| {
        let (finding, ending) = &alike[0];
        let kernels: Vec<String> = alike.iter().filter_map(|it| Some(format!("`{}`", it.0.kernel.as_ref()?))).collect();
        let inside = if kernels.is_empty() { String::new() } else { format!(" in {}", kernels.join(", ")) };
        let text =
            format!("{} at {}:{}{inside}: {}{ending}", finding.rule, finding.file, finding.line, finding.message);
        [item(text, finding.evidence), Line::Code("cuda", vec![finding.source.clone()])]
    };
    alike.flat_map(entry).collect()
}

fn findings(report: &Report) -> Vec<Line> {
    let with_severity = |severity: Severity| {
        let found = report.findings.iter().filter(|finding| finding.severity == severity);
        (severity.name(), entries(found.map(|finding| (finding, String::new()))))
    };
    let allowed =
        entries(report.allowed.iter().map(|allowed| (&allowed.finding, format!(" Allowed: {}", allowed.reason))));
    let groups =
        Severity::ALL.map(with_severity).into_iter().chain([("allowed", allowed)]).filter(|group| !group.1.is_empty());
    groups
        .flat_map(|(name, lines)| [Line::Heading(name[..1].to_uppercase() + &name[1..])].into_iter().chain(lines))
        .collect()
}

fn invocations(report: &Report) -> Vec<Line> {
    let mut lines = Vec::new();
    for invocation in &report.invocations {
        lines.push(item(format!("For {}:", invocation.purpose), invocation.evidence));
        lines.push(Line::Code("sh", invocation.commands.clone()));
    }
    if !lines.is_empty() {
        lines.push(Line::Sentence(
            "None of these was run. `./app` is your program, built with `-lineinfo`. `probe` needs no GPU.".to_owned(),
        ));
    }
    lines
}

/// One for each rule that found something, the most severe first.
pub fn next_actions(report: &Report) -> Vec<String> {
    let first_finding = |name| report.findings.iter().position(|finding| finding.rule == name);
    let mut rules: Vec<_> = RULES.iter().filter_map(|rule| Some((first_finding(rule.name)?, rule))).collect();
    rules.sort_by_key(|it| it.0);
    let mut actions: Vec<String> =
        rules.into_iter().map(|(_, rule)| format!("{}: {}", rule.name, rule.advice)).collect();
    if !report.not_reviewed.is_empty() {
        actions.push(
            "Read by hand what was not reviewed. If it uses macros from another folder, give that with -I.".to_owned(),
        );
    }
    if !report.findings.is_empty() {
        actions
            .push("Make one change at a time, and test and time each. docs/review.md explains the rules.".to_owned());
    }
    actions
}

fn questions(report: &Report) -> Vec<Line> {
    let skipped = report.not_reviewed.iter().map(|part| {
        let lines = if part.last_line > part.line {
            format!("{}-{}", part.line, part.last_line)
        } else {
            part.line.to_string()
        };
        item(format!("At {}:{lines}: not reviewed, because {}.", part.file, part.reason), Evidence::Source)
    });
    let alike = report.open_questions.chunk_by(|a, b| (&a.file, a.line, &a.message) == (&b.file, b.line, &b.message));
    let open =
        alike.map(|alike| &alike[0]).map(|it| item(format!("At {}:{}: {}", it.file, it.line, it.message), it.evidence));
    skipped.chain(open).collect()
}
