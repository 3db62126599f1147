//! Day 46: `c[i] = a[i] * b[i]`, for a batch of small square matrices that lie end to end.

mod batch;
mod sides;

use gpu::{Buffer, Gpu, Launch, Slice};
use harness::{Ladder, Lesson, Peer, Result, Sizes, Source, Step, Work, Yardstick, ensure, steps};
use yardsticks::Cublas;

pub use self::batch::{Answers, Batch};
use self::{
    batch::matrix_len,
    kernels::{BLOCK_SIZE, LARGEST_SIDE, PACKED_THREADS, QUAD_WIDTH},
};

gpu::kernels!("batched");

pub fn block_per_matrix(gpu: &Gpu, side: usize, a: &Slice<f32>, b: &Slice<f32>, c: &mut Slice<f32>) -> Result<()> {
    let count = common_count(side, a, b, c)?;
    // SAFETY: there is a matrix for each block, and an element of it for each thread.
    unsafe { kernels::block_per_matrix(gpu, Launch::new(count, [side, side]), a, b, c, side) }
}

pub fn thread_per_element(gpu: &Gpu, side: usize, a: &Slice<f32>, b: &Slice<f32>, c: &mut Slice<f32>) -> Result<()> {
    let (count, launch) = (common_count(side, a, b, c)?, Launch::new(c.len().div_ceil(BLOCK_SIZE), BLOCK_SIZE));
    // SAFETY: each slice holds `count` matrices, and the kernel guards its index.
    unsafe { kernels::thread_per_element(gpu, launch, a, b, c, side, count) }
}

pub fn packed(gpu: &Gpu, side: usize, a: &Slice<f32>, b: &Slice<f32>, c: &mut Slice<f32>) -> Result<()> {
    use kernels::*;
    let by_side = [
        packed_1, packed_2, packed_3, packed_4, packed_5, packed_6, packed_7, packed_8, packed_9, packed_10, packed_11,
        packed_12, packed_13, packed_14, packed_15, packed_16, packed_17, packed_18, packed_19, packed_20, packed_21,
        packed_22, packed_23, packed_24, packed_25, packed_26, packed_27, packed_28, packed_29, packed_30, packed_31,
        packed_32,
    ];
    let count = common_count(side, a, b, c)?;
    let is_aligned = [a, b, c].iter().all(|it| it.is_aligned(16));
    ensure!(is_aligned, "this step moves 16 bytes at a time, so its slices must start at a multiple of 4 elements");
    let (matrices, threads) = packing(side);
    let blocks = count / matrices + (count % matrices * side * side).div_ceil(threads);
    // SAFETY: each slice holds `count` matrices and is aligned. The blocks for what is left over have a guard.
    unsafe { by_side[side - 1](gpu, Launch::new(blocks, threads), a, b, c, count) }
}

fn common_count(side: usize, a: &Slice<f32>, b: &Slice<f32>, c: &Slice<f32>) -> Result<usize> {
    let (each, lens) = (matrix_len(side)?, [a.len(), b.len(), c.len()]);
    let count = c.len() / each;
    ensure!(
        lens == [count * each; 3],
        "a, b and c must hold equally many matrices of {side} × {side}, and hold {lens:?} values"
    );
    Ok(count)
}

/// The matrices and the threads of a block, as `Packing` in `batched.cuh` has them.
pub fn packing(side: usize) -> (usize, usize) {
    let across = if side <= QUAD_WIDTH { 1 } else { side.div_ceil(QUAD_WIDTH).next_multiple_of(2) };
    let down = match side {
        ..=8 => 2,
        9..=28 => 4,
        _ => 8,
    };
    let matrices = 4 * (PACKED_THREADS / (4 * down * across)).max(1);
    (matrices, matrices * down * across)
}

/// A [`Batch`] on the device, with room for its products.
pub struct Products {
    count: usize,
    side: usize,
    a: Buffer<f32>,
    b: Buffer<f32>,
    c: Buffer<f32>,
}

impl Products {
    fn multiply_with(&mut self, cublas: &Cublas) -> Result<()> {
        cublas.sgemm_batched(yardsticks::Batch::of(self.count, [self.side; 3]), &self.a, &self.b, &mut self.c)
    }
}

impl Ladder for Products {
    /// `[count, side]`
    type Size = [usize; 2];
    type Launcher = fn(&Gpu, usize, &Slice<f32>, &Slice<f32>, &mut Slice<f32>) -> Result<()>;
    type Input = Batch;
    type Expected = Answers;

    const STEPS: &[Step<Self::Launcher>] = steps![block_per_matrix, thread_per_element, packed];
    const SIZES: Sizes<[usize; 2]> = Sizes {
        emulator: [128, 16],
        nano: [4096, 16],
        card: [131_072, 16],
        sweep: &[[1 << 20, 4], [20_011, 31], [1001, 7]],
        trials: &[[0, 4], [1, 1], [1, 32], [63, 4], [64, 4], [65, 5], [17, 16], [7, 17], [9, 31]],
    };

    fn work([count, side]: [usize; 2]) -> Work {
        Work::moving::<f32>(3 * count * side * side)
    }

    fn largest_buffer([count, side]: [usize; 2]) -> usize {
        count.saturating_mul(side).saturating_mul(side)
    }

    fn generate(size: [usize; 2], source: &mut Source) -> Result<Batch> {
        Batch::random(size, source)
    }

    fn reference(batch: &Batch) -> Answers {
        Answers::of(batch)
    }

    fn reference_is_complete([count, _]: [usize; 2]) -> bool {
        Answers::are_complete(count)
    }

    fn upload(gpu: &Gpu, batch: &Batch) -> Result<Self> {
        let ([count, side], [a, b]) = batch.parts();
        Ok(Products { count, side, a: gpu.upload(a)?, b: gpu.upload(b)?, c: gpu.alloc(a.len())? })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, self.side, &self.a, &self.b, &mut self.c)
    }

    fn verify(&self, answers: &Answers) -> Result<()> {
        answers.check(&self.c.download()?)
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        let cublas = Yardstick::Library("cuBLAS", |gpu, _| {
            let cublas = Cublas::new(gpu)?;
            Ok(Box::new(move |_, products: &mut Products| products.multiply_with(&cublas)))
        });
        let pytorch = Yardstick::PyTorch(|&Products { count, side, ref a, ref b, ref c }| {
            Peer::new(include_str!("peer.py")).tensor(a, [count, side, side]).tensor(b, [count, side, side]).output(c)
        });
        vec![Yardstick::Copy, cublas, pytorch.on_shapes([16, 2]..=[1 << 21, LARGEST_SIDE])]
    }

    fn demonstrate(lesson: &mut Lesson) -> Result<()> {
        if !lesson.gpu().is_emulated() {
            lesson.table(sides::table(&lesson.gpu())?);
        }
        Ok(())
    }
}
