//! The day's problem: one forward pass and one backward pass.

use gpu::{Buffer, Gpu, Scratch};
use harness::{
    Ladder, Lesson, Output, Peer, Prepared, Result, Sampled, Sizes, Source, Step, Table, Tolerance, Work, Yardstick,
    ensure, is_answered_whole, steps, units,
};
use problems::rows::bits;

use crate::{Existing, Method};

/// What a reference spends on an element, in multiply-adds.
const ELEMENT_COST: usize = 32;

pub struct Input {
    pub shape: [usize; 3],
    pub tokens: Vec<i32>,
    pub table: Vec<f32>,
    pub d_out: Vec<f32>,
}

pub struct Expected {
    out: Sampled<Vec<f32>>,
    d_table: Sampled<(Vec<f64>, Tolerance)>,
}

/// Its size is `[positions, vocabulary, width]`.
pub struct Embedding {
    shape: [usize; 3],
    tokens: Buffer<i32>,
    table: Buffer<f32>,
    d_out: Buffer<f32>,
    out: Buffer<f32>,
    pub d_table: Buffer<f32>,
    scratch: Scratch,
}

impl Input {
    /// The positions at which each token stands.
    fn runs(&self) -> Vec<Vec<usize>> {
        let mut runs = vec![Vec::new(); self.shape[1]];
        self.tokens.iter().enumerate().for_each(|(position, &token)| runs[token as usize].push(position));
        runs
    }
}

/// It reads the tokens and `d_out`, and the rows of the table that are used. It writes `out` and all of `d_table`.
fn work_with([positions, vocabulary, width]: [usize; 3], rows_used: usize) -> Work {
    Work::moving::<f32>(2 * positions + (2 * positions + rows_used + vocabulary) * width)
}

impl Ladder for Embedding {
    type Size = [usize; 3];
    type Launcher = Method;
    type Input = Input;
    type Expected = Expected;

    const STEPS: &[Step<Method>] = steps![
        atomics = Method::Atomics,
        sorted = Method::Sorted,
        chunked = Method::Chunked,
        vectorized = Method::Vectorized,
        any_size = Method::AnySize
    ];
    const HEADLINE: Option<&str> = Some("any_size");
    const DATA: &[&str] = &["text", "uniform", "all_equal"];
    const SIZES: Sizes<[usize; 3]> = Sizes {
        emulator: [512, 300, 128],
        nano: [2048, 8192, 768],
        card: [32_768, 50_257, 768],
        sweep: &[[8192, 50_257, 768], [8192, 256, 128], [100_003, 1009, 67], [64, 1000, 64], [2003, 65, 384]],
        trials: &[
            [0, 3, 4],
            [3, 5, 0],
            [1, 1, 1],
            [31, 7, 3],
            [33, 2, 8],
            [64, 255, 5],
            [257, 256, 4],
            [211, 5, 68],
            [600, 3, 33],
        ],
    };

    fn work(size @ [positions, vocabulary, _]: [usize; 3]) -> Work {
        work_with(size, positions.min(vocabulary))
    }

    fn work_done(&self, input: &Input) -> Option<Work> {
        Some(work_with(self.shape, input.runs().iter().filter(|run| !run.is_empty()).count()))
    }

    fn largest_buffer([positions, vocabulary, width]: [usize; 3]) -> usize {
        positions.max(vocabulary).saturating_mul(width)
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        let pytorch = Yardstick::PyTorch(|it: &Self| {
            let [positions, vocabulary, width] = it.shape;
            let peer = Peer::new(include_str!("peer.py")).vector(&it.tokens).tensor(&it.table, [vocabulary, width]);
            peer.tensor(&it.d_out, [positions, width]).output(&it.out).output(&it.d_table)
        });
        let pytorch =
            pytorch.noting("repeatable only when eager").on_shapes([16, 16, 16]..=[1 << 17, 1 << 17, 1 << 11]);
        vec![Yardstick::Copy, pytorch]
    }

    fn generate(shape @ [positions, vocabulary, width]: [usize; 3], source: &mut Source) -> Result<Input> {
        ensure!(vocabulary > 0, "the vocabulary needs at least one token; a size is POSITIONSxVOCABULARYxWIDTH");
        let mut token = || match source.data() {
            "uniform" => source.below(vocabulary as u32) as usize,
            "all_equal" => vocabulary / 2,
            // In text, the nth commonest word is about n times rarer than the first. A prime scatters them over the table.
            _ => ((vocabulary as f64 + 1.0).powf(source.float(0.0..1.0).into()) as usize * 1_000_003) % vocabulary,
        };
        let tokens = (0..positions).map(|_| token() as i32).collect();
        let [table, d_out] = [vocabulary, positions].map(|rows| source.floats(rows * width, -1.0..1.0));
        Ok(Input { shape, tokens, table, d_out })
    }

    fn reference(input @ Input { tokens, table, d_out, .. }: &Input) -> Expected {
        let ([positions, vocabulary, width], runs) = (input.shape, input.runs());
        let row_of_table = |position: usize| table[tokens[position] as usize * width..][..width].to_vec();
        let sum_of_run = |token: usize| {
            let mut sums = vec![0.0; width];
            for position in &runs[token] {
                sums.iter_mut().zip(&d_out[position * width..]).for_each(|(sum, &term)| *sum += f64::from(term));
            }
            (sums, Tolerance::absolute(4.0 * runs[token].len() as f64 * Tolerance::F32_ROUNDING, "4 roundings a term"))
        };
        // A sample of the table would miss the few tokens that have most of the positions.
        let mut rows = harness::sample_indices(vocabulary, (1 << 28) / (width * ELEMENT_COST).max(1));
        rows.extend((0..vocabulary).filter(|&token| runs[token].len() > 8));
        let sums = rows.iter().copied().map(sum_of_run).collect();
        Expected {
            out: Sampled::of(positions, width * ELEMENT_COST, row_of_table),
            d_table: Sampled::at(vocabulary, rows, sums),
        }
    }

    fn reference_is_complete([positions, vocabulary, width]: [usize; 3]) -> bool {
        is_answered_whole(positions.max(vocabulary), width * ELEMENT_COST)
    }

    fn upload(gpu: &Gpu, input: &Input) -> Result<Self> {
        Ok(Embedding {
            shape: input.shape,
            tokens: gpu.upload(&input.tokens)?,
            table: gpu.upload(&input.table)?,
            d_out: gpu.upload(&input.d_out)?,
            out: gpu.alloc(input.d_out.len())?,
            d_table: gpu.alloc(input.table.len())?,
            scratch: Scratch::new(gpu),
        })
    }

    fn run(&mut self, gpu: &Gpu, method: Method) -> Result<()> {
        let [positions, vocabulary, width] = self.shape;
        let (table, d_out) = (self.table.matrix([vocabulary, width])?, self.d_out.matrix([positions, width])?);
        method.forward(gpu, &self.tokens, table, self.out.matrix_mut([positions, width])?)?;
        method.backward(gpu, &self.tokens, d_out, &mut self.d_table, Existing::Replace, &mut self.scratch)
    }

    fn verify(&self, expected: &Expected) -> Result<()> {
        let (out, d_table, width) = (self.out.download()?, self.d_table.download()?, self.shape[2]);
        expected.out.check_rows(&out, width, |row, answer| Output::row("out").expect_equal(row, answer))?;
        expected.d_table.check_rows(&d_table, width, |row, (answer, tolerance)| {
            Output::row("d_table").expect_close(row, answer, *tolerance)
        })?;
        Output::matrix("d_table", width).expect_no_nan(&d_table)
    }

    /// The emulator starts blocks in a fixed order, so only a GPU can show this.
    fn demonstrate(lesson: &mut Lesson) -> Result<()> {
        let gpu = &lesson.gpu();
        if gpu.is_emulated() {
            return Ok(());
        }
        let prepared = Prepared::<Self>::at(gpu, Self::SIZES.nano)?;
        let mut table = Table::new("Two runs on the same input", ["Step", "Floats of d_table that differ"]);
        for &step in Self::STEPS {
            let run = || prepared.check(gpu, step)?.d_table.download().map(|sums| bits(&sums));
            let differing = run()?.into_iter().zip(run()?).filter(|(first, second)| first != second).count();
            table.row([step.name.to_owned(), units::grouped(differing as u64)]);
        }
        lesson.table(table);
        Ok(())
    }
}
