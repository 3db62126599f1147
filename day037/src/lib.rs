//! Day 37: merges two sorted arrays into one.

use gpu::{Buffer, Gpu, Launch};
use harness::{Ladder, Output, Result, Sizes, Source, Step, Work, Yardstick, ensure, steps};

use self::kernels::{BLOCK_SIZE, LANES_PER_SPLIT, TILE_KEYS};

gpu::kernels!("merge");
harness::cub!();

/// Two sorted arrays, and room to merge them. The kernels rely on the order to stay in bounds, so only
/// [`Merge::new`] makes one.
pub struct Merge {
    a: Buffer<u32>,
    b: Buffer<u32>,
    out: Buffer<u32>,
    /// For the start of each tile and the end of the last, the keys of `a` that come before it.
    splits: Buffer<i32>,
}

impl Merge {
    pub fn new(gpu: &Gpu, a: &[u32], b: &[u32]) -> Result<Merge> {
        let size = a.len() + b.len();
        ensure!(size <= 1 << 30, "the arrays may have 2^30 keys together, and have {size}");
        ensure!(a.is_sorted() && b.is_sorted(), "both arrays must be in ascending order; sort them first");
        let splits = gpu.alloc(size.div_ceil(TILE_KEYS) + 1)?;
        Ok(Merge { a: gpu.upload(a)?, b: gpu.upload(b)?, out: gpu.alloc(size)?, splits })
    }

    pub fn merged(&self) -> &Buffer<u32> {
        &self.out
    }
}

pub fn search_per_key(gpu: &Gpu, Merge { a, b, out, .. }: &mut Merge) -> Result<()> {
    let launch = Launch::new(a.len().max(b.len()).div_ceil(BLOCK_SIZE), BLOCK_SIZE);
    // SAFETY: `out` is as long as both arrays together, and the kernel guards its index into each.
    unsafe { kernels::search_per_key(gpu, launch, &*a, a.len(), &*b, b.len(), out) }
}

pub fn path_per_thread(gpu: &Gpu, Merge { a, b, out, .. }: &mut Merge) -> Result<()> {
    let launch = Launch::new(out.len().div_ceil(TILE_KEYS), BLOCK_SIZE);
    // SAFETY: `out` is as long as both arrays together, and each thread's loop stops at the end of all three.
    unsafe { kernels::path_per_thread(gpu, launch, &*a, a.len(), &*b, b.len(), out) }
}

pub fn path_per_block(gpu: &Gpu, Merge { a, b, out, .. }: &mut Merge) -> Result<()> {
    let launch = Launch::new(out.len().div_ceil(TILE_KEYS), BLOCK_SIZE);
    // SAFETY: the arrays are sorted, so the splits at a tile's ends have at most a tile between them.
    unsafe { kernels::path_per_block(gpu, launch, &*a, a.len(), &*b, b.len(), out) }
}

pub fn splits_first(gpu: &Gpu, Merge { a, b, out, splits }: &mut Merge) -> Result<()> {
    let tiles = out.len().div_ceil(TILE_KEYS);
    let search = Launch::new((splits.len() * LANES_PER_SPLIT).div_ceil(BLOCK_SIZE), BLOCK_SIZE);
    // SAFETY: as above, and there is one more split than there are tiles.
    unsafe {
        kernels::find_splits(gpu, search, &*a, a.len(), &*b, b.len(), &mut *splits, tiles)?;
        kernels::merge_between_splits(gpu, Launch::new(tiles, BLOCK_SIZE), &*a, a.len(), &*b, b.len(), &*splits, out)
    }
}

/// Ascending keys, made by adding up gaps, which is quicker than sorting. They stay below 2^31.
fn ascending(len: usize, start: u32, source: &mut Source) -> Vec<u32> {
    let mean_gap = (1 << 29) / len.max(512) as u32;
    let (data, mut key) = (source.data(), start);
    let mut gap = || match data {
        "all_equal" => 0,
        // Long runs of equal keys, so that the merge takes hundreds from one side at a time.
        "skewed" => u32::from(source.below(1000) == 0),
        _ => source.below(2 * mean_gap + 2),
    };
    let next = |_| {
        key += gap();
        key
    };
    (0..len).map(next).collect()
}

impl Ladder for Merge {
    /// The lengths of the two arrays.
    type Size = [usize; 2];
    type Launcher = fn(&Gpu, &mut Merge) -> Result<()>;
    type Input = [Vec<u32>; 2];
    type Expected = Vec<u32>;

    const STEPS: &[Step<Self::Launcher>] = steps![search_per_key, path_per_thread, path_per_block, splits_first];
    const DATA: &[&str] = Source::DISTRIBUTIONS;
    const SIZES: Sizes<[usize; 2]> = Sizes {
        emulator: [1 << 15; 2],
        nano: [1 << 20; 2],
        card: [1 << 25; 2],
        sweep: &[[1 << 9; 2], [1 << 15; 2], [1 << 21; 2], [10_000_019, 6_000_004], [10_000_019, 1000]],
        trials: &[[0, 0], [1, 0], [0, 24], [1, 1], [129, 31], [1472, 1471], [2944, 2944], [1, 2944], [9001, 6007]],
    };

    fn work([a, b]: [usize; 2]) -> Work {
        Work::moving::<u32>(2 * (a + b))
    }

    fn largest_buffer([a, b]: [usize; 2]) -> usize {
        a.saturating_add(b)
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        let cub = Yardstick::Library("CUB", |gpu, Merge { a, b, out, .. }| {
            // SAFETY: it reads the two arrays, and `out` is as long as both together.
            unsafe { CUB.prepare(gpu, "merge", [a.into(), a.len().into(), b.into(), b.len().into(), out.into()]) }
        });
        vec![cub, Yardstick::Copy]
    }

    /// For "sorted", all of `a` comes before all of `b`.
    fn generate([a_len, b_len]: [usize; 2], source: &mut Source) -> Result<Self::Input> {
        let b_start = if source.data() == "sorted" { 1 << 31 } else { 0 };
        Ok([ascending(a_len, 0, source), ascending(b_len, b_start, source)])
    }

    fn reference([a, b]: &Self::Input) -> Vec<u32> {
        let (mut merged, mut i, mut j) = (Vec::with_capacity(a.len() + b.len()), 0, 0);
        while let (Some(&from_a), Some(&from_b)) = (a.get(i), b.get(j)) {
            merged.push(from_a.min(from_b));
            i += usize::from(from_a <= from_b);
            j += usize::from(from_a > from_b);
        }
        merged.extend(a[i..].iter().chain(&b[j..]));
        merged
    }

    fn upload(gpu: &Gpu, [a, b]: &Self::Input) -> Result<Self> {
        Merge::new(gpu, a, b)
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, self)
    }

    fn verify(&self, expected: &Vec<u32>) -> Result<()> {
        Output::vector("out").expect_equal(&self.merged().download()?, expected)
    }
}
