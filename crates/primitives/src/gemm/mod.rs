//! The matrix product at any shape. A shape is `[m, n, k]`: a is m × k, b is k × n, and c is m × n.

mod costs;
mod plan;
mod tiles;

use anyhow::{Result, ensure};
use gpu::{DevicePtr, Gpu, Launch, Matrix, MatrixMut, Scratch, Slice};

use self::kernels::{ADDING_THREADS, Job, MANY_EACH, NARROW_EACH, NARROW_THREADS};
pub use self::{
    costs::ADDING,
    plan::{Costs, Limits, Plan, Tile, adding_launch, count_tiles, cut_sums},
    tiles::{Kernel, TILES},
};

gpu::kernels!("matmul");

/// What is done to each sum before it is stored.
#[derive(Clone, Copy, Default)]
pub struct Epilogue<'a> {
    /// Is added to every row.
    pub bias: Option<&'a Slice<f32>>,
    /// GPT-2's GELU, after the bias.
    pub gelu: bool,
}

/// `c = a * b`, in true fp32.
pub fn matmul(gpu: &Gpu, a: Matrix<f32>, b: Matrix<f32>, c: MatrixMut<f32>, scratch: &mut Scratch) -> Result<()> {
    linear(gpu, a, b, Epilogue::default(), c, scratch)
}

/// `c = a * b`, with a bias and GELU if the epilogue has them.
pub fn linear(
    gpu: &Gpu,
    a: Matrix<f32>,
    b: Matrix<f32>,
    epilogue: Epilogue,
    c: MatrixMut<f32>,
    scratch: &mut Scratch,
) -> Result<()> {
    let (shape @ [m, n, _], limits) = (shape_of(a, b, c.view())?, Limits::of(gpu));
    if !is_narrow(shape, limits) {
        return Plan::choose(&TILES, shape, limits, |_| true).run(gpu, a, b, epilogue, c, scratch);
    }
    let (job, bias) = job_of(a, b, epilogue, c.view())?;
    let launch = Launch::new(m.div_ceil(NARROW_THREADS / n * NARROW_EACH), NARROW_THREADS);
    // SAFETY: the job has the views' extents and pitches, a row fits in a block, and the kernel guards the rows.
    unsafe { kernels::narrow(gpu, launch, a, b, bias, c, job) }
}

/// Very many short rows, each of a few terms. These need no plan, since they have a kernel of their own.
pub fn is_narrow([m, n, k]: [usize; 3], limits: Limits) -> bool {
    m >= 128 * limits.sms && (2..=48).contains(&n) && k <= 16
}

/// The whole product, with no tile yet, and its bias.
fn job_of(a: Matrix<f32>, b: Matrix<f32>, epilogue: Epilogue, c: Matrix<f32>) -> Result<(Job, DevicePtr<f32>)> {
    let [m, n, k] = shape_of(a, b, c)?;
    let (bias, biases) = epilogue.bias.map_or((DevicePtr::null(), n), |bias| (bias.ptr(), bias.len()));
    ensure!(biases == n, "the bias must hold a float for each of {n} columns, and holds {biases}");
    // A buffer holds at most 2^30 floats, so every extent and pitch that a kernel uses fits an int.
    let job = Job {
        m: m as i32,
        n: n as i32,
        k: k as i32,
        a_pitch: a.pitch() as i32,
        b_pitch: b.pitch() as i32,
        out_pitch: c.pitch() as i32,
        tile_rows: 0,
        tile_cols: 0,
        slice_terms: 0,
        biases: epilogue.bias.map_or(0, |_| n as i32),
        with_gelu: epilogue.gelu.into(),
    };
    Ok((job, bias))
}

/// `[m, n, k]`, if the three matrices agree on it.
pub fn shape_of(a: Matrix<f32>, b: Matrix<f32>, c: Matrix<f32>) -> Result<[usize; 3]> {
    let ([m, k], [terms, n], [rows, cols]) = (a.shape(), b.shape(), c.shape());
    ensure!(k == terms, "`a` is {m} × {k}, so `b` must have {k} rows, and it is {terms} × {n}");
    ensure!([rows, cols] == [m, n], "`c` must be {m} × {n} to hold the product, and it is {rows} × {cols}");
    Ok([m, n, k])
}

impl Plan<Kernel> {
    /// As [`linear`], by this plan. It is right at any shape, however slow.
    pub fn run(
        &self,
        gpu: &Gpu,
        a: Matrix<f32>,
        b: Matrix<f32>,
        epilogue: Epilogue,
        c: MatrixMut<f32>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let shape @ [m, n, k] = shape_of(a, b, c.view())?;
        let (whole, bias) = job_of(a, b, epilogue, c.view())?;
        ensure!(TILES.iter().any(|tile| std::ptr::eq(tile, self.tile)), "the plan's tile is not one of `TILES`");
        if m * n == 0 {
            return Ok(());
        }
        let (launch, (slices, slice_terms)) = (self.launch(shape)?, self.cut(k));
        let [tile_rows, tile_cols, _] = self.tile.shape.map(|extent| extent as i32);
        let last = Job { tile_rows, tile_cols, slice_terms: slice_terms as i32, ..whole };
        let is_aligned = |matrix: Matrix<f32>| n.is_multiple_of(4) && matrix.is_aligned(size_of::<[f32; 4]>());
        let multiply = |mut out: MatrixMut<f32>, job| {
            let kernel = self.tile.kernels[usize::from(!(is_aligned(b) && is_aligned(out.view())))];
            // SAFETY: the job has the views' extents and pitches, `out` has m rows for each slice, and the kernel guards
            // all three axes. It is the tile's own, and moves float4s only where they are aligned.
            unsafe { kernel(gpu, launch, a.ptr(), b.ptr(), bias, out.ptr_mut(), job) }
        };
        if slices == 1 {
            return multiply(c, last);
        }

        let [sums] = scratch.take([slices * m * n])?;
        multiply(sums.matrix_mut([slices * m, n])?, Job { out_pitch: last.n, with_gelu: 0, ..last })?;
        add_up(gpu, sums, c, last, slices)
    }
}

/// `sums` holds the slices of a product of your own, end to end, each as long as `c`. They are added in a fixed order.
pub fn add_slices(gpu: &Gpu, sums: &Slice<f32>, c: &mut Slice<f32>) -> Result<()> {
    let (len, n) = (sums.len(), c.len());
    ensure!(n > 0 && len.is_multiple_of(n), "`sums` must hold whole slices of {n} floats, and holds {len}");
    let job = Job { m: 1, n: n as i32, out_pitch: n as i32, ..bytemuck::Zeroable::zeroed() };
    add_up(gpu, sums, c.matrix_mut([1, n])?, job, len / n)
}

/// Its launch overlaps the end of the product's, which saves a microsecond or more.
fn add_up(gpu: &Gpu, sums: &Slice<f32>, mut c: MatrixMut<f32>, job: Job, slices: usize) -> Result<()> {
    let [m, n] = c.shape();
    let launch = |each| adding_launch(m * n, slices, ADDING_THREADS, each).overlapping();
    // SAFETY: `sums` holds m × n floats for each slice, and the kernels write only those elements of c.
    unsafe {
        if launch(1).grid.x <= MANY_EACH * gpu.info().sm_count {
            kernels::add_one_each(gpu, launch(1), sums.ptr(), c.ptr_mut(), job, slices)
        } else {
            kernels::add_many_each(gpu, launch(MANY_EACH), sums.ptr(), c.ptr_mut(), job, slices)
        }
    }
}
