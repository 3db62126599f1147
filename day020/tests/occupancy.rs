use std::process::ExitCode;

use day020::{BLOCK_SIZE, Block, CENTRES, NEGATES, kernels, largest_block};
use gpu::{Chip, FaultKind, Resources};
use harness::{ensure, expect_equal};
use testkit::{expect_fault, long_trial, on_emulator, on_gpu, trial};

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for kernel in NEGATES.into_iter().chain(CENTRES) {
        for (threads, n) in [(32, 0), (32, 1), (32, 31), (32, 33), (32, 513), (256, 255), (256, 257), (96, 1543)] {
            let name = format!("{}/{n}_in_blocks_of_{threads}", kernel.name);
            trials.push(trial(name, move |gpu| kernel.check(gpu, Block { threads, shared_bytes: 0 }, n)));
        }
        trials.push(on_gpu(format!("{}/the_driver_agrees_with_our_arithmetic", kernel.name), move |gpu| {
            let chip: Chip = gpu.info().arch.to_string().parse().unwrap_or(Chip::NANO);
            ensure!(chip.arch == gpu.info().arch, "add this chip's limits to crates/hardware");
            let registers_per_thread = gpu.attributes(&kernels::MODULE, kernel.name)?.registers_per_thread;
            [(32, 0), (96, 0), (256, 0), (128, 20_000), (256, 48 << 10)].into_iter().try_for_each(
                |(threads, shared_bytes)| {
                    let ours = chip.occupancy(Resources { threads, registers_per_thread, shared_bytes }).fraction;
                    expect_equal(&[kernel.occupancy(gpu, Block { threads, shared_bytes })?], &[ours])
                },
            )
        }));
    }
    // The centring kernels take 48 floats for each of their n columns.
    for (kernel, n) in NEGATES.map(|it| (it, 66_001)).into_iter().chain(CENTRES.map(|it| (it, 1409))) {
        let block = Block { threads: BLOCK_SIZE, shared_bytes: 0 };
        trials.push(long_trial(format!("{}/{n}", kernel.name), move |gpu| kernel.check(gpu, block, n)));
    }
    let [_, any_block, full_sm] = CENTRES;
    let largest = Block { threads: Chip::THREADS_PER_BLOCK, shared_bytes: 0 };
    trials
        .push(trial("centre_any_block/starts_with_the_largest_block", move |gpu| any_block.check(gpu, largest, 1025)));
    trials.push(on_emulator("centre_full_sm/refuses_a_block_beyond_its_bound", move |gpu| {
        expect_fault(full_sm.check(gpu, Block { threads: 2 * BLOCK_SIZE, ..largest }, 1), FaultKind::LaunchLimit)
    }));
    trials.push(trial("a_nano_block_has_32768_registers", |_| {
        expect_equal(&[32, 33, 64, 72].map(|registers| largest_block(Chip::NANO, registers)), &[1024, 768, 512, 384])
    }));
    testkit::run(trials)
}
