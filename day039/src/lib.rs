//! Day 39: the k highest logits of each row, highest first, and their columns.
//!
//! Logits rank as day 36 sorts them, by [`f32::total_cmp`]. Of equal ones, the earlier column ranks higher.

use day028::{Answers, Rows, check_len};
use day036::bits;
use gpu::{Buffer, Gpu, Launch};
use harness::{Ladder, Output, Result, Sizes, Source, Step, Work, ensure, steps};

use self::kernels::{BLOCK_SIZE, LARGEST_K};

gpu::kernels!("top_k");

/// What a sampler of tokens commonly keeps.
pub const DEFAULT_K: usize = 50;

/// Room for the best `k` of each row.
pub struct Best {
    pub k: usize,
    pub values: Buffer<f32>,
    pub columns: Buffer<i32>,
}

impl Best {
    pub fn alloc(gpu: &Gpu, rows: usize, k: usize) -> Result<Best> {
        Ok(Best { k, values: gpu.alloc(rows.saturating_mul(k))?, columns: gpu.alloc(rows.saturating_mul(k))? })
    }
}

pub fn sort(gpu: &Gpu, logits: &Buffer<f32>, shape @ [_, cols]: [usize; 2], best: &mut Best) -> Result<()> {
    let launch = block_per_row(logits, shape, best)?;
    // SAFETY: each block has a row of logits and room for k results, and k is within the kernel's limits.
    unsafe { kernels::sort(gpu, launch, logits, cols, best.k, &mut best.values, &mut best.columns) }
}

pub fn radix_select(gpu: &Gpu, logits: &Buffer<f32>, shape @ [_, cols]: [usize; 2], best: &mut Best) -> Result<()> {
    let launch = block_per_row(logits, shape, best)?;
    // SAFETY: as above, and the logits start at a multiple of 256 bytes.
    unsafe { kernels::radix_select(gpu, launch, logits, cols, best.k, &mut best.values, &mut best.columns) }
}

pub fn threshold(gpu: &Gpu, logits: &Buffer<f32>, shape @ [_, cols]: [usize; 2], best: &mut Best) -> Result<()> {
    let launch = block_per_row(logits, shape, best)?;
    // SAFETY: as above.
    unsafe { kernels::threshold(gpu, launch, logits, cols, best.k, &mut best.values, &mut best.columns) }
}

fn block_per_row(logits: &Buffer<f32>, [rows, cols]: [usize; 2], best: &Best) -> Result<Launch<'static>> {
    let (k, most) = (best.k, cols.min(LARGEST_K));
    ensure!(k <= most, "k may be at most {most} for rows of {cols}, and is {k}; ask for fewer");
    check_len("logits", logits.len(), [rows, cols])?;
    check_len("values", best.values.len(), [rows, k])?;
    check_len("columns", best.columns.len(), [rows, k])?;
    Ok(Launch::new(if k == 0 { 0 } else { rows }, BLOCK_SIZE))
}

pub struct TopK {
    shape: [usize; 2],
    logits: Buffer<f32>,
    best: Best,
}

impl Ladder for TopK {
    type Size = [usize; 2];
    type Launcher = fn(&Gpu, &Buffer<f32>, [usize; 2], &mut Best) -> Result<()>;
    /// The logits, and k.
    type Input = (Rows, usize);
    /// Each logit's bits, and its column.
    type Expected = Answers<Vec<(u32, i32)>>;

    const STEPS: &[Step<Self::Launcher>] = steps![sort, radix_select, threshold];
    const DATA: &[&str] = Source::DISTRIBUTIONS;
    const SIZES: Sizes<[usize; 2]> = Sizes {
        emulator: [1, 50_257],
        nano: [32, 50_257],
        card: [2048, 50_257],
        sweep: &[[1, 50_257], [64, 50_257], [256, 128_256], [8192, 4096], [10_007, 1000]],
        trials: &[[0, 5], [5, 0], [1, 1], [2, 51], [1, 1024], [2, 1025], [1, 4111]],
    };

    fn work([rows, cols]: [usize; 2]) -> Work {
        Work::moving::<f32>(rows * (cols + 2 * DEFAULT_K.min(cols)))
    }

    fn generate(shape @ [rows, cols]: [usize; 2], source: &mut Source) -> Result<Self::Input> {
        Ok((Rows { shape, values: source.fractions(rows * cols) }, DEFAULT_K.min(cols)))
    }

    fn reference(&(ref logits, k): &Self::Input) -> Self::Expected {
        logits.answers(|_, row| {
            let better_first = |a: &(f32, i32), b: &(f32, i32)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
            let mut entries: Vec<(f32, i32)> = row.iter().copied().zip(0..).collect();
            if k < entries.len() {
                entries.select_nth_unstable_by(k, better_first);
                entries.truncate(k);
            }
            entries.sort_by(better_first);
            entries.iter().map(|&(logit, col)| (logit.to_bits(), col)).collect()
        })
    }

    /// A real vocabulary is one long row.
    fn long_trial() -> Option<[usize; 2]> {
        Some([1, 66_001])
    }

    fn reference_is_complete(shape: [usize; 2]) -> bool {
        Rows::are_all_answered(shape)
    }

    fn upload(gpu: &Gpu, &(Rows { shape, ref values }, k): &Self::Input) -> Result<Self> {
        Ok(TopK { shape, logits: gpu.upload(values)?, best: Best::alloc(gpu, shape[0], k)? })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, &self.logits, self.shape, &mut self.best)
    }

    fn verify(&self, expected: &Self::Expected) -> Result<()> {
        let entries: Vec<_> =
            bits(&self.best.values.download()?).into_iter().zip(self.best.columns.download()?).collect();
        expected.check(&entries, self.best.k, |row, answer| Output::row("(values, columns)").expect_equal(row, answer))
    }
}
