//! Day 50: causal attention, with heads of 64 floats, that never stores its scores.

mod heads;
mod memory;
mod parts;
mod reference;
mod stored;

use gpu::{DeviceMut, Gpu, Launch};
use harness::{Ladder, Lesson, Result, Sizes, Source, Step, Work, Yardstick, steps};

use self::kernels::{BLOCK_QUERIES, BLOCK_SIZE, HEAD_SIZE, ROW_VECTORS};
pub use self::{
    heads::{Attention, Inputs},
    parts::Split,
    reference::Expected,
    stored::masked_softmax,
};

gpu::kernels!("attention");

pub fn query_per_thread(gpu: &Gpu, attention: &mut Attention) -> Result<()> {
    let (shape @ [heads, length], [q, k, v], out) = attention.buffers();
    // SAFETY: all four hold heads × length rows, and each block keeps to the rows of one head.
    unsafe { kernels::query_per_thread(gpu, cover(shape, 1), q, k, v, out, heads, length) }
}

pub fn shared_tiles(gpu: &Gpu, attention: &mut Attention) -> Result<()> {
    let (shape @ [heads, length], [q, k, v], out) = attention.buffers();
    // SAFETY: as above.
    unsafe { kernels::shared_tiles(gpu, cover(shape, 1), q, k, v, out, heads, length) }
}

pub fn register_tiles(gpu: &Gpu, attention: &mut Attention) -> Result<()> {
    let (shape @ [heads, length], [q, k, v], out) = attention.buffers();
    // SAFETY: as above. One part has all the keys, so its answer is the result.
    unsafe { kernels::register_tiles(gpu, cover(shape, 1), q, k, v, out, DeviceMut::null(), heads, length, length) }
}

/// The one to reuse: it suits any number of heads.
pub fn split_keys(gpu: &Gpu, attention: &mut Attention) -> Result<()> {
    let (shape @ [heads, length], [q, k, v], out) = attention.buffers();
    let Some(parts) = &mut attention.parts else { return register_tiles(gpu, attention) };
    let (Split { count, keys }, answers, normalizers) = parts.buffers();
    let rows = heads * length;
    let thread_per_vector = Launch::new((rows * ROW_VECTORS).div_ceil(BLOCK_SIZE), BLOCK_SIZE);
    // SAFETY: as above, and the scratch holds as many rows again for each part.
    unsafe {
        kernels::register_tiles(gpu, cover(shape, count), q, k, v, answers, normalizers, heads, length, keys)?;
        kernels::merge_parts(gpu, thread_per_vector, answers, normalizers, out, rows, length, keys)
    }
}

/// A block for each `QueryBlock` and each part of the keys.
fn cover([heads, length]: [usize; 2], parts: usize) -> Launch<'static> {
    Launch::new([heads * length.div_ceil(BLOCK_QUERIES), parts], BLOCK_QUERIES)
}

impl Ladder for Attention {
    /// `[heads, length]`. The sequences of a batch are just more heads.
    type Size = [usize; 2];
    type Launcher = fn(&Gpu, &mut Attention) -> Result<()>;
    type Input = Inputs;
    type Expected = Expected;

    const STEPS: &[Step<Self::Launcher>] = steps![query_per_thread, shared_tiles, register_tiles, split_keys];
    const SIZES: Sizes<[usize; 2]> = Sizes {
        emulator: [1, 128],
        nano: [12, 512],
        card: [8 * 12, 1024],
        sweep: &[[96, 1031], [24, 4096], [1, 16_384], [12, 1024], [1, 1024], [12, 197], [768, 128], [4096, 16]],
        trials: &[[0, 5], [5, 0], [1, 1], [3, 7], [2, 17], [1, 31], [1, 33], [1, 63], [1, 64], [2, 65], [1, 131]],
    };

    /// Only the pairs that the mask leaves are counted. Each costs a head's worth of multiply-adds, twice.
    fn work([heads, length]: [usize; 2]) -> Work {
        let pairs = (heads * length) as f64 * (length + 1) as f64 / 2.0;
        Work::moving::<f32>(4 * heads * length * HEAD_SIZE).with_flops(pairs * (4 * HEAD_SIZE) as f64)
    }

    /// Many short heads take a fraction of the time that a few long ones do.
    fn long_trial() -> Option<[usize; 2]> {
        Some([32, 33])
    }

    fn largest_buffer(shape: [usize; 2]) -> usize {
        heads::floats(shape)
    }

    fn generate(shape: [usize; 2], source: &mut Source) -> Result<Inputs> {
        Ok(Inputs::random(shape, source))
    }

    fn reference(inputs: &Inputs) -> Expected {
        Expected::of(inputs)
    }

    fn reference_is_complete(shape: [usize; 2]) -> bool {
        Expected::is_complete(shape)
    }

    fn upload(gpu: &Gpu, inputs: &Inputs) -> Result<Attention> {
        Attention::new(gpu, inputs, Split::filling(gpu.info().sm_count, inputs.shape))
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, self)
    }

    fn verify(&self, expected: &Expected) -> Result<()> {
        expected.check(&self.download()?)
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        vec![Yardstick::Library("cuBLAS + softmax", stored::prepare), Yardstick::Peak]
    }

    fn demonstrate(lesson: &mut Lesson) -> Result<()> {
        lesson.table(memory::against_length(lesson.gpu().info().sm_count));
        Ok(())
    }
}
