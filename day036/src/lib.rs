//! Day 36: sorts each row of a matrix, in the order of [`f32::total_cmp`]. Every value keeps its bits.

use gpu::{Buffer, Gpu, Launch, Slice};
use harness::{Ladder, Output, Peer, Result, Sizes, Source, Step, Work, Yardstick, ensure, steps};
use primitives::check_len;
pub use problems::rows::bits;
use problems::rows::{Answers, Rows};

use self::kernels::{BLOCK_SIZE, Runs, TEAMS_BLOCK_SIZE, TILE_KEYS};

gpu::kernels!("bitonic");
harness::cub!();

pub fn shared_memory(gpu: &Gpu, input: &Slice<f32>, out: &mut Slice<f32>, shape: [usize; 2]) -> Result<()> {
    let (tiles, runs) = tile(input, out, shape)?;
    // SAFETY: both slices have the shape in `runs`, and `place_of` guards both axes.
    unsafe { kernels::shared_memory(gpu, Launch::new(tiles, BLOCK_SIZE), input, out, runs) }
}

pub fn four_in_registers(gpu: &Gpu, input: &Slice<f32>, out: &mut Slice<f32>, shape: [usize; 2]) -> Result<()> {
    let (tiles, runs) = tile(input, out, shape)?;
    // SAFETY: `place_of` keeps to the shape of both slices, and the block's threads hold exactly a tile.
    unsafe { kernels::four_in_registers(gpu, Launch::new(tiles, TILE_KEYS / 4), input, out, runs) }
}

pub fn sixteen_in_registers(gpu: &Gpu, input: &Slice<f32>, out: &mut Slice<f32>, shape: [usize; 2]) -> Result<()> {
    let (tiles, runs) = tile(input, out, shape)?;
    // SAFETY: `place_of` keeps to the shape of both slices, and the block's threads hold exactly a tile.
    unsafe { kernels::sixteen_in_registers(gpu, Launch::new(tiles, TILE_KEYS / 16), input, out, runs) }
}

/// Chooses how many keys a thread holds, to leave the least padding. If the rows are few, it spreads them thinly instead.
pub fn fitted(gpu: &Gpu, input: &Slice<f32>, out: &mut Slice<f32>, shape @ [rows, cols]: [usize; 2]) -> Result<()> {
    let are_few = 2 * tile(input, out, shape)?.0 < gpu.info().sm_count;
    let team_for = |items: usize| cols.div_ceil(items).next_power_of_two();
    let slots = |items: usize| items * team_for(items);
    let choices = [9, 18, 27].into_iter().zip([kernels::teams_9, kernels::teams_18, kernels::teams_27]);
    let mut fitting = choices.filter(|&(items, _)| team_for(items) <= TEAMS_BLOCK_SIZE);
    let chosen = if are_few {
        fitting.next()
    } else {
        fitting
            .rev()
            .filter(|&(items, _)| slots(items) < cols.next_power_of_two())
            .min_by_key(|&(items, _)| slots(items))
    };
    let Some((items, kernel)) = chosen else { return sixteen_in_registers(gpu, input, out, shape) };
    let team = team_for(items);
    let launch = Launch::new(rows.div_ceil(TEAMS_BLOCK_SIZE / team), TEAMS_BLOCK_SIZE);
    // SAFETY: both slices have this shape, a row fits its team, and the kernel guards both axes.
    unsafe { kernel(gpu, launch, input.ptr(), out.ptr_mut(), rows, cols, team.ilog2()) }
}

/// Pads each row to a run, and counts the tiles that those fill.
fn tile(input: &Slice<f32>, out: &Slice<f32>, [rows, cols]: [usize; 2]) -> Result<(usize, Runs)> {
    check_width(cols)?;
    check_len("input", input.len(), [rows, cols])?;
    check_len("out", out.len(), [rows, cols])?;
    let run = cols.next_power_of_two();
    let runs = Runs { rows: rows.try_into()?, cols: cols as i32, run_bits: run.ilog2() as i32 };
    Ok((rows.div_ceil(TILE_KEYS / run), runs))
}

fn check_width(cols: usize) -> Result<()> {
    ensure!(cols <= TILE_KEYS, "a row may have {TILE_KEYS} columns, not {cols}; sort longer ones with day 38");
    Ok(())
}

pub struct RowSort {
    shape: [usize; 2],
    input: Buffer<f32>,
    out: Buffer<f32>,
}

impl Ladder for RowSort {
    type Size = [usize; 2];
    type Launcher = fn(&Gpu, &Slice<f32>, &mut Slice<f32>, [usize; 2]) -> Result<()>;
    type Input = Rows;
    /// As bits, which tell -0 from +0 and can equal a NaN's.
    type Expected = Answers<Vec<u32>>;

    const STEPS: &[Step<Self::Launcher>] = steps![shared_memory, four_in_registers, sixteen_in_registers, fitted];
    const DATA: &[&str] = Source::DISTRIBUTIONS;
    const SIZES: Sizes<[usize; 2]> = Sizes {
        emulator: [16, 1024],
        nano: [1024, 1024],
        card: [32_768, 1024],
        sweep: &[
            [32, 32],
            [256, 256],
            [1024, 4096],
            [10_007, 251],
            [1 << 20, 8],
            [1 << 18, 64],
            [65_521, 257],
            [4093, 2049],
            [200_003, 33],
            [4001, 3000],
        ],
        trials: &[[0, 5], [5, 0], [1, 1], [1025, 3], [5, 33], [65, 65]],
    };

    fn work([rows, cols]: [usize; 2]) -> Work {
        Work::moving::<f32>(2 * rows * cols)
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        let cub = Yardstick::Library("CUB", |gpu, RowSort { shape: [rows, cols], input, out }| {
            // SAFETY: both buffers have this shape, and `generate` allows no row wider than the largest sort.
            unsafe { CUB.prepare(gpu, "sort_rows", [input.into(), out.into(), (*rows).into(), (*cols).into()]) }
        });
        let pytorch = Yardstick::PyTorch(|RowSort { shape, input, out }| {
            Peer::new(include_str!("peer.py")).tensor(input, *shape).output(out)
        });
        vec![cub, pytorch.on_shapes([1, 8]..=[1 << 18, TILE_KEYS]).noting("with indices")]
    }

    fn generate(shape @ [rows, cols]: [usize; 2], source: &mut Source) -> Result<Rows> {
        check_width(cols)?;
        Ok(Rows { shape, values: source.fractions(rows * cols) })
    }

    fn reference(input: &Rows) -> Self::Expected {
        input.answers(|_, row| {
            let mut sorted = row.to_vec();
            sorted.sort_unstable_by(f32::total_cmp);
            bits(&sorted)
        })
    }

    fn reference_is_complete(shape: [usize; 2]) -> bool {
        Rows::are_all_answered(shape)
    }

    fn upload(gpu: &Gpu, Rows { shape, values }: &Rows) -> Result<Self> {
        Ok(RowSort { shape: *shape, input: gpu.upload(values)?, out: gpu.alloc(values.len())? })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, &self.input, &mut self.out, self.shape)
    }

    fn verify(&self, expected: &Self::Expected) -> Result<()> {
        expected.check(&self.out.download()?, self.shape[1], |row, answer| {
            Output::row("out").expect_equal(&bits(row), answer)
        })
    }
}
