//! Checks some blocks of a grid: in parallel while they prove independent and sound, and otherwise again, one at a time.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use anyhow::{Context, Result, anyhow, bail};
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

/// One attempt at those blocks, shared by its workers.
pub struct Pass<'a> {
    pub program: &'a Program,
    pub kernel: &'a Kernel,
    pub values: &'a [&'a [u8]],
    pub launch: Launch,
    pub settings: Settings,
    pub blocks: Blocks<'a>,
    pub regions: Vec<Region>,
    pub textures: &'a BTreeMap<u64, Texture>,
    /// Gives up at the first fault, and at the first sign that two blocks affect each other.
    pub is_optimistic: bool,
    pub is_abandoned: AtomicBool,
    order: BlockOrder,
    next_turn: AtomicUsize,
    /// The most work that the blocks may take together, and what they have taken.
    cap: u64,
    spent: AtomicU64,
    is_too_slow: AtomicBool,
}

pub fn check(job: &Job<'_>, blocks: Blocks<'_>) -> Result<Findings> {
    check_within(job, blocks, u64::MAX)?.context("the launch is too long to count")
}

/// None when the blocks would take more work than `cap`. Memory is then as it was.
pub fn check_within(job: &Job<'_>, blocks: Blocks<'_>, cap: u64) -> Result<Option<Findings>> {
    let pinned_order = job.device.settings.block_order;
    let (mut is_optimistic, mut trusts_const, mut order) = (true, true, pinned_order.unwrap_or(BlockOrder::Ascending));
    let mut earlier_work = 0;
    loop {
        let pass = Pass::new(job, blocks, order, [is_optimistic, trusts_const], cap);
        let mut findings = pass.run(job)?;
        let is_abandoned = pass.is_abandoned.load(Relaxed);
        let is_first_of_two = pinned_order.is_none() && order == BlockOrder::Ascending && blocks.len() > 1;
        let needs_other_order =
            is_first_of_two && !is_optimistic && findings.heeds_block_order && findings.faults.is_empty();
        if !is_abandoned && !needs_other_order {
            findings.work.total += earlier_work;
            if pinned_order.is_none() && order == BlockOrder::Descending {
                findings.faults.iter_mut().for_each(|fault| fault.message += ", when the blocks start last to first");
            }
            return Ok(Some(findings));
        }
        if pass.undo() {
            return Ok(None);
        }
        match (is_abandoned, is_optimistic, trusts_const) {
            (false, ..) => (order, earlier_work) = (BlockOrder::Descending, findings.work.total),
            (true, true, _) => is_optimistic = false,
            (true, false, true) => trusts_const = false,
            (true, false, false) => {
                bail!("the emulator could not finish `{}`; please report this kernel", job.kernel.name)
            }
        }
    }
}

impl<'a> Pass<'a> {
    fn new(
        job: &'a Job<'a>,
        blocks: Blocks<'a>,
        order: BlockOrder,
        [is_optimistic, trusts_const]: [bool; 2],
        cap: u64,
    ) -> Pass<'a> {
        let Job { device, program, kernel, launch, values, .. } = *job;
        let mut regions = region::visible(device, program, kernel, values, trusts_const);
        regions.push(Region::private(job.arguments.as_ptr() as u64, size_of_val(&job.arguments[..])));
        let (settings, textures) = (device.settings, &device.textures);
        let (is_abandoned, next_turn, spent, is_too_slow) = Default::default();
        Pass {
            program,
            kernel,
            values,
            launch,
            settings,
            blocks,
            regions,
            textures,
            is_optimistic,
            is_abandoned,
            order,
            next_turn,
            cap,
            spent,
            is_too_slow,
        }
    }

    fn run(&self, job: &Job<'_>) -> Result<Findings> {
        let (entry, arguments) = (job.entry, job.arguments.as_ptr() as u64);
        let work = |mut ticker: Option<Ticker<'_>>| {
            let mut fibers = Fibers::new(self.launch.block.count(), entry, arguments)?;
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
        (turn < blocks).then(|| match self.order {
            BlockOrder::Ascending => turn,
            BlockOrder::Descending => blocks - 1 - turn,
        })
    }

    /// Takes the first block, as far as it has come, for a measure of them all.
    #[inline]
    pub fn watch_pace(&self, slot: usize, spent: u64) {
        if slot == 0 && spent.saturating_mul(self.blocks.len() as u64) > self.cap {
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

    /// Puts memory back as it was. True if the pass was too slow.
    fn undo(self) -> bool {
        for mut shadow in self.regions.into_iter().filter_map(|region| Arc::into_inner(region.shadow?)) {
            shadow.restore();
        }
        self.is_too_slow.into_inner()
    }
}
