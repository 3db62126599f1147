//! Day 32: day 31's scan of each tile, with several items per thread, made of the block primitives.

use day031::{BlockScan, common_len, scan_tiles};
use gpu::{Buffer, Gpu, Launch};
use harness::{Ladder, Output, Result, Sizes, Source, Step, Work, Yardstick, steps};

use self::kernels::{BLOCK_SIZE, TILE_SIZE};

gpu::kernels!("block_primitives");
harness::cub!();

pub fn direct(gpu: &Gpu, values: &Buffer<u32>, sums: &mut Buffer<u32>) -> Result<()> {
    let n = common_len(values, sums)?;
    // SAFETY: both buffers hold n elements, and the load and the store stop there.
    unsafe { kernels::direct(gpu, block_per_tile(n), values, sums, n) }
}

pub fn transposed(gpu: &Gpu, values: &Buffer<u32>, sums: &mut Buffer<u32>) -> Result<()> {
    let n = common_len(values, sums)?;
    // SAFETY: as above.
    unsafe { kernels::transposed(gpu, block_per_tile(n), values, sums, n) }
}

pub fn vectorized(gpu: &Gpu, values: &Buffer<u32>, sums: &mut Buffer<u32>) -> Result<()> {
    let n = common_len(values, sums)?;
    // SAFETY: as above, and every buffer starts at a multiple of 256 bytes.
    unsafe { kernels::vectorized(gpu, block_per_tile(n), values, sums, n) }
}

fn block_per_tile(n: usize) -> Launch<'static> {
    Launch::new(n.div_ceil(TILE_SIZE), BLOCK_SIZE)
}

pub struct TileScan {
    values: Buffer<u32>,
    sums: Buffer<u32>,
}

impl Ladder for TileScan {
    type Size = usize;
    type Launcher = fn(&Gpu, &Buffer<u32>, &mut Buffer<u32>) -> Result<()>;
    type Input = Vec<u32>;
    type Expected = Vec<u32>;

    const STEPS: &[Step<Self::Launcher>] = steps![direct, transposed, vectorized];
    const SIZES: Sizes<usize> =
        Sizes { trials: &[0, 1, 3, 4, 5, 127, 129, TILE_SIZE - 1, TILE_SIZE, TILE_SIZE + 1, 5003], ..BlockScan::SIZES };

    fn work(n: usize) -> Work {
        BlockScan::work(n)
    }

    fn generate(n: usize, source: &mut Source) -> Result<Vec<u32>> {
        BlockScan::generate(n, source)
    }

    fn reference(values: &Vec<u32>) -> Vec<u32> {
        scan_tiles(values, TILE_SIZE)
    }

    fn upload(gpu: &Gpu, values: &Vec<u32>) -> Result<Self> {
        Ok(TileScan { values: gpu.upload(values)?, sums: gpu.alloc(values.len())? })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, &self.values, &mut self.sums)
    }

    fn verify(&self, expected: &Vec<u32>) -> Result<()> {
        Output::vector("out").expect_equal(&self.sums.download()?, expected)
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        let cub = Yardstick::Library("CUB", |gpu, TileScan { values, sums }| {
            // SAFETY: the buffers are equally long.
            unsafe { CUB.prepare(gpu, "scan_tiles", [values.into(), sums.into(), values.len().into()]) }
        });
        vec![cub, Yardstick::Copy]
    }
}
