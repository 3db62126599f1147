//! Learns what a launch costs from a few of its blocks, and computes the rest only if that is quick.

use anyhow::Result;

use crate::{
    block::Findings,
    launch::Job,
    pass::{self, Blocks},
};

/// What one launch may take, and what all may together, in the work that checking does. Unchecked, it is far quicker.
const CHECKED: [u64; 2] = [20_000_000, 200_000_000];
const COMPUTED: [u64; 2] = [10_000_000_000, 30_000_000_000];
/// Where in the grid the measured blocks lie, in thousandths. The ends are left out, as the least typical.
const PLACES: [u128; 3] = [236, 472, 854];

#[derive(Default)]
pub struct Sketches {
    checked: u64,
    computed: u64,
    pub has_skipped_blocks: bool,
}

/// Returns the number of blocks measured too.
pub fn run(job: &Job<'_>, sketches: &mut Sketches) -> Result<(Findings, usize)> {
    let blocks = job.launch.grid.count();
    let left = |[one, all]: [u64; 2], spent: u64| one.min(all.saturating_sub(spent));
    let cap = if blocks <= PLACES.len() { u64::MAX } else { left(CHECKED, sketches.checked) };
    if let Some(findings) = pass::check_within(job, Blocks::All(blocks), cap, false)? {
        sketches.checked += findings.work.total;
        return Ok((findings, blocks));
    }
    let mut chosen = PLACES.map(|place| (blocks as u128 * place / 1000) as usize).to_vec();
    chosen.dedup();
    let findings = pass::check(job, Blocks::Chosen(&chosen))?;
    let work = (findings.work.total / chosen.len() as u64).saturating_mul(blocks as u64);

    job.device.live.values().for_each(|allocation| allocation.expect_unseen_writes());
    let is_worth_computing = !sketches.has_skipped_blocks && work <= left(COMPUTED, sketches.computed);
    let can_run_unchecked = !findings.has_casualty && !findings.needs_interleaving;
    match (is_worth_computing && can_run_unchecked).then(|| job.fast()).flatten() {
        Some(fast) => {
            sketches.computed += work;
            sketches.has_skipped_blocks = fast.run(job, 0..blocks, &chosen)?.1.is_some();
        }
        None => sketches.has_skipped_blocks = true,
    }
    Ok((findings, chosen.len()))
}
