//! Which tile to use, and how many slices to cut the sums into.

use std::{fmt, ops::RangeInclusive};

use anyhow::{Result, ensure};
use gpu::{Chip, Gpu, Launch};

use super::ADDING;

/// The floats of scratch memory that the slices may take.
const MOST_SCRATCH: usize = 1 << 25;
const MOST_SLICES: usize = 4096;
/// With this many tiles for each SM, they are all busy enough already.
const ENOUGH_TILES: usize = 3;
/// The floats in a line of the L1 cache.
const LINE: usize = 32;

/// The nanoseconds that a kernel takes for each of the things that [`Plan::amounts`] counts.
pub type Costs = [f64; 7];

/// One way to share c out among blocks. `K` is the type of its kernels.
pub struct Tile<K> {
    /// That of its kernels, which tiles of several shapes may share.
    pub name: &'static str,
    /// Rows, columns, and the terms that an iteration of the main loop takes.
    pub shape: [usize; 3],
    pub threads: usize,
    pub shared_bytes: usize,
    /// The blocks for which an SM has the registers.
    pub blocks_per_sm: usize,
    /// The values of n, and the largest k, for which it is worth considering.
    pub widths: RangeInclusive<usize>,
    pub most_terms: usize,
    /// For an n that is a multiple of 4, and for any n.
    pub kernels: [K; 2],
    pub costs: [Costs; 2],
}

/// What a plan needs to know of a GPU.
#[derive(Clone, Copy)]
pub struct Limits {
    pub sms: usize,
    pub shared_bytes_per_sm: usize,
}

impl Limits {
    pub const NANO: Limits = Limits { sms: 1, shared_bytes_per_sm: Chip::NANO.shared_bytes_per_sm };
    pub const H200: Limits = Limits { sms: 132, shared_bytes_per_sm: 228 << 10 };

    pub fn of(gpu: &Gpu) -> Limits {
        // A chip that is too new to be listed has room for two of any block.
        let chip = gpu.info().arch.to_string().parse::<Chip>();
        let shared_bytes_per_sm = chip.map_or(2 * Chip::SHARED_BYTES_PER_BLOCK, |chip| chip.shared_bytes_per_sm);
        Limits { sms: gpu.info().sm_count, shared_bytes_per_sm }
    }
}

#[derive(Clone, Copy)]
pub struct Plan<K: 'static> {
    pub tile: &'static Tile<K>,
    /// At most this many: each slice but the last is a whole number of iterations.
    pub slices: usize,
}

impl<K> Plan<K> {
    /// The plan that should be fastest, among those that are `allowed`. Nothing is timed here, so a shape always gets
    /// the same plan, and its sums the same order.
    pub fn choose(tiles: &'static [Tile<K>], shape: [usize; 3], limits: Limits, allowed: fn(&Self) -> bool) -> Self {
        let plans = Plan::candidates(tiles, shape, limits.sms).filter(allowed);
        let estimates = plans.map(|plan| (plan.estimate(shape, limits), plan));
        estimates.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Plan { tile: &tiles[0], slices: 1 }, |(_, plan)| plan)
    }

    /// Each tile with a few slices, and with as many as give every SM a few blocks.
    pub fn candidates(tiles: &'static [Tile<K>], [m, n, k]: [usize; 3], sms: usize) -> impl Iterator<Item = Self> {
        tiles.iter().filter(move |tile| m > 0 && tile.widths.contains(&n) && k <= tile.most_terms).flat_map(
            move |tile| {
                let [rows, cols, depth] = tile.shape;
                let tiles = count_tiles([m, n], [rows, cols]).max(1);
                let to_fill = [1, 2, 3, 4, 6, 8].into_iter().map(move |blocks| blocks * sms / tiles);
                let most = k.div_ceil(depth).min(MOST_SCRATCH / (m * n).max(1)).min(MOST_SLICES);
                let most = if tiles < ENOUGH_TILES * sms { most.max(1) } else { 1 };
                let mut fewer = 0;
                let plans = (1..=4).chain(to_fill).map(move |slices| Plan { tile, slices: slices.min(most) });
                plans.filter(move |plan| {
                    let (slices, before) = (plan.cut(k).0, fewer);
                    fewer = fewer.max(slices);
                    slices > before
                })
            },
        )
    }

    /// In nanoseconds: each amount of work, times what it was measured to cost.
    pub fn estimate(&self, shape @ [_, n, _]: [usize; 3], limits: Limits) -> f64 {
        let (multiplying, adding) = self.amounts(shape, limits);
        let costs = self.tile.costs[usize::from(!n.is_multiple_of(4))].into_iter().chain(ADDING);
        multiplying.into_iter().chain(adding).zip(costs).map(|(amount, cost)| amount as f64 * cost).sum()
    }

    /// What the SM with the most blocks has to do, in the product's kernel and in the one that adds the slices.
    pub fn amounts(
        &self,
        [m, n, k]: [usize; 3],
        Limits { sms, shared_bytes_per_sm }: Limits,
    ) -> ([usize; 7], [usize; 3]) {
        let Tile { shape: [rows, cols, depth], shared_bytes, blocks_per_sm, .. } = *self.tile;
        let (slices, slice_terms) = self.cut(k);
        let blocks = (count_tiles([m, n], [rows, cols]) * slices).div_ceil(sms);
        let waves = blocks.div_ceil(blocks_per_sm.min(shared_bytes_per_sm / shared_bytes.max(1)).max(1));
        let (iterations, [rows, cols]) = (slice_terms / depth, [rows.min(m), cols.min(n)]);
        let lines_of_b = slice_terms.min(k) * cols.div_ceil(LINE) * n.min(LINE) / LINE;
        let multiplying = [
            1,                     // The launch.
            blocks,                // Starting a block.
            blocks * iterations,   // The arithmetic of an iteration.
            waves * iterations,    // Its waits, which the blocks of a wave sit out together.
            blocks * lines_of_b,   // Loading a cache line of b.
            blocks * rows * cols,  // Storing a sum.
            (m * k + k * n) / sms, // Bringing a float from DRAM.
        ];
        // A second launch, each slice, and each float of the slices.
        (multiplying, if slices == 1 { [0; 3] } else { [1, slices, slices * m * n / sms] })
    }

    /// The number of slices, none of them empty unless k is 0, and the terms in a whole one.
    pub fn cut(&self, k: usize) -> (usize, usize) {
        cut_sums(k, self.slices, self.tile.shape[2])
    }

    /// Along x, a block for each tile of c, and along y, one for each slice.
    pub fn launch(&self, [m, n, k]: [usize; 3]) -> Result<Launch<'static>> {
        let ([rows, cols, _], (slices, _)) = (self.tile.shape, self.cut(k));
        let fits = slices <= MOST_SLICES && slices * m * n <= MOST_SCRATCH;
        ensure!(slices == 1 || fits, "{slices} slices of {m} × {n} are too many; use fewer");
        Ok(Launch::new([count_tiles([m, n], [rows, cols]), slices], self.tile.threads))
    }
}

impl<K> fmt::Display for Plan<K> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Tile { name, shape: [rows, cols, _], .. } = self.tile;
        write!(formatter, "{name} ({rows} × {cols})")?;
        if self.slices > 1 { write!(formatter, ", {} slices", self.slices) } else { Ok(()) }
    }
}

/// How many tiles it takes to cover an m × n matrix.
pub fn count_tiles([m, n]: [usize; 2], [tile_rows, tile_cols]: [usize; 2]) -> usize {
    m.div_ceil(tile_rows) * n.div_ceil(tile_cols)
}

/// Cuts sums of k terms into up to `most` slices, of whole iterations of `depth`. It returns what [`Plan::cut`] does.
pub fn cut_sums(k: usize, most: usize, depth: usize) -> (usize, usize) {
    let slice_terms = k.div_ceil(most.max(1)).max(1).next_multiple_of(depth);
    (k.div_ceil(slice_terms).max(1), slice_terms)
}

/// For a kernel that calls `for_each_total<threads, each>` on slices of `count` floats.
pub fn adding_launch(count: usize, slices: usize, threads: usize, each: usize) -> Launch<'static> {
    // Each row of threads gets a handful of slices, and is at least a sector wide.
    let height = (slices / 8).next_power_of_two().min(threads / 8);
    let width = threads / height;
    Launch::new(count.div_ceil(width * each), [width, height])
}
