use std::process::ExitCode;

use day080::{Embedding, Existing, Method, kernels::MOST_POSITIONS, kernels::NO_TOKEN};
use differences::{expect_gradient, weighted_sum, widened};
use gpu::{Checking, Scratch};
use harness::{Ladder, Prepared, Source, Tolerance, ensure, expect_equal};
use problems::rows::bits;
use testkit::each_step;

fn main() -> ExitCode {
    let mut trials = testkit::ladder_trials::<Embedding>();
    trials.extend(each_step::<Embedding>("a_token_with_no_row_has_no_gradient", |gpu, step| {
        // The fourth would pass for token 1 if it were cut to 16 bits.
        let tokens = gpu.upload(&[1, -1, 2, 65_537, i32::MIN, 1])?;
        let (table, d_out) = (gpu.upload(&[[3.0; 4], [5.0; 4]].concat())?, gpu.upload(&[1.0; 24])?);
        let (mut out, mut d_table) = (gpu.zeros(24)?, gpu.upload(&[10.0; 8])?);
        step.launcher.forward(gpu, &tokens, table.matrix([2, 4])?, out.matrix_mut([6, 4])?)?;
        let out: Vec<_> = out.download()?.into_iter().map(|value| (!value.is_nan()).then_some(value)).collect();
        expect_equal(&out, &[Some(5.0), Some(0.0), None, None, Some(0.0), Some(5.0)].map(|row| [row; 4]).concat())?;

        let scratch = &mut Scratch::new(gpu);
        step.launcher.backward(gpu, &tokens, d_out.matrix([6, 4])?, &mut d_table, Existing::AddTo, scratch)?;
        expect_equal(&d_table.download()?, &[[10.0; 4], [12.0; 4]].concat())
    }));
    trials.extend(each_step::<Embedding>("agrees_with_finite_differences", |gpu, step| {
        let input = Embedding::generate([9, 5, 4], &mut Source::new(80))?;
        let mut problem = Embedding::upload(gpu, &input)?;
        problem.run(gpu, step.launcher)?;
        let loss = |table: &[f64]| {
            let rows = input.tokens.iter().flat_map(|&token| &table[token as usize * 4..][..4]);
            weighted_sum(&rows.copied().collect::<Vec<_>>(), &input.d_out)
        };
        let close = Tolerance::absolute(1e-6, "a sum of up to 9 terms below 1");
        expect_gradient("d_table", &problem.d_table.download()?, &widened(&input.table), 20, close, loss)
    }));
    trials.extend(each_step::<Embedding>("refuses_a_matrix_that_does_not_suit_the_tokens", |gpu, step| {
        let (tokens, mut table, mut rows) = (gpu.zeros(3)?, gpu.zeros(8)?, gpu.zeros(8)?);
        let forward = step.launcher.forward(gpu, &tokens, table.matrix([2, 4])?, rows.matrix_mut([2, 4])?);
        let (d_out, scratch) = (rows.matrix([2, 4])?, &mut Scratch::new(gpu));
        for launched in [forward, step.launcher.backward(gpu, &tokens, d_out, &mut table, Existing::AddTo, scratch)] {
            ensure!(launched.is_err_and(|error| error.to_string().contains("3 × 4")));
        }
        Ok(())
    }));
    trials.push(testkit::trial("a_job_that_outgrows_the_keys_is_done_in_pieces", |gpu| {
        gpu.set_checking(Checking::Sampled);
        for size in [[MOST_POSITIONS + 70, 3, 1], [300, NO_TOKEN + 9000, 1]] {
            Prepared::<Embedding>::at(gpu, size)?.check(gpu, Embedding::STEPS[3])?;
        }
        Ok(())
    }));
    trials.push(testkit::on_gpu("every_step/but_atomics_gives_the_same_bits_every_run", |gpu| {
        for size in [[20_011, 500, 96], [2003, 65, 96]] {
            let prepared = Prepared::<Embedding>::at(gpu, size)?;
            for &step in Embedding::STEPS.iter().filter(|step| step.launcher != Method::Atomics) {
                let sums = || prepared.check(gpu, step)?.d_table.download().map(|sums| bits(&sums));
                ensure!(sums()? == sums()?, "{}", step.name);
            }
        }
        Ok(())
    }));
    testkit::run(trials)
}
