//! Matrix products with one operand transposed. As in BLAS, `n` marks a plain operand and `t` a transposed one.

use anyhow::{Context, Result, ensure};
use gpu::{DeviceMut, DevicePtr, Gpu, Launch, Matrix, MatrixMut, Scratch, Slice};
use primitives::gemm::{Limits, Plan, TILES, adding_launch};

use self::kernels::*;

gpu::kernels!("products");

const LARGE: [usize; 3] = [LARGE_ROWS, LARGE_COLS, LARGE_DEPTH];
const WIDE: [usize; 3] = [WIDE_ROWS, WIDE_COLS, WIDE_DEPTH];
const SQUARE: [usize; 3] = [SQUARE_ROWS, SQUARE_COLS, SQUARE_DEPTH];
const SMALL: [usize; 3] = [SMALL_ROWS, SMALL_COLS, SMALL_DEPTH];
const FLAT: [usize; 3] = [FLAT_ROWS, FLAT_COLS, FLAT_DEPTH];

/// What becomes of the values that an output holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Update {
    Replace,
    /// For a parameter that is used twice, or a batch that comes in parts.
    Add,
}

/// `c = a * bᵀ` in true fp32, where `a` is m × k and `b` is n × k.
pub fn matmul_nt(
    gpu: &Gpu,
    a: Matrix<f32>,
    b: Matrix<f32>,
    c: MatrixMut<f32>,
    update: Update,
    scratch: &mut Scratch,
) -> Result<()> {
    let ([m, k], [n, terms]) = (a.shape(), b.shape());
    ensure!(k == terms, "`a` is {m} × {k}, so `b` must have {k} columns, and it is {n} × {terms}");
    Product { layout: Layout::Nt, shape: [m, n, k], a, b }.run(gpu, c, None, update, scratch)
}

/// `c = aᵀ * b` in true fp32, where `a` is k × m and `b` is k × n.
pub fn matmul_tn(
    gpu: &Gpu,
    a: Matrix<f32>,
    b: Matrix<f32>,
    c: MatrixMut<f32>,
    update: Update,
    scratch: &mut Scratch,
) -> Result<()> {
    matmul_tn_with_column_sums(gpu, a, b, c, None, update, scratch)
}

/// `column_sums` holds a float for each column of `b`.
pub(crate) fn matmul_tn_with_column_sums(
    gpu: &Gpu,
    a: Matrix<f32>,
    b: Matrix<f32>,
    c: MatrixMut<f32>,
    column_sums: Option<&mut Slice<f32>>,
    update: Update,
    scratch: &mut Scratch,
) -> Result<()> {
    let ([k, m], [terms, n]) = (a.shape(), b.shape());
    ensure!(k == terms, "`a` is {k} × {m}, so `b` must have {k} rows, and it is {terms} × {n}");
    let layout = if is_aligned(a) && is_aligned(b) { Layout::Tn } else { Layout::TnUnaligned };
    Product { layout, shape: [m, n, k], a, b }.run(gpu, c, column_sums, update, scratch)
}

/// Whether its rows are made of whole, aligned `float4`s.
fn is_aligned(matrix: Matrix<f32>) -> bool {
    matrix.shape()[1].is_multiple_of(4) && matrix.is_aligned(size_of::<[f32; 4]>())
}

/// Takes a, b, c and the column sums.
type Kernel =
    unsafe fn(&Gpu, Launch, DevicePtr<f32>, DevicePtr<f32>, DeviceMut<f32>, DeviceMut<f32>, Job) -> Result<()>;

#[derive(Clone, Copy)]
enum Layout {
    Nt,
    Tn,
    TnUnaligned,
}

impl Layout {
    /// Its kernel for a tile of the plain product, if it has one that suits a c of `m` rows.
    fn kernel(self, tile_shape: [usize; 3], m: usize) -> Option<Kernel> {
        Some(match (self, tile_shape) {
            (Layout::Nt, LARGE) => nt_large,
            (Layout::Nt, WIDE) => nt_wide,
            (Layout::Nt, SQUARE) => nt_square,
            (Layout::Nt, SMALL) => nt_small,
            // Most of its copies are of b, which cost more here than the planner thinks.
            (Layout::Nt, FLAT) if m <= 2 * FLAT_ROWS => nt_flat,
            (Layout::Tn, WIDE) => tn_wide,
            (Layout::Tn, SQUARE) => tn_square,
            (Layout::Tn, SMALL) => tn_small,
            (Layout::TnUnaligned, WIDE) => tn_wide_unaligned,
            (Layout::TnUnaligned, SMALL) => tn_small_unaligned,
            _ => return None,
        })
    }

    /// The plain product's planner chooses among those tiles, and says how many slices to cut the sums into.
    fn plan(self, gpu: &Gpu, shape: [usize; 3]) -> Result<(Plan<primitives::gemm::Kernel>, Kernel)> {
        let limits = Limits::of(gpu);
        let plans = Plan::candidates(&TILES, shape, limits.sms).filter(|plan| plan.tile.threads == THREADS);
        let plans = plans.filter_map(|plan| {
            self.kernel(plan.tile.shape, shape[0]).map(|kernel| (plan.estimate(shape, limits), plan, kernel))
        });
        let best = plans.min_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, plan, kernel)| (plan, kernel)).with_context(|| format!("no tile suits a product of {shape:?}"))
    }
}

/// `a` and `b` have the extents that `layout` and `shape` call for.
struct Product<'a> {
    layout: Layout,
    /// `[m, n, k]`
    shape: [usize; 3],
    a: Matrix<'a, f32>,
    b: Matrix<'a, f32>,
}

impl Product<'_> {
    fn run(
        self,
        gpu: &Gpu,
        mut c: MatrixMut<f32>,
        column_sums: Option<&mut Slice<f32>>,
        update: Update,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let (Product { layout, shape: shape @ [m, n, k], a, b }, [rows, cols]) = (self, c.shape());
        ensure!([rows, cols] == [m, n], "`c` must be {m} × {n} to hold the product, and it is {rows} × {cols}");
        if m * n == 0 {
            ensure!(n == 0 || column_sums.is_none(), "a layer with a bias must have at least one input");
            return Ok(());
        }
        let (plan, kernel) = layout.plan(gpu, shape)?;
        let (launch, (slices, slice_terms)) = (plan.launch(shape)?, plan.cut(k));
        let slice_floats = (m + usize::from(column_sums.is_some())) * n;
        // A buffer holds at most 2^30 floats, so every extent and pitch fits an int.
        let job = Job {
            m: m as i32,
            n: n as i32,
            k: k as i32,
            a_pitch: a.pitch() as i32,
            b_pitch: b.pitch() as i32,
            c_pitch: c.pitch() as i32,
            slice_terms: slice_terms as i32,
            slice_floats: slice_floats as i32,
            c_is_aligned: is_aligned(c.view()).into(),
            adds: (update == Update::Add).into(),
        };
        let has_sums = column_sums.is_some();
        let column_sums = column_sums.map_or(DeviceMut::null(), Slice::ptr_mut);
        if slices == 1 {
            // SAFETY: the job has the views' extents and pitches, and the kernel guards all three axes. It is the
            // tile's own, and moves float4s only where they are aligned.
            return unsafe { kernel(gpu, launch, a.ptr(), b.ptr(), c.ptr_mut(), column_sums, job) };
        }

        let [parts] = scratch.take([slices * slice_floats])?;
        let part_sums = if has_sums { parts.ptr_mut().offset(m * n) } else { DeviceMut::null() };
        let part_job = Job { c_pitch: job.n, c_is_aligned: n.is_multiple_of(4).into(), adds: 0, ..job };
        let adding = adding_launch(slice_floats, slices, ADDING_THREADS, ADDED_EACH).overlapping();
        // SAFETY: as above, and `parts` has room for each slice's outputs.
        unsafe {
            kernel(gpu, launch, a.ptr(), b.ptr(), parts.ptr_mut(), part_sums, part_job)?;
            add_slices(gpu, adding, parts.ptr(), c.ptr_mut(), column_sums, job, slices)
        }
    }
}
