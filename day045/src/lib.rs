//! Day 45: `c = a * b`, at a good speed whatever the shape.

mod plan;
mod survey;
mod tiles;

use day010::{Gemm, Launcher, Product, Steps};
use day044::{WarpTiles, pipelined};
use gpu::Gpu;
use harness::{Lesson, Result, Sizes, Step, steps};

pub use self::{
    plan::{Limits, Plan},
    tiles::{TILES, Tile},
};

gpu::kernels!("any_shape");

pub fn chosen_tile(gpu: &Gpu, product: &mut Product) -> Result<()> {
    Plan::choose(product.parts().0, Limits::of(gpu), |plan| plan.slices == 1).run(gpu, product)
}

/// The one to reuse.
pub fn split_k(gpu: &Gpu, product: &mut Product) -> Result<()> {
    Plan::choose(product.parts().0, Limits::of(gpu), |_| true).run(gpu, product)
}

/// The day is judged on the first eight. The others look for cliffs.
pub const SHAPES: &[[usize; 3]] = &[
    [256; 3],
    [1024; 3],
    [4093; 3],
    [8192; 3],
    [8192, 8192, 128],
    [128, 128, 65_536],
    [4096, 64, 4096],
    [1000, 3000, 777],
    [512; 3],
    [1536; 3],
    [3000; 3],
    [1021, 1031, 1033],
    [1, 4096, 4096],
    [4096, 1, 4096],
    [4096, 4096, 1],
    [7, 4096, 4096],
    [4096, 33, 4096],
    [4093, 4093, 7],
    [1, 1, 1_000_000],
    [1, 16, 1_000_000],
    [1, 1_000_000, 3],
];

pub struct AnyShape;

impl Steps for AnyShape {
    const STEPS: &[Step<Launcher>] = steps![pipelined, chosen_tile, split_k];
    const SIZES: Sizes<[usize; 3]> = Sizes {
        emulator: [12, 250, 200],
        sweep: SHAPES,
        trials: &[[0, 4, 5], [3, 0, 5], [3, 4, 0], [1, 1, 1], [7, 31, 33], [65, 4, 31], [33, 1, 67], [67, 60, 17]],
        ..WarpTiles::SIZES
    };

    fn demonstrate(lesson: &mut Lesson) -> Result<()> {
        let gpu = lesson.gpu();
        lesson.table(if gpu.is_emulated() { survey::choices() } else { survey::timings(&gpu)? });
        Ok(())
    }
}

pub type Sgemm = Gemm<AnyShape>;
