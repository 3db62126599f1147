//! What each way must allocate, and how accurate each step is.

use gpu::Gpu;
use harness::{Result, Source, Table, error_table, units, worst_error};
use primitives::HEAD_SIZE;

use crate::{Attention, Inputs, parts_filling};

const HEADS: usize = 12;
const LENGTHS: [usize; 5] = [256, 1024, 4096, 16_384, 65_536];

pub fn memory_against_length(sm_count: usize) -> Table {
    let header = ["Length", "q, k, v and out", "With stored scores", "With split_keys"];
    let mut table = Table::new(format!("Device memory for {HEADS} heads"), header);
    for length in LENGTHS {
        let rows = HEADS * length;
        let parts = parts_filling(sm_count, [HEADS, length]).map_or(0, |it| it.scratch_floats(rows).iter().sum());
        let with = |more: usize| units::bytes(((4 * rows * HEAD_SIZE + more) * size_of::<f32>()) as f64);
        table.row([units::grouped(length as u64), with(0), with(rows * length), with(parts)]);
    }
    table.note("These are the buffers' sizes, computed. The first three steps need only q, k, v and out.");
    table
}

pub fn errors(gpu: &Gpu) -> Result<Table> {
    let shape = if gpu.is_emulated() { [1, 64] } else { [2, 1024] };
    let inputs = Inputs::random(shape, &mut Source::new(50));
    let expected = inputs.attend();
    error_table(gpu, shape, &inputs, |attention: &Attention| {
        let out = attention.download()?;
        let pairs = expected.iter().flat_map(|(row, right)| right.iter().zip(&out[row * HEAD_SIZE..]));
        Ok(worst_error(pairs.map(|(right, &ours)| right - f64::from(ours))))
    })
}
