//! A step that cannot run gets no verdict. With `AS_A_DAY` set, this program is a day whose steps cannot.

use std::{
    env,
    process::{Command, ExitCode},
};

use gpu::{Buffer, Gpu, Launch};
use harness::{Ladder, Result, Sizes, Source, Step, Work, ensure, expect_equal, steps};
use testkit::on_emulator;

gpu::kernels!("two_passes");

const AS_A_DAY: &str = "AS_A_DAY";

struct Count {
    ones: Buffer<u32>,
    total: Buffer<u32>,
}

fn count(gpu: &Gpu, count: &mut Count, launch: Launch) -> Result<()> {
    let n = count.ones.len();
    // SAFETY: only the first thread has a chunk, which is the whole input.
    unsafe { kernels::sum_chunks(gpu, launch, &count.ones, &mut count.total, n, n) }
}

fn needs_memory(gpu: &Gpu, _: &mut Count) -> Result<()> {
    gpu.alloc::<u8>(gpu.info().memory_bytes + 1).map(drop)
}

fn needs_threads(gpu: &Gpu, problem: &mut Count) -> Result<()> {
    count(gpu, problem, Launch::new(i32::MAX as usize, 1024))
}

fn needs_a_gpu(gpu: &Gpu, _: &mut Count) -> Result<()> {
    ensure!(!gpu.is_emulated(), "the emulator does not support this");
    Ok(())
}

fn needs_work(gpu: &Gpu, problem: &mut Count) -> Result<()> {
    gpu.limit_work_per_block(1000);
    count(gpu, problem, Launch::new(1, 1))
}

impl Ladder for Count {
    type Size = usize;
    type Launcher = fn(&Gpu, &mut Count) -> Result<()>;
    type Input = usize;
    type Expected = u32;

    const STEPS: &[Step<Self::Launcher>] = steps![needs_memory, needs_threads, needs_a_gpu, needs_work];
    const SIZES: Sizes<usize> = Sizes { emulator: 100_000, nano: 1, card: 1, sweep: &[], trials: &[] };

    fn work(n: usize) -> Work {
        Work::moving::<u32>(n)
    }

    fn generate(n: usize, _: &mut Source) -> Result<usize> {
        Ok(n)
    }

    fn reference(&n: &usize) -> u32 {
        n as u32
    }

    fn upload(gpu: &Gpu, &n: &usize) -> Result<Count> {
        Ok(Count { ones: gpu.upload(&vec![1; n])?, total: gpu.alloc(1)? })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, self)
    }

    fn verify(&self, &expected: &u32) -> Result<()> {
        expect_equal(&self.total.download()?, &[expected])
    }
}

/// Arguments, the exit code, and what the output must mention.
const RUNS: [(&str, i32, &str); 6] = [
    ("--step needs_memory", 2, "step `needs_memory` could not run at size 100,000: could not allocate"),
    ("--step needs_memory --format json", 2, "could not run"),
    ("--step needs_threads", 2, "could not run"),
    ("--step needs_a_gpu", 2, "does not support"),
    ("--step needs_work --size 200000", 2, "more work than the emulator allows"),
    // At the day's own size, a block that never ends is the kernel's fault.
    ("--step needs_work", 1, "WRONG"),
];

fn main() -> ExitCode {
    if env::var_os(AS_A_DAY).is_some() {
        return harness::run::<Count>();
    }
    testkit::run(RUNS.map(|(arguments, code, mention)| {
        on_emulator(arguments.replace("--", "").replace(' ', "_"), move |_| {
            let mut day = Command::new(env::current_exe()?);
            let output = day.env(AS_A_DAY, "1").arg("--backend=emulator").args(arguments.split(' ')).output()?;
            ensure!(code == 1 || output.stdout.is_empty(), "it gave a report: {}", output.stdout.escape_ascii());
            let text = String::from_utf8([output.stdout, output.stderr].concat())?;
            ensure!(output.status.code() == Some(code) && text.contains(mention), "{}:\n{text}", output.status);
            Ok(())
        })
    }))
}
