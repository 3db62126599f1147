//! Admits a launch, and decides how much of it to check.

use std::sync::OnceLock;

use anyhow::{Result, ensure};
use hardware::{Chip, Dim3, Resources};
use module::Kernel;

use crate::{
    Checking, Coverage, Device, Fault, FaultKind, Faults, Outcome, Program,
    abi::Entry,
    block::Findings,
    fast,
    pass::{self, Blocks},
    sampling::{self, Allowance},
    sketch,
};

/// The longest row of the largest blocks. Even unchecked, it takes about an hour.
const MOST_THREADS: usize = 1 << 41;
/// The record of an access has 31 bits for its block.
const MOST_CHECKED_THREADS: usize = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub grid: Dim3,
    pub block: Dim3,
    /// Dynamic shared memory per block.
    pub shared_bytes: usize,
}

impl Launch {
    /// The emulator knows nothing of registers. With this many, they limit no block on any chip.
    pub const ASSUMED_REGISTERS: usize = 32;
}

/// How many blocks one SM holds at once, by their threads and their dynamic shared memory.
pub fn blocks_per_sm(chip: Chip, threads: usize, shared_bytes: usize) -> usize {
    // Occupancy allows for no more shared memory than a kernel gets without asking.
    let unasked = shared_bytes.min(Chip::SHARED_BYTES_PER_BLOCK);
    let block = Resources { threads, registers_per_thread: Launch::ASSUMED_REGISTERS, shared_bytes: unasked };
    chip.occupancy(block).blocks_per_sm.min(chip.shared_bytes_per_sm / shared_bytes.max(1))
}

/// A launch that has been admitted.
pub(crate) struct Job<'a> {
    pub device: &'a Device,
    pub program: &'a Program,
    pub kernel: &'a Kernel,
    pub entry: Entry,
    pub launch: Launch,
    pub is_cooperative: bool,
    pub values: &'a [&'a [u8]],
    pub arguments: Vec<Line>,
    /// The shape of its clusters, once the kernel has named it.
    pub cluster: OnceLock<Dim3>,
}

pub(crate) fn run(
    device: &Device,
    allowance: &mut Allowance,
    program: &Program,
    name: &str,
    launch: Launch,
    is_cooperative: bool,
    values: &[&[u8]],
) -> Result<Outcome> {
    let (kernel, entry) = program.kernel(name)?;
    let sizes = kernel.parameters.iter().map(|parameter| parameter.ty.bytes());
    ensure!(sizes.eq(values.iter().map(|value| value.len())), "the arguments do not fit `{}`", kernel.signature());
    let (arguments, cluster) = (pack(values), OnceLock::new());
    let job = Job { device, program, kernel, entry, launch, is_cooperative, values, arguments, cluster };

    if let Err(message) = job.check_limits() {
        let cure = "change the launch; a GPU would refuse it without running any thread";
        let faults = vec![Fault::new(FaultKind::LaunchLimit, kernel.location, message, cure)];
        return Ok(job.outcome(Findings { faults, ..Findings::default() }, Coverage::default()));
    }
    job.admit_threads(MOST_THREADS, "runs in one launch")?;
    let (findings, checked) = match device.settings.checking {
        Checking::All => job.check_all()?,
        Checking::Sketched if !is_cooperative => sketch::run(&job, &mut allowance.sketches)?,
        Checking::Sampled | Checking::Once | Checking::Sketched => sampling::run(&job, allowance)?,
    };
    Ok(job.outcome(findings, Coverage { checked_blocks: checked as u64, blocks: launch.grid.count() as u64 }))
}

impl Job<'_> {
    /// Returns the number of blocks too.
    pub fn check_all(&self) -> Result<(Findings, usize)> {
        self.admit_threads(MOST_CHECKED_THREADS, "checks in full")?;
        let blocks = self.launch.grid.count();
        Ok((pass::check(self, Blocks::All(blocks))?, blocks))
    }

    /// The build that runs blocks unchecked, if this launch can use it.
    pub fn fast(&self) -> Option<&fast::Library> {
        self.program.fast().filter(|_| !fast::is_given_checked_code(self))
    }

    fn check_limits(&self) -> Result<(), String> {
        let (Launch { grid, block, shared_bytes }, settings) = (self.launch, &self.device.settings);
        Chip::check_launch(grid, block, 0)?;
        settings.chip.check_shared(0, shared_bytes)?;
        let (blocks, most) =
            (grid.count(), settings.sm_count * blocks_per_sm(settings.chip, block.count(), shared_bytes));
        if self.is_cooperative && blocks > most {
            return Err(format!(
                "a cooperative launch's {blocks} blocks must all be resident, and the emulator holds {most}"
            ));
        }
        Ok(())
    }

    fn admit_threads(&self, most: usize, what: &str) -> Result<()> {
        let threads = self.launch.grid.count().saturating_mul(self.launch.block.count());
        ensure!(
            threads <= most,
            "{threads} threads are more than the {most} that the emulator {what}; use a smaller grid"
        );
        Ok(())
    }

    fn outcome(&self, findings: Findings, coverage: Coverage) -> Outcome {
        let Findings { faults: list, allowed, mut profile, printed, footprint, changed, trace, work, .. } = findings;
        trace.into_iter().for_each(|trace| self.device.keep_trace(trace));
        if !coverage.is_complete() {
            profile.scale(coverage.blocks as f64 / coverage.checked_blocks.max(1) as f64);
        }
        let (kernel, description) = (self.kernel.name.clone(), self.program.description.clone());
        let faults = Faults { kernel, list, allowed, description };
        Outcome { faults, profile, printed: printed.into_text(), work, coverage, footprint, changed }
    }
}

#[repr(C, align(64))]
#[derive(Clone, Copy)]
pub(crate) struct Line([u8; 64]);

/// A table of pointers followed by the values that they point to, as cuLaunchKernel takes them.
fn pack(values: &[&[u8]]) -> Vec<Line> {
    let lines = |bytes: usize| bytes.div_ceil(size_of::<Line>());
    let table_lines = lines(values.len() * size_of::<u64>());
    let mut packed = vec![Line([0; 64]); table_lines + values.iter().map(|value| lines(value.len())).sum::<usize>()];
    let mut next = table_lines;
    for (index, value) in values.iter().enumerate() {
        let address = packed[next..].as_ptr() as u64;
        packed[index / 8].0[index % 8 * 8..][..8].copy_from_slice(&address.to_ne_bytes());
        for chunk in value.chunks(size_of::<Line>()) {
            packed[next].0[..chunk.len()].copy_from_slice(chunk);
            next += 1;
        }
    }
    packed
}
