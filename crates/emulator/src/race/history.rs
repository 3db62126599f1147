//! The earlier accesses to one word that a later one could race with.

use super::{Order, Record};
use crate::{abi::Access, sites::Sites};

pub const WORD_BYTES: usize = 4;

/// An access being checked, and the first earlier one found to race with it.
pub struct Probe<'a> {
    pub record: Record,
    pub kind: Access,
    pub is_blocks_own: bool,
    pub order: &'a mut Order,
    pub sites: &'a Sites,
    pub rival: Option<Record>,
    /// The latest plain write to these bytes in this launch.
    pub earlier_write: Option<Record>,
}

impl Probe<'_> {
    #[inline(always)]
    fn follows(&mut self, earlier: Record) -> bool {
        self.order.precedes(earlier, self.record.thread(), self.is_blocks_own)
    }

    #[inline(always)]
    fn must_follow(&mut self, earlier: Record) {
        if self.follows(earlier) {
            return;
        }
        let is_plain_read = !self.kind.writes() && !self.kind.is_strong();
        if is_plain_read || !self.order.has_glimpsed(earlier, self.record.thread()) {
            self.rival.get_or_insert(earlier);
        }
    }

    /// Two atomics conflict only when the scope of one leaves the other out. Whether a volatile access is a flag, or
    /// only a race in disguise, is decided once the launch has ended.
    fn must_follow_strong(&mut self, earlier: Pair) {
        for earlier in earlier.0 {
            let kinds = [self.kind, self.sites[earlier.site()].access];
            let is_out_of_scope = kinds.contains(&Access::BlockAtomic) && earlier.block != self.record.block;
            if is_out_of_scope || kinds.iter().any(|kind| kind.is_volatile()) {
                self.must_follow(earlier);
            }
        }
    }

    /// The block that draws the last ticket may reset the counter: its own atomic came after those of the other blocks.
    /// If it only happened to, the other order of blocks shows that.
    fn without_earlier_tickets(&self, writes: Pair) -> Pair {
        let [latest, furthest] = writes.0;
        let is_ticket = |record: Record| self.sites[record.site()].is_result_used == Some(true);
        let has_drawn_last = latest.block == self.record.block && furthest.block != latest.block;
        let is_reset = self.kind.writes() && !self.kind.is_atomic();
        if is_reset && has_drawn_last && is_ticket(latest) && is_ticket(furthest) { Pair([latest; 2]) } else { writes }
    }
}

/// Two of any number of accesses that do not conflict with each other: the latest, and the one furthest from it in the
/// hierarchy of lanes, warps and blocks. Whatever waits for both has, by the same barrier, waited for those between.
#[derive(Clone, Copy, Default)]
struct Pair([Record; 2]);

impl Pair {
    #[inline(always)]
    fn add(&mut self, probe: &mut Probe<'_>) {
        self.add_record(probe.record, |earlier| probe.follows(earlier));
    }

    #[inline(always)]
    fn add_record(&mut self, new: Record, mut follows: impl FnMut(Record) -> bool) {
        let [latest, furthest] = self.0;
        let distance = |old: Record| usize::from(old.block != new.block) << u16::BITS | old.thread() ^ new.thread();
        if follows(furthest) || distance(latest) > distance(furthest) && !follows(latest) {
            self.0[1] = latest;
        }
        self.0[0] = new;
    }

    #[inline(always)]
    fn must_precede(self, probe: &mut Probe<'_>) {
        probe.must_follow(self.0[0]);
        probe.must_follow(self.0[1]);
    }
}

#[derive(Clone, Default)]
pub struct History {
    write: Record,
    reads: Pair,
    rare: Option<Box<Rare>>,
}

#[derive(Clone)]
enum Rare {
    /// The word has seen volatile or atomic accesses.
    Strong { reads: Pair, writes: Pair },
    /// The word has been accessed in parts, and each byte has a history of its own.
    Bytes([History; WORD_BYTES]),
}

impl History {
    /// Checks and records an access to these bytes of the word.
    #[inline(always)]
    pub fn visit(&mut self, bytes: std::ops::Range<usize>, probe: &mut Probe<'_>) {
        if self.rare.is_none() && bytes.len() == WORD_BYTES && !probe.kind.is_strong() {
            self.visit_plain(probe);
        } else {
            // Lending a copy keeps the original in registers on the common path.
            let mut copy = Probe { order: &mut *probe.order, ..*probe };
            self.visit_rare(bytes, &mut copy);
            (probe.rival, probe.earlier_write) = (copy.rival, copy.earlier_write);
        }
    }

    /// Records a plain access to the whole word, if barriers alone show that it is in order. Otherwise does nothing.
    #[inline(always)]
    pub fn visit_if_plain<const WRITES: bool>(&mut self, record: Record, order: &Order, is_blocks_own: bool) -> bool {
        let follows = |earlier: Record| order.precedes_without_flags(earlier, record.thread(), is_blocks_own);
        if self.rare.is_some() || order.has_flags() || !follows(self.write) {
            return false;
        }
        if !WRITES {
            self.reads.add_record(record, follows);
        } else if self.reads.0.into_iter().all(follows) {
            (self.write, self.reads) = (record, Pair::default());
        } else {
            return false;
        }
        true
    }

    #[inline(always)]
    fn visit_plain(&mut self, probe: &mut Probe<'_>) {
        probe.must_follow(self.write);
        if probe.kind.writes() {
            self.reads.must_precede(probe);
            (self.write, self.reads) = (probe.record, Pair::default());
        } else {
            probe.earlier_write = probe.earlier_write.or(Some(self.write)
                .filter(|write| write.time != 0 && (!probe.is_blocks_own || write.block == probe.record.block)));
            self.reads.add(probe);
        }
    }

    #[inline(never)]
    fn visit_rare(&mut self, bytes: std::ops::Range<usize>, probe: &mut Probe<'_>) {
        if bytes.len() < WORD_BYTES && !matches!(self.rare.as_deref(), Some(Rare::Bytes(_))) {
            self.rare = Some(Box::new(Rare::Bytes(std::array::from_fn(|_| self.clone()))));
        }
        if probe.kind.is_strong() && self.rare.is_none() {
            self.rare = Some(Box::new(Rare::Strong { reads: Pair::default(), writes: Pair::default() }));
        }
        match self.rare.as_deref_mut() {
            Some(Rare::Bytes(parts)) => parts[bytes].iter_mut().for_each(|part| part.visit(0..WORD_BYTES, probe)),
            Some(Rare::Strong { reads, writes }) if probe.kind.is_strong() => {
                probe.must_follow(self.write);
                if probe.kind.writes() {
                    self.reads.must_precede(probe);
                    probe.must_follow_strong(probe.without_earlier_tickets(*writes));
                    probe.must_follow_strong(*reads);
                    writes.add(probe);
                } else {
                    probe.must_follow_strong(*writes);
                    reads.add(probe);
                }
            }
            Some(&mut Rare::Strong { reads, writes }) => {
                self.visit_plain(probe);
                probe.without_earlier_tickets(writes).must_precede(probe);
                if probe.kind.writes() {
                    reads.must_precede(probe);
                    self.rare = None;
                }
            }
            None => self.visit_plain(probe),
        }
    }
}
