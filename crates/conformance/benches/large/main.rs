//! Launches of the sizes that people's programs use, sampled, beside PoCL, which runs OpenCL on the CPU and checks nothing.
//!
//! Each of our times is a program's first launch, with its checking. Neither side's compiling or copying is timed.

mod pocl;

use std::time::Instant;

use anyhow::{Result, ensure};
use conformance::{large, matmul};
use gpu::{Backend, Checking, Gpu, Launch, Module, bytes_of};
use harness::Source;

const KERNELS: [(&Module, &str, usize); 3] =
    [(&matmul::MODULE, "matmul_tiled", 1024), (&large::MODULE, "add", 4096), (&large::MODULE, "filter", 4096)];
const RUNS: usize = 5;

fn main() -> Result<()> {
    println!("{:14}{:>6}{:>10}{:>10}{:>8}{:>16}", "Kernel", "Side", "Emulator", "PoCL", "Ratio", "Blocks checked");
    let mut totals = [0.0; 2];
    let filter = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    for (module, name, n) in KERNELS.into_iter().filter(|(_, name, _)| name.contains(&filter)) {
        let [a, b] = [1, 2].map(|seed| Source::new(seed).floats(n * n, 0.0..1.0));
        let peer = pocl::Prepared::new(name, [&a, &b], n)?;
        let (mut times, mut checked) = ([Vec::new(), Vec::new()], 0);
        // The first of each compiles, and the median leaves it out.
        for _ in 0..=RUNS {
            let gpu = Gpu::open(Backend::Emulator)?;
            gpu.set_checking(Checking::Sampled);
            let buffers = [gpu.alloc::<f32>(n * n)?, gpu.upload(&a)?, gpu.upload(&b)?];
            let ([out, first, second], side) = (buffers.each_ref().map(|it| it.ptr().address()), n as i32);
            let arguments = [bytes_of(&out), bytes_of(&first), bytes_of(&second), bytes_of(&side)];
            // SAFETY: each buffer is n by n, and n is a multiple of the block's side.
            times[0]
                .push(seconds(|| unsafe { gpu.launch(module, name, Launch::new([n / 16; 2], [16; 2]), &arguments) })?);
            times[1].push(seconds(|| peer.run())?);
            checked = gpu.take_coverage().unwrap_or_default().checked_blocks;
            let agree = buffers[0]
                .download()?
                .iter()
                .zip(peer.download()?)
                .all(|(ours, theirs)| (ours - theirs).abs() <= 1e-5 * theirs);
            ensure!(agree, "`{name}` gives other results than PoCL's");
        }
        let [ours, theirs] = times.map(|mut times| *times[1..].select_nth_unstable_by(RUNS / 2, f64::total_cmp).1);
        println!("{name:14}{n:>6}{ours:>8.3} s{theirs:>8.3} s{:>8.2}{checked:>16}", ours / theirs);
        totals = [totals[0] + ours, totals[1] + theirs];
    }
    let [ours, theirs] = totals;
    println!("{:20}{ours:>8.3} s{theirs:>8.3} s{:>8.2}", "Together", ours / theirs);
    Ok(())
}

fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}
