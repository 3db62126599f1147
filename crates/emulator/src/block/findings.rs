//! Collects what a worker finds, and boils it down to one fault per kind and line.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use hardware::Dim3;
use module::Location;
use rustc_hash::FxHashMap;

use super::{Block, Flow};
use crate::{
    Counts, Fault, FaultKind, LineProfile, Note, Profile, Trace,
    fault::Allowed,
    footprint::Footprint,
    outcome::{Printed, Work},
    sites::SiteId,
    words,
};

#[derive(Default)]
pub struct Findings {
    pub faults: Vec<Fault>,
    pub allowed: Vec<Allowed>,
    pub profile: Profile,
    pub printed: Printed,
    pub footprint: Footprint,
    /// Where each buffer starts that a checked block wrote.
    pub changed: Vec<u64>,
    pub trace: Option<Trace>,
    pub work: Work,
    /// A thread was stopped, where a GPU would end the whole launch.
    pub has_casualty: bool,
    /// Another order of blocks could take some thread another way.
    pub acts_on_other_blocks: bool,
    pub has_fences: bool,
    /// A thread waited for a value until its block ran out of work.
    pub waits_in_vain: bool,
    pub needs_interleaving: bool,
    /// The blocks ran out of work, and memory was put back so that they can run unchecked.
    pub is_undone: bool,
}

impl Findings {
    /// A block ran out of work, with no sign that it would not have ended.
    pub fn is_cut_short(&self) -> bool {
        let mut stops = self.faults.iter().filter(|it| !matches!(it.kind, FaultKind::Race | FaultKind::Uninitialized));
        let is_timeout = stops.next().is_some_and(|it| it.kind == FaultKind::Timeout) && stops.next().is_none();
        is_timeout && !self.needs_interleaving
    }

    /// Adds what another worker found, or a later pass over other blocks.
    pub fn merge(&mut self, other: Findings) {
        let is_same = |a: &Fault, b: &Fault| (a.kind, a.location) == (b.kind, b.location);
        for fault in other.faults {
            match self.faults.iter_mut().find(|known| is_same(known, &fault)) {
                Some(known) => known.count += fault.count,
                None => self.faults.push(fault),
            }
        }
        for allowed in other.allowed {
            if !self.allowed.iter().any(|known| is_same(&known.fault, &allowed.fault)) {
                self.allowed.push(allowed);
            }
        }
        self.profile.merge(other.profile);
        self.printed.merge(other.printed);
        self.footprint.merge(other.footprint);
        self.changed.extend(other.changed);
        self.trace = self.trace.take().or(other.trace);
        self.work.merge(other.work);
        self.has_casualty |= other.has_casualty;
        self.acts_on_other_blocks |= other.acts_on_other_blocks;
        self.has_fences |= other.has_fences;
        self.waits_in_vain |= other.waits_in_vain;
        self.needs_interleaving |= other.needs_interleaving;
    }
}

/// The words of a fault, which are put together only the first time that it happens.
pub(super) struct Finding {
    message: String,
    cure: &'static str,
    note: Option<Note>,
    address: Option<u64>,
    /// The site to blame, when that is not where the fault came to light.
    cause: Option<SiteId>,
}

impl Finding {
    pub fn new(message: String, cure: &'static str) -> Finding {
        Finding { message, cure, note: None, address: None, cause: None }
    }

    pub fn note(self, location: Location, text: String) -> Finding {
        Finding { note: Some(Note { location, text }), ..self }
    }

    pub fn touching(self, address: u64) -> Finding {
        Finding { address: Some(address), ..self }
    }

    pub fn blaming(self, site: SiteId) -> Finding {
        Finding { cause: Some(site), ..self }
    }
}

/// The second party to a fault between two threads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Other {
    pub site: SiteId,
    pub is_in_warp: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    kind: FaultKind,
    site: SiteId,
    other: Option<Other>,
}

pub(super) struct Entry {
    key: Key,
    fault: Fault,
    /// For a race of two writes: each so far stored what was there already.
    pub has_equal_values: Option<bool>,
}

#[derive(Default)]
pub struct Log {
    /// In the order found.
    pub(super) entries: Vec<Entry>,
    positions: FxHashMap<Key, usize>,
    printed: Printed,
    work: Work,
    had_casualty: bool,
    is_halted: bool,
    refusal: Option<anyhow::Error>,
}

impl Block<'_> {
    pub fn is_halted(&self) -> bool {
        self.log.is_halted || self.pass.is_abandoned.load(Relaxed)
    }

    /// Ends the launch with what has been found so far.
    pub(super) fn halt(&mut self) -> Flow {
        self.log.is_halted = true;
        self.kill()
    }

    /// Ends this pass, so that a more careful one runs.
    pub(super) fn abandon(&mut self) -> Flow {
        self.pass.is_abandoned.store(true, Relaxed);
        self.kill()
    }

    /// Ends the launch with an error that is the emulator's and not the kernel's.
    pub(super) fn give_up(&mut self, why: anyhow::Error) -> Flow {
        self.log.refusal = Some(why);
        self.halt()
    }

    pub fn print(&mut self, text: &str) {
        self.log.printed.add(self.index, text);
    }

    /// Called as each block ends.
    pub(super) fn tally_work(&mut self) {
        let accesses = || self.threads.iter().map(|thread| thread.accesses);
        let (total, busiest_thread_accesses) = (self.progress.spent(), accesses().max().unwrap_or(0));
        let (accesses, loop_turns) = (accesses().sum(), self.progress.loop_turns);
        self.log.work.merge(Work { total, busiest_block: total, accesses, busiest_thread_accesses, loop_turns });
        self.log.had_casualty |= self.has_casualty;
        self.pass.charge(total);
    }

    pub(super) fn report(&mut self, kind: FaultKind, site: SiteId, word: impl FnOnce(&Self) -> Finding) {
        self.report_pair(kind, site, None, word);
    }

    /// Returns the fault's place in the log.
    pub(super) fn report_pair(
        &mut self,
        kind: FaultKind,
        site: SiteId,
        other: Option<Other>,
        word: impl FnOnce(&Self) -> Finding,
    ) -> Option<usize> {
        if self.pass.is_optimistic {
            // Which thread met a fault first would depend on the cores.
            self.pass.is_abandoned.store(true, Relaxed);
            return None;
        }
        let key = Key { kind, site, other };
        if let Some(&position) = self.log.positions.get(&key) {
            self.log.entries[position].fault.count += 1;
            return Some(position);
        }
        let Finding { message, cure, note, address, cause } = word(self);
        let (site, position) = (cause.unwrap_or(site), self.log.entries.len());
        let location = self.line(site);
        let outermost = self.sites.lines(site, self.pass.program).last().filter(|&line| line != location);
        let call = outermost.map(|location| Note { location, text: "reached through this call".to_owned() });
        let fault = Fault {
            notes: note.into_iter().chain(call).collect(),
            address,
            ..Fault::new(kind, location, message, cure)
        };
        self.log.positions.insert(key, position);
        self.log.entries.push(Entry { key, fault, has_equal_values: None });
        Some(position)
    }

    pub(super) fn line(&self, site: SiteId) -> Location {
        self.sites.lines(site, self.pass.program).next().unwrap_or(self.pass.kernel.location)
    }

    pub(super) fn me(&self) -> String {
        self.name(self.index, self.current)
    }

    /// Such as `thread (3, 1) of block 7`.
    pub(super) fn name(&self, block: usize, thread: usize) -> String {
        let position = |extent: Dim3, index: usize| match (extent.y, extent.z, extent.position(index)) {
            (1, 1, at) => at.x.to_string(),
            (_, 1, at) => format!("({}, {})", at.x, at.y),
            (.., at) => at.to_string(),
        };
        format!(
            "thread {} of block {}",
            position(self.pass.launch.block, thread),
            position(self.pass.launch.grid, block)
        )
    }

    pub fn into_findings(mut self) -> Result<Findings> {
        if let Some(why) = self.log.refusal.take() {
            return Err(why);
        }
        let mut profile = Profile::default();
        for (site, tally) in std::mem::take(&mut self.counters.tallies).into_iter().enumerate() {
            if tally.counts != Counts::default() {
                let (location, description) = (self.line(site as SiteId), self.pass.program.description.clone());
                profile.add_line(LineProfile { location, counts: tally.counts, description, worst: tally.worst });
            }
        }
        let (faults, allowed) = self.distinct_faults();
        let has_race = self.log.entries.iter().any(|entry| entry.key.kind == FaultKind::Race);
        Ok(Findings {
            faults,
            allowed,
            profile,
            has_fences: self.order.has_seen_a_fence(),
            waits_in_vain: self.progress.waits_in_vain,
            acts_on_other_blocks: !self.log.entries.is_empty() || self.acts_on_other_blocks(),
            needs_interleaving: self.progress.needs_interleaving || self.progress.has_volatile_shared && has_race,
            changed: self.changed_buffers(),
            footprint: self.counters.footprint.unwrap_or_default(),
            trace: self.counters.recorder.and_then(|it| it.finish(self.pass, &self.sites, &self.regions)),
            printed: self.log.printed,
            work: self.log.work,
            has_casualty: self.log.had_casualty,
            is_undone: false,
        })
    }

    fn distinct_faults(&self) -> (Vec<Fault>, Vec<Allowed>) {
        let (mut real, mut allowed) = (Vec::new(), Vec::<Allowed>::new());
        for Entry { key, fault, has_equal_values } in &self.log.entries {
            let (mut fault, has_equal_values) = (fault.clone(), *has_equal_values == Some(true));
            let Some(other) = key.other.filter(|_| key.kind == FaultKind::Race) else {
                real.push((*key, fault));
                continue;
            };
            if self.is_intended(key.site, other, has_equal_values) {
                continue;
            }
            if has_equal_values {
                super::races::say_values_are_equal(&mut fault);
            }
            let mut lines = [key.site, other.site].into_iter().flat_map(|it| self.sites.lines(it, self.pass.program));
            match lines.find_map(|at| Some((at, words::allowance(&self.pass.program.description, at)?))) {
                None => real.push((*key, fault)),
                Some((location, "")) => {
                    let text = "the comment allows nothing, because it gives no reason".to_owned();
                    fault.notes.push(Note { location, text });
                    real.push((*key, fault));
                }
                Some(_) if allowed.iter().any(|known| known.fault.location == fault.location) => {}
                Some((_, reason)) => allowed.push(Allowed { fault, reason: reason.to_owned() }),
            }
        }
        (self.one_per_line(&real), allowed)
    }

    fn one_per_line(&self, real: &[(Key, Fault)]) -> Vec<Fault> {
        let lines = |key: Key| [self.line(key.site), self.line(key.other.map_or(key.site, |other| other.site))];
        let is_explained_by = |cause: FaultKind, line: Location| {
            real.iter().any(|(key, _)| key.kind == cause && lines(*key).contains(&line))
        };

        let mut distinct: Vec<([Location; 2], Fault)> = Vec::new();
        for &(key, ref fault) in real {
            // A read that ran ahead of its write is a race, and a lane spinning on its neighbour needs no second report.
            let is_symptom = match key.kind {
                FaultKind::Uninitialized => is_explained_by(FaultKind::Race, fault.location),
                FaultKind::Race => lines(key).into_iter().any(|line| is_explained_by(FaultKind::WarpSpin, line)),
                _ => false,
            };
            let [here, there] = lines(key);
            let is_told = |(at, told): &&mut ([Location; 2], Fault)| {
                told.kind == key.kind && (told.location == fault.location || *at == [there, here])
            };
            match distinct.iter_mut().find(is_told) {
                _ if is_symptom => {}
                Some((_, earlier)) => earlier.count += fault.count,
                None => distinct.push(([here, there], fault.clone())),
            }
        }
        distinct.sort_by_key(|(_, fault)| (fault.kind, fault.location));
        distinct.into_iter().map(|(_, fault)| fault).collect()
    }
}

pub(super) fn elements(count: usize) -> String {
    if count == 1 { "only 1 element".to_owned() } else { format!("{count} elements") }
}
