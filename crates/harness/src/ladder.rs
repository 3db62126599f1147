//! What a day tells the harness about itself.

use anyhow::Result;
use gpu::Gpu;
use report::Work;

use crate::{Lesson, Shape, Source};

/// One problem, and the steps that solve it, from the obvious to the fast. The day's program, tests, benchmark and
/// recorded results all come from this.
///
/// The implementing type holds the problem's device buffers, scratch memory included.
pub trait Ladder: Sized + 'static {
    type Size: Shape;
    /// The signature that the steps share.
    type Launcher: Copy + Send + Sync + 'static;
    /// The problem, on the host.
    type Input;
    /// The right answer.
    type Expected;

    /// Written with [`steps!`](crate::steps).
    const STEPS: &'static [Step<Self::Launcher>];
    const SIZES: Sizes<Self::Size>;
    /// The kinds of input, where speed or correctness depends on the data. The first is the default.
    const DATA: &'static [&'static str] = &["uniform"];

    fn work(size: Self::Size) -> Work;
    fn generate(size: Self::Size, source: &mut Source) -> Result<Self::Input>;
    /// Computes on the CPU, in `f64` or exactly.
    fn reference(input: &Self::Input) -> Self::Expected;
    /// Called afresh for each step, so that none inherits another's output.
    fn upload(gpu: &Gpu, input: &Self::Input) -> Result<Self>;
    /// This is what is timed, over and over on the same buffers.
    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()>;
    /// Downloads the result and compares it.
    fn verify(&self, expected: &Self::Expected) -> Result<()>;

    fn yardsticks() -> Vec<Yardstick<Self>> {
        vec![Yardstick::Copy]
    }

    /// Shows what the day has to say besides its steps' table. It follows a run that chose no size and no step.
    fn demonstrate(_lesson: &mut Lesson) -> Result<()> {
        Ok(())
    }

    /// The elements in the largest buffer. The default suits a size whose axes are those of its data.
    fn largest_buffer(size: Self::Size) -> usize {
        size.extents().iter().fold(1, |product, &extent| product.saturating_mul(extent))
    }

    /// A size at which an index outgrows 16 bits, for practice to try a learner's kernels on. The default doubles the
    /// first axis of the largest trial until a buffer has more than 65,536 elements.
    fn long_trial() -> Option<Self::Size> {
        let filled = Self::SIZES.trials.iter().filter(|size| !size.extents().contains(&0));
        let extents = filled.max_by_key(|&&size| Self::largest_buffer(size))?.extents();
        let doubled = |times: u32| Self::Size::from_fn(|axis| extents[axis] << if axis == 0 { times } else { 0 });
        (0..=17).map(doubled).find(|&size| Self::largest_buffer(size) > 1 << 16)
    }

    /// False where the reference computes only a sample, and so its time means nothing.
    fn reference_is_complete(_size: Self::Size) -> bool {
        true
    }
}

#[derive(Clone, Copy)]
pub struct Step<Launcher> {
    pub name: &'static str,
    pub launcher: Launcher,
}

/// Lists launchers as steps, each under its function's name.
#[macro_export]
macro_rules! steps {
    ($($launcher:ident),+ $(,)?) => {
        &[$($crate::Step { name: stringify!($launcher), launcher: $launcher }),+]
    };
}

pub struct Sizes<S: 'static> {
    /// The default with no GPU: small enough to take about a second.
    pub emulator: S,
    /// The default on a Jetson or a small card: well inside a Nano's memory and its watchdog.
    pub nano: S,
    /// The default on a large card: well past its L2 cache.
    pub card: S,
    /// Small, odd and large sizes that `--sweep` adds, to show any cliff.
    pub sweep: &'static [S],
    /// What the tests run: 0, 1, one either side of a warp, a block and a tile, and a prime.
    pub trials: &'static [S],
}

impl<S: Shape> Sizes<S> {
    pub fn default_for(&self, gpu: &Gpu) -> S {
        match gpu.info() {
            _ if gpu.is_emulated() => self.emulator,
            info if info.is_integrated || info.memory_bytes < 7 << 30 => self.nano,
            _ => self.card,
        }
    }
}

/// A library's call on a ladder's buffers.
pub type LibraryCall<L> = Box<dyn FnMut(&Gpu, &mut L) -> Result<()>>;

/// What the steps are timed beside, on a real GPU.
pub enum Yardstick<L> {
    /// A device-to-device copy of as many bytes as the job must move.
    Copy,
    /// The job's operations at the chip's measured multiply-add rate.
    Peak,
    /// A library doing the same job, checked like a step. The function makes its handle and scratch memory outside the
    /// clock, or fails with [`yardsticks::Unavailable`].
    Library(&'static str, fn(&Gpu, &L) -> Result<LibraryCall<L>>),
}

impl<L> Yardstick<L> {
    pub fn name(&self) -> &'static str {
        match self {
            Yardstick::Copy => "copy",
            Yardstick::Peak => "peak",
            Yardstick::Library(name, _) => name,
        }
    }
}
