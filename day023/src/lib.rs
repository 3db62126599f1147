//! Day 23: day 22's sum, with shuffles, and in one launch.

use day022::{Pass, Passes, TreeSum, cub_sum, expect_one};
use gpu::{Buffer, Gpu, Launch, Pod};
use harness::{Ladder, Output, Result, Sizes, Source, Step, Work, Yardstick, steps};

use self::kernels::{BLOCK_SIZE, LOADS_IN_FLIGHT, VECTOR_BYTES};

gpu::kernels!("shuffles");

pub struct Scratch {
    passes: Passes<u32>,
    tally: Buffer<u64>,
}

impl Scratch {
    /// For up to `n` values.
    pub fn new(gpu: &Gpu, n: usize) -> Result<Scratch> {
        Ok(Scratch { passes: Passes::new(gpu, n)?, tally: gpu.zeros(1)? })
    }
}

/// For a kernel that reads `values` with `for_each`: a block per tile, up to as many as the GPU holds at once.
pub fn streaming_launch<T: Pod>(gpu: &Gpu, values: &Buffer<T>, block_size: usize, loads: usize) -> Launch<'static> {
    let tiles = (values.len() * size_of::<T>()).div_ceil(block_size * loads * VECTOR_BYTES);
    Launch::new(tiles.clamp(1, gpu.info().resident_blocks(block_size)), block_size)
}

pub fn shuffled(gpu: &Gpu, values: &Buffer<u32>, scratch: &mut Scratch, total: &mut Buffer<u32>) -> Result<()> {
    scratch.passes.run(values, BLOCK_SIZE, total, |Pass { blocks, values, n, sums }| {
        // SAFETY: the kernel guards its load, and there is room for a sum per block.
        unsafe { kernels::shuffled(gpu, Launch::new(blocks, BLOCK_SIZE), values, n, sums) }
    })
}

pub fn streaming(gpu: &Gpu, values: &Buffer<u32>, scratch: &mut Scratch, total: &mut Buffer<u32>) -> Result<()> {
    let share =
        values.len().div_ceil(streaming_launch(gpu, values, BLOCK_SIZE, LOADS_IN_FLIGHT).grid.x).max(BLOCK_SIZE);
    scratch.passes.run(values, share, total, |Pass { blocks, values, n, sums }| {
        // SAFETY: `for_each` stays below n, every buffer is aligned, and there is room for a sum per block.
        unsafe { kernels::streaming(gpu, Launch::new(blocks, BLOCK_SIZE), values, n, sums) }
    })
}

pub fn one_launch(gpu: &Gpu, values: &Buffer<u32>, scratch: &mut Scratch, total: &mut Buffer<u32>) -> Result<()> {
    expect_one(total)?;
    let launch = streaming_launch(gpu, values, BLOCK_SIZE, LOADS_IN_FLIGHT);
    // SAFETY: `for_each` stays inside the aligned values, and the tally and the total hold one element each.
    unsafe { kernels::one_launch(gpu, launch, values, values.len(), &mut scratch.tally, total) }
}

pub struct ShuffleSum {
    values: Buffer<u32>,
    scratch: Scratch,
    total: Buffer<u32>,
}

impl Ladder for ShuffleSum {
    type Size = usize;
    type Launcher = fn(&Gpu, &Buffer<u32>, &mut Scratch, &mut Buffer<u32>) -> Result<()>;
    type Input = Vec<u32>;
    type Expected = u32;

    const STEPS: &[Step<Self::Launcher>] = steps![shuffled, streaming, one_launch];
    const SIZES: Sizes<usize> =
        Sizes { trials: &[0, 1, 3, 4, 31, 33, 511, 513, 2051, 8191, 8192, 8197, 40_009], ..TreeSum::SIZES };

    fn work(n: usize) -> Work {
        TreeSum::work(n)
    }

    fn generate(n: usize, source: &mut Source) -> Result<Vec<u32>> {
        TreeSum::generate(n, source)
    }

    fn reference(values: &Vec<u32>) -> u32 {
        TreeSum::reference(values)
    }

    fn upload(gpu: &Gpu, values: &Vec<u32>) -> Result<Self> {
        Ok(ShuffleSum { values: gpu.upload(values)?, scratch: Scratch::new(gpu, values.len())?, total: gpu.alloc(1)? })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, &self.values, &mut self.scratch, &mut self.total)
    }

    fn verify(&self, &expected: &u32) -> Result<()> {
        Output::vector("total").expect_equal(&self.total.download()?, &[expected])
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        // SAFETY: the buffers are the ladder's own.
        vec![Yardstick::Library("CUB", |gpu, it| unsafe { cub_sum(gpu, &it.values, &it.total) })]
    }
}
