use std::process::ExitCode;

use day011::{Pattern, gather, numbered};
use harness::{ensure, expect_equal};
use testkit::{long_trial, on_emulator, trial};

fn sectors_per_load(offset: usize, stride: usize) -> harness::Result<u64> {
    Pattern { offset, stride }.counts().map(|counts| counts.global_load_sectors / counts.global_load_requests)
}

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for n in [0, 1, 31, 33, 255, 257, 1023, 1025, 3001] {
        for (offset, stride) in [(0, 1), (3, 1), (0, 0), (5, 7)] {
            let pattern = Pattern { offset, stride };
            trials.push(trial(format!("gather/{n}/offset_{offset}_stride_{stride}"), move |gpu| {
                pattern.check(gpu, &numbered(gpu, pattern.reach(n))?, n).map(drop)
            }));
        }
    }
    trials.push(long_trial("gather/66001", |gpu| {
        Pattern { offset: 0, stride: 1 }.check(gpu, &numbered(gpu, 66_001)?, 66_001).map(drop)
    }));
    trials.push(trial("refuses_to_read_past_the_input", |gpu| {
        let gathered = gather(gpu, Pattern { offset: 1, stride: 3 }, &numbered(gpu, 10)?, &mut gpu.alloc(4)?);
        ensure!(gathered.is_err_and(|error| error.to_string().contains("reads 11 words into an input of 10")));
        Ok(())
    }));
    trials.push(on_emulator("sectors_grow_with_the_stride_until_each_lane_has_its_own", |_| {
        let sectors: harness::Result<Vec<u64>> =
            [0, 1, 2, 4, 8, 16].iter().map(|&it| sectors_per_load(0, it)).collect();
        expect_equal(&sectors?, &[1, 4, 8, 16, 32, 32])
    }));
    trials.push(on_emulator("an_offset_inside_a_sector_costs_one_more", |_| {
        expect_equal(&[sectors_per_load(1, 1)?, sectors_per_load(7, 1)?, sectors_per_load(8, 1)?], &[5, 5, 4])
    }));
    testkit::run(trials)
}
