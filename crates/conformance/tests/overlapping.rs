//! Launches that may start before the one ahead has ended, and the mistakes that they allow.

use std::process::ExitCode;

use conformance::overlapping::*;
use gpu::{Buffer, FaultKind, Gpu, Graph, Launch};
use harness::{Result, expect_equal};
use testkit::{expect_fault, on_emulator, trial};

const LINKS: i32 = 40;

fn main() -> ExitCode {
    let ways = [("every_thread_waits", EVERY_THREAD_WAITS), ("one_waits_at_a_barrier", ONE_WAITS_AT_BARRIER)];
    let mistakes = [("one_waits", ONE_WAITS), ("reads_early", READS_EARLY), ("writes_early", WRITES_EARLY)];
    let sound = ways.map(|(name, way)| trial(format!("sound/{name}"), move |gpu| chain_in_a_graph(gpu, way)));
    let faulty = mistakes.map(|(name, way)| {
        on_emulator(format!("faulty/{name}"), move |gpu| expect_fault(chain_in_a_graph(gpu, way), FaultKind::Race))
    });
    let reach = on_emulator("an_overlap_reaches_back_to_the_last_ordinary_launch", |gpu| {
        let (ones, mut first, mut other) = (gpu.upload(&[1; THREADS])?, gpu.alloc(THREADS)?, gpu.alloc(THREADS)?);
        let mut read_after = |between: Launch<'_>| {
            add(gpu, ordinary(), [&ones, &ones], &mut first, EVERY_THREAD_WAITS)?;
            add(gpu, between, [&ones, &ones], &mut other, EVERY_THREAD_WAITS)?;
            add(gpu, ordinary().overlapping(), [&first, &ones], &mut other, READS_EARLY)
        };
        read_after(ordinary())?;
        read_after(ordinary().overlapping().cooperative())?;
        expect_fault(read_after(ordinary().overlapping()), FaultKind::Race)
    });
    testkit::run(sound.into_iter().chain(faulty).chain([reach]))
}

fn ordinary() -> Launch<'static> {
    Launch::new(1, THREADS)
}

fn add(
    gpu: &Gpu,
    launch: Launch<'_>,
    [from, terms]: [&Buffer<i32>; 2],
    out: &mut Buffer<i32>,
    way: usize,
) -> Result<()> {
    // SAFETY: each buffer has an element for each thread.
    unsafe { add_terms(gpu, launch, from, terms, out, way) }
}

fn chain_in_a_graph(gpu: &Gpu, way: usize) -> Result<()> {
    let (ones, mut even, mut odd) = (gpu.upload(&[1; THREADS])?, gpu.zeros(THREADS)?, gpu.zeros(THREADS)?);
    let chain = || {
        (0..LINKS / 2).try_for_each(|pair| {
            let first = if pair == 0 { ordinary() } else { ordinary().overlapping() };
            add(gpu, first, [&even, &ones], &mut odd, way)?;
            add(gpu, ordinary().overlapping(), [&odd, &ones], &mut even, way)
        })
    };
    Graph::capture(gpu, chain)?.launch()?;
    expect_equal(&even.download()?, &[LINKS; THREADS])
}
