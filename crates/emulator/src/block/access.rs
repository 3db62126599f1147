//! Takes each memory access through the checks and the counters.

use std::slice;

use hardware::WARP_SIZE;

use super::{
    Block, Flow,
    findings::{Finding, Other, elements},
};
use crate::{
    FaultKind,
    abi::{Access, Caller},
    copies::CopyShape,
    fibers::STACK_BYTES,
    race::{Contended, Probe, Record},
    region::Space,
    sites::SiteId,
};

/// No pointer into real memory is this small.
const NULL_PAGES: u64 = 1 << 24;

#[derive(Clone, Copy)]
struct Touch {
    address: u64,
    bytes: usize,
    kind: Access,
    site: SiteId,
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
        if self.check_order(touch, region).is_err() {
            return self.abandon();
        }
        self.check_written(touch, region);
        self.progress.charge_access();

        if kind == Access::Atomic {
            let counts = self.counters.at(site);
            *if space == Space::Shared { &mut counts.shared_atomics } else { &mut counts.global_atomics } += 1;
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
            let thread = self.thread();
            thread.plain_read_count = thread.plain_read_count.wrapping_add(1);
            thread.plain_reads[usize::from(thread.plain_read_count) % thread.plain_reads.len()] = (address, site);
        }
        Flow::Continue
    }

    #[inline(always)]
    pub(super) fn is_on_stack(&self, address: u64) -> bool {
        address.wrapping_sub(self.stack_low) < STACK_BYTES as u64
    }

    #[cold]
    fn find_region(&mut self, touch: Touch) -> bool {
        let near = self.regions.iter().position(|region| region.is_near(touch.address));
        let found = near.filter(|&index| self.regions[index].holds(touch.address, touch.bytes));
        found.map(|index| self.sites[touch.site].region = index).is_some()
    }

    #[inline(always)]
    fn instruction_width(&mut self, touch: Touch) -> usize {
        if touch.bytes <= 8 && !matches!(touch.kind, Access::CopyFrom | Access::CopyTo) {
            return touch.bytes;
        }
        if self.sites[touch.site].copy.bytes != touch.bytes {
            self.sites[touch.site].copy =
                CopyShape::of(&self.pass.program.description, self.line(touch.site), touch.bytes);
        }
        self.sites[touch.site].copy.width_at(touch.address)
    }

    #[inline(always)]
    fn check_order(&mut self, touch: Touch, region: usize) -> Result<(), Contended> {
        let region = &self.regions[region];
        let Some(shadow) = &region.shadow else {
            return if touch.kind.writes() { Err(Contended) } else { Ok(()) };
        };
        if touch.kind.is_strong() && touch.kind.reads() {
            self.order.acquire(self.current, touch.address);
        }
        let (record, is_shared) = (self.order.record(self.current, touch.site), region.space == Space::Shared);
        let mut probe =
            Probe { record, kind: touch.kind, is_shared, order: &mut self.order, sites: &self.sites, rival: None };
        let offset = (touch.address - region.start) as usize;
        shadow.visit(offset, touch.bytes, self.pass.is_optimistic && !is_shared, &mut probe)?;
        if let Some(rival) = probe.rival {
            self.race(touch, rival);
        }
        Ok(())
    }

    #[inline(always)]
    fn check_written(&mut self, touch: Touch, region: usize) {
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
            if !may_be_padding && !self.has_casualty {
                self.uninitialized(touch);
            }
        }
        if touch.kind.writes() {
            // SAFETY: as above; this worker owns the words that it writes.
            unsafe { first.write_bytes(1, touch.bytes) };
        }
    }

    /// Such as ``thread 3 of block 0 reads element 7 of `tile` ``.
    fn describe(&self, touch: Touch) -> String {
        let element = self.regions[self.sites[touch.site].region].element(touch.address);
        format!("{} {} {element}", self.me(), touch.kind.verb())
    }

    #[cold]
    fn out_of_bounds(&mut self, touch: Touch) -> Flow {
        self.report(FaultKind::OutOfBounds, touch.site, |block| {
            let who = format!("{} {}", block.me(), touch.kind.verb());
            let near = block.regions.iter().find(|it| it.space != Space::Private && it.is_near(touch.address));
            let Some(region) = near else {
                return if touch.address < NULL_PAGES {
                    Finding::new(
                        format!("{who} through a null pointer"),
                        "pass a buffer that was allocated on the device",
                    )
                } else {
                    let cure =
                        "look for a negative index in an unsigned type, an overflow, or a pointer to host memory";
                    Finding::new(format!("{who} memory that is far from every buffer"), cure)
                };
            };
            let (element, len) = (region.element(touch.address), region.elements());
            match region.space {
                Space::Freed => Finding::new(
                    format!("{who} {element}, which was freed"),
                    "keep the buffer alive until the last kernel that uses it has run",
                ),
                _ if region.holds(touch.address, touch.bytes) => Finding::new(
                    format!("{who} {element}, which is constant memory"),
                    "only the host can write constant memory; use a __device__ variable or a buffer",
                ),
                space => {
                    let width = if touch.bytes > region.element_bytes {
                        format!(" {} bytes at", touch.bytes)
                    } else {
                        "".into()
                    };
                    let cure = match space {
                        Space::Global => {
                            "guard the index, as in `if (i < n)`: a grid usually has more threads than elements"
                        }
                        Space::Shared => {
                            "size the array for the block, or for `extern __shared__` pass its bytes at the launch"
                        }
                        _ => "keep the index below the array's length",
                    };
                    Finding::new(format!("{who}{width} {element}, which has {}", elements(len)), cure)
                }
            }
        });
        self.kill()
    }

    #[cold]
    pub(super) fn misaligned(&mut self, address: u64, align: usize, site: SiteId) -> Flow {
        self.report(FaultKind::Misaligned, site, |block| {
            let place = match block.regions.iter().find(|it| it.space != Space::Private && it.is_near(address)) {
                Some(region) => format!("byte {} of {}", address.wrapping_sub(region.start) as i64, region.name),
                None => "an address".to_owned(),
            };
            Finding::new(
                format!("{} accesses {place} as a type that must start at a multiple of {align} bytes", block.me()),
                "cast to a wider type only where the offset is a multiple of its size, and take the rest one at a time",
            )
        });
        self.kill()
    }

    #[cold]
    fn race(&mut self, touch: Touch, rival: Record) {
        let is_in_warp = rival.block as usize == self.index && rival.thread() / WARP_SIZE == self.current / WARP_SIZE;
        self.report_pair(FaultKind::Race, touch.site, Some(Other { site: rival.site(), is_in_warp }), |block| {
            let (other, verb) = (block.name(rival.block as usize, rival.thread()), block.sites[rival.site()].access.verb());
            let is_update = touch.kind.writes() && verb != "reads" || block.line(touch.site) == block.line(rival.site());
            let cure = if rival.block as usize != block.index {
                "blocks run in any order: give each its own element, use an atomic, or split the work into two launches"
            } else if is_update {
                "give each thread its own element, use an atomic, or read, then __syncthreads(), then write"
            } else if is_in_warp {
                "put __syncthreads() between the two, or __syncwarp() if only one warp is involved: lanes need not run in step"
            } else {
                "put __syncthreads() between the two; a loop that reuses a tile needs one after reading it, too"
            };
            Finding::new(format!("{}, which {other} {verb}, with nothing to order the two", block.describe(touch)), cure)
                .note(block.line(rival.site()), format!("{other} {verb} it here"))
        });
    }

    #[cold]
    fn uninitialized(&mut self, touch: Touch) {
        self.report(FaultKind::Uninitialized, touch.site, |block| {
            let cure = match block.regions[block.sites[touch.site].region].space {
                Space::Shared => {
                    "shared memory starts as garbage: write every element that is read, padding with zeros"
                }
                _ => "a new buffer holds garbage: upload to it or fill it with zeros before the launch",
            };
            Finding::new(format!("{} before anything has written it", block.describe(touch)), cure)
        });
    }
}
