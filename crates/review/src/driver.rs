//! Takes each file through the machine and the rules, and gathers one report.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Allowed, Evidence, Files, Finding, Kernel, NotReviewed, Options, Question, Report,
    allow::Allow,
    block::{self, Origin},
    machine::{self, Entry, Launch, Mode, Trace},
    preprocess::{self, Expanded},
    rules::{self, Notes, Subject},
    source::{FileId, Location, Sources},
    syntax::{Function, Item, Name, Parser, Program},
    tools::{self, Probe},
};

/// A kernel is reviewed for this many of its different launches.
const LAUNCHES: usize = 8;

/// By the name of the kernel.
type Launches = FxHashMap<Name, Vec<Launch>>;

/// A place, a kernel and a rule.
type Key = (Location, Option<String>, &'static str);

struct Reviewer<'f> {
    options: Options,
    sources: Sources<'f>,
    parser: Parser,
    /// The files that have been reviewed, on their own or as part of another.
    covered: FxHashSet<FileId>,
    /// The functions that have been run, on their own or through a call.
    entered: FxHashSet<(Location, Name)>,
    launches: Launches,
    allows: FxHashMap<FileId, Vec<Allow>>,
    /// The worst for each key, with the reason if it is allowed.
    findings: BTreeMap<Key, (Finding, Option<String>)>,
    questions: BTreeSet<(Location, String, Option<String>)>,
    not_reviewed: BTreeSet<NotReviewed>,
    probes: Vec<Probe>,
    report: Report,
}

pub fn review(paths: &[String], files: &dyn Files, options: Options) -> Result<Report> {
    let mut reviewer = Reviewer {
        options,
        sources: Sources::new(files),
        parser: Parser::new()?,
        covered: FxHashSet::default(),
        entered: FxHashSet::default(),
        launches: Launches::default(),
        allows: FxHashMap::default(),
        findings: BTreeMap::new(),
        questions: BTreeSet::new(),
        not_reviewed: BTreeSet::new(),
        probes: Vec::new(),
        report: Report { arch: options.chip.arch.to_string(), files: paths.to_vec(), ..Report::default() },
    };
    // A header is best reviewed through the kernels that use it.
    let (units, headers): (Vec<_>, Vec<_>) = paths.iter().partition(|path| path.to_lowercase().ends_with(".cu"));
    let mut programs = Vec::new();
    for (path, is_unit) in
        units.into_iter().map(|path| (path, true)).chain(headers.into_iter().map(|path| (path, false)))
    {
        let file = reviewer.sources.load(path)?;
        if is_unit || !reviewer.covered.contains(&file) {
            programs.push((file, reviewer.read(file).with_context(|| format!("could not review {path}"))?));
        }
    }
    // Kernels come last, because one file may launch what another defines.
    let launches = std::mem::take(&mut reviewer.launches);
    programs.iter().for_each(|(file, program)| reviewer.kernels_and_helpers(*file, program, &launches));
    Ok(reviewer.finish())
}

impl Reviewer<'_> {
    /// Parses a file, and reviews all but its device code.
    fn read(&mut self, file: FileId) -> Result<Program> {
        let expanded = preprocess::expand(&mut self.sources, file, self.options.chip.arch)?;
        let program = self.parser.parse(&expanded.tokens, &self.sources)?;
        self.note_what_was_read(&expanded, &program);
        self.host_code(&program, &expanded);
        // A day's yardstick is built only by a toolkit that has CUB, which CUDA 10.2 does not.
        let is_yardstick = self.sources.file(file).path.ends_with("src/cub.cu");
        let missing = if is_yardstick { Vec::new() } else { rules::check_text(&expanded, &program, self.options.chip) };
        for claim in missing {
            let at = claim.site.at;
            let holds_it = |it: &&Function| it.at.file == at.file && (it.first_line..=it.last_line).contains(&at.line);
            self.keep(
                Notes { claims: vec![claim], ..Notes::default() },
                &Trace::default(),
                program.functions().find(holds_it),
            );
        }
        Ok(program)
    }

    fn kernels_and_helpers(&mut self, file: FileId, program: &Program, launches: &Launches) {
        for kernel in program.functions().filter(|function| function.qualifiers.is_kernel) {
            if self.entered.insert((kernel.at, kernel.name.clone())) {
                self.kernel(program, kernel, launches.get(&kernel.name).map_or(&[], Vec::as_slice));
            }
        }
        for helper in
            program.functions().filter(|it| it.qualifiers.is_device && it.at.file == file && it.owner.is_none()).rev()
        {
            if self.entered.insert((helper.at, helper.name.clone())) {
                self.report.other_functions += 1;
                self.device_code(program, Entry { function: helper, launch: None, instance: None });
            }
        }
    }

    fn note_what_was_read(&mut self, expanded: &Expanded, program: &Program) {
        for &file in &expanded.files {
            if self.covered.insert(file) {
                let (sound, flawed) =
                    Allow::all_in(self.sources.file(file)).into_iter().partition(|allow| allow.flaw().is_none());
                self.allows.insert(file, sound);
                let question = |allow: Allow| Some((Location { file, line: allow.comment_line }, allow.flaw()?, None));
                self.questions.extend(Vec::into_iter(flawed).filter_map(question));
            }
        }
        for include in expanded.includes.iter().filter(|include| include.is_quoted && !include.is_found) {
            let message =
                format!("`{}` was not found, so what it defines is unknown. Give its folder with -I.", include.name);
            self.questions.insert((include.at, message, None));
        }
        for part in &program.unparsed {
            self.skip(part.at, part.last_line, "it does not parse".to_owned());
        }
        for &at in &expanded.unterminated {
            self.skip(at, self.sources.file(at.file).lines.len() as u32, "a comment or an `#if` never ends".to_owned());
        }
    }

    fn skip(&mut self, at: Location, last_line: u32, reason: String) {
        let file = self.sources.file(at.file).path.clone();
        self.not_reviewed.insert(NotReviewed { file, line: at.line, last_line: last_line.max(at.line), reason });
    }

    /// Runs each host function that no other calls. Callers tend to come after what they call.
    fn host_code(&mut self, program: &Program, expanded: &Expanded) {
        let is_host = |function: &&Function| !function.qualifiers.is_kernel && !function.qualifiers.is_device;
        let mut functions: Vec<&Function> = program.functions().chain(program.methods()).filter(is_host).collect();
        functions.sort_by_key(|function| &*function.name == "main");
        let touches_cuda = expanded.tokens.iter().any(|token| token.text.starts_with("cuda") || token.is("<<"));
        let mut entered = FxHashSet::default();
        for function in functions.into_iter().rev() {
            if !entered.insert((function.at, function.name.clone())) {
                continue;
            }
            self.report.other_functions += 1;
            if !touches_cuda {
                continue;
            }
            let trace = machine::run(program, Entry { function, launch: None, instance: None }, 1.into(), Mode::Host);
            entered.extend(trace.entered.iter().cloned());
            for call in &trace.host_calls {
                self.launches.entry(call.name.clone()).or_default().extend(call.launch.clone());
            }
            self.keep(rules::check_host(&trace), &trace, Some(function));
        }
    }

    fn kernel(&mut self, program: &Program, function: &Function, launches: &[Launch]) {
        let is_its = |launch: &&Launch| launch.kernel.is_none_or(|kernel| kernel == function.at);
        let mut entries: Vec<Entry> = Vec::new();
        for launch in launches.iter().filter(is_its) {
            let is_repeat =
                |entry: &Entry| entry.launch.is_some_and(|it| *it == Launch { at: it.at, ..launch.clone() });
            if entries.len() < LAUNCHES && !entries.iter().any(is_repeat) {
                entries.push(Entry { function, launch: Some(launch), instance: None });
            }
        }
        for item in program.named(&function.name) {
            if let Item::Instance(instance) = item
                && entries.len() < LAUNCHES
            {
                entries.push(Entry { function, launch: None, instance: Some(instance) });
            }
        }
        if entries.is_empty() {
            entries.push(Entry { function, launch: None, instance: None });
        }
        entries.into_iter().for_each(|entry| self.device_code(program, entry));
    }

    fn device_code(&mut self, program: &Program, entry: Entry) {
        let block = block::choose(program, entry, self.options.block);
        let trace = machine::run(program, entry, block.shape, Mode::Device);
        self.entered.extend(trace.entered.iter().cloned());
        let subject =
            Subject { function: entry.function, launch: entry.launch, block, trace: &trace, chip: self.options.chip };
        self.keep(rules::check_device(&subject), &trace, Some(entry.function));
        if !entry.function.qualifiers.is_kernel {
            return;
        }
        let mut basis = match block.origin {
            Origin::Option => "from --block".to_owned(),
            Origin::Launch(at) => format!("from the launch at {}", self.sources.describe(at)),
            Origin::LaunchBounds => "from __launch_bounds__".to_owned(),
            Origin::Assumed => "assumed".to_owned(),
        };
        if !trace.guesses.is_empty() {
            basis += &format!(", with {} assumed", trace.guesses.join(" and "));
        }
        let (name, at) = (entry.function.name.to_string(), entry.function.at);
        let file = self.sources.file(at.file).path.clone();
        self.probes.push(Probe::of(&subject, &file));
        let evidence = if trace.guesses.is_empty() { block.origin.evidence() } else { Evidence::Inference };
        let kernel = Kernel { name, file, line: at.line, block: block.shape.to_array(), basis, evidence };
        if self.report.kernels.last() != Some(&kernel) {
            self.report.kernels.push(kernel);
        }
    }

    fn keep(&mut self, notes: Notes, trace: &Trace, function: Option<&Function>) {
        let kernel = function.filter(|function| function.qualifiers.is_kernel).map(|kernel| kernel.name.to_string());
        for claim in notes.claims {
            let at = claim.site.at;
            let head =
                function.into_iter().flat_map(|it| (it.first_line..=it.at.line).map(|line| Location { line, ..it.at }));
            let reason = trace.stack(claim.site).chain(head).find_map(|at| self.reason_to_allow(claim.rule.name, at));
            let finding = Finding {
                rule: claim.rule.name,
                severity: claim.severity,
                file: self.sources.file(at.file).path.clone(),
                line: at.line,
                kernel: kernel.clone(),
                evidence: claim.evidence,
                message: claim.message,
                factor: claim.factor,
                source: self.sources.line(at).chars().take(200).collect(),
            };
            let rank = |(finding, reason): &(Finding, Option<String>)| {
                (reason.is_some(), finding.severity, -finding.factor.unwrap_or(0.0))
            };
            let (key, new) = ((at, kernel.clone(), claim.rule.name), (finding, reason));
            if self.findings.get(&key).is_none_or(|old| rank(&new) < rank(old)) {
                self.findings.insert(key, new);
            }
        }
        for (site, message) in notes.questions {
            self.questions.insert((site.at, message, kernel.clone()));
        }
        if let (Some(function), Some((_, why))) = (function, trace.gaps.first()) {
            self.skip(function.at, function.last_line, format!("`{}` was followed only in part: {why}", function.name));
        }
    }

    fn reason_to_allow(&self, rule: &str, at: Location) -> Option<String> {
        let allows = self.allows.get(&at.file)?;
        allows
            .iter()
            .find(|allow| allow.line == at.line && allow.rules.iter().any(|it| it == rule))
            .map(|allow| allow.reason.clone())
    }

    fn finish(self) -> Report {
        let mut report = self.report;
        for (finding, reason) in self.findings.into_values() {
            match reason {
                Some(reason) => report.allowed.push(Allowed { finding, reason }),
                None => report.findings.push(finding),
            }
        }
        report.findings.sort_by_key(|finding| finding.severity);
        let question = |(at, message, kernel): (Location, _, _)| Question {
            file: self.sources.file(at.file).path.clone(),
            line: at.line,
            message,
            kernel,
            evidence: Evidence::Source,
        };
        report.open_questions = self.questions.into_iter().map(question).collect();
        report.not_reviewed = self.not_reviewed.into_iter().collect();
        report.invocations = tools::recommend(&report, &self.probes, self.options.chip.arch);
        report
    }
}
