//! The true dot product, and how far each method lands from it.

use std::collections::BTreeSet;

use gpu::Gpu;
use harness::{Ladder, Result, Source, Table, Unavailable, Yardstick, units, worst_error};

use crate::DotProduct;

pub struct Exact {
    pub dot: f64,
    /// The sum of the products' magnitudes. Rounding errors grow with this, however small the result is.
    pub magnitude: f64,
}

impl Exact {
    /// A product of two floats is exact in `f64`. Summing in chunks keeps the `f64` sum's own error out of sight.
    pub fn of([a, b]: &[Vec<f32>; 2]) -> Exact {
        const CHUNK: usize = 4096;
        let add = |sum: [f64; 2], term: [f64; 2]| [sum[0] + term[0], sum[1] + term[1]];
        let chunk_sums = a.chunks(CHUNK).zip(b.chunks(CHUNK)).map(|(a, b)| {
            let products = a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b));
            products.map(|product| [product, product.abs()]).fold([0.0; 2], add)
        });
        let [dot, magnitude] = chunk_sums.fold([0.0; 2], add);
        Exact { dot, magnitude }
    }

    /// The error in units of the gap between floats at the true result. The nearest float is within 0.5.
    pub fn ulps_to(&self, result: f32) -> f64 {
        let nearest = self.dot.abs() as f32;
        (f64::from(result) - self.dot).abs() / f64::from(nearest.next_up() - nearest)
    }
}

/// A row for each method, and a column for each kind of data.
pub fn table(gpu: &Gpu) -> Result<Table> {
    let n = DotProduct::SIZES.default_for(gpu).min(1 << 24);
    let runs = if gpu.is_emulated() { 1 } else { 50 };
    let mut rows: Vec<Vec<String>> = Vec::new();
    for &data in DotProduct::DATA {
        let input = DotProduct::generate(n, &mut Source::new(24).of_kind(data))?;
        let exact = Exact::of(&input);
        for (row, (method, results)) in results(gpu, &input, runs)?.into_iter().enumerate() {
            if row == rows.len() {
                let answers: BTreeSet<u32> = results.iter().map(|result| result.to_bits()).collect();
                rows.push(vec![method.to_owned(), format!("{} in {runs}", answers.len())]);
            }
            let worst = worst_error(results.iter().map(|&result| exact.ulps_to(result)));
            rows[row].push(units::figure(worst));
        }
    }
    let title = format!("The worst error, in ulps, over {} elements", units::grouped(n as u64));
    let mut table = Table::new(title, ["Method", "Different answers"].iter().chain(DotProduct::DATA).copied());
    rows.into_iter().for_each(|row| table.row(row));
    table.note(format!("Different answers are counted over repeated runs on the {} data.", DotProduct::DATA[0]));
    Ok(table)
}

fn results(gpu: &Gpu, input: &[Vec<f32>; 2], runs: usize) -> Result<Vec<(&'static str, Vec<f32>)>> {
    let plain_loop = input[0].iter().zip(&input[1]).map(|(a, b)| a * b).sum();
    let (mut all, mut problem) = (vec![("CPU loop", vec![plain_loop])], DotProduct::upload(gpu, input)?);
    for step in DotProduct::STEPS {
        let repeated = (0..runs).map(|_| problem.run(gpu, step.launcher).and_then(|()| problem.result()));
        all.push((step.name, repeated.collect::<Result<_>>()?));
    }
    for yardstick in DotProduct::yardsticks() {
        let Yardstick::Library(name, prepare) = yardstick else { continue };
        let mut call = match prepare(gpu, &problem) {
            Err(error) if error.is::<Unavailable>() => continue,
            prepared => prepared?,
        };
        let repeated = (0..runs).map(|_| call(gpu, &mut problem).and_then(|()| problem.result()));
        all.push((name, repeated.collect::<Result<_>>()?));
    }
    Ok(all)
}
