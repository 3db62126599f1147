//! The highest values of each row of a matrix. The limits here come from timings on an H200, and scale with the number
//! of SMs.

use anyhow::{Result, ensure};
use gpu::{Gpu, Launch, Matrix, MatrixMut, Scratch, WARP_SIZE};

use self::kernels::{LARGEST_K, SELECTING_THREADS, TopKPlan};
use crate::shape::check_shape;

gpu::kernels!("top_k");

/// Writes the k highest values of each row, highest first, and their columns. k is the width of `values`, and may be up
/// to 128. Values rank by [`f32::total_cmp`], and of equal ones the earlier column ranks higher.
pub fn top_k(
    gpu: &Gpu,
    input: Matrix<f32>,
    values: MatrixMut<f32>,
    columns: MatrixMut<i32>,
    scratch: &mut Scratch,
) -> Result<()> {
    let ([rows, cols], [_, k]) = (input.shape(), values.shape());
    let most = cols.min(LARGEST_K);
    ensure!(k <= most, "k may be at most {most} for rows of {cols}, and is {k}; ask for fewer");
    check_shape("values", values.shape(), [rows, k])?;
    check_shape("columns", columns.shape(), [rows, k])?;
    if rows == 0 || k == 0 {
        return Ok(());
    }
    let sms = gpu.info().sm_count;
    let (parts, part_pitch) = (parts_per_row([rows, cols], k, sms), part_pitch(k));
    let plan = TopKPlan {
        rows: rows.try_into()?,
        cols: cols.try_into()?,
        k: k.try_into()?,
        parts: parts.try_into()?,
        part_pitch: part_pitch.try_into()?,
        in_pitch: input.pitch().try_into()?,
        values_pitch: values.pitch().try_into()?,
        columns_pitch: columns.pitch().try_into()?,
    };
    let taking = |rows_per_block: usize| Launch::new(rows.div_ceil(rows_per_block), SELECTING_THREADS);

    // A sort pads a row to 32 or 64 values, so counting is faster where much of that would be padding.
    if cols <= 24 || (33..40).contains(&cols) {
        // SAFETY: the plan holds the views' shapes and pitches, and a block has a thread for each value of its rows.
        return unsafe {
            kernels::thread_per_value(gpu, taking(SELECTING_THREADS / cols), input, values, columns, plan)
        };
    }
    let warp_each = taking(SELECTING_THREADS / WARP_SIZE);
    if cols <= 128 || cols <= SELECTING_THREADS && rows < 6 * sms {
        // SAFETY: the plan holds the views' shapes and pitches, and a row fits in a shortlist.
        return unsafe { kernels::sort_short_rows(gpu, warp_each, input, values, columns, plan) };
    }
    if cols <= 3072 && rows >= (6 * sms).max(cols * sms / 96) {
        // SAFETY: the plan holds the views' shapes and pitches, and k is at most half of a shortlist.
        return unsafe { kernels::warp_per_row(gpu, warp_each, input, values, columns, plan) };
    }
    let split_rows = if parts > 1 { rows } else { 0 };
    // SAFETY: every block of a split row calls `is_last_block`, which leaves that row's counter at 0.
    let ([part_values, part_columns], counters) =
        unsafe { scratch.take_with_counters::<f32, 2>([split_rows * parts * part_pitch; 2], split_rows) }?;
    let launch = Launch::new([rows, parts], SELECTING_THREADS);
    // SAFETY: the plan holds the views' shapes and pitches, and each part has at least k values and room for its best.
    unsafe {
        kernels::block_per_part(
            gpu,
            launch,
            input,
            values,
            columns,
            plan,
            part_values,
            part_columns.cast_mut::<i32>(),
            counters,
        )
    }
}

/// Enough to fill the chip, unless a part would be short, or shorter than the merging of them all.
fn parts_per_row([rows, cols]: [usize; 2], k: usize, sms: usize) -> usize {
    if cols <= 16_384 {
        return 1;
    }
    let to_fill_the_chip = (2 * sms / rows).max((8 * sms / rows).min(cols / 32_768));
    to_fill_the_chip.min(cols.div_ceil(4096)).min((cols / (2 * k)).isqrt()).max(1)
}

/// Each part's best come first, and the merging deals them round 256 slots. At a pitch such as 128 they would crowd into
/// a few of those. A pitch near a golden section of 256 spreads them evenly, however many parts there are.
fn part_pitch(k: usize) -> usize {
    match k {
        ..=56 => k,
        57..=99 => 99,
        _ => 159,
    }
}
