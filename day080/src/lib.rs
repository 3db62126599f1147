//! Day 80: an embedding table's forward and backward passes.

mod ladder;

use gpu::{Gpu, Launch, Matrix, MatrixMut, Scratch, Slice, WARP_SIZE};
use harness::{Result, ensure};
use primitives::sort_keys;

use self::kernels::{BLOCK_SIZE, CHUNK, MOST_POSITIONS, MOST_SCANNERS, NO_TOKEN, TOKEN_BITS};
pub use self::ladder::{Embedding, Input};

gpu::kernels!("embeddings");

/// A warp looks at 32 positions in a turn. So many turns for a warp, or for an SM, take about as long as a sort.
const MOST_TURNS: usize = 48;
const MOST_TURNS_PER_SM: usize = 1280;
/// Starting a block takes as long as this many.
const TURNS_TO_START: usize = 8;

/// How a backward pass adds up each token's rows. All but the first give the same bits on every run.
#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Atomics,
    Sorted,
    Chunked,
    Vectorized,
    AnySize,
}

/// What a backward pass does with the gradient that is already in `d_table`.
#[derive(Clone, Copy, PartialEq)]
pub enum Existing {
    Replace,
    AddTo,
}

impl Method {
    /// Gives each position its token's row of `table`.
    pub fn forward(self, gpu: &Gpu, tokens: &Slice<i32>, table: Matrix<f32>, mut out: MatrixMut<f32>) -> Result<()> {
        let [positions, vocabulary, width] = shape_of(tokens, table, out.view())?;
        let is_vectorized = self.is_vectorized([table, out.view()]);
        let (table, out, width) = (table.ptr(), out.ptr_mut(), if is_vectorized { width / 4 } else { width });
        let launch = thread_for_each(positions * width);
        // SAFETY: the kernel guards the position and the token, and moves float4s only where the rows are made of them.
        unsafe {
            match is_vectorized {
                true => {
                    kernels::gather_float4(gpu, launch, table.cast(), tokens, out.cast(), positions, vocabulary, width)
                }
                false => kernels::gather_float(gpu, launch, table, tokens, out, positions, vocabulary, width),
            }
        }
    }

    /// Gives each row of `d_table` the sum of its token's rows of `d_out`.
    pub fn backward(
        self,
        gpu: &Gpu,
        tokens: &Slice<i32>,
        d_out: Matrix<f32>,
        d_table: &mut Slice<f32>,
        existing: Existing,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let shape = [d_table.len().checked_div(d_out.shape()[1]).unwrap_or(0), d_out.shape()[1]];
        let [positions, vocabulary, width] = shape_of(tokens, d_table.matrix(shape)?, d_out)?;
        if self == Method::Atomics {
            if existing == Existing::Replace {
                gpu.fill_bytes(d_table, 0)?;
            }
            let launch = thread_for_each(positions * width);
            // SAFETY: the kernel guards the position and the token.
            return unsafe {
                kernels::scatter_atomically(gpu, launch, d_out, tokens, d_table, positions, vocabulary, width)
            };
        }

        let (blocks, turns) = (vocabulary * width.div_ceil(WARP_SIZE), positions.div_ceil(WARP_SIZE).max(1));
        let is_small = turns <= MOST_TURNS * MOST_SCANNERS
            && blocks * (TURNS_TO_START + turns) <= MOST_TURNS_PER_SM * gpu.info().sm_count;
        if self == Method::AnySize && is_small {
            let launch = Launch::new(blocks, turns.min(MOST_SCANNERS) * WARP_SIZE);
            let is_adding = existing == Existing::AddTo;
            // SAFETY: each block has a row of `d_table`, and guards its columns and the positions.
            return unsafe {
                kernels::scan_tokens(gpu, launch, d_out, tokens, d_table, positions, vocabulary, width, is_adding)
            };
        }

        // A key has 16 bits for the token and 16 for the position, so a larger job is done in pieces.
        for first_row in (0..vocabulary).step_by(NO_TOKEN) {
            for first in (0..positions.max(1)).step_by(MOST_POSITIONS) {
                let these = first..positions.min(first + MOST_POSITIONS);
                let rows = d_table.matrix_mut(shape)?.rows(first_row..vocabulary.min(first_row + NO_TOKEN))?;
                let is_adding = existing == Existing::AddTo || first > 0;
                let piece =
                    Piece { tokens: tokens.slice(these.clone())?, d_out: d_out.rows(these)?, first_row, is_adding };
                self.sort_and_sum(gpu, piece, rows, scratch)?;
            }
        }
        Ok(())
    }

    fn sort_and_sum(self, gpu: &Gpu, piece: Piece, mut d_table: MatrixMut<f32>, scratch: &mut Scratch) -> Result<()> {
        let Piece { tokens, d_out, first_row, is_adding } = piece;
        let (positions, [rows, width]) = (tokens.len(), d_table.shape());
        let chunks = positions / CHUNK;
        let ([unsorted, keys, starts, sums], scratch) =
            scratch.take_with_rest::<u32, 4>([positions, positions, rows + 1, chunks * width])?;

        // SAFETY: there is a key for each position.
        unsafe {
            kernels::make_keys(gpu, thread_for_each(positions), tokens, &mut *unsorted, positions, first_row, rows)
        }?;
        sort_keys(gpu, unsorted, TOKEN_BITS, keys, scratch)?;
        let (keys, starts, sums) = (keys.ptr(), starts.cast_mut::<i32>().ptr_mut(), sums.cast_mut::<f32>().ptr_mut());
        // SAFETY: the search stays among the keys, and there is a start for each row and one more.
        unsafe { kernels::find_starts(gpu, thread_for_each(rows + 1), keys, starts, positions, rows) }?;

        let is_vectorized = self.is_vectorized([d_out, d_table.view()]);
        let (d_out, d_table, width) = (d_out.ptr(), d_table.ptr_mut(), if is_vectorized { width / 4 } else { width });
        let (per_chunk, per_row) = (thread_for_each(chunks * width), thread_for_each(rows * width));
        // SAFETY: every key names a row of `d_out`, the runs lie among the keys, and each chunk has a row of `sums`.
        unsafe {
            if self == Method::Sorted {
                kernels::sum_runs(gpu, per_row, d_out, keys, starts, d_table, rows, width, is_adding)
            } else if is_vectorized {
                let (d_out, sums, d_table) = (d_out.cast(), sums.cast(), d_table.cast());
                kernels::sum_chunks_float4(gpu, per_chunk, d_out, keys, sums, chunks, width)?;
                kernels::sum_chunked_runs_float4(
                    gpu, per_row, d_out, keys, starts, sums, d_table, rows, width, is_adding,
                )
            } else {
                kernels::sum_chunks_float(gpu, per_chunk, d_out, keys, sums, chunks, width)?;
                kernels::sum_chunked_runs_float(
                    gpu, per_row, d_out, keys, starts, sums, d_table, rows, width, is_adding,
                )
            }
        }
    }

    fn is_vectorized(self, matrices: [Matrix<f32>; 2]) -> bool {
        let holds_vectors = |it: &Matrix<f32>| it.shape()[1].is_multiple_of(4) && it.is_aligned(size_of::<[f32; 4]>());
        matches!(self, Method::Vectorized | Method::AnySize) && matrices.iter().all(holds_vectors)
    }
}

/// Some of the positions, for the rows of the table from `first_row` on.
struct Piece<'a> {
    tokens: &'a Slice<i32>,
    d_out: Matrix<'a, f32>,
    first_row: usize,
    is_adding: bool,
}

fn thread_for_each(elements: usize) -> Launch<'static> {
    Launch::new(elements.div_ceil(BLOCK_SIZE), BLOCK_SIZE)
}

/// `[positions, vocabulary, width]`, if the arrays agree on it.
fn shape_of(tokens: &Slice<i32>, table: Matrix<f32>, rows: Matrix<f32>) -> Result<[usize; 3]> {
    let (positions, [vocabulary, width], [has_rows, has_cols]) = (tokens.len(), table.shape(), rows.shape());
    ensure!(
        [has_rows, has_cols] == [positions, width],
        "{positions} tokens need a matrix of {positions} × {width} for their rows, and it is {has_rows} × {has_cols}"
    );
    ensure!(table.is_dense() && rows.is_dense(), "each matrix's rows must lie end to end, with no padding");
    Ok([positions, vocabulary, width])
}
