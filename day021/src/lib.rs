//! Day 21: a kernel that is one barrier short, and two ways to mend it.

use gpu::{Backend, Buffer, Faults, Gpu, Launch};
use harness::{Ladder, Lesson, Output, Result, Sizes, Source, Step, Table, Work, ensure, steps, units};

use self::kernels::{RING_SIZE, ROUNDS};

gpu::kernels!("races");

/// Wrong on purpose, and so no step.
pub fn racy(gpu: &Gpu, input: &Buffer<u32>, output: &mut Buffer<u32>) -> Result<()> {
    // SAFETY: both buffers hold one ring per block. The race spoils values, never addresses.
    unsafe { kernels::racy(gpu, block_per_ring(input, output)?, input, output) }
}

pub fn two_barriers(gpu: &Gpu, input: &Buffer<u32>, output: &mut Buffer<u32>) -> Result<()> {
    // SAFETY: both buffers hold one ring per block.
    unsafe { kernels::two_barriers(gpu, block_per_ring(input, output)?, input, output) }
}

pub fn double_buffered(gpu: &Gpu, input: &Buffer<u32>, output: &mut Buffer<u32>) -> Result<()> {
    // SAFETY: both buffers hold one ring per block.
    unsafe { kernels::double_buffered(gpu, block_per_ring(input, output)?, input, output) }
}

fn block_per_ring(input: &Buffer<u32>, output: &Buffer<u32>) -> Result<Launch<'static>> {
    let (len, other) = (input.len(), output.len());
    ensure!(
        len == other && len.is_multiple_of(RING_SIZE),
        "both buffers must hold the same whole number of rings of {RING_SIZE}, and have {len} and {other} cells"
    );
    Ok(Launch::new(len / RING_SIZE, RING_SIZE))
}

/// What the emulator says about one ring of `racy`.
pub fn diagnose() -> Result<Option<Faults>> {
    let emulator = &Gpu::open(Backend::Emulator)?;
    let launched = racy(emulator, &emulator.zeros(RING_SIZE)?, &mut emulator.alloc(RING_SIZE)?);
    launched.err().map(|error| error.downcast()).transpose()
}

/// Runs `racy` many times on a real GPU, with ever more blocks competing for each SM.
fn luck(gpu: &Gpu) -> Result<Table> {
    const RUNS: usize = 100;
    let header = ["Rings", "Wrong runs", "Wrong rings", "Share of rings"];
    let mut table = Table::new(format!("{RUNS} runs of the racy kernel"), header);
    let resident = gpu.info().resident_blocks(RING_SIZE);
    let mut sizes = vec![1, gpu.info().sm_count, resident / 4, resident / 2, resident, 4 * resident];
    sizes.dedup();
    for rings in sizes {
        let cells = Rings::generate(rings, &mut Source::new(21))?;
        let (expected, mut problem) = (Rings::reference(&cells), Rings::upload(gpu, &cells)?);
        let (mut wrong_runs, mut wrong_rings) = (0, 0);
        for _ in 0..RUNS {
            problem.run(gpu, racy)?;
            let actual = problem.output.download()?;
            let wrong = actual.chunks(RING_SIZE).zip(expected.chunks(RING_SIZE)).filter(|(a, b)| a != b).count();
            wrong_runs += usize::from(wrong > 0);
            wrong_rings += wrong;
        }
        let counts = [rings, wrong_runs, wrong_rings].map(|count| units::grouped(count as u64));
        table.row(counts.into_iter().chain([format!("{:.3}%", 100.0 * wrong_rings as f64 / (RUNS * rings) as f64)]));
    }
    Ok(table)
}

/// Its size is a number of rings.
pub struct Rings {
    input: Buffer<u32>,
    output: Buffer<u32>,
}

impl Ladder for Rings {
    type Size = usize;
    type Launcher = fn(&Gpu, &Buffer<u32>, &mut Buffer<u32>) -> Result<()>;
    type Input = Vec<u32>;
    type Expected = Vec<u32>;

    const STEPS: &[Step<Self::Launcher>] = steps![two_barriers, double_buffered];
    const SIZES: Sizes<usize> =
        Sizes { emulator: 64, nano: 1 << 13, card: 1 << 17, sweep: &[4, 256, 10_007], trials: &[0, 1, 2, 13] };

    fn work(rings: usize) -> Work {
        Work::moving::<[u32; RING_SIZE]>(2 * rings)
    }

    fn largest_buffer(rings: usize) -> usize {
        rings.saturating_mul(RING_SIZE)
    }

    fn generate(rings: usize, source: &mut Source) -> Result<Vec<u32>> {
        Ok(source.words(rings * RING_SIZE))
    }

    fn reference(input: &Vec<u32>) -> Vec<u32> {
        let mut cells = input.clone();
        for ring in cells.as_chunks_mut::<RING_SIZE>().0 {
            for _ in 0..ROUNDS {
                let mut neighbours = *ring;
                neighbours.rotate_left(1);
                ring.iter_mut().zip(neighbours).for_each(|(cell, next)| *cell = cell.wrapping_add(next));
            }
        }
        cells
    }

    fn upload(gpu: &Gpu, input: &Vec<u32>) -> Result<Self> {
        Ok(Rings { input: gpu.upload(input)?, output: gpu.alloc(input.len())? })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, &self.input, &mut self.output)
    }

    fn verify(&self, expected: &Vec<u32>) -> Result<()> {
        Output::matrix("out", RING_SIZE).expect_equal(&self.output.download()?, expected)
    }

    fn demonstrate(lesson: &mut Lesson) -> Result<()> {
        let gpu = lesson.gpu();
        if gpu.is_emulated() {
            let report = diagnose()?.map_or("No fault: the race is mended.".to_owned(), |faults| faults.to_string());
            lesson.listing("The racy kernel", report);
        } else {
            lesson.table(luck(&gpu)?);
        }
        Ok(())
    }
}
