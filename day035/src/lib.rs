//! Day 35: the key and the sum of each run of equal keys. With no values, the sum is the run's length.

mod column;

use day033::{DeviceScan, TileStates};
use gpu::{Buffer, DevicePtr, Gpu, Launch, WARP_SIZE};
use harness::{Ladder, Output, Result, Sizes, Source, Step, Work, Yardstick, ensure, steps};

pub use self::column::Column;
use self::kernels::{BLOCK_SIZE, TILE_SIZE};

gpu::kernels!("segments");
harness::cub!();

/// The runs among `n` keys, with the scratch memory that finding them needs.
pub struct Runs {
    keys: Buffer<u32>,
    sums: Buffer<u32>,
    count: Buffer<u32>,
    marks: Buffer<u32>,
    run_of_each: Buffer<u32>,
    ends: Buffer<i32>,
    scan: day033::Scratch,
    states: TileStates,
}

impl Runs {
    pub fn new(gpu: &Gpu, n: usize) -> Result<Runs> {
        Ok(Runs {
            keys: gpu.alloc(n)?,
            sums: gpu.alloc(n)?,
            count: gpu.zeros(1)?,
            marks: gpu.alloc(n)?,
            run_of_each: gpu.alloc(n)?,
            ends: gpu.alloc(n)?,
            scan: day033::Scratch::new(gpu, n)?,
            states: TileStates::new(gpu, n.div_ceil(TILE_SIZE))?,
        })
    }

    /// Each run's key and sum.
    pub fn download(&self) -> Result<Vec<(u32, u32)>> {
        let count = self.count.download()?[0] as usize;
        Ok(self.keys.download()?.into_iter().zip(self.sums.download()?).take(count).collect())
    }

    fn admit(&self, keys: &Buffer<u32>, values: Option<&Buffer<u32>>) -> Result<usize> {
        let (n, room) = (keys.len(), self.keys.len());
        ensure!(n == room, "the runs were made for {room} keys, not {n}; make them for this length");
        let value_count = values.map_or(n, Buffer::len);
        ensure!(value_count == n, "each key needs a value, and there are {n} keys and {value_count} values");
        Ok(n)
    }
}

fn or_null(values: Option<&Buffer<u32>>) -> DevicePtr<u32> {
    values.map_or(DevicePtr::null(), Buffer::ptr)
}

pub fn warp_per_run(gpu: &Gpu, keys: &Buffer<u32>, values: Option<&Buffer<u32>>, runs: &mut Runs) -> Result<()> {
    let n = runs.admit(keys, values)?;
    let Runs { keys: run_keys, sums, count, marks, run_of_each, ends, scan, .. } = runs;
    let thread_per_key = Launch::new(n.div_ceil(BLOCK_SIZE), BLOCK_SIZE);
    // SAFETY: every buffer holds n elements, and the kernel guards its index.
    unsafe { kernels::mark_ends(gpu, thread_per_key, keys, &mut *marks, n) }?;
    day033::fitted_tiles(gpu, marks, run_of_each, scan)?;

    // Only the GPU knows how many runs there are, so the grid is as large as fits, and strides over them.
    let blocks = gpu.info().resident_blocks(BLOCK_SIZE).min(n.div_ceil(BLOCK_SIZE / WARP_SIZE));
    // SAFETY: there are at most n runs, and none ends past n.
    unsafe {
        kernels::list_ends(gpu, thread_per_key, &*marks, &*run_of_each, &mut *ends, &mut *count, n)?;
        kernels::warp_per_run(
            gpu,
            Launch::new(blocks, BLOCK_SIZE),
            keys,
            or_null(values),
            &*ends,
            &*count,
            run_keys,
            sums,
        )
    }
}

pub fn equal_shares(gpu: &Gpu, keys: &Buffer<u32>, values: Option<&Buffer<u32>>, runs: &mut Runs) -> Result<()> {
    let n = runs.admit(keys, values)?;
    let (tiles, Runs { keys: run_keys, sums, count, states, .. }) = (n.div_ceil(TILE_SIZE), runs);
    let (launch, (tickets, states, round)) = (Launch::new(tiles, BLOCK_SIZE), states.next_round(tiles)?);
    // SAFETY: the loads stop at n, there is room for n runs, and there is a state per tile.
    unsafe {
        kernels::equal_shares(gpu, launch, keys, or_null(values), n, run_keys, sums, count, tickets, states, round)
    }
}

pub struct Segments {
    keys: Buffer<u32>,
    values: Option<Buffer<u32>>,
    runs: Runs,
}

impl Ladder for Segments {
    type Size = usize;
    type Launcher = fn(&Gpu, &Buffer<u32>, Option<&Buffer<u32>>, &mut Runs) -> Result<()>;
    type Input = Column;
    type Expected = Vec<(u32, u32)>;

    const STEPS: &[Step<Self::Launcher>] = steps![warp_per_run, equal_shares];
    const SIZES: Sizes<usize> = Sizes {
        emulator: 1 << 15,
        trials: &[0, 1, 23, 24, 257, TILE_SIZE - 1, TILE_SIZE, TILE_SIZE + 1],
        ..DeviceScan::SIZES
    };
    const DATA: &[&str] = Column::KINDS;

    /// The keys and the values. What is written depends on the data, and is usually far less.
    fn work(n: usize) -> Work {
        Work::moving::<u32>(2 * n)
    }

    fn generate(n: usize, source: &mut Source) -> Result<Column> {
        Ok(Column::random(n, source))
    }

    fn reference(column: &Column) -> Self::Expected {
        column.runs()
    }

    fn upload(gpu: &Gpu, Column { keys, values }: &Column) -> Result<Self> {
        let values = values.as_deref().map(|values| gpu.upload(values)).transpose()?;
        Ok(Segments { keys: gpu.upload(keys)?, values, runs: Runs::new(gpu, keys.len())? })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, &self.keys, self.values.as_ref(), &mut self.runs)
    }

    fn verify(&self, expected: &Self::Expected) -> Result<()> {
        Output::vector("(key, sum)").expect_equal(&self.runs.download()?, expected)
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        vec![Yardstick::Library("CUB", |gpu, Segments { keys, values, runs }| {
            let (values, Runs { keys: run_keys, sums, count, .. }) = (or_null(values.as_ref()), runs);
            let arguments = [keys.into(), values.into(), keys.len().into(), run_keys.into(), sums.into(), count.into()];
            // SAFETY: there is a value for each key or none at all, and room for a run per key.
            unsafe { CUB.prepare(gpu, "sum_runs", arguments) }
        })]
    }
}
