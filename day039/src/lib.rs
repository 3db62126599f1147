//! Day 39: the k highest logits of each row, highest first, and their columns.
//!
//! Logits rank as day 36 sorts them, by [`f32::total_cmp`]. Of equal ones, the earlier column ranks higher.

use gpu::{Buffer, Gpu, Launch, Scratch, Slice};
use harness::{Ladder, Output, Peer, Result, Sizes, Source, Step, Work, Yardstick, ensure, steps};
use primitives::{check_aligned, check_len};
use problems::rows::{Answers, Rows, best_of, bits};

use self::kernels::{BLOCK_SIZE, LARGEST_K};

gpu::kernels!("top_k");

/// What a sampler of tokens commonly keeps.
pub const DEFAULT_K: usize = 50;

/// Room for the best `k` of each row.
pub struct Best<'a> {
    pub k: usize,
    pub values: &'a mut Slice<f32>,
    pub columns: &'a mut Slice<i32>,
}

pub fn sort(gpu: &Gpu, logits: &Slice<f32>, shape: [usize; 2], best: Best, _: &mut Scratch) -> Result<()> {
    let launch = block_per_row(logits, shape, &best)?;
    // SAFETY: each block has a row of logits and room for k results, and k is within the kernel's limits.
    unsafe { kernels::sort(gpu, launch, logits, shape[1], best.k, best.values, best.columns) }
}

pub fn radix_select(gpu: &Gpu, logits: &Slice<f32>, shape: [usize; 2], best: Best, _: &mut Scratch) -> Result<()> {
    let launch = block_per_row(logits, shape, &best)?;
    check_aligned("logits", logits)?;
    // SAFETY: each block has a row that it may load as float4s and room for k results, and the shortlist guards its end.
    unsafe { kernels::radix_select(gpu, launch, logits, shape[1], best.k, best.values, best.columns) }
}

pub fn threshold(gpu: &Gpu, logits: &Slice<f32>, shape: [usize; 2], best: Best, _: &mut Scratch) -> Result<()> {
    let launch = block_per_row(logits, shape, &best)?;
    check_aligned("logits", logits)?;
    // SAFETY: each block has a row that it may load as float4s and room for k results, and at least k threads.
    unsafe { kernels::threshold(gpu, launch, logits, shape[1], best.k, best.values, best.columns) }
}

pub fn any_shape(gpu: &Gpu, logits: &Slice<f32>, shape: [usize; 2], best: Best, scratch: &mut Scratch) -> Result<()> {
    let kept = [shape[0], best.k];
    primitives::top_k(
        gpu,
        logits.matrix(shape)?,
        best.values.matrix_mut(kept)?,
        best.columns.matrix_mut(kept)?,
        scratch,
    )
}

fn block_per_row(logits: &Slice<f32>, [rows, cols]: [usize; 2], best: &Best) -> Result<Launch<'static>> {
    let (k, most) = (best.k, cols.min(LARGEST_K));
    ensure!(k <= most, "k may be at most {most} for rows of {cols}, and is {k}; ask for fewer");
    check_len("logits", logits.len(), [rows, cols])?;
    check_len("values", best.values.len(), [rows, k])?;
    check_len("columns", best.columns.len(), [rows, k])?;
    Ok(Launch::new(if k == 0 { 0 } else { rows }, BLOCK_SIZE))
}

pub struct TopK {
    shape: [usize; 2],
    k: usize,
    logits: Buffer<f32>,
    values: Buffer<f32>,
    columns: Buffer<i32>,
    scratch: Scratch,
}

impl TopK {
    /// PyTorch may return any of the columns that tie, so only its values are checked.
    fn verify_values(&self, expected: &<TopK as Ladder>::Expected) -> Result<()> {
        expected.check(&bits(&self.values.download()?), self.k, |row, answer| {
            Output::row("values").expect_equal(row, &answer.iter().map(|&(value, _)| value).collect::<Vec<_>>())
        })
    }
}

impl Ladder for TopK {
    type Size = [usize; 2];
    type Launcher = fn(&Gpu, &Slice<f32>, [usize; 2], Best, &mut Scratch) -> Result<()>;
    /// The logits, and k.
    type Input = (Rows, usize);
    /// Each logit's bits, and its column.
    type Expected = Answers<Vec<(u32, i32)>>;

    const STEPS: &[Step<Self::Launcher>] = steps![sort, radix_select, threshold, any_shape];
    const DATA: &[&str] = &["uniform", "sorted", "all_equal", "skewed", "top_128"];
    const SIZES: Sizes<[usize; 2]> = Sizes {
        emulator: [1, 50_257],
        nano: [32, 50_257],
        card: [2048, 50_257],
        sweep: &[[1, 50_257], [8, 50_257], [64, 50_257], [256, 128_256], [8192, 4096], [10_007, 1000], [100_003, 100]],
        trials: &[[0, 5], [5, 0], [1, 1], [2, 51], [1, 1024], [2, 1025], [1, 4111]],
    };

    fn work([rows, cols]: [usize; 2]) -> Work {
        Work::moving::<f32>(rows * (cols + 2 * DEFAULT_K.min(cols)))
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        let pytorch = Yardstick::PyTorch(|TopK { shape, k, logits, values, columns, .. }| {
            Peer::new(include_str!("peer.py")).tensor(logits, *shape).value(*k).output(values).output(columns)
        });
        let pytorch = pytorch.on_shapes([1, 64]..=[1 << 17, 1 << 18]).noting("ties in any order");
        vec![Yardstick::Copy, pytorch.checked_by(TopK::verify_values)]
    }

    fn generate(shape @ [rows, cols]: [usize; 2], source: &mut Source) -> Result<Self::Input> {
        let k = if source.data() == "top_128" { 128 } else { DEFAULT_K };
        Ok((Rows { shape, values: source.fractions(rows * cols) }, k.min(cols)))
    }

    fn reference(&(ref logits, k): &Self::Input) -> Self::Expected {
        logits.answers(|_, row| best_of(row, k))
    }

    /// A real vocabulary is one long row.
    fn long_trial() -> Option<[usize; 2]> {
        Some([1, 66_001])
    }

    fn reference_is_complete(shape: [usize; 2]) -> bool {
        Rows::are_all_answered(shape)
    }

    fn upload(gpu: &Gpu, &(Rows { shape, ref values }, k): &Self::Input) -> Result<Self> {
        let (logits, kept) = (gpu.upload(values)?, shape[0] * k);
        Ok(TopK { shape, k, logits, values: gpu.alloc(kept)?, columns: gpu.alloc(kept)?, scratch: Scratch::new(gpu) })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        let best = Best { k: self.k, values: &mut self.values, columns: &mut self.columns };
        step(gpu, &self.logits, self.shape, best, &mut self.scratch)
    }

    fn verify(&self, expected: &Self::Expected) -> Result<()> {
        let entries: Vec<_> = bits(&self.values.download()?).into_iter().zip(self.columns.download()?).collect();
        expected.check(&entries, self.k, |row, answer| Output::row("(values, columns)").expect_equal(row, answer))
    }
}
