use std::process::ExitCode;

use day041::{Matvec, kernels, slices_for, team_for};
use gpu::Launch;
use harness::{Prepared, ensure, expect_equal};
use testkit::{each_step, on_emulator, trial};

fn main() -> ExitCode {
    let mut trials = testkit::ladder_trials::<Matvec>();
    trials.extend(each_step::<Matvec>("a_nan_spoils_its_own_row_only", |gpu, step| {
        for cols in [3, 100, 20_011] {
            let mut a = vec![1.0; 3 * cols];
            a[cols] = f32::NAN;
            let mut matvec = Matvec::new(gpu, [3, cols], &a, &vec![2.0; cols])?;
            (step.launcher)(gpu, &mut matvec)?;
            let y = matvec.result()?;
            ensure!(y[1].is_nan() && [y[0], y[2]] == [2.0 * cols as f32; 2], "{cols} wide gave {y:?}");
        }
        Ok(())
    }));
    trials.push(trial("refuses_operands_that_disagree", |gpu| {
        let refusal = |a, x| Matvec::new(gpu, [2, 3], &vec![0.0; a], &vec![0.0; x]).err().map(|it| it.to_string());
        ensure!(refusal(5, 3).is_some_and(|it| it.contains("2 × 3 matrix")));
        ensure!(refusal(6, 2).is_some_and(|it| it.contains("each of the 3 columns")));
        Ok(())
    }));
    trials.push(on_emulator("a_warp_coalesces_and_a_pair_of_rows_shares_x", |gpu| {
        let (prepared, matrix_sectors) = (Prepared::<Matvec>::at(gpu, [32, 256])?, 32 * 256 / 8);
        let sectors = |step| prepared.counts(gpu, step).map(|counts| counts.global_load_sectors);
        ensure!(sectors("thread_per_row")? > 8 * matrix_sectors);
        expect_equal(
            &[sectors("warp_per_row")?, sectors("fitted_teams")?],
            &[2 * matrix_sectors, 3 * matrix_sectors / 2],
        )
    }));
    trials.push(on_emulator("a_slice_may_take_several_turns", |gpu| {
        let counts = Prepared::<Matvec>::at(gpu, [1, 140_009])?.counts(gpu, "sliced_rows")?;
        // A store for each slice, of which there are fewer than the row's 69 turns, and one for their total.
        expect_equal(&[counts.global_store_requests], &[64 + 1])
    }));
    trials.push(trial("more_slices_than_a_block_has_threads", |gpu| {
        let (sums, mut y) = (gpu.upload(&(0..600).map(|it| it as f32).collect::<Vec<_>>())?, gpu.alloc(2)?);
        // SAFETY: there are 300 sums for each block, and a total.
        unsafe { kernels::add_slices(gpu, Launch::new(2, kernels::BLOCK_SIZE), &sums, &mut y, 300) }?;
        expect_equal(&y.download()?, &[0..300, 300..600].map(|row| row.sum::<u32>() as f32))
    }));
    trials.push(on_emulator("the_shape_picks_the_team_and_the_slices", |_| {
        expect_equal(&[0, 4, 16, 100, 511, 1024, 1 << 20].map(team_for), &[1, 1, 4, 16, 32, 128, 256])?;
        let shapes = [[8192, 8192], [2, 8192], [4800, 14_001], [8, 50_257], [16, 1 << 22]];
        expect_equal(&shapes.map(|shape| slices_for(shape, 1056)), &[1, 1, 1, 25, 1056])
    }));
    testkit::run(trials)
}
