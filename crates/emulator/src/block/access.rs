//! Takes each memory access through the checks and the counters.

use std::slice;

use super::{Block, Flow, findings::Finding};
use crate::{
    FaultKind,
    abi::{Access, Caller},
    copies::CopyShape,
    race::{Contended, Probe, Record},
    region::Space,
    sites::SiteId,
    stacks::STACK_BYTES,
};

#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub address: u64,
    pub bytes: usize,
    pub kind: Access,
    pub site: SiteId,
}

impl Block<'_> {
    #[inline(always)]
    pub fn access(&mut self, address: u64, bytes: usize, kind: Access, caller: Caller) -> Flow {
        if self.is_on_stack(address) {
            return self.access_stack(address, bytes, kind, caller);
        }
        let site = self.sites.intern(self.context, caller, kind);
        let touch = Touch { address, bytes, kind, site };
        if !self.regions[self.sites[site].region].holds(address, bytes) && !self.find_region(touch) {
            return if bytes == 0 { Flow::Continue } else { self.out_of_bounds(touch) };
        }
        let region = self.sites[site].region;
        let space = self.regions[region].space;
        if space == Space::Private || bytes == 0 {
            return Flow::Continue;
        }
        if space == Space::Freed || space == Space::Constant && kind.writes() {
            return self.out_of_bounds(touch);
        }
        let width = self.instruction_width(touch);
        if address & (width as u64 - 1) != 0 {
            return self.misaligned(address, width, site);
        }
        if width > self.regions[region].sure_align {
            self.note_wide_access(touch, region);
        }
        if self.cluster.is_some() && self.check_block_is_running(address, site).is_err() {
            return Flow::Switch;
        }
        if self.check_order(touch, region).is_err() {
            return self.abandon();
        }
        self.check_written(touch, region);
        self.progress.charge_access();

        if kind.is_atomic() {
            self.counters.add_atomic(site, space, address..address + bytes as u64);
            if let Some(recorder) = &mut self.counters.recorder {
                recorder.add_atomic((site, space), self.index, self.current, address, bytes);
            }
        } else {
            self.counters.add(self.current, site, space, kind, address, width);
            let mut piece = address + width as u64;
            while piece < address + bytes as u64 {
                self.counters.add(self.current, site, space, kind, piece, width);
                piece += width as u64;
            }
        }
        if kind.is_strong() {
            self.signal(address, kind, site);
        } else if !kind.writes() {
            self.thread().remember_plain_read(address, site);
        }
        let is_watched = space == Space::Global
            && (self.pass.settings.overlaps || self.regions[region].shadow.is_some() && self.expects_no_writes(site));
        if bytes == 4 && matches!(kind, Access::Load | Access::Store) && !is_watched && self.cluster.is_none() {
            self.remember_route(touch, caller, region);
        }
        Flow::Continue
    }

    #[inline(always)]
    pub(super) fn is_on_stack(&self, address: u64) -> bool {
        address.wrapping_sub(self.stack_low) < STACK_BYTES as u64
    }

    #[cold]
    pub(super) fn find_region(&mut self, touch: Touch) -> bool {
        let near = self.regions.iter().position(|region| region.is_near(touch.address));
        let found = near.filter(|&index| self.regions[index].holds(touch.address, touch.bytes));
        found.map(|index| self.sites[touch.site].region = index).is_some()
    }

    #[inline(always)]
    pub(super) fn instruction_width(&mut self, touch: Touch) -> usize {
        if touch.bytes <= 8 && !matches!(touch.kind, Access::CopyFrom | Access::CopyTo) {
            return touch.bytes;
        }
        if self.sites[touch.site].copy.bytes != touch.bytes {
            let at = self.sites.line_naming_struct(touch.site, self.pass.program).unwrap_or(self.pass.kernel.location);
            // The emulator's own headers make such an access only for a vector instruction.
            let is_vector = matches!(touch.kind, Access::Load | Access::Store)
                && self.sites.is_in_our_headers(touch.site, self.pass.program);
            self.sites[touch.site].copy = match is_vector {
                true => CopyShape::of_vector(touch.bytes),
                false => CopyShape::of(&self.pass.program.description, at, touch.bytes),
            };
        }
        self.sites[touch.site].copy.width_at(touch.address)
    }

    /// Returns the latest plain write of the bytes, if they are read.
    #[inline(always)]
    pub(super) fn check_order(&mut self, touch: Touch, region: usize) -> Result<Option<Record>, Contended> {
        self.check_overlap(touch, region);
        // An atomic whose result is thrown away tells its thread nothing.
        let reads_a_flag = touch.kind == Access::VolatileLoad || touch.kind.is_atomic() && self.uses_result(touch.site);
        let (histories, region) = (&mut self.histories[region], &self.regions[region]);
        let Some(shadow) = &region.shadow else {
            return if touch.kind.writes() { Err(Contended) } else { Ok(None) };
        };
        if reads_a_flag {
            self.order.observe(self.current, touch.address);
        }
        let (record, is_shared) = (self.order.record(self.current, touch.site), region.space == Space::Shared);
        let mut probe = Probe {
            record,
            kind: touch.kind,
            is_blocks_own: is_shared && self.cluster.is_none() || self.pass.is_optimistic,
            order: &mut self.order,
            sites: &self.sites,
            rival: None,
            earlier_write: None,
        };
        let offset = (touch.address - region.start) as usize;
        histories.visit(shadow, offset, touch.bytes, self.pass.is_optimistic && !is_shared, &mut probe)?;
        let earlier_write = probe.earlier_write;
        match (probe.rival, earlier_write) {
            (Some(rival), _) => self.race(touch, rival),
            (None, Some(write)) if !is_shared && self.expects_no_writes(touch.site) => self.stale_read(touch, write),
            _ => {}
        }
        Ok(earlier_write)
    }

    #[inline(always)]
    pub(super) fn check_written(&mut self, touch: Touch, region: usize) {
        let region = &self.regions[region];
        if region.written.is_null() {
            return;
        }
        let first = region.written.wrapping_add((touch.address - region.start) as usize);
        // SAFETY: there is a flag for every byte of the region, and no other worker writes these ones.
        let flags = unsafe { slice::from_raw_parts(first, touch.bytes) };
        let is_written = if let [a, b, c, d] = flags { a & b & c & d != 0 } else { !flags.contains(&0) };
        if is_written {
            return;
        }
        if touch.kind.reads() {
            let may_be_padding = flags[0] != 0 && self.sites[touch.site].copy.may_be_padded;
            if !may_be_padding && !self.has_casualty && !region.shows_an_unseen_write(touch.address) {
                self.uninitialized(touch);
            }
        }
        if touch.kind.writes() {
            // SAFETY: the access lies inside the region and so inside its flags, and this worker owns the words.
            unsafe { first.write_bytes(1, touch.bytes) };
        }
    }

    /// Such as ``thread 3 of block 0 reads element 7 of `tile` ``.
    pub(super) fn describe(&self, touch: Touch) -> String {
        let element = self.regions[self.sites[touch.site].region].element(touch.address);
        format!("{} {} {element}", self.me(), touch.kind.verb())
    }

    #[cold]
    fn uninitialized(&mut self, touch: Touch) {
        self.report(FaultKind::Uninitialized, touch.site, |block| {
            if let Some(early) = block.read_in_flight(touch).or_else(|| block.read_before_landing(touch)) {
                return early;
            }
            let cure = match block.regions[block.sites[touch.site].region].space {
                Space::Shared => {
                    "shared memory starts as garbage: write every element that is read, padding with zeros"
                }
                _ => "a new buffer holds garbage: upload to it or fill it with zeros before the launch",
            };
            Finding::new(format!("{} before anything has written it", block.describe(touch)), cure)
                .touching(touch.address)
        });
    }
}
