use gpu::{Buffer, DeviceMut, DevicePtr, Gpu};
use harness::{Result, Work, ensure};
use yardsticks::Cublas;

use crate::{Expected, Operands};

/// The three matrices of `c = a * b` on the device. Their extents agree, and an `int` can index each.
pub struct Product {
    shape: [usize; 3],
    a: Buffer<f32>,
    b: Buffer<f32>,
    c: Buffer<f32>,
    scratch: Option<Buffer<f32>>,
}

impl Product {
    /// Each matrix moves once, and each of the m × n × k terms is a multiplication and an addition.
    pub fn work([m, n, k]: [usize; 3]) -> Work {
        Work::moving::<f32>(m * k + k * n + m * n).with_flops(2.0 * (m * n) as f64 * k as f64)
    }

    /// The elements in the largest of the three.
    pub fn largest_matrix([m, n, k]: [usize; 3]) -> usize {
        m.saturating_mul(k).max(k.saturating_mul(n)).max(m.saturating_mul(n))
    }

    pub fn upload(gpu: &Gpu, &Operands { shape: shape @ [m, n, k], ref a, ref b }: &Operands) -> Result<Product> {
        ensure!(Product::largest_matrix(shape) <= 1 << 30, "a matrix may hold 2^30 elements; multiply in parts");
        ensure!([a.len(), b.len()] == [m * k, k * n], "the operands are not {m} × {k} and {k} × {n}");
        Ok(Product { shape, a: gpu.upload(a)?, b: gpu.upload(b)?, c: gpu.alloc(m * n)?, scratch: None })
    }

    /// `[m, n, k]`, a, b and c, for a launch.
    pub fn parts(&mut self) -> ([usize; 3], DevicePtr<f32>, DevicePtr<f32>, DeviceMut<f32>) {
        (self.shape, self.a.ptr(), self.b.ptr(), self.c.ptr_mut())
    }

    /// Room for `len` floats. It is kept for the next call, so only a step's first run allocates, and that is not timed.
    pub fn scratch(&mut self, gpu: &Gpu, len: usize) -> Result<DeviceMut<f32>> {
        let kept = self.scratch.take().filter(|buffer| buffer.len() >= len);
        Ok(self.scratch.insert(kept.map_or_else(|| gpu.alloc(len), Ok)?).ptr_mut())
    }

    pub fn download(&self) -> Result<Vec<f32>> {
        self.c.download()
    }

    pub fn multiply_with(&mut self, cublas: &Cublas) -> Result<()> {
        cublas.sgemm(self.shape, &self.a, &self.b, &mut self.c)
    }

    pub fn verify(&self, expected: &Expected) -> Result<()> {
        expected.check(&self.download()?, expected.tolerance())
    }
}
