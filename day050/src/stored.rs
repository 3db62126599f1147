//! The yardstick: attention in three launches, with every score in global memory between them.

use day028::{Team, check_len};
use gpu::{Buffer, Gpu};
use harness::{LibraryCall, Result, Unavailable, bail, units};
use yardsticks::{Batch, Cublas};

use crate::{
    Attention,
    kernels::{self, HEAD_SIZE, SCORE_SCALE, VECTORS_PER_THREAD},
};

/// A square for each head. The softmax works in place, so there is only the one copy.
pub fn score_bytes([heads, length]: [usize; 2]) -> usize {
    heads * length * length * size_of::<f32>()
}

pub fn prepare(gpu: &Gpu, attention: &Attention) -> Result<LibraryCall<Attention>> {
    let shape @ [heads, length] = attention.shape;
    let (cublas, bytes) = (Cublas::new(gpu)?, score_bytes(shape));
    if bytes > gpu.free_bytes()?.min(4 << 30) {
        bail!(Unavailable(format!("its scores would take {}", units::bytes(bytes as f64))));
    }
    let mut scores = gpu.alloc(bytes / size_of::<f32>())?;
    let scoring = Batch { b_is_transposed: true, scale: SCORE_SCALE, ..Batch::of(heads, [length, length, HEAD_SIZE]) };
    Ok(Box::new(move |gpu, Attention { qkv: [q, k, v], out, .. }: &mut Attention| {
        cublas.sgemm_batched(scoring, q, k, &mut scores)?;
        masked_softmax(gpu, &mut scores, shape)?;
        cublas.sgemm_batched(Batch::of(heads, [length, HEAD_SIZE, length]), &scores, v, out)
    }))
}

/// Replaces each head's square of scores with its weights, which are 0 above the diagonal.
pub fn masked_softmax(gpu: &Gpu, scores: &mut Buffer<f32>, [heads, length]: [usize; 2]) -> Result<()> {
    let rows = heads.saturating_mul(length);
    check_len("scores", scores.len(), [rows, length])?;
    let team = Team::covering(length, VECTORS_PER_THREAD);
    let by_team = [
        kernels::masked_softmax_8,
        kernels::masked_softmax_16,
        kernels::masked_softmax_32,
        kernels::masked_softmax_64,
        kernels::masked_softmax_128,
        kernels::masked_softmax_256,
        kernels::masked_softmax_512,
    ];
    let kernel = team.pick(by_team);
    // SAFETY: the buffer has this shape and starts at a multiple of 256 bytes, and `RowTiles` guards both axes.
    unsafe { kernel(gpu, team.launch(rows), scores, rows, length) }
}
