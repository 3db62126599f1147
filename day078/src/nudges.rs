//! A layer with a loss after it, small enough that every input can be nudged in turn.

use std::convert::identity;

use differences::{slope, widened};
use gpu::Gpu;
use harness::{Result, Source, Table, worst_error};

use crate::{Inputs, Layer, linear_backward};

const ROWS: usize = 5;
const INPUTS: usize = 7;
const OUTPUTS: usize = 3;

/// Its loss is the sum of ln(1 + eʸ) over all of y, which is what a classifier pays when every answer should be "no".
pub struct SmallLayer {
    /// x, w and the bias.
    pub values: [Vec<f32>; 3],
}

impl SmallLayer {
    pub fn random(source: &mut Source) -> SmallLayer {
        SmallLayer { values: [ROWS * INPUTS, INPUTS * OUTPUTS, OUTPUTS].map(|len| source.floats(len, -1.0..1.0)) }
    }

    /// The loss, with `nudged` in place of `values[which]`. `round` follows each operation, to set the precision.
    pub fn loss(&self, which: usize, nudged: &[f64], round: fn(f64) -> f64) -> f64 {
        let mut values = self.values.each_ref().map(|values| widened(values));
        values[which] = nudged.iter().copied().map(round).collect();
        forward(&values, round).fold(0.0, |sum, y| round(sum + round(y.exp().ln_1p())))
    }

    /// dx, dw and dbias, by one of the day's steps. The slope of ln(1 + eʸ) is 1 / (1 + e⁻ʸ), which gives dy.
    pub fn gradients(&self, gpu: &Gpu, step: fn(&Gpu, &mut Layer) -> Result<()>) -> Result<[Vec<f32>; 3]> {
        let values = self.values.each_ref().map(|values| widened(values));
        let dy = forward(&values, identity).map(|y| (1.0 + (-y).exp()).recip() as f32).collect();
        let [x, w, _] = self.values.clone();
        let mut layer = Layer::new(gpu, &Inputs { shape: [ROWS, INPUTS, OUTPUTS], x, w, dy })?;
        step(gpu, &mut layer)?;
        layer.download()
    }
}

/// y, row by row.
fn forward([x, w, bias]: &[Vec<f64>; 3], round: fn(f64) -> f64) -> impl Iterator<Item = f64> {
    (0..ROWS * OUTPUTS).map(move |index| {
        let (row, col) = (index / OUTPUTS, index % OUTPUTS);
        (0..INPUTS).fold(bias[col], |sum, i| round(sum + x[row * INPUTS + i] * w[i * OUTPUTS + col]))
    })
}

pub fn error_against_step(gpu: &Gpu) -> Result<Table> {
    let layer = SmallLayer::random(&mut Source::new(78));
    let ([_, dw, _], mut w) = (layer.gradients(gpu, linear_backward)?, widened(&layer.values[1]));
    let mut table =
        Table::new("The largest gap between dw and its finite differences", ["h", "Loss in f32", "Loss in f64"]);
    for step in [1.0, 1e-1, 1e-2, 1e-3, 1e-5, 1e-7, 1e-9, 1e-11, 1e-13] {
        let precisions: [fn(f64) -> f64; 2] = [|value| f64::from(value as f32), identity];
        let [in_f32, in_f64] = precisions.map(|round| {
            let gap = |i: usize| slope(&mut w, i, step, |w| layer.loss(1, w, round)) - f64::from(dw[i]);
            worst_error((0..dw.len()).map(gap))
        });
        table.row([format!("{step:.0e}"), format!("{in_f32:.1e}"), format!("{in_f64:.1e}")]);
    }
    Ok(table)
}
