use std::process::ExitCode;

use day036::RowSort;
use harness::{Case, Prepared, Source, ensure, expect_equal};
use problems::rows::Rows;
use testkit::each_step;

/// With the first two, the padding's own bits and their opposite.
const SPECIAL: [f32; 9] = [
    f32::from_bits(0x7fff_ffff),
    f32::from_bits(!0),
    f32::NAN,
    f32::INFINITY,
    f32::NEG_INFINITY,
    0.0,
    -0.0,
    1e-42,
    -1.0,
];

fn main() -> ExitCode {
    let mut trials = testkit::ladder_trials::<RowSort>();
    // The network ignores the data, so these sizes need only one kind: around a thread, a warp and a tile.
    for size @ [rows, cols] in
        [[3, 2], [9, 15], [9, 16], [9, 17], [5, 129], [3, 288], [5, 513], [3, 2049], [2, 4093], [1, 4096]]
    {
        trials.extend(each_step::<RowSort>(&format!("{rows}x{cols}"), move |gpu, step| {
            Prepared::<RowSort>::at(gpu, size)?.check(gpu, step).map(drop)
        }));
    }
    // Each kernel with teams of part of a warp, in blocks of which the last is not full, and with a team of several warps.
    for (sms, size @ [rows, cols], kernel) in [
        (4, [33, 35], "teams_9"),
        (4, [1, 1152], "teams_9"),
        (1, [9, 257], "teams_18"),
        (4, [1, 2304], "teams_18"),
        (1, [67, 50], "teams_27"),
        (1, [2, 3456], "teams_27"),
        (1, [2, 3457], "sixteen_in_registers"),
    ] {
        trials.push(testkit::on_emulator(format!("fitted/{rows}x{cols}_gets_{kernel}"), move |gpu| {
            gpu.pretend_to_have_sms(sms);
            gpu.keep_launches();
            Prepared::<RowSort>::at(gpu, size)?.counts(gpu, "fitted")?;
            expect_equal(&gpu.keep_launches().iter().map(|launch| launch.kernel).collect::<Vec<_>>(), &[kernel])
        }));
    }
    trials.extend(each_step::<RowSort>("nan_infinity_zeros_and_ties_follow_the_total_order", |gpu, step| {
        let (size, mut source) = ([9, 50], Source::new(36));
        let input = Rows::from_fn(size, |_, _| SPECIAL[source.below(SPECIAL.len() as u32) as usize]);
        Prepared::<RowSort>::with_input(Case { size, data: "special" }, input).check(gpu, step).map(drop)
    }));
    trials.extend(each_step::<RowSort>("refuses_a_row_longer_than_a_tile", |gpu, step| {
        let launched = (step.launcher)(gpu, &gpu.zeros(4097)?, &mut gpu.alloc(4097)?, [1, 4097]);
        ensure!(launched.is_err_and(|error| error.to_string().contains("may have 4096 columns")));
        Ok(())
    }));
    trials.push(testkit::on_emulator("registers_and_shuffles_replace_the_barriers", |gpu| {
        // A run of 2^9 takes 9 × 10 / 2 stages. Three of them span warps of 128 keys, and none spans warps of 512.
        let prepared = Prepared::<RowSort>::at(gpu, [8, 512])?;
        let expected = [("shared_memory", 1 + 45), ("four_in_registers", 2 + 3 * 2), ("sixteen_in_registers", 2)];
        for (step, barriers) in expected {
            ensure!(prepared.counts(gpu, step)?.barriers == barriers, "{step}");
        }
        Ok(())
    }));
    testkit::run(trials)
}
