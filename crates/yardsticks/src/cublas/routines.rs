//! The routines that days are timed beside, for row-major matrices.

use std::ffi::c_int;

use anyhow::{Context, Result, ensure};
use gpu::{Buffer, Integer, Pod};

use super::{Cublas, Handle, call};

// From cublas_api.h.
const AS_STORED: c_int = 0;
const TRANSPOSED: c_int = 1;
const SCALARS_ON_HOST: c_int = 0;
const SCALARS_ON_DEVICE: c_int = 1;

const HALF_ONE: u16 = 0x3c00;

/// Products of one shape. Each buffer holds `count` matrices, end to end.
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    pub count: usize,
    /// `[m, n, k]` of one product.
    pub shape: [usize; 3],
    /// Each b is stored as n × k, as the keys are in attention.
    pub b_is_transposed: bool,
    pub scale: f32,
}

impl Batch {
    /// Plain products: nothing is transposed or scaled.
    pub fn of(count: usize, shape: [usize; 3]) -> Batch {
        Batch { count, shape, b_is_transposed: false, scale: 1.0 }
    }

    /// The distance from one of the `matrices` to the next.
    fn stride(&self, matrices: &Buffer<f32>, [rows, cols]: [usize; 2]) -> Result<i64> {
        let (len, count, stride) = (matrices.len(), self.count, rows.saturating_mul(cols));
        ensure!(stride.saturating_mul(count) == len, "{len} values do not make {count} matrices of {rows} × {cols}");
        stride.narrow("a cuBLAS matrix's size")
    }
}

impl Cublas {
    /// `y = a * x + y`
    pub fn saxpy(&self, a: f32, x: &Buffer<f32>, y: &mut Buffer<f32>) -> Result<()> {
        let n = common_len(x, y)?;
        call!(self, cublasSaxpy_v2(
            self.handle => Handle, n => c_int, &a => *const f32,
            x.ptr().address() => u64, 1 => c_int,
            y.ptr().address() => u64, 1 => c_int
        ))
    }

    /// Leaves the dot product in `result`'s one element, so the host does not wait.
    pub fn sdot(&self, x: &Buffer<f32>, y: &Buffer<f32>, result: &mut Buffer<f32>) -> Result<()> {
        let n = common_len(x, y)?;
        ensure!(result.len() == 1, "a dot product is one float, and its buffer holds {}", result.len());
        if n == 0 {
            return result.fill_bytes(0);
        }
        call!(self, cublasSetPointerMode_v2(self.handle => Handle, SCALARS_ON_DEVICE => c_int))?;
        let queued = call!(self, cublasSdot_v2(
            self.handle => Handle, n => c_int,
            x.ptr().address() => u64, 1 => c_int,
            y.ptr().address() => u64, 1 => c_int,
            result.ptr().address() => u64
        ));
        queued.and(call!(self, cublasSetPointerMode_v2(self.handle => Handle, SCALARS_ON_HOST => c_int)))
    }

    /// `y = a * x`, where `a` is rows × cols.
    pub fn sgemv(&self, [rows, cols]: [usize; 2], a: &Buffer<f32>, x: &Buffer<f32>, y: &mut Buffer<f32>) -> Result<()> {
        let [rows, cols] = extents(x, [cols, 1]).and(extents(y, [rows, 1])).and(extents(a, [rows, cols]))?;
        if a.is_empty() {
            return y.fill_bytes(0);
        }
        // cuBLAS is column-major, so it sees aᵀ, and is asked to transpose that.
        call!(self, cublasSgemv_v2(
            self.handle => Handle, TRANSPOSED => c_int, cols => c_int, rows => c_int,
            &1.0 => *const f32, a.ptr().address() => u64, cols => c_int, x.ptr().address() => u64, 1 => c_int,
            &0.0 => *const f32, y.ptr().address() => u64, 1 => c_int
        ))
    }

    /// `c = a * b` in true fp32, where `a` is m × k, `b` is k × n and `c` is m × n.
    pub fn sgemm(&self, [m, n, k]: [usize; 3], a: &Buffer<f32>, b: &Buffer<f32>, c: &mut Buffer<f32>) -> Result<()> {
        let ([m, k], _, [_, n]) = (extents(a, [m, k])?, extents(b, [k, n])?, extents(c, [m, n])?);
        if a.is_empty() || b.is_empty() {
            return c.fill_bytes(0);
        }
        // It sees each matrix transposed, so it is asked for cᵀ = bᵀ * aᵀ.
        call!(self, cublasSgemm_v2(
            self.handle => Handle, AS_STORED => c_int, AS_STORED => c_int, n => c_int, m => c_int, k => c_int,
            &1.0 => *const f32, b.ptr().address() => u64, n => c_int, a.ptr().address() => u64, k => c_int,
            &0.0 => *const f32, c.ptr().address() => u64, n => c_int
        ))
    }

    /// `c[i] = scale * a[i] * b[i]` in true fp32, for each product of the batch.
    pub fn sgemm_batched(&self, batch: Batch, a: &Buffer<f32>, b: &Buffer<f32>, c: &mut Buffer<f32>) -> Result<()> {
        let Batch { count, shape: [m, n, k], b_is_transposed, scale } = batch;
        let [a_stride, b_stride, c_stride] =
            [batch.stride(a, [m, k])?, batch.stride(b, [k, n])?, batch.stride(c, [m, n])?];
        if a.is_empty() || b.is_empty() {
            return c.fill_bytes(0);
        }
        let [m, n, k, count] = [m, n, k, count].map(|extent| extent.narrow("an extent of a cuBLAS batch"));
        let [m, n, k, count]: [c_int; 4] = [m?, n?, k?, count?];
        let (b_operation, b_width) = if b_is_transposed { (TRANSPOSED, k) } else { (AS_STORED, n) };
        call!(self, cublasSgemmStridedBatched(
            self.handle => Handle, b_operation => c_int, AS_STORED => c_int, n => c_int, m => c_int, k => c_int,
            &scale => *const f32,
            b.ptr().address() => u64, b_width => c_int, b_stride => i64,
            a.ptr().address() => u64, k => c_int, a_stride => i64,
            &0.0 => *const f32,
            c.ptr().address() => u64, n => c_int, c_stride => i64,
            count => c_int
        ))
    }

    /// As [`sgemm`](Self::sgemm), in half precision. `H` is any 2-byte type that holds the bits of a `half`.
    ///
    /// From version 11, cuBLAS runs this on tensor cores where the chip has them. Version 10.2 does so only if asked.
    pub fn hgemm<H: Pod>(&self, [m, n, k]: [usize; 3], a: &Buffer<H>, b: &Buffer<H>, c: &mut Buffer<H>) -> Result<()> {
        const { assert!(size_of::<H>() == 2, "a half is 2 bytes") };
        let ([m, k], _, [_, n]) = (extents(a, [m, k])?, extents(b, [k, n])?, extents(c, [m, n])?);
        if a.is_empty() || b.is_empty() {
            return c.fill_bytes(0);
        }
        call!(self, cublasHgemm(
            self.handle => Handle, AS_STORED => c_int, AS_STORED => c_int, n => c_int, m => c_int, k => c_int,
            &HALF_ONE => *const u16, b.ptr().address() => u64, n => c_int, a.ptr().address() => u64, k => c_int,
            &0 => *const u16, c.ptr().address() => u64, n => c_int
        ))
    }

    /// `input` is rows × cols, and `output` is cols × rows.
    pub fn transpose(&self, [rows, cols]: [usize; 2], input: &Buffer<f32>, output: &mut Buffer<f32>) -> Result<()> {
        let [cols, rows] = extents(input, [rows, cols]).and(extents(output, [cols, rows]))?;
        if input.is_empty() {
            return Ok(());
        }
        // output = 1 * inputᵀ + 0 * output. A term that is scaled by zero is never read.
        call!(self, cublasSgeam(
            self.handle => Handle, TRANSPOSED => c_int, AS_STORED => c_int, rows => c_int, cols => c_int,
            &1.0 => *const f32, input.ptr().address() => u64, cols => c_int,
            &0.0 => *const f32, output.ptr().address() => u64, rows => c_int,
            output.ptr().address() => u64, rows => c_int
        ))
    }
}

fn common_len(x: &Buffer<f32>, y: &Buffer<f32>) -> Result<c_int> {
    ensure!(x.len() == y.len(), "the vectors must be equally long, and have {} and {} elements", x.len(), y.len());
    x.len().narrow("a cuBLAS vector's length")
}

fn extents<T: Pod>(matrix: &Buffer<T>, [rows, cols]: [usize; 2]) -> Result<[c_int; 2]> {
    let len = matrix.len();
    ensure!(rows.checked_mul(cols) == Some(len), "{len} values do not make a {rows} × {cols} matrix");
    Ok([rows.narrow("a cuBLAS matrix's height")?, cols.narrow("a cuBLAS matrix's width")?])
}
