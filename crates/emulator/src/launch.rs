//! Runs a grid: in parallel while its blocks prove independent and sound, and otherwise again, one block at a time.

use std::{
    collections::BTreeMap,
    num::NonZero,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use anyhow::{Result, anyhow, bail, ensure};
use hardware::{Chip, Dim3};
use module::Kernel;

use crate::{
    Device, Fault, FaultKind, Faults, Profile, Program, Texture,
    abi::Entry,
    block::{Block, Findings},
    fibers::Fibers,
    region::{self, Region},
};

/// About half a minute of the simplest kernel on one core.
const MOST_THREADS: usize = 1 << 26;
/// Starting a worker costs about as much as running this many threads.
const THREADS_WORTH_A_WORKER: usize = 2048;
const MOST_WORKERS: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub grid: Dim3,
    pub block: Dim3,
    /// Dynamic shared memory per block.
    pub shared_bytes: usize,
}

/// A GPU promises no order. Running a kernel both ways shows that it assumes none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BlockOrder {
    #[default]
    Ascending,
    Descending,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub chip: Chip,
    pub cores: usize,
    pub block_order: BlockOrder,
    /// The work that one block may do, in units of a few nanoseconds. Counting work, not time, gives every machine the
    /// same verdict.
    pub work_per_block: u64,
}

impl Default for Settings {
    fn default() -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Settings { chip: Chip::NANO, cores, block_order: BlockOrder::Ascending, work_per_block: 1 << 29 }
    }
}

pub struct Outcome {
    /// Empty when the launch was clean.
    pub faults: Faults,
    pub profile: Profile,
    /// What the kernel passed to `printf`, block by block.
    pub printed: String,
    /// What the busiest block did of [`Settings::work_per_block`].
    pub most_work: u64,
}

/// One attempt at a launch, shared by its workers.
pub(crate) struct Pass<'a> {
    pub program: &'a Program,
    pub kernel: &'a Kernel,
    pub launch: Launch,
    pub settings: Settings,
    pub regions: Vec<Region>,
    pub textures: &'a BTreeMap<u64, Texture>,
    /// Gives up at the first fault, and at the first sign that two blocks affect each other.
    pub is_optimistic: bool,
    pub is_abandoned: AtomicBool,
    next_block: AtomicUsize,
}

pub(crate) fn run(device: &Device, program: &Program, name: &str, launch: Launch, values: &[&[u8]]) -> Result<Outcome> {
    let (kernel, entry) = program.kernel(name)?;
    let sizes = kernel.parameters.iter().map(|parameter| parameter.ty.bytes());
    ensure!(sizes.eq(values.iter().map(|value| value.len())), "the arguments do not fit `{}`", kernel.signature());
    let outcome = |list: Vec<Fault>, profile: Profile, printed: String, most_work: u64| Outcome {
        faults: Faults { kernel: name.to_owned(), list, description: program.description.clone() },
        profile,
        printed,
        most_work,
    };
    let fits_shared = device.settings.chip.check_shared(0, launch.shared_bytes);
    if let Err(message) = Chip::check_launch(launch.grid, launch.block, 0).and(fits_shared) {
        let cure = "change the launch; a GPU would refuse it without running any thread";
        let (kind, location) = (FaultKind::LaunchLimit, kernel.location);
        let fault = Fault { kind, location, message, notes: Vec::new(), cure, count: 1 };
        return Ok(outcome(vec![fault], Profile::default(), String::new(), 0));
    }
    let threads = launch.grid.count().saturating_mul(launch.block.count());
    ensure!(
        threads <= MOST_THREADS,
        "{threads} threads are more than the emulator's {MOST_THREADS}; use a smaller grid"
    );

    let arguments = pack(values);
    for (is_optimistic, trusts_const) in [(true, true), (false, true), (false, false)] {
        let mut regions = region::visible(device, program, kernel, values, trusts_const);
        regions.push(Region::private(arguments.as_ptr() as u64, size_of_val(&arguments[..])));
        let (settings, is_abandoned, next_block) = (device.settings, AtomicBool::new(false), AtomicUsize::new(0));
        let textures = &device.textures;
        let pass =
            Pass { program, kernel, launch, settings, regions, textures, is_optimistic, is_abandoned, next_block };
        let workers = if is_optimistic { settings.cores.min(threads / THREADS_WORTH_A_WORKER) } else { 1 };
        let findings =
            pass.run(workers.min(launch.grid.count()).clamp(1, MOST_WORKERS), entry, arguments.as_ptr() as u64)?;
        if !pass.is_abandoned.load(Relaxed) {
            let most_work = findings.iter().map(|worker| worker.most_work).max().unwrap_or(0);
            let (faults, profile, printed) = combine(findings);
            return Ok(outcome(faults, profile, printed, most_work));
        }
        for mut shadow in pass.regions.into_iter().filter_map(|region| Arc::into_inner(region.shadow?)) {
            shadow.restore();
        }
    }
    bail!("the emulator could not finish `{name}`; please report this kernel")
}

impl Pass<'_> {
    fn run(&self, workers: usize, entry: Entry, arguments: u64) -> Result<Vec<Findings>> {
        let work = || {
            let mut fibers = Fibers::new(self.launch.block.count(), entry, arguments)?;
            let mut block = Block::new(self);
            while let Some(index) = self.take_block().filter(|_| !block.is_halted()) {
                block.run(index, &mut fibers);
            }
            block.into_findings()
        };
        thread::scope(|scope| {
            let others: Vec<_> = (1..workers).map(|_| scope.spawn(work)).collect();
            let own = work();
            let others = others.into_iter().map(|other| other.join().map_err(|_| anyhow!("a worker panicked"))?);
            [own].into_iter().chain(others).collect()
        })
    }

    fn take_block(&self) -> Option<usize> {
        let (turn, blocks) = (self.next_block.fetch_add(1, Relaxed), self.launch.grid.count());
        (turn < blocks).then(|| match self.settings.block_order {
            BlockOrder::Ascending => turn,
            BlockOrder::Descending => blocks - 1 - turn,
        })
    }
}

#[repr(C, align(64))]
#[derive(Clone, Copy)]
struct Line([u8; 64]);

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

fn combine(workers: Vec<Findings>) -> (Vec<Fault>, Profile, String) {
    let (mut faults, mut profile, mut printed) = (Vec::new(), Profile::default(), Vec::new());
    for worker in workers {
        faults.extend(worker.faults);
        profile.merge(worker.profile);
        printed.extend(worker.printed);
    }
    printed.sort_by_key(|&(block, _)| block);
    (faults, profile, printed.into_iter().map(|(_, text)| text).collect())
}
