//! Day 74: the gravity between every pair of n bodies.

mod galaxies;
mod motion;

use gpu::{Buffer, Gpu, Launch, WARP_SIZE};
use harness::{
    Ladder, Lesson, Output, Peer, Result, Sampled, Sizes, Source, Step, Tolerance, Work, Yardstick, ensure,
    is_answered_whole, steps,
};

use self::kernels::{BLOCK_SIZE, BODIES_PER_THREAD, GROUP_SIZE, SOFTENING};
pub use self::{
    galaxies::Galaxies,
    motion::{Orbit, System},
};

gpu::kernels!("n_body");

/// A body is its x, y, z and mass. A velocity or an acceleration is x, y, z and 0.
pub type Vectors = Buffer<[f32; 4]>;
pub type Launcher = fn(&Gpu, &Vectors, &mut Vectors) -> Result<()>;

/// By custom, for each of the n² pulls, however a step finds them.
const FLOPS_PER_PULL: f64 = 20.0;
/// Slices give each SM many times the threads that it can hold at once, so that the SMs finish close together.
const THREADS_PER_SM: usize = 1 << 15;

pub fn direct(gpu: &Gpu, bodies: &Vectors, accelerations: &mut Vectors) -> Result<()> {
    let launch = Launch::new(blocks(bodies, accelerations, BLOCK_SIZE)?, BLOCK_SIZE);
    // SAFETY: both buffers have n elements, and the kernel guards its index.
    unsafe { kernels::direct(gpu, launch, bodies, accelerations, bodies.len()) }
}

pub fn fast_root(gpu: &Gpu, bodies: &Vectors, accelerations: &mut Vectors) -> Result<()> {
    let launch = Launch::new(blocks(bodies, accelerations, BLOCK_SIZE)?, BLOCK_SIZE);
    // SAFETY: both buffers have n elements, and the kernel guards its index.
    unsafe { kernels::fast_root(gpu, launch, bodies, accelerations, bodies.len()) }
}

pub fn tiled(gpu: &Gpu, bodies: &Vectors, accelerations: &mut Vectors) -> Result<()> {
    let launch = Launch::new(blocks(bodies, accelerations, BLOCK_SIZE)?, BLOCK_SIZE);
    // SAFETY: both buffers have n elements, and the kernel guards its loads and its stores.
    unsafe { kernels::tiled(gpu, launch, bodies, accelerations, bodies.len()) }
}

pub fn coarsened(gpu: &Gpu, bodies: &Vectors, accelerations: &mut Vectors) -> Result<()> {
    let launch = Launch::new(blocks(bodies, accelerations, BLOCK_SIZE * BODIES_PER_THREAD)?, BLOCK_SIZE);
    // SAFETY: both buffers have n elements, and the kernel guards its loads and its stores.
    unsafe { kernels::coarsened(gpu, launch, bodies, accelerations, bodies.len()) }
}

pub fn sliced(gpu: &Gpu, bodies: &Vectors, accelerations: &mut Vectors) -> Result<()> {
    let (n, tiles) = (bodies.len(), blocks(bodies, accelerations, BLOCK_SIZE)?);
    // Even in slices of one tile, `sliced` would then have fewer than two blocks for each SM.
    let are_few = tiles * tiles < 2 * BODIES_PER_THREAD * gpu.info().sm_count;
    let kernel = if are_few { kernels::sliced_thinly } else { kernels::sliced };
    let across = if are_few { tiles } else { tiles.div_ceil(BODIES_PER_THREAD) };
    let (launch, slice_length) = in_slices(gpu, n, across, BLOCK_SIZE);
    accelerations.fill_bytes(0)?;
    // SAFETY: both buffers have n elements, and the kernel guards its loads and its atomics.
    unsafe { kernel(gpu, launch, bodies.ptr(), accelerations.ptr_mut(), n, slice_length) }
}

pub fn both_ways(gpu: &Gpu, bodies: &Vectors, accelerations: &mut Vectors) -> Result<()> {
    let (n, across) = (bodies.len(), blocks(bodies, accelerations, GROUP_SIZE)?);
    let (launch, slice_length) = in_slices(gpu, n, across, WARP_SIZE);
    accelerations.fill_bytes(0)?;
    // SAFETY: both buffers have n elements, and the kernel guards its loads and its atomics.
    unsafe { kernels::both_ways(gpu, launch, bodies, accelerations, n, slice_length) }
}

/// A grid with a row for each slice of the n bodies, and the slices' length, which is a multiple of the block's.
fn in_slices(gpu: &Gpu, n: usize, across: usize, threads: usize) -> (Launch<'static>, usize) {
    let wanted_slices = (gpu.info().sm_count * THREADS_PER_SM).div_ceil(threads * across.max(1));
    let slice_length = n.div_ceil(wanted_slices).max(1).next_multiple_of(threads);
    (Launch::new([across, n.div_ceil(slice_length)], threads), slice_length)
}

fn blocks(bodies: &Vectors, accelerations: &Vectors, bodies_per_block: usize) -> Result<usize> {
    let (n, room) = (bodies.len(), accelerations.len());
    ensure!(n == room, "each body has one acceleration, and there are {n} bodies and {room} accelerations");
    Ok(n.div_ceil(bodies_per_block))
}

/// The offset from one body to another, and their softened distance.
fn separation(from: [f32; 4], to: [f32; 4]) -> ([f64; 3], f64) {
    let offset = [0, 1, 2].map(|axis| f64::from(to[axis]) - f64::from(from[axis]));
    (offset, offset.iter().fold(f64::from(SOFTENING).powi(2), |sum, part| sum + part * part).sqrt())
}

/// Its size is the number of bodies.
pub struct Gravity {
    bodies: Vectors,
    accelerations: Vectors,
}

impl Ladder for Gravity {
    type Size = usize;
    type Launcher = Launcher;
    type Input = Vec<[f32; 4]>;
    /// A body's acceleration, and the sum of the sizes of the pulls on it.
    type Expected = Sampled<([f64; 3], f64)>;

    const STEPS: &[Step<Launcher>] = steps![direct, fast_root, tiled, coarsened, sliced, both_ways];
    /// `both_ways` is faster, but it is credited with twice the pulls that it works out.
    const HEADLINE: Option<&str> = Some("sliced");
    const SIZES: Sizes<usize> = Sizes {
        emulator: 512,
        nano: 1 << 13,
        card: 1 << 16,
        sweep: &[1024, 10_007, 100_003],
        trials: &[0, 1, 33, 127, 257],
    };

    fn work(n: usize) -> Work {
        Work::moving::<[f32; 4]>(2 * n).with_flops(FLOPS_PER_PULL * n as f64 * n as f64)
    }

    /// The usual one would have billions of pairs.
    fn long_trial() -> Option<usize> {
        Some(1031)
    }

    /// A cube of bodies whose masses add up to about 1.
    fn generate(n: usize, source: &mut Source) -> Result<Self::Input> {
        let mut body = || {
            let [x, y, z] = [(); 3].map(|()| source.float(-1.0..1.0));
            [x, y, z, source.float(0.5..1.5) / n as f32]
        };
        Ok((0..n).map(|_| body()).collect())
    }

    fn reference(bodies: &Self::Input) -> Self::Expected {
        Sampled::of(bodies.len(), 10 * bodies.len(), |i| {
            bodies.iter().fold(([0.0; 3], 0.0), |(sum, sizes), &other| {
                let (offset, distance) = separation(bodies[i], other);
                let size = f64::from(other[3]) / (distance * distance);
                ([0, 1, 2].map(|axis| sum[axis] + size * offset[axis] / distance), sizes + size)
            })
        })
    }

    fn reference_is_complete(n: usize) -> bool {
        is_answered_whole(n, 10 * n)
    }

    fn upload(gpu: &Gpu, bodies: &Self::Input) -> Result<Self> {
        Ok(Gravity { bodies: gpu.upload(bodies)?, accelerations: gpu.alloc(bodies.len())? })
    }

    fn run(&mut self, gpu: &Gpu, step: Launcher) -> Result<()> {
        step(gpu, &self.bodies, &mut self.accelerations)
    }

    fn verify(&self, expected: &Self::Expected) -> Result<()> {
        let accelerations = self.accelerations.download()?;
        let roundings = 16.0 + 2.0 * (accelerations.len() as f64).sqrt();
        expected.check_rows(accelerations.as_flattened(), 4, |actual, (answer, sizes)| {
            let why = "16 roundings in a pull, and a sum whose roundings grow as the root of n";
            let tolerance = Tolerance::absolute(roundings * Tolerance::F32_ROUNDING * sizes, why);
            Output::row("accelerations").expect_close(&actual[..3], answer, tolerance)
        })?;
        Output::matrix("accelerations", 4).expect_no_nan(accelerations.as_flattened())
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        let peer = |it: &Self| {
            Peer::new(include_str!("peer.py")).vector(&it.bodies).value(f64::from(SOFTENING)).output(&it.accelerations)
        };
        vec![Yardstick::Peak.noting("at 20 operations a pull"), Yardstick::PyTorch(peer).on_shapes(256..=1 << 15)]
    }

    fn demonstrate(lesson: &mut Lesson) -> Result<()> {
        lesson.table(motion::energy_drift(&lesson.gpu())?);
        Ok(())
    }
}
