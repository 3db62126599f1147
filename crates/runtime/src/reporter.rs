//! Prints each finding as it is made, and keeps the summary that the command reads once this process is gone.

use std::{
    collections::HashSet,
    fs,
    path::PathBuf,
    ptr,
    time::{Duration, Instant},
};

use emulator::{Coverage, Diagnostic, Profile};
use report::warn;

use crate::{
    Plan, Summary,
    error::Finding,
    signals,
    trace::{Locator, Trace},
};

/// A program that is killed, or leaves by `_exit`, loses at most this much of its count of launches.
const SAVE_EVERY: Duration = Duration::from_millis(200);

pub struct Reporter {
    pub locator: Locator,
    pub summary: Summary,
    path: PathBuf,
    is_quiet: bool,
    shown: Vec<Diagnostic>,
    /// The host's findings so far, which a loop may meet a million times, and where each is among those shown.
    seen: Vec<(&'static str, Trace, usize)>,
    /// Launches that were refused, until it is known whether the program notices.
    refused: Vec<(Trace, Finding)>,
    pub has_lost_a_launch: bool,
    remarks: HashSet<String>,
    profile: Profile,
    saved: Option<Instant>,
}

impl Reporter {
    pub fn new(plan: Plan) -> Reporter {
        Reporter {
            locator: Locator::new(plan.host, plan.host_lines, plan.sources),
            summary: Summary { needs: plan.is_rehearsal.then(Default::default), ..Summary::default() },
            path: plan.summary,
            is_quiet: plan.is_quiet,
            shown: Vec::new(),
            seen: Vec::new(),
            refused: Vec::new(),
            has_lost_a_launch: false,
            remarks: HashSet::new(),
            profile: Profile::default(),
            saved: None,
        }
    }

    pub fn report(&mut self, at: &Trace, finding: Finding) {
        let Finding { is_warning, kind, message, label, notes, cure } = finding;
        if let Some(&(.., index)) = self.seen.iter().find(|seen| (seen.0, &seen.1) == (kind, at)) {
            self.shown[index].count += 1;
            return;
        }
        let own = [self.locator.mark(at, 0, label), self.locator.mark(at, 1, "called from here".into())];
        let notes = notes.into_iter().map(|(trace, text)| self.locator.mark(&trace, 0, text));
        let marks = own.into_iter().chain(notes).flatten().collect();
        let index = self.show(Diagnostic { is_warning, kind, message, marks, cure, count: 1 });
        self.seen.push((kind, at.clone(), index));
    }

    /// Prints it, unless its line already has one of its kind. Returns its place among those shown.
    pub fn show(&mut self, new: Diagnostic) -> usize {
        let key = |it: &Diagnostic| {
            (it.kind, it.is_warning, it.marks.first().map(|mark| (mark.source.path.clone(), mark.line)))
        };
        if let Some(index) = self.shown.iter().position(|old| key(old) == key(&new)) {
            self.shown[index].count += new.count;
            return index;
        }
        self.say(new.render(true));
        self.shown.push(new);
        self.save();
        self.shown.len() - 1
    }

    pub fn refuse_launch(&mut self, at: &Trace, finding: Finding) {
        self.has_lost_a_launch = true;
        if self.refused.iter().all(|(earlier, _)| earlier != at) {
            self.refused.push((at.clone(), finding));
        }
    }

    /// A refused launch is a fault only if the program never asks about it.
    pub fn settle_refusals(&mut self, were_checked: bool) {
        for (at, mut finding) in std::mem::take(&mut self.refused) {
            finding.is_warning = were_checked;
            if !were_checked {
                finding.kind = "unchecked-launch";
                finding.message += ", and the program never checks";
                finding.cure += "; call cudaGetLastError() after each launch to learn of this";
            }
            self.report(&at, finding);
        }
    }

    /// Says something once.
    pub fn remark(&mut self, text: String) {
        if self.remarks.insert(text.clone()) {
            self.say(text);
        }
    }

    pub fn count_launch(&mut self, coverage: Coverage, profile: Profile) {
        self.summary.launches += 1;
        self.summary.blocks += coverage.blocks;
        self.summary.checked_blocks += coverage.checked_blocks;
        self.profile.merge(profile);
        if self.saved.is_none_or(|saved| saved.elapsed() > SAVE_EVERY) {
            self.save();
        }
    }

    /// Ends the program, because it needs what the emulator lacks.
    pub fn give_up(&mut self, at: &Trace, why: String) -> ! {
        let place = self.locator.mark(at, 0, String::new()).map(|at| format!("{}:{}: ", at.source.path, at.line));
        self.summary.failure = Some(place.unwrap_or_default() + &why);
        self.finish();
        signals::leave(2)
    }

    pub fn finish(&mut self) {
        self.settle_refusals(false);
        self.summary.lines = self.profile.to_json();
        self.summary.totals = self.profile.totals().to_json();
        if !self.profile.lines.is_empty() {
            self.summary.explanation = self.profile.explain();
        }
        self.save();
    }

    fn say(&self, text: String) {
        if self.is_quiet {
            return;
        }
        // What the program has printed so far comes first, unless it may have been stopped in the middle of printing.
        if !signals::is_handling() {
            // SAFETY: a null stream means all of them.
            unsafe { libc::fflush(ptr::null_mut()) };
        }
        warn(text + "\n");
    }

    pub fn save(&mut self) {
        let list =
            |is_warning| self.shown.iter().filter(|it| it.is_warning == is_warning).map(Diagnostic::to_json).collect();
        (self.summary.faults, self.summary.warnings) = (list(false), list(true));
        let (staged, text) = (self.path.with_extension("new"), serde_json::to_vec(&self.summary));
        let saved = text.map_err(Into::into).and_then(|text| fs::write(&staged, text));
        if let Err(error) = saved.and_then(|()| fs::rename(&staged, &self.path)) {
            warn(format!("error: could not write {}: {error}", self.path.display()));
            signals::leave(2);
        }
        self.saved = Some(Instant::now());
    }
}
