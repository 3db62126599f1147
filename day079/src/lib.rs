//! Day 79: the backward pass of LayerNorm. The rows lie end to end, with no padding.

mod ladder;
pub mod reference;

use gpu::{DevicePtr, Gpu, Launch, Scratch, Slice, WARP_SIZE};
use harness::Result;
use primitives::{check_len, gemm::adding_launch};

use self::kernels::{BLOCK_SIZE, ITEMS, LARGEST_TEAM, THREADS_PER_SM};
pub use self::{kernels::EPSILON, ladder::NormBackward};

gpu::kernels!("layernorm_backward");

/// Teams of up to a warp share a block of this many threads.
const SHARED_BLOCK_SIZE: usize = 128;
/// With fewer rows to a team, the partial sums would be about as large as the matrix.
const FEWEST_ROWS: usize = 4;
/// From this many teams to an SM, their partial sums are too many and too narrow for one launch to add up quickly.
const CROWD: usize = 64;

/// What the backward pass reads.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    /// The forward pass's input, and its weight for each column.
    pub input: &'a Slice<f32>,
    pub weight: &'a Slice<f32>,
    pub d_out: &'a Slice<f32>,
    /// The gradient that reaches the input by a residual connection, if there is one.
    pub d_skip: Option<&'a Slice<f32>>,
}

/// What it writes.
pub struct Gradients<'a> {
    pub input: &'a mut Slice<f32>,
    pub weight: &'a mut Slice<f32>,
    pub bias: &'a mut Slice<f32>,
}

impl Given<'_> {
    fn d_skip_or_null(self) -> DevicePtr<f32> {
        self.d_skip.map_or(DevicePtr::null(), Slice::ptr)
    }

    /// `[rows, cols]`, if every array agrees on it.
    fn shape(self, d: &Gradients) -> Result<[usize; 2]> {
        let cols = self.weight.len();
        let shape = [self.input.len().checked_div(cols).unwrap_or(0), cols];
        check_len("input", self.input.len(), shape)?;
        check_len("d_out", self.d_out.len(), shape)?;
        check_len("d_skip", self.d_skip.unwrap_or(self.d_out).len(), shape)?;
        check_len("d_in", d.input.len(), shape)?;
        check_len("d_weight", d.weight.len(), [1, cols])?;
        check_len("d_bias", d.bias.len(), [1, cols])?;
        Ok(shape)
    }
}

pub fn two_passes(gpu: &Gpu, given: Given, d: Gradients, scratch: &mut Scratch) -> Result<()> {
    let ([rows, cols], Given { input, weight, d_out, .. }) = (given.shape(&d)?, given);
    let across = cols.div_ceil(BLOCK_SIZE);
    let bands = gpu.info().resident_blocks(BLOCK_SIZE).div_ceil(across.max(1)).min(rows.div_ceil(FEWEST_ROWS));
    let [saved, partials] = scratch.take::<f32, 2>([2 * rows, bands * 2 * cols])?;
    let (saved, d_skip) = (saved.ptr_mut().cast(), given.d_skip_or_null());
    // SAFETY: each block has a row of every matrix and a pair in `saved`, and each band has a row of `partials`.
    unsafe {
        kernels::along_rows(gpu, Launch::new(rows, BLOCK_SIZE), input, weight, d_out, d_skip, d.input, saved, cols)?;
        let launch = Launch::new([across, bands], BLOCK_SIZE);
        kernels::sum_columns(gpu, launch, input, d_out, saved, &mut *partials, rows, cols)?;
    }
    add_partials(gpu, partials, d.weight, d.bias)
}

pub fn atomic_sums(gpu: &Gpu, given: Given, d: Gradients, _: &mut Scratch) -> Result<()> {
    let ([rows, cols], Given { input, weight, d_out, .. }) = (given.shape(&d)?, given);
    gpu.fill_bytes(d.weight, 0)?;
    gpu.fill_bytes(d.bias, 0)?;
    let (launch, d_skip) = (Launch::new(rows, BLOCK_SIZE), given.d_skip_or_null());
    // SAFETY: each block has a row of every matrix, and every column has a weight and two sums.
    unsafe { kernels::atomic_sums(gpu, launch, input, weight, d_out, d_skip, d.input, d.weight, d.bias, cols) }
}

pub fn private_sums(gpu: &Gpu, given: Given, d: Gradients, scratch: &mut Scratch) -> Result<()> {
    walk_down_rows(gpu, false, given, d, scratch)
}

/// The one for a model to call. On one GPU, the same inputs always give the same bits.
pub fn vectorized(gpu: &Gpu, given: Given, d: Gradients, scratch: &mut Scratch) -> Result<()> {
    let arrays = [given.input, given.weight, given.d_out, given.d_skip.unwrap_or(given.d_out), &*d.input];
    let holds_vectors = given.weight.len().is_multiple_of(4) && arrays.iter().all(|array| array.is_aligned(16));
    walk_down_rows(gpu, holds_vectors, given, d, scratch)
}

fn walk_down_rows(gpu: &Gpu, holds_vectors: bool, given: Given, d: Gradients, scratch: &mut Scratch) -> Result<()> {
    let ([rows, cols], Given { input, weight, d_out, .. }) = (given.shape(&d)?, given);
    let largest_team = if holds_vectors { LARGEST_TEAM } else { BLOCK_SIZE };
    let items = if cols <= ITEMS * largest_team { ITEMS } else { 2 * ITEMS };
    let kernel = match (holds_vectors, items) {
        _ if cols > items * LARGEST_TEAM => return two_passes(gpu, given, d, scratch),
        (false, ITEMS) => kernels::private_sums,
        (false, _) => kernels::private_sums_widest,
        (true, ITEMS) if cols <= ITEMS * BLOCK_SIZE => kernels::vectorized,
        (true, ITEMS) => kernels::vectorized_wide,
        (true, _) => kernels::vectorized_widest,
    };
    let block @ [team, teams] = match cols.div_ceil(items).next_power_of_two() {
        lanes @ ..=WARP_SIZE => [lanes, SHARED_BLOCK_SIZE / lanes],
        _ => [cols.div_ceil(items).next_multiple_of(WARP_SIZE), 1],
    };
    // A block for every SM if there are the rows for it, and never more than the GPU holds at once.
    let (one_row_each, sms) = (rows.div_ceil(teams), gpu.info().sm_count);
    let resident = sms * (THREADS_PER_SM / (team * teams));
    let blocks = one_row_each.div_ceil(FEWEST_ROWS).clamp(one_row_each.min(sms), resident);

    let [partials, by_team] = scratch.take([blocks * teams * 2 * cols, teams * 2 * cols])?;
    let (launch, d_skip) = (Launch::new(blocks, block), given.d_skip_or_null());
    // SAFETY: the kernel guards both axes, and moves float4s only if the rows are made of them. Each team has a row of
    // `partials`.
    unsafe { kernel(gpu, launch, input, weight, d_out, d_skip, d.input, &mut *partials, rows, cols) }?;
    if blocks * teams < CROWD * sms {
        return add_partials(gpu, partials, d.weight, d.bias);
    }
    // Each block's rows of `partials` count as one long row, so that many blocks can share the adding.
    let [front, back] = by_team.split_mut([teams * cols; 2])?;
    add_partials(gpu, partials, front, back)?;
    add_partials(gpu, by_team, d.weight, d.bias)
}

fn add_partials(gpu: &Gpu, partials: &Slice<f32>, d_weight: &mut Slice<f32>, d_bias: &mut Slice<f32>) -> Result<()> {
    let cols = d_weight.len();
    let count = partials.len().checked_div(2 * cols).unwrap_or(0);
    let launch = adding_launch(2 * cols, count, BLOCK_SIZE, 1);
    // SAFETY: `partials` holds `count` rows, and the callers checked that both gradients have `cols` floats.
    unsafe { kernels::add_partials(gpu, launch, partials, d_weight, d_bias, count, cols) }
}
