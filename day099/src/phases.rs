//! Where a token's time goes. A profiler sees only one kernel, so the kernel reads its own clock between phases.

use day098::{Decoder, Decoding};
use gpu::{Gpu, Unsupported};
use harness::{Lesson, Result, Steps, Stopwatch, Table, ensure, units};

use crate::{OneKernel, TURNS, launch, turns};

pub const PHASES: [&str; 7] = ["embed", "to_qkv", "attend", "from_heads", "expand", "contract", "to_logits"];
const IN_EACH_LAYER: usize = 5;

/// The clock's ticks in each kind of phase, over all the layers of one pass.
pub fn ticks(gpu: &Gpu, decoder: &mut Decoder) -> Result<[i64; PHASES.len()]> {
    let mut pass = decoder.pass();
    let (model, batch) = pass.arguments();
    ensure!(batch.rows == 1, "only a pass of one token has phases");
    let in_layers = (1..=IN_EACH_LAYER).cycle().take(IN_EACH_LAYER * model.layers as usize);
    let kinds: Vec<usize> = [0].into_iter().chain(in_layers).chain([PHASES.len() - 1]).collect();
    let mut stamps = gpu.alloc(kinds.len() + 1)?;
    // SAFETY: it has a single row, and there is a stamp before each phase and after the last.
    unsafe { launch(&mut pass, TURNS, stamps.ptr_mut()) }?;
    let mut ticks = [0; PHASES.len()];
    stamps.download()?.windows(2).zip(kinds).for_each(|(pair, kind)| ticks[kind] += pair[1] - pair[0]);
    Ok(ticks)
}

pub(crate) fn demonstrate(lesson: &mut Lesson) -> Result<()> {
    let gpu = &lesson.gpu();
    let Some(mut decoder) = Decoding::on_a_real_gpu(gpu, OneKernel::SIZES)? else { return Ok(()) };
    let seconds = match Stopwatch::new(gpu)?.measure(&mut || turns(&mut decoder)) {
        Err(error) if error.is::<Unsupported>() => return Ok(()),
        timing => timing?.seconds,
    };
    let ticks = ticks(gpu, &mut decoder)?;
    let mut table = Table::new("One pass, by phase", ["Phase", "Time", "Share"]);
    for (name, own) in PHASES.into_iter().zip(ticks) {
        let share = own as f64 / ticks.iter().sum::<i64>() as f64;
        table.row([name.to_owned(), units::duration(share * seconds), units::percent(share)]);
    }
    table.note("Each phase includes the barrier after it. The shares are from block 0's clock, and divide up the launch's time.");
    lesson.table(table);
    Ok(())
}
