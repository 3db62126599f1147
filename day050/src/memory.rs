//! What each way must allocate, as the sequence grows.

use harness::{Table, units};

use crate::{Split, heads, stored};

const HEADS: usize = 12;
const LENGTHS: [usize; 5] = [256, 1024, 4096, 16_384, 65_536];

pub fn against_length(sm_count: usize) -> Table {
    let header = ["Length", "q, k, v and out", "With stored scores", "With split_keys"];
    let mut table = Table::new(format!("Device memory for {HEADS} heads"), header);
    for length in LENGTHS {
        let shape = [HEADS, length];
        let rows = 4 * heads::floats(shape) * size_of::<f32>();
        let parts = Split::filling(sm_count, shape).map_or(0, |split| split.scratch_bytes(shape));
        let totals = [0, stored::score_bytes(shape), parts].map(|scratch| units::bytes((rows + scratch) as f64));
        table.row([units::grouped(length as u64)].into_iter().chain(totals));
    }
    table.note("These are the buffers' sizes, computed. The other three steps need only q, k, v and out.");
    table
}
