//! How accurate each step is, and how they compare with cuDNN on a ResNet's layers.

use gpu::Gpu;
use harness::{
    Job, Ladder, Prepared, Result, Shape, Source, Stopwatch, Table, Unavailable, error_table, units, worst_error,
};

use crate::{Layer, OTHER_LAYERS, RESNET, cudnn};

pub fn errors(gpu: &Gpu) -> Result<Table> {
    let size = if gpu.is_emulated() { [1, 4, 8, 4, 3, 1] } else { [4, 28, 64, 64, 3, 1] };
    let inputs = Layer::generate(size, &mut Source::new(82))?;
    let expected = inputs.convolve();
    error_table(gpu, size, &inputs, |layer: &Layer| {
        let pairs = expected.iter().flat_map(|(_, sums)| sums).zip(layer.out.download()?);
        Ok(worst_error(pairs.map(|(right, ours)| right - f64::from(ours))))
    })
}

/// There is none where PyTorch cannot run.
pub fn beside_cudnn(gpu: &Gpu) -> Result<Option<Table>> {
    let (steps, mut stopwatch) = (&Layer::STEPS[1..], Stopwatch::new(gpu)?);
    let mut timer = |job: &mut dyn Job| stopwatch.measure(job);
    let header = ["Size", "cuDNN"].into_iter().chain(steps.iter().map(|step| step.name));
    let mut table = Table::new("Each step × cuDNN, in fp32 and NCHW, through PyTorch", header);
    for size in RESNET.into_iter().chain(OTHER_LAYERS) {
        let prepared = Prepared::<Layer>::at(gpu, size)?;
        let peer = match prepared.time_yardstick(gpu, &cudnn(), &mut timer) {
            Err(error) if error.is::<Unavailable>() => return Ok(None),
            row => row?.timing.map_or(f64::NAN, |timing| timing.seconds),
        };
        let mut cells = vec![size.label(), units::duration(peer)];
        for &step in steps {
            cells.push(units::figure(peer / prepared.time(gpu, step, &mut timer)?.seconds));
        }
        table.row(cells);
    }
    Ok(Some(table))
}
