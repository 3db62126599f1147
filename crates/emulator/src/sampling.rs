//! Checks a sample of a launch that would be slow to check whole, and has the rest computed unchecked.
//!
//! Choices rest on counts of work and a fixed seed, so that every machine checks the same blocks.

use anyhow::Result;
use hardware::Dim3;
use rustc_hash::FxHashMap;

use crate::{
    Fault, FaultKind,
    block::Findings,
    fast::{self, Stray},
    launch::Job,
    pass::{self, Blocks},
    sketch::Sketches,
};

/// The work that a run may spend on checking launches whole, and that one launch may. A million is some milliseconds.
const WORK_FOR_WHOLE_LAUNCHES: u64 = 240_000_000;
const WORK_FOR_ONE_LAUNCH: u64 = 120_000_000;
/// A kernel's nth launch earns it an nth of this on top, so that thousands of repeats cost little more than ten.
const WORK_FOR_A_KERNEL: u64 = 12_000_000;
/// The first block, its neighbour, and the last.
const SMALLEST_SAMPLE: u64 = 3;

/// What is left of the checking that a run can afford.
#[derive(Default)]
pub struct Allowance {
    spent_on_whole_launches: u64,
    accounts: FxHashMap<(u64, String), Account>,
    pub sketches: Sketches,
}

#[derive(Default)]
struct Account {
    launches: u64,
    credit: u64,
    /// In the latest launch that was checked.
    work_per_block: u64,
    needs_interleaving: bool,
}

/// Returns the number of blocks checked too.
pub fn run(job: &Job<'_>, allowance: &mut Allowance) -> Result<(Findings, usize)> {
    let blocks = job.launch.grid.count();
    let account = allowance.accounts.entry((job.program.image.start, job.kernel.name.clone())).or_default();
    account.launches += 1;
    account.credit += WORK_FOR_A_KERNEL / account.launches;
    let pool = WORK_FOR_WHOLE_LAUNCHES.saturating_sub(allowance.spent_on_whole_launches).min(WORK_FOR_ONE_LAUNCH);
    let cap = pool + account.credit;

    let is_hopeless = account.work_per_block.saturating_mul((blocks as u64).min(SMALLEST_SAMPLE)) > cap;
    let is_too_few_to_sample = account.launches == 1 && blocks as u64 <= SMALLEST_SAMPLE;
    let whole = match is_too_few_to_sample || account.needs_interleaving {
        true => Some(job.check_all()?.0),
        false if is_hopeless => None,
        false => pass::check_within(job, Blocks::All(blocks), cap)?,
    };
    if let Some(findings) = whole {
        allowance.spent_on_whole_launches += findings.work.total.saturating_sub(account.credit);
        account.record(&findings, blocks);
        return Ok((findings, blocks));
    }
    match job.program.fast().filter(|_| !fast::is_given_checked_code(job)) {
        Some(fast) => sample(job, fast, account),
        None => job.check_all(),
    }
}

impl Account {
    fn record(&mut self, findings: &Findings, blocks: usize) {
        self.credit = self.credit.saturating_sub(findings.work.total);
        self.work_per_block = findings.work.total / blocks as u64;
        self.needs_interleaving |= findings.needs_interleaving;
    }
}

/// The first blocks run first and the last runs last, since a kernel may give either a job of its own.
fn sample(job: &Job<'_>, fast: &fast::Library, account: &mut Account) -> Result<(Findings, usize)> {
    let (grid, last) = (job.launch.grid, job.launch.grid.count() - 1);
    let (mut findings, mut checked) = (Findings::default(), Vec::new());
    let mut check = |blocks: Vec<usize>, account: &mut Account, checked: &mut Vec<usize>| -> Result<bool> {
        if !blocks.is_empty() {
            let found = pass::check(job, Blocks::Chosen(&blocks))?;
            account.record(&found, blocks.len());
            findings.merge(found);
            checked.extend(blocks);
        }
        Ok(!findings.has_casualty)
    };

    let is_sampled = account.credit >= account.work_per_block * (last as u64 + 1).min(SMALLEST_SAMPLE);
    let mut goes_on = !is_sampled || check((0..last.min(2)).collect(), account, &mut checked)?;
    if is_sampled && goes_on {
        let affordable = (account.credit / account.work_per_block.max(1)).saturating_sub(1) as usize;
        let middle = match account.needs_interleaving {
            true => (2..last).collect(),
            false => choose(grid, affordable, account.launches),
        };
        goes_on = check(middle, account, &mut checked)?;
    }
    let (mut printed, mut stray) = Default::default();
    if goes_on {
        job.device.live.values().for_each(|allocation| allocation.expect_unseen_writes());
        (printed, stray) = fast.run(job, last + usize::from(!is_sampled), &checked)?;
    }
    match stray {
        Some(Stray { block, .. }) => drop(check(vec![block], account, &mut checked)?),
        None if goes_on && is_sampled => drop(check(vec![last], account, &mut checked)?),
        None => {}
    }
    findings.printed.merge(printed);
    if let Some(stray) = stray.filter(|_| !findings.has_casualty) {
        findings.faults.push(unexplained(job, stray));
    }
    Ok((findings, checked.len()))
}

/// Up to `count` blocks between the first two and the last, ascending: corners, then edges and inner blocks in turn.
/// Each inner one comes with the next, so that neighbours can be seen to race.
fn choose(grid: Dim3, count: usize, seed: u64) -> Vec<usize> {
    let (extents, blocks) = (grid.to_array(), grid.count());
    let index = |[x, y, z]: [usize; 3]| (z * grid.y + y) * grid.x + x;
    let corners = (0..8).map(|ends: usize| index([0, 1, 2].map(|axis| (ends >> axis & 1) * (extents[axis] - 1))));
    let beside_the_ends = [grid.x, grid.x + 1, blocks.saturating_sub(2)];
    // Multiples of the golden ratio spread evenly, however many are taken.
    let spread = (1..=count as u64).map(|turn| {
        let fraction = (turn + seed * 1_000_003).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (turn as usize, ((u128::from(fraction) * blocks as u128) >> 64) as usize)
    });
    let drawn = spread.flat_map(|(turn, inner)| {
        let (mut edge, axis) = (grid.position(inner).to_array(), turn % 3);
        edge[axis] = turn / 3 % 2 * (extents[axis] - 1);
        [inner, inner + 1, index(edge)]
    });
    let mut chosen = std::collections::BTreeSet::new();
    for block in corners.chain(beside_the_ends).chain(drawn).filter(|block| (2..blocks - 1).contains(block)) {
        if chosen.len() == count {
            break;
        }
        chosen.insert(block);
    }
    chosen.into_iter().collect()
}

/// The block had changed memory before it strayed, so its replay may take another way.
fn unexplained(job: &Job<'_>, Stray { block, is_endless }: Stray) -> Fault {
    let (kind, what) = match is_endless {
        true => (FaultKind::Timeout, "ran on with no end"),
        false => (FaultKind::OutOfBounds, "crashed"),
    };
    let message = format!("block {block} {what} while it was unchecked, and did not when run again");
    Fault::new(kind, job.kernel.location, message, "run with `--check all`, which finds the line")
}
