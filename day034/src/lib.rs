//! Day 34: keeps the values above a threshold, in their order. NaN is above nothing, so it is never kept.

use day033::{DeviceScan, TileStates};
use gpu::{Buffer, Gpu, Launch};
use harness::{Ladder, Output, Result, Sizes, Source, Step, Work, Yardstick, ensure, steps};

use self::kernels::{BLOCK_SIZE, TILE_SIZE};

gpu::kernels!("compaction");
harness::cub!();

const THRESHOLD: f32 = 0.5;

/// The result of a compaction of `n` values, with the scratch memory that making it needs.
pub struct Selection {
    kept: Buffer<f32>,
    count: Buffer<u32>,
    marks: Buffer<u32>,
    places: Buffer<u32>,
    scan: day033::Scratch,
    states: TileStates,
}

impl Selection {
    pub fn new(gpu: &Gpu, n: usize) -> Result<Selection> {
        Ok(Selection {
            kept: gpu.alloc(n)?,
            count: gpu.zeros(1)?,
            marks: gpu.alloc(n)?,
            places: gpu.alloc(n)?,
            scan: day033::Scratch::new(gpu, n)?,
            states: TileStates::new(gpu, n.div_ceil(TILE_SIZE))?,
        })
    }

    pub fn download(&self) -> Result<Vec<f32>> {
        let mut kept = self.kept.download()?;
        kept.truncate(self.count.download()?[0] as usize);
        Ok(kept)
    }

    fn admit(&self, values: &Buffer<f32>) -> Result<usize> {
        let (n, room) = (values.len(), self.kept.len());
        ensure!(n == room, "the selection was made for {room} values, not {n}; make it for this length");
        Ok(n)
    }
}

pub fn mark_scan_scatter(gpu: &Gpu, values: &Buffer<f32>, threshold: f32, selection: &mut Selection) -> Result<()> {
    let n = selection.admit(values)?;
    let Selection { kept, count, marks, places, scan, .. } = selection;
    let launch = Launch::new(n.div_ceil(BLOCK_SIZE), BLOCK_SIZE);
    // SAFETY: there is a mark for each value, and the kernel guards its index.
    unsafe { kernels::mark(gpu, launch, values, threshold, &mut *marks, n) }?;
    day033::fitted_tiles(gpu, marks, places, scan)?;
    // SAFETY: a place counts earlier values, so it is below n.
    unsafe { kernels::scatter(gpu, launch, values, threshold, &*places, kept, count, n) }
}

pub fn one_pass(gpu: &Gpu, values: &Buffer<f32>, threshold: f32, selection: &mut Selection) -> Result<()> {
    let n = selection.admit(values)?;
    let (tiles, Selection { kept, count, states, .. }) = (n.div_ceil(TILE_SIZE), selection);
    let (launch, (tickets, states, round)) = (Launch::new(tiles, BLOCK_SIZE), states.next_round(tiles)?);
    // SAFETY: the load stops at n, there is room to keep every value, and there is a state per tile.
    unsafe { kernels::one_pass(gpu, launch, values, threshold, kept, count, n, tickets, states, round) }
}

pub fn staged_writes(gpu: &Gpu, values: &Buffer<f32>, threshold: f32, selection: &mut Selection) -> Result<()> {
    let n = selection.admit(values)?;
    let (tiles, Selection { kept, count, states, .. }) = (n.div_ceil(TILE_SIZE), selection);
    let (launch, (tickets, states, round)) = (Launch::new(tiles, BLOCK_SIZE), states.next_round(tiles)?);
    // SAFETY: as above.
    unsafe { kernels::staged_writes(gpu, launch, values, threshold, kept, count, n, tickets, states, round) }
}

pub struct Compaction {
    values: Buffer<f32>,
    selection: Selection,
}

impl Ladder for Compaction {
    type Size = usize;
    type Launcher = fn(&Gpu, &Buffer<f32>, f32, &mut Selection) -> Result<()>;
    type Input = Vec<f32>;
    type Expected = Vec<f32>;

    const STEPS: &[Step<Self::Launcher>] = steps![mark_scan_scatter, one_pass, staged_writes];
    const SIZES: Sizes<usize> =
        Sizes { trials: &[0, 1, 33, 257, TILE_SIZE - 1, TILE_SIZE, TILE_SIZE + 1, 22_027], ..DeviceScan::SIZES };
    const DATA: &[&str] = Source::DISTRIBUTIONS;

    /// As when half of the values are kept.
    fn work(n: usize) -> Work {
        Work::moving::<f32>(n + n / 2)
    }

    fn generate(n: usize, source: &mut Source) -> Result<Vec<f32>> {
        Ok(source.fractions(n))
    }

    fn reference(values: &Vec<f32>) -> Vec<f32> {
        values.iter().copied().filter(|&value| value > THRESHOLD).collect()
    }

    fn upload(gpu: &Gpu, values: &Vec<f32>) -> Result<Self> {
        Ok(Compaction { values: gpu.upload(values)?, selection: Selection::new(gpu, values.len())? })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, &self.values, THRESHOLD, &mut self.selection)
    }

    fn verify(&self, expected: &Vec<f32>) -> Result<()> {
        Output::vector("kept").expect_equal(&self.selection.download()?, expected)
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        vec![Yardstick::Library("CUB", |gpu, Compaction { values, selection: Selection { kept, count, .. } }| {
            let threshold = THRESHOLD.to_bits() as usize;
            let arguments = [values.into(), threshold.into(), kept.into(), count.into(), values.len().into()];
            // SAFETY: there is room to keep every value.
            unsafe { CUB.prepare(gpu, "select_above", arguments) }
        })]
    }
}
