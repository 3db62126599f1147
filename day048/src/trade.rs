//! What each format gains in speed, beside what it loses in accuracy.

use day010::Expected;
use gpu::Gpu;
use harness::{Ladder, Result, Shape, Source, Stopwatch, Table, Unavailable, units};
use yardsticks::{Cublas, DeviceCopy};

use crate::{Format, Layer, Weights, int4_integers, int8_integers};

type Launcher = <Layer as Ladder>::Launcher;
type Distribution = fn(&mut Source) -> f32;

const BEST_STEPS: [(Format, Launcher); 2] = [(Format::Int8, int8_integers), (Format::Int4, int4_integers)];
/// The relative error does not depend on the size, which need only be enough to average over.
const ERROR_SHAPE: [usize; 2] = [256, 1024];
const DISTRIBUTIONS: [(&str, Distribution); 3] = [
    ("uniform", |source| source.float(-1.0..1.0)),
    ("bell curve", bell_curve),
    ("outliers", |source| bell_curve(source) * if source.below(100) == 0 { 10.0 } else { 1.0 }),
];

fn bell_curve(source: &mut Source) -> f32 {
    (0..12).map(|_| source.float(-0.5..0.5)).sum()
}

/// The length of y's error, over the length of the y that the fp32 weights give.
pub fn relative_error(gpu: &Gpu, weights: &Weights, step: Launcher) -> Result<f64> {
    let mut layer = Layer::upload(gpu, weights)?;
    layer.run(gpu, step)?;
    let exact = Expected::of(&weights.fp32).values;
    let error: f64 = layer.result()?.iter().zip(&exact).map(|(&y, exact)| (f64::from(y) - exact).powi(2)).sum();
    Ok((error / exact.iter().map(|exact| exact * exact).sum::<f64>()).sqrt())
}

pub fn table(gpu: &Gpu) -> Result<Table> {
    let mut header = ["Format", "Bits per weight"].map(String::from).to_vec();
    let mut rows = BEST_STEPS.map(|(format, _)| vec![format!("int{}", format.bits())]);
    for (name, draw) in DISTRIBUTIONS {
        let (mut source, len) = (Source::new(48), ERROR_SHAPE[0] * ERROR_SHAPE[1]);
        let a = (0..len).map(|_| draw(&mut source)).collect();
        let weights = Weights::new(ERROR_SHAPE, a, source.floats(ERROR_SHAPE[1], -1.0..1.0))?;
        header.push(format!("Error: {name}"));
        for (row, (format, step)) in rows.iter_mut().zip(BEST_STEPS) {
            if row.len() == 1 {
                row.push(units::figure(8.0 * weights.tiled[format as usize].bytes() as f64 / len as f64));
            }
            row.push(format!("{:.2}%", 100.0 * relative_error(gpu, &weights, step)?));
        }
    }
    let mut notes = vec![
        "The error is that of y, against fp32 weights. Among the outliers, one weight in 100 is ten times as large."
            .to_owned(),
    ];
    if !gpu.is_emulated() {
        let shape = Layer::SIZES.default_for(gpu);
        let (names, speeds) = speeds(gpu, shape)?;
        header.extend(names);
        rows.iter_mut().zip(speeds).for_each(|(row, cells)| row.extend(cells));
        notes.push(format!("Times are at {}. The copy moves as many bytes as the format holds.", shape.label()));
    }
    let mut table = Table::new("Error and speed", header);
    rows.into_iter().for_each(|row| table.row(row));
    notes.into_iter().for_each(|note| table.note(note));
    Ok(table)
}

/// The names of some columns, and each format's cells in them.
fn speeds(gpu: &Gpu, shape: [usize; 2]) -> Result<(Vec<String>, Vec<Vec<String>>)> {
    let weights = Layer::generate(shape, &mut Source::new(48))?;
    let (mut layer, mut stopwatch) = (Layer::upload(gpu, &weights)?, Stopwatch::new(gpu)?);
    let cublas = match Cublas::new(gpu) {
        Ok(cublas) => Some(stopwatch.measure(&mut || layer.multiply_with(&cublas))?.seconds),
        Err(error) if error.is::<Unavailable>() => None,
        Err(error) => return Err(error),
    };
    let mut rows = Vec::new();
    for (format, step) in BEST_STEPS {
        let seconds = stopwatch.measure(&mut || layer.run(gpu, step))?.seconds;
        let bytes = weights.tiled[format as usize].bytes();
        let mut device_copy = DeviceCopy::moving(gpu, bytes)?;
        let copy = stopwatch.measure(&mut || device_copy.run())?.seconds * bytes as f64 / device_copy.bytes();
        let ratios = [copy].into_iter().chain(cublas).map(|yardstick| units::figure(yardstick / seconds));
        rows.push([units::duration(seconds)].into_iter().chain(ratios).collect());
    }
    let names = ["Time", "× copy"].into_iter().chain(cublas.map(|_| "× fp32 cuBLAS"));
    Ok((names.map(String::from).collect(), rows))
}
