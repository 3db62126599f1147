//! The program's memory: of which kind each piece is, and which lines made, filled and freed it.

use std::{collections::BTreeMap, ops::Range};

use emulator::StreamId;

use crate::{
    error::{Code, Finding, Result},
    guard::{self, Closed},
    state::Runtime,
    trace::Trace,
};

const VARIABLE_REACH: u64 = 1 << 14;

/// Which kernels may use a piece of managed memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attachment {
    Global,
    Host,
    Single(StreamId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Device,
    Array,
    Pinned,
    /// The program's own memory, after cudaHostRegister. The emulator does not hold it.
    Registered,
    Managed(Attachment),
}

impl Kind {
    pub fn is_on_device_only(self) -> bool {
        matches!(self, Kind::Device | Kind::Array)
    }

    pub fn name(self) -> &'static str {
        match self {
            Kind::Device => "device memory",
            Kind::Array => "a CUDA array",
            Kind::Pinned => "pinned memory",
            Kind::Registered => "registered memory",
            Kind::Managed(_) => "managed memory",
        }
    }

    pub fn freed_by(self) -> &'static str {
        match self {
            Kind::Device | Kind::Managed(_) => "cudaFree",
            Kind::Array => "cudaFreeArray",
            Kind::Pinned => "cudaFreeHost",
            Kind::Registered => "cudaHostUnregister",
        }
    }
}

pub struct Allocation {
    pub start: u64,
    pub len: usize,
    pub kind: Kind,
    /// A `__device__`, `__constant__` or `__managed__` variable, which cannot be freed.
    pub is_variable: bool,
    /// The bytes from one row to the next, if CUDA chose them.
    pub pitch: Option<usize>,
    /// The size of its elements, once a kernel has been given it by a pointer that says.
    pub element_bytes: Option<usize>,
    pub made: Trace,
    pub launches_before: u64,
    pub freed: Option<Trace>,
    /// The latest copy into it, and how many bytes that moved.
    pub last_copy: Option<(Trace, usize)>,
    pub closed: Closed,
}

impl Allocation {
    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.len as u64
    }

    /// The lines that made and freed it.
    pub fn history(&self) -> Vec<(Trace, String)> {
        let verb = if self.is_variable { "declared" } else { "allocated" };
        let made = (self.made.clone(), format!("{} bytes {verb} here", self.len));
        [made].into_iter().chain(self.freed.iter().map(|at| (at.clone(), "freed here".into()))).collect()
    }
}

/// By address. One that was freed stays for as long as the emulator keeps its addresses from other use.
#[derive(Default)]
pub struct Allocations(pub BTreeMap<u64, Allocation>);

impl Allocations {
    pub fn holding(&self, address: u64) -> Option<&Allocation> {
        self.0.range(..=address).next_back().map(|(_, it)| it).filter(|it| it.range().contains(&address))
    }

    pub fn holding_mut(&mut self, address: u64) -> Option<&mut Allocation> {
        let start = self.holding(address)?.start;
        self.0.get_mut(&start)
    }

    /// The closest to `address`, if it is at most `reach` bytes away.
    pub fn near(&self, address: u64, reach: u64) -> Option<&Allocation> {
        let sides = self.0.range(..=address).next_back().into_iter().chain(self.0.range(address..).next());
        let distance = |it: &&Allocation| it.start.saturating_sub(address).max(address.saturating_sub(it.range().end));
        // The host's own memory may lie close to a variable, where a buffer has empty space around it.
        let reach_of = |it: &Allocation| {
            if it.is_variable || it.kind == Kind::Registered { reach.min(VARIABLE_REACH) } else { reach }
        };
        sides.map(|(_, it)| it).min_by_key(distance).filter(|it| distance(it) <= reach_of(it))
    }
}

impl Runtime {
    pub fn allocate(&mut self, len: usize, kind: Kind) -> Result<u64> {
        if len == 0 {
            return Ok(0);
        }
        self.note_allocation(len);
        let start = self.device.alloc(len, 1).map_err(|why| {
            Code::MemoryAllocation.refusal(format!("{len} bytes cannot be allocated: {why:#}"), "use a smaller size")
        })?;
        if !kind.is_on_device_only() {
            let expected = self.device.expect_unseen_writes(start);
            self.or_give_up(expected);
        }
        self.adopt(start, len, kind);
        Ok(start)
    }

    pub fn adopt(&mut self, start: u64, len: usize, kind: Kind) -> &mut Allocation {
        let (made, launches_before) = (self.trace.clone(), self.reporter.summary.launches);
        let (is_variable, pitch, element_bytes, freed, last_copy, closed) = Default::default();
        let allocation = Allocation {
            start,
            len,
            kind,
            is_variable,
            pitch,
            element_bytes,
            made,
            launches_before,
            freed,
            last_copy,
            closed,
        };
        self.allocations.0.entry(start).insert_entry(allocation).into_mut()
    }

    /// Checks that `function` may be given `address`.
    pub fn check_free(&self, address: u64, function: &str) -> Result {
        let fault = |kind, message: String, cure: &str| Finding::fault(kind, message, cure);
        let finding = match self.allocations.holding(address) {
            None => fault(
                "bad-free",
                format!("{function} is given a pointer that CUDA did not allocate, or freed long ago"),
                "memory from malloc goes to free, and memory from new to delete",
            ),
            Some(it) if it.freed.is_some() => fault(
                "double-free",
                format!("{function} is given memory that has been freed already"),
                "free each allocation once; look for a pointer that was copied, as by a class's copy constructor",
            ),
            Some(it) if it.is_variable => {
                fault("bad-free", format!("{function} is given a variable's address"), "a variable needs no freeing")
            }
            Some(it) if it.kind.freed_by() != function => {
                let cure = format!("use {}", it.kind.freed_by());
                fault("bad-free", format!("{function} is given {}", it.kind.name()), &cure)
            }
            Some(it) if it.start != address => fault(
                "bad-free",
                format!("{function} is given a pointer {} bytes into an allocation", address - it.start),
                "keep the pointer that the allocation returned, and free that",
            ),
            Some(_) => return Ok(()),
        };
        let history = self.allocations.holding(address).map(Allocation::history).unwrap_or_default();
        Err(finding.notes(history).returning(Code::InvalidValue))
    }

    /// Frees the allocation that starts there, and the texture objects that read it.
    pub fn release(&mut self, start: u64) {
        let Some(allocation) = self.allocations.0.get_mut(&start) else { return };
        if allocation.kind == Kind::Registered {
            self.allocations.0.remove(&start);
            return;
        }
        guard::open(allocation);
        allocation.freed = Some(self.trace.clone());
        self.device.free(start);
        for (&texture, _) in self.objects.textures.iter().filter(|&(_, &texels)| texels == start) {
            self.device.free_texture(texture);
        }
        self.allocations.0.retain(|&start, it| it.freed.is_none() || self.device.remembers_freeing(start));
    }
}
