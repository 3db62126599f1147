//! The emulated GPU's memory, as the host sees it.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    ops::Range,
    ptr,
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::{Context, Result, ensure};
use hardware::{Arch, Chip};

use crate::{Launch, Outcome, Program, Settings, Texture, Trace, launch, memory::Allocation, sampling::Allowance};

/// How many freed buffers keep their addresses, so that a dangling pointer is recognised as one.
const REMEMBERED_FREES: usize = 32;

#[derive(Default)]
pub struct Device {
    pub settings: Settings,
    pub(crate) live: BTreeMap<u64, Allocation>,
    pub(crate) freed: VecDeque<Allocation>,
    pub(crate) textures: BTreeMap<u64, Texture>,
    /// Where each buffer starts that a launch which [overlaps](Settings::overlaps) could find half written.
    pub(crate) unsettled: BTreeSet<u64>,
    textures_made: u64,
    programs: Vec<Arc<Program>>,
    used_bytes: usize,
    allowance: Allowance,
    traces: Mutex<Vec<Trace>>,
}

impl Device {
    /// As much as the larger Nano has.
    pub const MEMORY_BYTES: usize = 4 << 30;

    pub fn free_bytes(&self) -> usize {
        Self::MEMORY_BYTES - self.used_bytes
    }

    /// Makes a program's variables reachable by copies.
    pub fn add_program(&mut self, program: Program) -> Arc<Program> {
        let program = Arc::new(program);
        self.programs.push(program.clone());
        program
    }

    pub fn alloc(&mut self, bytes: usize, element_bytes: usize) -> Result<u64> {
        self.admit(bytes)?;
        let allocation =
            Allocation::new(bytes, element_bytes, self.settings.poison).context("the system refused the memory")?;
        let address = allocation.address();
        self.used_bytes += bytes;
        self.live.insert(address, allocation);
        Ok(address)
    }

    fn admit(&self, bytes: usize) -> Result<()> {
        let free = self.free_bytes();
        ensure!(bytes <= free, "out of memory: the emulator has 4 GiB, of which {free} bytes are free");
        Ok(())
    }

    pub fn free(&mut self, address: u64) {
        if let Some(allocation) = self.live.remove(&address) {
            self.used_bytes -= allocation.len;
            allocation.discard();
            self.freed.push_front(allocation);
            self.freed.truncate(REMEMBERED_FREES);
        }
    }

    /// Returns its handle. None is zero or used twice, so that a stale one is recognised.
    pub fn add_texture(&mut self, texture: Texture) -> Result<u64> {
        let bytes = texture.owned_bytes();
        self.admit(bytes)?;
        self.used_bytes += bytes;
        self.textures_made += 1;
        self.textures.insert(self.textures_made, texture);
        Ok(self.textures_made)
    }

    pub fn free_texture(&mut self, handle: u64) {
        if let Some(texture) = self.textures.remove(&handle) {
            self.used_bytes -= texture.owned_bytes();
        }
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        self.mark_written(address, bytes.len())?;
        // SAFETY: the range was just found inside one allocation or variable.
        unsafe { ptr::copy(bytes.as_ptr(), address as *mut u8, bytes.len()) };
        Ok(())
    }

    pub fn fill(&mut self, address: u64, byte: u8, len: usize) -> Result<()> {
        self.mark_written(address, len)?;
        // SAFETY: the range was found inside an allocation, and no kernel is running.
        unsafe { (address as *mut u8).write_bytes(byte, len) };
        Ok(())
    }

    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<()> {
        self.find(address, into.len())?;
        // SAFETY: the range was found inside an allocation, and no kernel is running.
        unsafe { ptr::copy(address as *const u8, into.as_mut_ptr(), into.len()) };
        Ok(())
    }

    /// Bytes that were never written stay so in the copy, unless the target was already written whole.
    pub fn copy(&mut self, to: u64, from: u64, len: usize) -> Result<()> {
        let flags = |address: u64| {
            let found = self.find(address, len)?.filter(|(allocation, _)| !allocation.written_flags().is_null());
            anyhow::Ok(found.map(|(allocation, offset)| allocation.written_flags().wrapping_add(offset)))
        };
        if let (Some((target, _)), Some((source, _))) = (self.find(to, len)?, self.find(from, len)?)
            && source.telling_poison().is_some()
        {
            target.expect_unseen_writes();
        }
        match (flags(to)?, flags(from)?) {
            // SAFETY: flags are as long as their data, and both ranges were found inside it.
            (Some(to), Some(from)) => unsafe { ptr::copy(from, to, len) },
            _ => self.mark_written(to, len)?,
        }
        // SAFETY: both ranges were found inside allocations, and no kernel is running.
        unsafe { ptr::copy(from as *const u8, to as *mut u8, len) };
        Ok(())
    }

    /// Runs a kernel to its end. `arguments` holds the bytes of each parameter.
    ///
    /// A kernel's mistakes are in the outcome. An error means that the emulator could not run it.
    pub fn launch(&mut self, program: &Program, kernel: &str, launch: Launch, arguments: &[&[u8]]) -> Result<Outcome> {
        self.launch_as(program, kernel, launch, false, arguments)
    }

    /// As [`launch`](Self::launch). The blocks of a cooperative one are all resident, and may wait for each other.
    pub fn launch_as(
        &mut self,
        program: &Program,
        kernel: &str,
        launch: Launch,
        is_cooperative: bool,
        arguments: &[&[u8]],
    ) -> Result<Outcome> {
        let mut allowance = std::mem::take(&mut self.allowance);
        let own_chip = self.settings.chip;
        self.settings.chip = self.chip_for(program);
        let outcome = launch::run(self, &mut allowance, program, kernel, launch, is_cooperative, arguments);
        (self.allowance, self.settings.chip) = (allowance, own_chip);
        if !self.settings.overlaps {
            self.unsettled.clear();
        }
        outcome.inspect(|outcome| self.unsettled.extend(&outcome.changed))
    }

    /// The chip whose rules apply to a program's kernels.
    pub fn chip_for(&self, program: &Program) -> Chip {
        program.description.target.and_then(|it| Chip::of(Arch(it.arch))).unwrap_or(self.settings.chip)
    }

    /// What [`Settings::follows`] found in the launches since the last call.
    pub fn take_traces(&mut self) -> Vec<Trace> {
        std::mem::take(self.traces.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn keep_trace(&self, trace: Trace) {
        let mut traces = self.traces.lock().unwrap_or_else(PoisonError::into_inner);
        if traces.iter().filter(|earlier| earlier.kernel == trace.kernel).count() < Trace::MOST_LAUNCHES {
            traces.push(trace);
        }
    }

    /// Whether a sketch has left blocks out, so that memory no longer holds what a GPU's would.
    pub fn has_skipped_blocks(&self) -> bool {
        self.allowance.sketches.has_skipped_blocks
    }

    /// The addresses in a range that nothing has written.
    pub fn unwritten(&self, address: u64, len: usize) -> Result<Vec<Range<u64>>> {
        let Some((allocation, offset)) = self.find(address, len)? else { return Ok(Vec::new()) };
        let absolute =
            |part: Range<usize>| allocation.address() + part.start as u64..allocation.address() + part.end as u64;
        Ok(allocation.unwritten(offset..offset + len).into_iter().map(absolute).collect())
    }

    /// Says that the host may write the buffer at `address` directly.
    pub fn expect_unseen_writes(&self, address: u64) -> Result<()> {
        self.find(address, 0)?.inspect(|(allocation, _)| allocation.expect_unseen_writes());
        Ok(())
    }

    /// Where the live buffer that holds `address` starts.
    pub fn start_of(&self, address: u64) -> Option<u64> {
        Some(self.find(address, 1).ok()??.0.address())
    }

    /// Whether a freed buffer's addresses are still kept from any other use.
    pub fn remembers_freeing(&self, address: u64) -> bool {
        self.freed.iter().any(|allocation| allocation.address() == address)
    }

    /// Says in what units to speak of the buffer that holds `address`, which cudaMalloc is not told.
    pub fn count_elements_of(&mut self, address: u64, element_bytes: usize) {
        if let Some(allocation) = self.start_of(address).and_then(|start| self.live.get_mut(&start)) {
            allocation.element_bytes = element_bytes;
        }
    }

    /// The allocation that holds a range, and the offset in it. None for a variable.
    pub(crate) fn find(&self, address: u64, len: usize) -> Result<Option<(&Allocation, usize)>> {
        let holds =
            |start: u64, bytes: usize| address >= start && (address - start).saturating_add(len as u64) <= bytes as u64;
        if let Some((&start, allocation)) = self.live.range(..=address).next_back()
            && holds(start, allocation.len)
        {
            return Ok(Some((allocation, (address - start) as usize)));
        }
        let mut variables = self.programs.iter().flat_map(|program| program.variables());
        ensure!(variables.any(|it| holds(it.address, it.bytes)), "the {len} bytes do not lie inside one live buffer");
        Ok(None)
    }

    fn mark_written(&self, address: u64, len: usize) -> Result<()> {
        if let Some((allocation, offset)) = self.find(address, len)? {
            allocation.mark_written(offset, len);
        }
        Ok(())
    }
}
