//! Attention from its definition, in `f64`.

use harness::{Output, Result, Tolerance, bail, sample_indices};

use crate::{Inputs, kernels::HEAD_SIZE};

/// A larger problem is checked on a sample of its queries, of about this many over the length.
const MOST_SCORES_CHECKED: usize = 1 << 20;
const FEWEST_QUERIES_CHECKED: usize = 64;

/// An output is a mean of values from -1 to 1. Its weights err by as much as their scores do, and those are sums of 64
/// terms that reach about 4. Leaving out one typical key in a thousand is fifty times further off.
const TOLERANCE: Tolerance =
    Tolerance::absolute(128.0 * Tolerance::F32_ROUNDING, "2 roundings for each term of a score");

/// The right outputs, each with the number of its row among all the heads'.
pub struct Expected(Vec<(usize, Vec<f64>)>);

impl Expected {
    pub fn is_complete([heads, length]: [usize; 2]) -> bool {
        heads * length <= queries_checked(length)
    }

    pub fn of(inputs: &Inputs) -> Expected {
        let [heads, length] = inputs.shape;
        let sample = sample_indices(heads * length, queries_checked(length));
        Expected(sample.into_iter().map(|row| (row, attend(inputs, row))).collect())
    }

    pub fn check(&self, out: &[f32]) -> Result<()> {
        for (row, expected) in &self.0 {
            Output::row("out")
                .expect_close(&out[row * HEAD_SIZE..][..HEAD_SIZE], expected, TOLERANCE)
                .map_err(|error| error.context(format!("row {row}")))?;
        }
        let unwritten = out.iter().position(|value| value.is_nan());
        unwritten.map_or(Ok(()), |at| bail!("row {} has a NaN, so it may never have been written", at / HEAD_SIZE))
    }
}

fn queries_checked(length: usize) -> usize {
    (MOST_SCORES_CHECKED / length.max(1)).max(FEWEST_QUERIES_CHECKED)
}

fn attend(Inputs { shape: [_, length], q, k, v }: &Inputs, row: usize) -> Vec<f64> {
    let visible = (row - row % length) * HEAD_SIZE..(row + 1) * HEAD_SIZE;
    let query = &q[row * HEAD_SIZE..][..HEAD_SIZE];
    let dot = |key: &[f32]| query.iter().zip(key).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>();
    let scores: Vec<f64> =
        k[visible.clone()].chunks(HEAD_SIZE).map(|key| dot(key) / (HEAD_SIZE as f64).sqrt()).collect();

    let maximum = scores.iter().copied().fold(f64::MIN, f64::max);
    let sum: f64 = scores.iter().map(|score| (score - maximum).exp()).sum();
    let mut out = vec![0.0; HEAD_SIZE];
    for (score, value) in scores.iter().zip(v[visible].chunks(HEAD_SIZE)) {
        let weight = (score - maximum).exp() / sum;
        out.iter_mut().zip(value).for_each(|(out, &value)| *out += weight * f64::from(value));
    }
    out
}
