//! The day's problem: its inputs, its check, and what it is timed beside.

use gpu::{Buffer, Gpu, Scratch};
use harness::{Ladder, Output, Peer, Result, Sizes, Source, Step, Tolerance, Work, Yardstick, steps};
use problems::rows::{Answers, Rows};

use crate::{EPSILON, Given, Gradients, atomic_sums, private_sums, reference::Row, two_passes, vectorized};

pub struct Input {
    pub x: Rows,
    pub weight: Vec<f32>,
    pub d_out: Vec<f32>,
    pub d_skip: Option<Vec<f32>>,
}

pub struct Expected {
    d_in: Answers<(Vec<f64>, Tolerance)>,
    d_weight: Vec<f64>,
    d_bias: Vec<f64>,
    of_columns: Tolerance,
}

/// Its size is `[rows, cols]`.
pub struct NormBackward {
    shape: [usize; 2],
    x: Buffer<f32>,
    weight: Buffer<f32>,
    d_out: Buffer<f32>,
    d_skip: Option<Buffer<f32>>,
    pub d_in: Buffer<f32>,
    pub d_weight: Buffer<f32>,
    pub d_bias: Buffer<f32>,
    scratch: Scratch,
}

impl Ladder for NormBackward {
    type Size = [usize; 2];
    type Launcher = fn(&Gpu, Given, Gradients, &mut Scratch) -> Result<()>;
    type Input = Input;
    type Expected = Expected;

    const STEPS: &[Step<Self::Launcher>] = steps![two_passes, atomic_sums, private_sums, vectorized];
    const DATA: &[&str] = &["plain", "residual"];
    const SIZES: Sizes<[usize; 2]> = Sizes {
        emulator: [96, 768],
        nano: [4096, 768],
        card: [65_536, 768],
        sweep: &[[8192, 4096], [131_072, 128], [20_011, 1021], [2048, 8192], [3001, 5003], [4096, 128], [250_007, 8]],
        trials: &[
            [0, 5],
            [5, 0],
            [1, 1],
            [67, 3],
            [37, 68],
            [13, 255],
            [9, 257],
            [23, 768],
            [3, 4096],
            [2, 2049],
            [3, 4100],
            [1, 8193],
        ],
    };

    fn work([rows, cols]: [usize; 2]) -> Work {
        Work::moving::<f32>(3 * rows * cols + 3 * cols)
    }

    fn work_done(&self, _: &Input) -> Option<Work> {
        let [rows, cols] = self.shape;
        self.d_skip.is_some().then(|| Work::moving::<f32>(4 * rows * cols + 3 * cols))
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        let pytorch = Yardstick::PyTorch(|it: &Self| {
            let peer = Peer::new(include_str!("peer.py")).tensor(&it.x, it.shape).vector(&it.weight);
            let peer = peer.tensor(&it.d_out, it.shape).optional(it.d_skip.as_deref()).value(EPSILON);
            peer.output(&it.d_in).output(&it.d_weight).output(&it.d_bias)
        });
        vec![Yardstick::Copy, pytorch.on_shapes([1, 8]..=[1 << 19, 1 << 13])]
    }

    fn generate(shape @ [rows, cols]: [usize; 2], source: &mut Source) -> Result<Input> {
        Ok(Input {
            x: Rows::random(shape, -1.0..3.0, source),
            weight: source.floats(cols, 0.5..1.5),
            d_out: source.floats(rows * cols, -1.0..1.0),
            d_skip: (source.data() == "residual").then(|| source.floats(rows * cols, -1.0..1.0)),
        })
    }

    fn reference(Input { x, weight, d_out, d_skip }: &Input) -> Expected {
        let cols = x.shape[1];
        let (mut d_weight, mut d_bias, mut roundings) = (vec![0.0; cols], vec![0.0; cols], 0.0);
        for (x, d_out) in x.values.chunks(cols.max(1)).zip(d_out.chunks(cols.max(1))) {
            let row = Row::of(x, weight, d_out);
            d_weight.iter_mut().zip(&row.d_weight).for_each(|(sum, term)| *sum += term);
            d_bias.iter_mut().zip(d_out).for_each(|(sum, &term)| *sum += f64::from(term));
            roundings += 4.0 * row.magnification;
        }
        let d_in = x.answers(|index, x| {
            let mut row = Row::of(x, weight, &d_out[index * cols..][..cols]);
            let skipped = d_skip.iter().flat_map(|d_skip| &d_skip[index * cols..]);
            row.d_in.iter_mut().zip(skipped).for_each(|(sum, &term)| *sum += f64::from(term));
            let tolerance = row.tolerance();
            (row.d_in, tolerance)
        });
        let of_columns = Tolerance::absolute((roundings + 8.0) * Tolerance::F32_ROUNDING, "4 roundings of each term");
        Expected { d_in, d_weight, d_bias, of_columns }
    }

    fn reference_is_complete(shape: [usize; 2]) -> bool {
        Rows::are_all_answered(shape)
    }

    fn upload(gpu: &Gpu, Input { x, weight, d_out, d_skip }: &Input) -> Result<Self> {
        Ok(NormBackward {
            shape: x.shape,
            x: gpu.upload(&x.values)?,
            weight: gpu.upload(weight)?,
            d_out: gpu.upload(d_out)?,
            d_skip: d_skip.as_ref().map(|d_skip| gpu.upload(d_skip)).transpose()?,
            d_in: gpu.alloc(d_out.len())?,
            d_weight: gpu.alloc(weight.len())?,
            d_bias: gpu.alloc(weight.len())?,
            scratch: Scratch::new(gpu),
        })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        let given = Given { input: &self.x, weight: &self.weight, d_out: &self.d_out, d_skip: self.d_skip.as_deref() };
        let gradients = Gradients { input: &mut self.d_in, weight: &mut self.d_weight, bias: &mut self.d_bias };
        step(gpu, given, gradients, &mut self.scratch)
    }

    fn verify(&self, expected: &Expected) -> Result<()> {
        expected.d_in.check(&self.d_in.download()?, self.shape[1], |row, (answer, tolerance)| {
            Output::row("d_in").expect_close(row, answer, *tolerance)
        })?;
        Output::vector("d_weight").expect_close(&self.d_weight.download()?, &expected.d_weight, expected.of_columns)?;
        Output::vector("d_bias").expect_close(&self.d_bias.download()?, &expected.d_bias, expected.of_columns)
    }
}
