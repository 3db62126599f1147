//! What each way must keep, and how accurate each step is.

use gpu::Gpu;
use harness::{Result, Source, Table, error_table, units, worst_error};
use layers::normalizers_len;
use primitives::HEAD_SIZE;

use crate::{Attention, Inputs};

/// GPT-2's 12 layers of 12 heads.
const HEADS: usize = 12 * 12;

pub fn memory_against_length() -> Table {
    let title = format!("What {HEADS} heads keep for the backward pass of one sequence");
    let mut table = Table::new(title, ["Length", "q, k, v and out", "Every weight", "A Normalizer for each query"]);
    for length in [256, 1024, 4096, 16_384] {
        let rows = HEADS * length;
        let floats = [4 * rows * HEAD_SIZE, rows * length, normalizers_len([rows, HEAD_SIZE])];
        let [inputs, weights, normalizers] = floats.map(|floats| units::bytes((floats * size_of::<f32>()) as f64));
        table.row([units::grouped(length as u64), inputs, weights, normalizers]);
    }
    table.note("These are the buffers' sizes, computed.");
    table
}

pub fn errors(gpu: &Gpu) -> Result<Table> {
    let shape = if gpu.is_emulated() { [1, 16] } else { [2, 1024] };
    let inputs = Inputs::random(shape, &mut Source::new(84));
    let expected = inputs.gradients();
    error_table(gpu, shape, &inputs, |attention: &Attention| {
        let pairs = expected.iter().flat_map(|(_, row)| row).zip(attention.download()?);
        Ok(worst_error(pairs.map(|(right, ours)| right - f64::from(ours))))
    })
}
