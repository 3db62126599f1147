use std::process::ExitCode;

use day098::{Decoding, Method};
use day099::{OneKernel, phases};
use harness::{Prepared, Step, Steps, ensure};
use testkit::{each_step, trial};

fn main() -> ExitCode {
    let mut trials = testkit::ladder_trials::<OneKernel>();
    trials.extend(each_step::<OneKernel>("more_heads_than_blocks", |gpu, step| {
        Prepared::<OneKernel>::at(gpu, [1, 3, 320, 1, 5])?.check(gpu, step).map(drop)
    }));
    trials.push(trial("turns/repeats_its_bits_and_times_every_phase", |gpu| {
        let prepared = Prepared::<OneKernel>::at(gpu, [1, 200, 64, 2, 9])?;
        let after = |step: Step<Method>| prepared.check(gpu, step).map(|Decoding { decoder, .. }| decoder);
        let mut decoder = after(OneKernel::STEPS[3])?;
        let logits = decoder.download_logits()?;
        ensure!(phases::ticks(gpu, &mut decoder)?.iter().all(|&ticks| ticks > 0));
        ensure!(decoder.download_logits()? == logits, "a second pass gave other bits");
        Ok(())
    }));
    testkit::run(trials)
}
