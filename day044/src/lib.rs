//! Day 44: `c = a * b`, with the loads hidden behind the arithmetic.

use day010::{Gemm, Launcher, Product, Steps, TRIAL_SHAPES};
use gpu::{Gpu, Launch};
use harness::{Result, Sizes, Step, steps};

use self::kernels::{TILE_COLS, TILE_ROWS, TILE_THREADS, VECTOR_WIDTH};

gpu::kernels!("warp_tiles");

/// The one to reuse.
pub fn pipelined(gpu: &Gpu, product: &mut Product) -> Result<()> {
    let ([m, n, k], a, b, c) = product.parts();
    let kernel = if is_aligned(n) { kernels::pipelined } else { kernels::pipelined_unaligned };
    // SAFETY: a product's matrices have these extents, the kernels guard all three axes, and n suits this one.
    unsafe { kernel(gpu, cover([m, n]), a, b, c, m, n, k) }
}

/// Whether every row of b and of c starts where a `float4` may.
pub fn is_aligned(n: usize) -> bool {
    n.is_multiple_of(VECTOR_WIDTH)
}

/// A block for each `LargeTile` of an m × n matrix.
pub fn cover([m, n]: [usize; 2]) -> Launch<'static> {
    Launch::new(m.div_ceil(TILE_ROWS) * n.div_ceil(TILE_COLS), TILE_THREADS)
}

pub struct WarpTiles;

impl Steps for WarpTiles {
    const STEPS: &[Step<Launcher>] = steps![pipelined];
    const SIZES: Sizes<[usize; 3]> = Sizes {
        emulator: [128; 3],
        nano: [1024; 3],
        card: [4096; 3],
        sweep: &[[1024; 3], [2039, 2053, 2063], [8192, 1024, 64]],
        trials: TRIAL_SHAPES,
    };
}

pub type Sgemm = Gemm<WarpTiles>;
