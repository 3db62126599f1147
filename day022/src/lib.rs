//! Day 22: the sum of n integers, by trees in shared memory.

mod passes;

use gpu::{Buffer, Gpu, Launch};
use harness::{Ladder, LibraryCall, Output, Result, Sizes, Source, Step, Work, Yardstick, steps};

use self::kernels::{BLOCK_SIZE, MANY_LOADS};
pub use self::passes::{Pass, Passes, expect_one};

gpu::kernels!("tree_reduction");
harness::cub!();

pub fn interleaved(gpu: &Gpu, values: &Buffer<u32>, passes: &mut Passes<u32>, total: &mut Buffer<u32>) -> Result<()> {
    passes.run(values, BLOCK_SIZE, total, |Pass { blocks, values, n, sums }| {
        // SAFETY: the kernel guards its loads, and there is room for a sum per block.
        unsafe { kernels::interleaved(gpu, Launch::new(blocks, BLOCK_SIZE), values, n, sums) }
    })
}

pub fn sequential(gpu: &Gpu, values: &Buffer<u32>, passes: &mut Passes<u32>, total: &mut Buffer<u32>) -> Result<()> {
    passes.run(values, BLOCK_SIZE, total, |Pass { blocks, values, n, sums }| {
        // SAFETY: the kernel guards its loads, and there is room for a sum per block.
        unsafe { kernels::sequential(gpu, Launch::new(blocks, BLOCK_SIZE), values, n, sums) }
    })
}

pub fn first_add_on_load(
    gpu: &Gpu,
    values: &Buffer<u32>,
    passes: &mut Passes<u32>,
    total: &mut Buffer<u32>,
) -> Result<()> {
    passes.run(values, 2 * BLOCK_SIZE, total, |Pass { blocks, values, n, sums }| {
        // SAFETY: the kernel guards its loads, and there is room for a sum per block.
        unsafe { kernels::first_add_on_load(gpu, Launch::new(blocks, BLOCK_SIZE), values, n, sums) }
    })
}

pub fn many_adds_on_load(
    gpu: &Gpu,
    values: &Buffer<u32>,
    passes: &mut Passes<u32>,
    total: &mut Buffer<u32>,
) -> Result<()> {
    passes.run(values, MANY_LOADS * BLOCK_SIZE, total, |Pass { blocks, values, n, sums }| {
        // SAFETY: the kernel guards its loads, and there is room for a sum per block.
        unsafe { kernels::many_adds_on_load(gpu, Launch::new(blocks, BLOCK_SIZE), values, n, sums) }
    })
}

/// The same job done by CUB, for a ladder that owns both buffers.
///
/// # Safety
/// The buffers outlive every use of the result.
pub unsafe fn cub_sum<L>(gpu: &Gpu, values: &Buffer<u32>, total: &Buffer<u32>) -> Result<LibraryCall<L>> {
    expect_one(total)?;
    // SAFETY: it reads all the values, and writes the one total.
    unsafe { CUB.prepare(gpu, "sum", [values.into(), values.len().into(), total.into()]) }
}

pub struct TreeSum {
    values: Buffer<u32>,
    passes: Passes<u32>,
    total: Buffer<u32>,
}

impl Ladder for TreeSum {
    type Size = usize;
    type Launcher = fn(&Gpu, &Buffer<u32>, &mut Passes<u32>, &mut Buffer<u32>) -> Result<()>;
    type Input = Vec<u32>;
    type Expected = u32;

    const STEPS: &[Step<Self::Launcher>] = steps![interleaved, sequential, first_add_on_load, many_adds_on_load];
    const SIZES: Sizes<usize> = Sizes {
        emulator: 1 << 16,
        nano: 1 << 22,
        card: 1 << 26,
        sweep: &[1 << 10, 1 << 16, 1 << 22, 10_000_019],
        trials: &[0, 1, 31, 33, 255, 256, 257, 511, 513, 4095, 4097, 65_537],
    };

    fn work(n: usize) -> Work {
        Work::moving::<u32>(n + 1)
    }

    fn generate(n: usize, source: &mut Source) -> Result<Vec<u32>> {
        Ok(source.words(n))
    }

    fn reference(values: &Vec<u32>) -> u32 {
        values.iter().fold(0, |sum, &value| sum.wrapping_add(value))
    }

    fn upload(gpu: &Gpu, values: &Vec<u32>) -> Result<Self> {
        Ok(TreeSum { values: gpu.upload(values)?, passes: Passes::new(gpu, values.len())?, total: gpu.alloc(1)? })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, &self.values, &mut self.passes, &mut self.total)
    }

    fn verify(&self, &expected: &u32) -> Result<()> {
        Output::vector("total").expect_equal(&self.total.download()?, &[expected])
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        // SAFETY: the buffers are the ladder's own.
        vec![Yardstick::Library("CUB", |gpu, it| unsafe { cub_sum(gpu, &it.values, &it.total) })]
    }
}
