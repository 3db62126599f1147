//! Day 31: the exclusive prefix sums of each tile of an array. Sums wrap around, as `unsigned` does.

use gpu::{Buffer, Gpu, Launch};
use harness::{Ladder, Output, Result, Sizes, Source, Step, Work, ensure, steps};

use self::kernels::BLOCK_SIZE;

gpu::kernels!("block_scan");

pub fn hillis_steele(gpu: &Gpu, values: &Buffer<u32>, sums: &mut Buffer<u32>) -> Result<()> {
    let n = common_len(values, sums)?;
    // SAFETY: both buffers hold n elements, and the kernel guards its index.
    unsafe { kernels::hillis_steele(gpu, block_per_tile(n), values, sums, n) }
}

pub fn blelloch(gpu: &Gpu, values: &Buffer<u32>, sums: &mut Buffer<u32>) -> Result<()> {
    let n = common_len(values, sums)?;
    // SAFETY: as above.
    unsafe { kernels::blelloch(gpu, block_per_tile(n), values, sums, n) }
}

pub fn shuffles(gpu: &Gpu, values: &Buffer<u32>, sums: &mut Buffer<u32>) -> Result<()> {
    let n = common_len(values, sums)?;
    // SAFETY: as above.
    unsafe { kernels::shuffles(gpu, block_per_tile(n), values, sums, n) }
}

fn block_per_tile(n: usize) -> Launch<'static> {
    Launch::new(n.div_ceil(BLOCK_SIZE), BLOCK_SIZE)
}

pub fn common_len(values: &Buffer<u32>, sums: &Buffer<u32>) -> Result<usize> {
    let (n, room) = (values.len(), sums.len());
    ensure!(n == room, "a scan has a sum for each value, and there are {n} values and {room} sums");
    Ok(n)
}

/// The sum of the values before each one, starting again from 0 at every `tile`.
pub fn scan_tiles(values: &[u32], tile: usize) -> Vec<u32> {
    let mut sums = values.to_vec();
    for tile in sums.chunks_mut(tile) {
        let mut sum = 0u32;
        for element in tile {
            (*element, sum) = (sum, sum.wrapping_add(*element));
        }
    }
    sums
}

pub struct BlockScan {
    values: Buffer<u32>,
    sums: Buffer<u32>,
}

impl Ladder for BlockScan {
    type Size = usize;
    type Launcher = fn(&Gpu, &Buffer<u32>, &mut Buffer<u32>) -> Result<()>;
    type Input = Vec<u32>;
    type Expected = Vec<u32>;

    const STEPS: &[Step<Self::Launcher>] = steps![hillis_steele, blelloch, shuffles];
    const SIZES: Sizes<usize> = Sizes {
        emulator: 1 << 15,
        nano: 1 << 22,
        card: 1 << 26,
        sweep: &[1 << 10, 1 << 16, 1_000_003, 1 << 22],
        trials: &[0, 1, 31, 33, BLOCK_SIZE - 1, BLOCK_SIZE, BLOCK_SIZE + 1, 2003],
    };

    fn work(n: usize) -> Work {
        Work::moving::<u32>(2 * n)
    }

    fn generate(n: usize, source: &mut Source) -> Result<Vec<u32>> {
        Ok(source.words(n))
    }

    fn reference(values: &Vec<u32>) -> Vec<u32> {
        scan_tiles(values, BLOCK_SIZE)
    }

    fn upload(gpu: &Gpu, values: &Vec<u32>) -> Result<Self> {
        Ok(BlockScan { values: gpu.upload(values)?, sums: gpu.alloc(values.len())? })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, &self.values, &mut self.sums)
    }

    fn verify(&self, expected: &Vec<u32>) -> Result<()> {
        Output::vector("out").expect_equal(&self.sums.download()?, expected)
    }
}
