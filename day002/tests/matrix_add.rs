use std::process::ExitCode;

use day001::VectorAdd;
use day002::MatrixAdd;
use harness::{Ladder, Prepared, ensure};

fn main() -> ExitCode {
    let mut trials = testkit::ladder_trials::<MatrixAdd>();
    trials.extend(testkit::short_grid_trials::<MatrixAdd>([101, 67]));
    trials.push(testkit::on_emulator("walking_down_columns_moves_eight_times_the_sectors", |gpu| {
        let prepared = Prepared::<MatrixAdd>::at(gpu, [64, 64])?;
        let sectors = |step| prepared.counts(gpu, step).map(|counts| counts.global_sectors());
        ensure!(sectors("down_columns")? == 8 * sectors("along_rows")?);
        Ok(())
    }));
    trials.push(testkit::on_gpu("every_step/taller_than_a_grid", |gpu| {
        for size in [[600_011, 5], [5, 600_011]] {
            let prepared = Prepared::<MatrixAdd>::at(gpu, size)?;
            MatrixAdd::STEPS.iter().try_for_each(|&step| prepared.check(gpu, step).map(drop))?;
        }
        Ok(())
    }));
    trials.push(testkit::trial("runs_beside_day_1s_kernel_of_the_same_name", |gpu| {
        let (vector, matrix) = (Prepared::<VectorAdd>::at(gpu, 100)?, Prepared::<MatrixAdd>::at(gpu, [9, 33])?);
        ensure!([VectorAdd::STEPS[2].name, MatrixAdd::STEPS[2].name] == ["vectorized"; 2]);
        vector.check(gpu, VectorAdd::STEPS[2])?;
        matrix.check(gpu, MatrixAdd::STEPS[2])?;
        vector.check(gpu, VectorAdd::STEPS[2]).map(drop)
    }));
    testkit::run(trials)
}
