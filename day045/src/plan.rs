//! Which tile to use, and how many slices to cut the sums into.

use std::fmt;

use day010::Product;
use day042::count_tiles;
use gpu::{Chip, Gpu, Launch};
use harness::{Result, ensure};

use crate::{
    TILES, Tile,
    kernels::{self, BLOCK_SIZE, SUMS_PER_THREAD},
    tiles::Cost,
};

/// The floats of scratch memory that the slices may take.
const MOST_SCRATCH: usize = 1 << 25;
const MOST_SLICES: usize = 4096;
/// With this many tiles for each SM, they are all busy enough already.
const ENOUGH_TILES: usize = 3;

/// What a split costs, in nanoseconds: the second launch, each slice, and each float of a slice that an SM handles.
const SECOND_LAUNCH: f64 = 3400.0;
const EACH_SLICE: f64 = 8.6;
const EACH_FLOAT: f64 = 0.114;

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
pub struct Plan {
    pub tile: &'static Tile,
    /// At most this many: each slice but the last is a whole number of stages.
    pub slices: usize,
}

impl Plan {
    /// The plan that should be fastest, among those that are `allowed`. Nothing is timed here, so a shape
    /// always gets the same plan, and its sums the same order.
    pub fn choose(shape: [usize; 3], limits: Limits, allowed: fn(&Plan) -> bool) -> Plan {
        let plans = Plan::candidates(shape, limits.sms).filter(allowed);
        let estimates = plans.map(|plan| (plan.estimate(shape, limits), plan));
        estimates.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Plan { tile: &TILES[0], slices: 1 }, |(_, plan)| plan)
    }

    /// Each tile with a few slices, and with as many as give every SM a few blocks.
    pub fn candidates([m, n, k]: [usize; 3], sms: usize) -> impl Iterator<Item = Plan> {
        // A tile of one column reads down b, which wastes most of each sector unless b is very narrow.
        TILES.iter().filter(move |tile| tile.shape[1] > 1 || n <= 4).flat_map(move |tile| {
            let [rows, cols, depth] = tile.shape;
            let tiles = count_tiles([m, n], [rows, cols]).max(1);
            let to_fill = [1, 2, 3, 4, 6, 8].into_iter().map(move |blocks| blocks * sms / tiles);
            let most = (k / depth).min(MOST_SCRATCH / (m * n).max(1)).min(MOST_SLICES);
            let counts = (1..=4).chain(to_fill.filter(|&slices| slices > 4));
            let is_useful = move |&slices: &usize| slices == 1 || slices <= most && tiles < ENOUGH_TILES * sms;
            counts.filter(is_useful).map(move |slices| Plan { tile, slices })
        })
    }

    /// In nanoseconds. The product is done when the SM with the most blocks is.
    pub fn estimate(&self, [m, n, k]: [usize; 3], Limits { sms, shared_bytes_per_sm }: Limits) -> f64 {
        let Tile { shape: [rows, cols, depth], shared_bytes, cost: Cost { busy, idle, ends }, .. } = *self.tile;
        let (slices, slice_terms) = self.cut(k);
        let blocks = (count_tiles([m, n], [rows, cols]) * slices).div_ceil(sms) as f64;
        // Blocks hide each other's waits, if two fit on an SM.
        let waits = if 2 * shared_bytes <= shared_bytes_per_sm { 1.0 } else { blocks };
        let multiplying = (slice_terms / depth) as f64 * (blocks * busy + waits * idle) + blocks * ends;
        let adding = SECOND_LAUNCH + slices as f64 * (EACH_SLICE + EACH_FLOAT * (m * n / sms) as f64);
        if slices == 1 { multiplying } else { multiplying + adding }
    }

    pub fn run(&self, gpu: &Gpu, product: &mut Product) -> Result<()> {
        let ([m, n, k], a, b, c) = product.parts();
        let Tile { shape: [rows, cols, _], threads, kernels: [aligned, unaligned], .. } = *self.tile;
        let (slices, slice_terms) = self.cut(k);
        let fits = slices <= MOST_SLICES && slices * m * n <= MOST_SCRATCH;
        ensure!(slices == 1 || fits, "{slices} slices of {m} × {n} are too many; use fewer");
        let out = if slices == 1 { c } else { product.scratch(gpu, slices * m * n)? };

        let kernel = if day044::is_aligned(n) { aligned } else { unaligned };
        let launch = Launch::new([count_tiles([m, n], [rows, cols]), slices], threads);
        // SAFETY: `out` holds a matrix for each slice, the kernel guards all three axes, and n suits it.
        unsafe { kernel(gpu, launch, a, b, out, m, n, k, slice_terms) }?;
        if slices == 1 {
            return Ok(());
        }

        // Each row of threads gets a handful of slices, and is at least a sector wide.
        let height = (slices / 8).next_power_of_two().min(BLOCK_SIZE / 8);
        let width = BLOCK_SIZE / height;
        let launch = Launch::new((m * n).div_ceil(width * SUMS_PER_THREAD), [width, height]);
        // SAFETY: c and each slice hold m × n floats, and the kernel stays below that count.
        unsafe { kernels::add_slices(gpu, launch, out, c, m * n, slices) }
    }

    /// The number of slices, none of them empty unless k is 0, and the terms in a whole one.
    fn cut(&self, k: usize) -> (usize, usize) {
        let slice_terms = k.div_ceil(self.slices.max(1)).max(1).next_multiple_of(self.tile.shape[2]);
        (k.div_ceil(slice_terms).max(1), slice_terms)
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.slices {
            1 => write!(formatter, "{}", self.tile.name),
            slices => write!(formatter, "{}, {slices} slices", self.tile.name),
        }
    }
}
