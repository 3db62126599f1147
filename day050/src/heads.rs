//! Queries, keys, values and outputs, on the host and on the device.

use gpu::{Buffer, DeviceMut, DevicePtr, Gpu};
use harness::{Result, Source, ensure};

use crate::{
    kernels::{HEAD_SIZE, HeadRow},
    parts::{Parts, Split},
};

/// In each of the four.
pub(crate) fn floats([heads, length]: [usize; 2]) -> usize {
    heads.saturating_mul(length).saturating_mul(HEAD_SIZE)
}

/// Each of `q`, `k` and `v` is heads × length × 64.
#[derive(Clone)]
pub struct Inputs {
    /// `[heads, length]`
    pub shape: [usize; 2],
    pub q: Vec<f32>,
    pub k: Vec<f32>,
    pub v: Vec<f32>,
}

impl Inputs {
    /// The scores spread over about ±4, so that a row's weights are far from equal.
    pub fn random(shape: [usize; 2], source: &mut Source) -> Inputs {
        let [q, k, v] = [2.0, 2.0, 1.0].map(|limit| source.floats(floats(shape), -limit..limit));
        Inputs { shape, q, k, v }
    }
}

/// The buffers of one problem. Their extents agree, and an `int` can index each.
pub struct Attention {
    pub(crate) shape: [usize; 2],
    pub(crate) qkv: [Buffer<f32>; 3],
    pub(crate) out: Buffer<f32>,
    pub(crate) parts: Option<Parts>,
}

impl Attention {
    /// Only [`split_keys`](crate::split_keys) uses the `split`.
    pub fn new(gpu: &Gpu, &Inputs { shape, ref q, ref k, ref v }: &Inputs, split: Option<Split>) -> Result<Attention> {
        let ([heads, length], len) = (shape, floats(shape));
        ensure!(len <= 1 << 30, "q, k and v may hold 2^30 floats each; pass fewer heads at a time");
        let lens = [q.len(), k.len(), v.len()];
        ensure!(lens == [len; 3], "q, k and v must hold {heads} × {length} × {HEAD_SIZE} floats, and hold {lens:?}");
        let parts = split.map(|split| Parts::new(gpu, shape, split)).transpose()?;
        Ok(Attention { shape, qkv: [gpu.upload(q)?, gpu.upload(k)?, gpu.upload(v)?], out: gpu.alloc(len)?, parts })
    }

    pub fn download(&self) -> Result<Vec<f32>> {
        self.out.download()
    }

    /// The shape, the three inputs and the output, for a launch.
    pub(crate) fn buffers(&mut self) -> ([usize; 2], [DevicePtr<HeadRow>; 3], DeviceMut<HeadRow>) {
        (self.shape, self.qkv.each_ref().map(|input| input.ptr().cast()), self.out.ptr_mut().cast())
    }
}
