//! Keeps the host out of device memory, and out of pinned and managed memory that queued work may be using.

use std::{ffi::c_int, ops::Range};

use emulator::Streams;

use crate::{
    allocations::{Allocation, Allocations, Attachment, Kind},
    error::Finding,
    state::Runtime,
    work::Origin,
};

/// A page that is only partly in use by the GPU stays open, since a system call that filled its other part would fail.
/// An allocation of a few values is seldom filled that way, and would otherwise hardly be guarded at all.
const SMALL_BYTES: usize = 16 << 10;
/// `free` and `delete` start by reading just before the pointer.
const HEADER_BYTES: u64 = 16;

/// The pages of an allocation that the host may not write, or may not touch at all.
#[derive(Default, PartialEq)]
pub struct Closed {
    pages: Vec<(Range<u64>, c_int)>,
    /// Some hold bytes that the host may touch.
    is_rounded_out: bool,
}

/// Bytes that queued work keeps from the host.
struct Claim<'a> {
    bytes: Range<u64>,
    allows_reading: bool,
    by: &'a Origin,
    /// The work does not use them, and the chip forbids them anyway.
    is_by_rule: bool,
}

fn page_bytes() -> u64 {
    // SAFETY: it only reads a figure.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

pub fn pages_around(bytes: Range<u64>) -> Range<u64> {
    bytes.start - bytes.start % page_bytes()..bytes.end.next_multiple_of(page_bytes())
}

fn set(allocation: &mut Allocation, closed: Closed) {
    if allocation.closed.pages != closed.pages {
        let all = (pages_around(allocation.range()), libc::PROT_READ | libc::PROT_WRITE);
        let reopened = Some(&all).filter(|_| !allocation.closed.pages.is_empty());
        for (pages, access) in reopened.into_iter().chain(&closed.pages) {
            // SAFETY: the emulator gives each allocation and variable pages of its own.
            unsafe { libc::mprotect(pages.start as *mut _, (pages.end - pages.start) as usize, *access) };
        }
    }
    allocation.closed = closed;
}

/// Lets the emulator in, until [`Runtime::guard_memory`].
pub fn open(allocation: &mut Allocation) {
    set(allocation, Closed::default());
}

pub fn is_closed(allocation: &Allocation) -> bool {
    !allocation.closed.pages.is_empty()
}

/// What the host sees of the GPU's progress.
struct View<'a> {
    timeline: &'a Streams<Origin>,
    shares_managed_memory: bool,
}

impl<'a> View<'a> {
    fn claims(&self, allocation: &Allocation) -> Vec<Claim<'a>> {
        let (whole, mut claims) = (allocation.range(), Vec::new());
        for (stream, work) in self.timeline.unfinished() {
            let (footprint, by) = (&work.footprint, &work.label);
            for (list, allows_reading) in
                [(&footprint.writes, false), (&footprint.atomics, false), (&footprint.reads, true)]
            {
                let list = list.as_slice();
                let inside = list[list.partition_point(|it| it.end <= whole.start)..].iter();
                let claim = |bytes: &Range<u64>| Claim { bytes: bytes.clone(), allows_reading, by, is_by_rule: false };
                claims.extend(inside.take_while(|it| it.start < whole.end).map(claim));
            }
            let attachments = [Attachment::Global, Attachment::Single(stream)];
            if work.is_kernel
                && !self.shares_managed_memory
                && attachments.map(Kind::Managed).contains(&allocation.kind)
            {
                claims.push(Claim { bytes: whole.clone(), allows_reading: false, by, is_by_rule: true });
            }
        }
        claims
    }

    fn closed(&self, allocation: &Allocation, is_rounded_out: bool) -> Closed {
        let (whole, mut claims, mut pages) = (allocation.range(), self.claims(allocation), Vec::new());
        claims.sort_by_key(|claim| claim.bytes.start);
        for access in [libc::PROT_READ, libc::PROT_NONE] {
            let mut runs: Vec<Range<u64>> = Vec::new();
            for Claim { bytes, .. } in claims.iter().filter(|it| access == libc::PROT_READ || !it.allows_reading) {
                match runs.last_mut().filter(|run| bytes.start <= run.end) {
                    Some(run) => run.end = run.end.max(bytes.end),
                    None => runs.push(bytes.clone()),
                }
            }
            let round = |run: Range<u64>| {
                let (outer, page) = (pages_around(run.clone()), page_bytes());
                let is_out = [run.start <= whole.start, run.end >= whole.end].map(|is_edge| is_edge || is_rounded_out);
                let start = if is_out[0] { outer.start } else { run.start.next_multiple_of(page) };
                start..if is_out[1] { outer.end } else { run.end - run.end % page }
            };
            pages.extend(runs.into_iter().map(round).filter(|run| !run.is_empty()).map(|run| (run, access)));
        }
        Closed { pages, is_rounded_out }
    }
}

impl Runtime {
    fn view(&mut self) -> (View<'_>, &mut Allocations) {
        let view = View { timeline: &self.timeline, shares_managed_memory: !self.is_before_pascal() };
        (view, &mut self.allocations)
    }

    /// Called whenever the program's own code is about to run.
    pub fn guard_memory(&mut self) {
        let (view, allocations) = self.view();
        for allocation in allocations.0.values_mut().filter(|it| it.freed.is_none() && it.kind != Kind::Registered) {
            if !allocation.kind.is_on_device_only() {
                set(allocation, view.closed(allocation, allocation.len <= SMALL_BYTES));
            } else if allocation.closed.pages.is_empty() {
                let pages = vec![(pages_around(allocation.range()), libc::PROT_NONE)];
                set(allocation, Closed { pages, is_rounded_out: false });
            }
        }
    }

    /// The host was stopped at `address`. Lets it try again, or returns the mistake that ends the program.
    pub fn judge_touch(&mut self, address: u64) -> Result<(), Box<Finding>> {
        let (view, allocations) = self.view();
        let near = allocations.near(address, page_bytes());
        let Some(start) = near.filter(|it| it.is_guarded_at(address)).map(|it| it.start) else {
            return Err(Box::new(fatal_touch(near, address)));
        };
        let allocation = allocations.0.get_mut(&start).expect("it was just found");
        let claims = view.claims(allocation).into_iter().filter(|claim| claim.bytes.contains(&address));
        let claim = claims.min_by_key(|claim| (claim.allows_reading, claim.is_by_rule));
        if allocation.closed.is_rounded_out && claim.as_ref().is_none_or(|claim| claim.allows_reading) {
            // It may have done no wrong. If it has, it is stopped again.
            set(allocation, view.closed(allocation, false));
            return Ok(());
        }
        open(allocation);
        if let Some(finding) = claim.map(|claim| early_touch(allocation, &claim, address)) {
            self.report(finding);
        }
        Ok(())
    }
}

impl Allocation {
    fn is_guarded_at(&self, address: u64) -> bool {
        let is_shared = matches!(self.kind, Kind::Pinned | Kind::Managed(_)) && self.freed.is_none();
        is_shared && pages_around(self.range()).contains(&address)
    }
}

fn early_touch(allocation: &Allocation, claim: &Claim<'_>, address: u64) -> Finding {
    let (place, work) = (format!("byte {} of {}", address - allocation.start, allocation.kind.name()), &claim.by.what);
    let wait = "wait first, with cudaDeviceSynchronize(), cudaStreamSynchronize() or cudaEventSynchronize()";
    let finding = if claim.is_by_rule {
        Finding::fault(
            "managed-memory",
            format!("the host touches {place} while {work} may be running, which a Nano forbids for any kernel"),
            format!("{wait}. A chip that allows this is emulated with `--arch sm_60`"),
        )
    } else {
        let (own, other) = if claim.allows_reading { ("writes", "reading") } else { ("touches", "writing") };
        let message = format!("the host {own} {place} while {work} may still be {other} it");
        Finding::fault("missing-synchronize", message, wait)
    };
    finding.notes([(claim.by.trace.clone(), "queued here, and not waited for".into())]).notes(allocation.history())
}

fn fatal_touch(near: Option<&Allocation>, address: u64) -> Finding {
    let Some(allocation) = near.filter(|it| it.kind != Kind::Registered) else {
        return Finding::fault(
            "crash",
            format!("the host touches address {address:#x}, where there is no memory"),
            "look for a null or stale pointer, an index past an array's end, or a local array too big for the stack",
        );
    };
    let (kind, offset) = (allocation.kind.name(), address.wrapping_sub(allocation.start) as i64);
    let finding = if allocation.freed.is_some() {
        let cure = "free it only after its last use";
        Finding::fault("use-after-free", format!("the host touches {kind} that has been freed"), cure)
    } else if (allocation.start - HEADER_BYTES..allocation.start).contains(&address) {
        Finding::fault(
            "bad-free",
            format!("the host touches the bytes just before {kind}, as `free` and `delete` do"),
            format!(
                "release it with {}; or, if this line has an index, keep that from going negative",
                allocation.kind.freed_by()
            ),
        )
    } else if allocation.kind.is_on_device_only() {
        Finding::fault(
            "device-pointer",
            format!("the host touches byte {offset} of {kind}, which only the GPU can reach"),
            "copy it to the host with cudaMemcpy first, or allocate it with cudaMallocManaged",
        )
    } else {
        let message = format!("the host touches byte {offset} of {kind} that has {} bytes", allocation.len);
        Finding::fault("out-of-bounds", message, "check the index, and that the allocation's size is in bytes")
    };
    finding.notes(allocation.history())
}
