//! Collects what a worker finds, and boils it down to one fault per kind and line.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, bail};
use hardware::Dim3;
use module::Location;
use rustc_hash::FxHashMap;

use super::{Block, Flow};
use crate::{Counts, Fault, FaultKind, LineProfile, Note, Profile, sites::SiteId};

/// As on a GPU, where printf writes to a buffer of 1 MiB.
const MOST_PRINTED_BYTES: usize = 1 << 20;

pub struct Findings {
    pub faults: Vec<Fault>,
    pub profile: Profile,
    /// With the block that printed each piece.
    pub printed: Vec<(usize, String)>,
    pub most_work: u64,
}

/// The words of a fault, which are put together only the first time that it happens.
pub(super) struct Finding {
    message: String,
    cure: &'static str,
    note: Option<Note>,
}

impl Finding {
    pub fn new(message: String, cure: &'static str) -> Finding {
        Finding { message, cure, note: None }
    }

    pub fn note(self, location: Location, text: String) -> Finding {
        Finding { note: Some(Note { location, text }), ..self }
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

#[derive(Default)]
pub struct Log {
    /// In the order found.
    faults: Vec<(Key, Fault)>,
    positions: FxHashMap<Key, usize>,
    printed: Vec<(usize, String)>,
    printed_bytes: usize,
    is_halted: bool,
    refusal: Option<String>,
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
    pub(super) fn give_up(&mut self, why: String) -> Flow {
        self.log.refusal = Some(why);
        self.halt()
    }

    pub fn print(&mut self, text: &str) {
        self.log.printed_bytes += text.len();
        if self.log.printed_bytes <= MOST_PRINTED_BYTES {
            self.log.printed.push((self.index, text.to_owned()));
        }
    }

    pub(super) fn report(&mut self, kind: FaultKind, site: SiteId, word: impl FnOnce(&Self) -> Finding) {
        self.report_pair(kind, site, None, word);
    }

    pub(super) fn report_pair(
        &mut self,
        kind: FaultKind,
        site: SiteId,
        other: Option<Other>,
        word: impl FnOnce(&Self) -> Finding,
    ) {
        if self.pass.is_optimistic {
            // Which thread met a fault first would depend on the cores.
            return self.pass.is_abandoned.store(true, Relaxed);
        }
        let key = Key { kind, site, other };
        if let Some(&position) = self.log.positions.get(&key) {
            self.log.faults[position].1.count += 1;
            return;
        }
        let (Finding { message, cure, note }, location) = (word(self), self.line(site));
        let outermost = self.sites.lines(site, self.pass.program).last().filter(|&line| line != location);
        let call = outermost.map(|location| Note { location, text: "reached through this call".to_owned() });
        let notes = note.into_iter().chain(call).collect();
        self.log.positions.insert(key, self.log.faults.len());
        self.log.faults.push((key, Fault { kind, location, message, notes, cure, count: 1 }));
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
            bail!(why);
        }
        let mut profile = Profile::default();
        for (site, tally) in std::mem::take(&mut self.counters.tallies).into_iter().enumerate() {
            if tally.counts != Counts::default() {
                let (location, description) = (self.line(site as SiteId), self.pass.program.description.clone());
                profile.add_line(LineProfile { location, counts: tally.counts, description, worst: tally.worst });
            }
        }
        let most_work = self.progress.most_work();
        Ok(Findings { faults: self.distinct_faults(), profile, printed: self.log.printed, most_work })
    }

    fn distinct_faults(&self) -> Vec<Fault> {
        let real: Vec<&(Key, Fault)> = self.log.faults.iter().filter(|(key, _)| !self.is_excused(*key)).collect();
        let lines = |key: Key| [self.line(key.site), self.line(key.other.map_or(key.site, |other| other.site))];
        let is_explained_by = |cause: FaultKind, line: Location| {
            real.iter().any(|(key, _)| key.kind == cause && lines(*key).contains(&line))
        };

        let mut distinct: Vec<([Location; 2], Fault)> = Vec::new();
        for &&(key, ref fault) in &real {
            // A read that ran ahead of its write is a race, and a lane spinning on its neighbour needs no second report.
            let is_symptom = match key.kind {
                FaultKind::Uninitialized => is_explained_by(FaultKind::Race, fault.location),
                FaultKind::Race => lines(key).into_iter().all(|line| is_explained_by(FaultKind::WarpSpin, line)),
                _ => false,
            };
            let [here, there] = lines(key);
            match distinct.iter_mut().find(|(at, it)| it.kind == key.kind && (at[0] == here || *at == [there, here])) {
                _ if is_symptom => {}
                Some((_, earlier)) => earlier.count += fault.count,
                None => distinct.push(([here, there], fault.clone())),
            }
        }
        distinct.sort_by_key(|(_, fault)| (fault.kind, fault.location));
        distinct.into_iter().map(|(_, fault)| fault).collect()
    }

    fn is_excused(&self, key: Key) -> bool {
        matches!((key.kind, key.other), (FaultKind::Race, Some(other)) if self.is_intended(key.site, other))
    }
}

pub(super) fn elements(count: usize) -> String {
    if count == 1 { "only 1 element".to_owned() } else { format!("{count} elements") }
}
