//! Checks some blocks of a grid: in parallel while they prove independent and sound, and otherwise again, one at a time.

use std::{
    collections::{BTreeMap, BTreeSet},
    iter,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use anyhow::{Context, Result, anyhow, bail};
use hardware::{Dim3, WARP_SIZE};
use module::Kernel;

use crate::{
    BlockOrder, Launch, Program, Settings, Texture,
    block::{Block, Findings},
    fibers::Fibers,
    launch::Job,
    region::{self, Region},
    ticker::Ticker,
};

/// Starting a worker costs about as much as running this many threads.
const THREADS_WORTH_A_WORKER: usize = 2048;
const MOST_WORKERS: usize = 16;
/// The first block may be a cheap one. A pass goes on this many times past its cap before that counts as proved.
const OVERRUN: u64 = 2;
pub const TOO_LONG: &str = "the launch is too long to count";

#[derive(Clone, Copy)]
pub enum Blocks<'a> {
    All(usize),
    /// Their indices, ascending.
    Chosen(&'a [usize]),
}

impl Blocks<'_> {
    fn len(self) -> usize {
        match self {
            Blocks::All(count) => count,
            Blocks::Chosen(indices) => indices.len(),
        }
    }

    pub fn index(self, slot: usize) -> usize {
        match self {
            Blocks::All(_) => slot,
            Blocks::Chosen(indices) => indices[slot],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Order {
    pub blocks: BlockOrder,
    pub warps: BlockOrder,
}

impl Order {
    const FORWARD: Order = Order { blocks: BlockOrder::Ascending, warps: BlockOrder::Ascending };
    const BACKWARD: Order = Order { blocks: BlockOrder::Descending, warps: BlockOrder::Descending };
}

/// One attempt at those blocks, shared by its workers.
pub struct Pass<'a> {
    pub program: &'a Program,
    pub kernel: &'a Kernel,
    pub values: &'a [&'a [u8]],
    pub launch: Launch,
    pub is_cooperative: bool,
    pub cluster: &'a OnceLock<Dim3>,
    pub settings: Settings,
    pub blocks: Blocks<'a>,
    pub regions: Vec<Region>,
    pub textures: &'a BTreeMap<u64, Texture>,
    pub unsettled: &'a BTreeSet<u64>,
    /// Gives up at the first fault, and at the first sign that two blocks affect each other.
    pub is_optimistic: bool,
    pub is_abandoned: AtomicBool,
    pub order: Order,
    next_turn: AtomicUsize,
    /// The most work that the blocks may take together, and what they have taken.
    cap: u64,
    spent: AtomicU64,
    is_too_slow: AtomicBool,
}

pub fn check(job: &Job<'_>, blocks: Blocks<'_>) -> Result<Findings> {
    check_within(job, blocks, u64::MAX, false)?.context(TOO_LONG)
}

/// None when the blocks would take more work than `cap`. Memory is then as it was.
///
/// With `may_undo`, so it is when a block is cut short that could run unchecked.
pub fn check_within(job: &Job<'_>, blocks: Blocks<'_>, cap: u64, may_undo: bool) -> Result<Option<Findings>> {
    let run = |order: Order| check_in_order(job, blocks, order, cap);
    if let Some(pinned) = job.device.settings.block_order {
        return Ok(run(Order { blocks: pinned, warps: BlockOrder::Ascending })?.map(|(findings, _)| findings));
    }
    // Blocks that the chip holds all at once may wait for each other, which only one order at most lets them do here.
    let (chip, launch) = (job.device.settings.chip, job.launch);
    let resident = chip.blocks_per_sm.min(chip.threads_per_sm / launch.block.count().next_multiple_of(WARP_SIZE));
    let may_be_held_up = !job.is_cooperative && (2..=resident).contains(&launch.grid.count());
    let is_held_up = |findings: &Findings| findings.waits_in_vain && may_be_held_up;

    let Some((first, pass)) = run(Order::FORWARD)? else { return Ok(None) };
    if may_undo && first.is_cut_short() && job.fast().is_some() {
        pass.undo();
        return Ok(Some(Findings { is_undone: true, ..first }));
    }
    let heeds_order = first.has_fences || first.acts_on_other_blocks && !pass.is_optimistic;
    if !is_held_up(&first) && (!heeds_order || !first.faults.is_empty()) {
        return Ok(Some(first));
    }
    pass.undo();
    let Some((mut second, pass)) = run(Order::BACKWARD)? else { return Ok(None) };
    if is_held_up(&second) {
        pass.undo();
        return Ok(run(Order::FORWARD)?.map(|(findings, _)| findings));
    }
    second.work.total += first.work.total;
    second.faults.iter_mut().for_each(|fault| fault.message += ", when blocks and warps start last to first");
    Ok(Some(second))
}

/// Checks as much of a cooperative launch as `cap` allows. If that is not all of it, memory is put back as it was.
pub fn check_start(job: &Job<'_>, cap: u64) -> Result<Findings> {
    let order = Order { blocks: job.device.settings.block_order.unwrap_or(BlockOrder::Ascending), ..Order::FORWARD };
    let (findings, pass) = attempt(job, Blocks::All(job.launch.grid.count()), order, cap)?;
    let is_undone = pass.is_too_slow.load(Relaxed);
    if is_undone {
        pass.undo();
    }
    Ok(Findings { is_undone, ..findings })
}

/// Returns the pass that ran to its end too, by which it can be undone.
fn check_in_order<'a>(
    job: &'a Job<'a>,
    blocks: Blocks<'a>,
    order: Order,
    cap: u64,
) -> Result<Option<(Findings, Pass<'a>)>> {
    let (findings, pass) = attempt(job, blocks, order, cap)?;
    if pass.is_too_slow.load(Relaxed) {
        pass.undo();
        return Ok(None);
    }
    Ok(Some((findings, pass)))
}

/// Makes ever more careful passes, until one runs to its end or proves too slow.
fn attempt<'a>(job: &'a Job<'a>, blocks: Blocks<'a>, order: Order, cap: u64) -> Result<(Findings, Pass<'a>)> {
    let Job { device, program, kernel, launch, is_cooperative, values, .. } = *job;
    let passes = [(true, true), (false, true), (false, false)];
    // Blocks that cooperate are not independent.
    for (is_optimistic, trusts_const) in passes.into_iter().skip((is_cooperative || job.cluster.get().is_some()).into())
    {
        let mut regions = region::visible(device, program, kernel, values, trusts_const);
        regions.push(Region::private(job.arguments.as_ptr() as u64, size_of_val(&job.arguments[..])));
        let (settings, textures) = (device.settings, &device.textures);
        let (is_abandoned, next_turn, spent, is_too_slow) = Default::default();
        let pass = Pass {
            program,
            kernel,
            values,
            launch,
            is_cooperative,
            cluster: &job.cluster,
            settings,
            blocks,
            regions,
            textures,
            unsettled: &device.unsettled,
            is_optimistic,
            is_abandoned,
            order,
            next_turn,
            cap,
            spent,
            is_too_slow,
        };

        let findings = pass.run(job)?;
        if !pass.is_abandoned.load(Relaxed) || pass.is_too_slow.load(Relaxed) {
            return Ok((findings, pass));
        }
        pass.undo();
    }
    bail!("the emulator could not finish `{}`; please report this kernel", job.kernel.name)
}

impl Pass<'_> {
    fn run(&self, job: &Job<'_>) -> Result<Findings> {
        let (entry, arguments) = (job.entry, job.arguments.as_ptr() as u64);
        let new_fibers = || Fibers::new(self.launch.block.count(), entry, arguments);
        if self.is_cooperative {
            let mut block = Block::new(self);
            block.run_grid(iter::from_fn(|| self.take_slot()), new_fibers)?;
            return block.into_findings();
        }
        if let Some(&shape) = self.cluster.get() {
            let mut block = Block::in_clusters(self, shape);
            block.run_clusters(shape, new_fibers)?;
            return block.into_findings();
        }
        let work = |mut ticker: Option<Ticker<'_>>| {
            let mut fibers = new_fibers()?;
            let mut block = Block::new(self);
            while let Some(slot) = self.take_slot().filter(|_| !block.is_halted()) {
                block.run(slot, &mut fibers);
                ticker.iter_mut().for_each(|ticker| ticker.tick(self.next_turn.load(Relaxed)));
            }
            block.into_findings()
        };
        thread::scope(|scope| {
            let others: Vec<_> = (1..self.workers()).map(|_| scope.spawn(|| work(None))).collect();
            let own = work(Some(Ticker::new(&self.kernel.name, self.blocks.len())));
            let others = others.into_iter().map(|other| other.join().map_err(|_| anyhow!("a worker panicked"))?);
            [own].into_iter().chain(others).try_fold(Findings::default(), |mut all, found| {
                all.merge(found?);
                Ok(all)
            })
        })
    }

    fn workers(&self) -> usize {
        let worthwhile = match self.blocks {
            _ if !self.is_optimistic => 1,
            Blocks::All(count) => count.saturating_mul(self.launch.block.count()) / THREADS_WORTH_A_WORKER,
            // Blocks are chosen only from a launch that is slow.
            Blocks::Chosen(indices) => indices.len(),
        };
        worthwhile.min(self.settings.cores).min(self.blocks.len()).clamp(1, MOST_WORKERS)
    }

    fn take_slot(&self) -> Option<usize> {
        let (turn, blocks) = (self.next_turn.fetch_add(1, Relaxed), self.blocks.len());
        (turn < blocks).then(|| self.order.blocks.nth(turn, blocks))
    }

    /// Takes the first block, as far as it has come, for a measure of them all. Blocks that cooperate are counted together.
    #[inline]
    pub fn watch_pace(&self, slot: usize, spent: u64) {
        let alike = if self.is_cooperative { 1 } else { self.blocks.len() as u64 };
        if slot == 0 && spent.saturating_mul(alike) > self.cap {
            self.give_up_as_too_slow();
        }
    }

    pub fn charge(&self, work: u64) {
        if self.spent.fetch_add(work, Relaxed) + work > self.cap.saturating_mul(OVERRUN) {
            self.give_up_as_too_slow();
        }
    }

    fn give_up_as_too_slow(&self) {
        self.is_too_slow.store(true, Relaxed);
        self.is_abandoned.store(true, Relaxed);
    }

    /// Puts memory back as it was.
    fn undo(self) {
        for mut shadow in self.regions.into_iter().filter_map(|region| Arc::into_inner(region.shadow?)) {
            shadow.restore();
        }
    }
}
