//! Day 30: the cross-entropy loss of each row of logits, against that row's target column.
//!
//! A negative target is ignored, with a loss of 0. One beyond the row gives NaN, and a masked one gives +inf.

use day028::{Answers, Rows, Team, check_len, normalizer};
use gpu::{Buffer, Gpu, Launch};
use harness::{Ladder, Output, Result, Sizes, Source, Step, Tolerance, Work, steps};

use self::kernels::{BLOCK_SIZE, VECTORS_PER_THREAD};

gpu::kernels!("cross_entropy");

/// Stops teams at 256 threads, which were faster than 512 on the widest rows.
const WIDEST_COVERED: usize = 16_384;

/// A row of `cols` logits for each target.
pub struct Batch {
    pub logits: Buffer<f32>,
    pub targets: Buffer<i32>,
    pub cols: usize,
}

impl Batch {
    fn checked_shape(&self, losses: &Buffer<f32>) -> Result<[usize; 2]> {
        let rows = self.targets.len();
        check_len("logits", self.logits.len(), [rows, self.cols])?;
        check_len("losses", losses.len(), [rows, 1])?;
        Ok([rows, self.cols])
    }
}

/// Only this step uses `scratch`, which is as large as the logits.
pub fn stored_softmax(gpu: &Gpu, batch: &Batch, scratch: &mut Buffer<f32>, losses: &mut Buffer<f32>) -> Result<()> {
    let [rows, cols] = batch.checked_shape(losses)?;
    day028::row_in_registers(gpu, &batch.logits, scratch, [rows, cols])?;
    let launch = Launch::new(rows.div_ceil(BLOCK_SIZE), BLOCK_SIZE);
    // SAFETY: day 28 has checked the scratch's shape, and the kernel guards both its row and its target.
    unsafe { kernels::pick(gpu, launch, &*scratch, &batch.targets, losses, rows, cols) }
}

pub fn one_pass(gpu: &Gpu, batch: &Batch, _: &mut Buffer<f32>, losses: &mut Buffer<f32>) -> Result<()> {
    let [rows, cols] = batch.checked_shape(losses)?;
    // SAFETY: there is a row, a target and a loss for each block, and the kernel guards its target.
    unsafe { kernels::one_pass(gpu, Launch::new(rows, BLOCK_SIZE), &batch.logits, &batch.targets, losses, cols) }
}

pub fn tiled(gpu: &Gpu, batch: &Batch, _: &mut Buffer<f32>, losses: &mut Buffer<f32>) -> Result<()> {
    let [rows, cols] = batch.checked_shape(losses)?;
    // Nothing stays in registers, so a smaller team can take the row in several tiles, and wastes less of the last.
    let team = Team::covering(cols.min(WIDEST_COVERED), 4 * VECTORS_PER_THREAD);
    let by_team = [
        kernels::tiled_8,
        kernels::tiled_16,
        kernels::tiled_32,
        kernels::tiled_64,
        kernels::tiled_128,
        kernels::tiled_256,
        kernels::tiled_512,
    ];
    let kernel = team.pick(by_team);
    // SAFETY: the buffers suit this shape and start at a multiple of 256 bytes, and the kernel guards its target.
    unsafe { kernel(gpu, team.launch(rows), &batch.logits, &batch.targets, losses, rows, cols) }
}

/// A log turns day 28's relative error into an absolute one.
const TOLERANCE: Tolerance =
    Tolerance::roundings(4, "the log of a sum of fast exps").or_absolute(200.0 * Tolerance::F32_ROUNDING);

pub struct CrossEntropy {
    batch: Batch,
    scratch: Buffer<f32>,
    losses: Buffer<f32>,
}

impl Ladder for CrossEntropy {
    type Size = [usize; 2];
    type Launcher = fn(&Gpu, &Batch, &mut Buffer<f32>, &mut Buffer<f32>) -> Result<()>;
    type Input = (Rows, Vec<i32>);
    type Expected = Answers<f64>;

    const STEPS: &[Step<Self::Launcher>] = steps![stored_softmax, one_pass, tiled];
    const SIZES: Sizes<[usize; 2]> = Sizes {
        emulator: [4, 50_257],
        nano: [64, 50_257],
        card: [2048, 50_257],
        sweep: &[[262_144, 128], [50_021, 1000], [16_384, 4096], [256, 128_256], [8, 50_257]],
        trials: &[
            [0, 5],
            [5, 0],
            [1, 1],
            [257, 3],
            [17, 127],
            [9, 515],
            [3, 1025],
            [2, 4096],
            [2, 8191],
            [4, 8197],
            [1, 20_011],
        ],
    };

    fn work([rows, cols]: [usize; 2]) -> Work {
        Work::moving::<f32>(rows * (cols + 2))
    }

    fn generate([rows, cols]: [usize; 2], source: &mut Source) -> Result<Self::Input> {
        let targets = (0..rows).map(|_| if cols == 0 { -1 } else { source.below(cols as u32) as i32 }).collect();
        Ok((Rows::random([rows, cols], -8.0..8.0, source), targets))
    }

    fn reference((logits, targets): &Self::Input) -> Answers<f64> {
        logits.answers(|row, logits| {
            let Ok(target) = usize::try_from(targets[row]) else { return 0.0 };
            let (maximum, sum) = normalizer(logits);
            logits.get(target).map_or(f64::NAN, |&logit| maximum - f64::from(logit) + sum.ln())
        })
    }

    fn reference_is_complete(shape: [usize; 2]) -> bool {
        Rows::are_all_answered(shape)
    }

    fn upload(gpu: &Gpu, (Rows { shape, values }, targets): &Self::Input) -> Result<Self> {
        let batch = Batch { logits: gpu.upload(values)?, targets: gpu.upload(targets)?, cols: shape[1] };
        Ok(CrossEntropy { batch, scratch: gpu.alloc(values.len())?, losses: gpu.alloc(targets.len())? })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, &self.batch, &mut self.scratch, &mut self.losses)
    }

    fn verify(&self, expected: &Answers<f64>) -> Result<()> {
        expected.check(&self.losses.download()?, 1, |loss, &answer| {
            Output::row("losses").expect_close(loss, &[answer], TOLERANCE)
        })
    }
}
