//! Shares out the keys, where the queries alone make too few blocks to fill the chip.

use gpu::{Buffer, DeviceMut, Gpu};
use harness::{Result, ensure};

use crate::kernels::{BLOCK_QUERIES, CHUNK_KEYS, HeadRow, Normalizer};

/// What the registers of `register_tiles` allow.
const BLOCKS_PER_SM: usize = 4;
/// With this many parts to take in turn, the blocks all finish at about the same time.
const TURNS: usize = 4;
/// A shorter part spends much of its time loading queries and storing answers. It pays only on an idle chip.
const EFFICIENT_KEYS: usize = 128;
const FEWEST_KEYS: usize = 32;

/// `count` parts of so many `keys`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    pub count: usize,
    pub keys: usize,
}

impl Split {
    /// None where whole rows of keys keep the chip busy. The scratch then has a bound that no length can pass.
    pub fn filling(sm_count: usize, [heads, length]: [usize; 2]) -> Option<Split> {
        let blocks = heads * length.div_ceil(BLOCK_QUERIES);
        let keys_in_all_blocks = blocks * (length + BLOCK_QUERIES) / 2;
        let fair_share = keys_in_all_blocks.div_ceil(sm_count * BLOCKS_PER_SM);
        // The longest block takes `length` keys. A split has its own cost, so it must save a third of that.
        if fair_share == 0 || 3 * fair_share > 2 * length {
            return None;
        }
        let keys = (fair_share / TURNS).max(EFFICIENT_KEYS.min(2 * fair_share)).next_multiple_of(FEWEST_KEYS);
        (keys < length).then(|| Split { count: length.div_ceil(keys), keys })
    }

    pub fn scratch_bytes(self, [heads, length]: [usize; 2]) -> usize {
        self.count * heads * length * (size_of::<HeadRow>() + size_of::<Normalizer>())
    }
}

/// Each part's answer for each query, and what it takes to merge them.
pub(crate) struct Parts {
    split: Split,
    answers: Buffer<HeadRow>,
    normalizers: Buffer<Normalizer>,
}

impl Parts {
    pub fn new(gpu: &Gpu, [heads, length]: [usize; 2], split @ Split { count, keys }: Split) -> Result<Parts> {
        let covered = count.saturating_mul(keys);
        let is_sound = keys.is_multiple_of(CHUNK_KEYS) && (length..=1 << 30).contains(&covered);
        ensure!(is_sound, "{count} parts of {keys} keys must cover {length}, in multiples of {CHUNK_KEYS}");
        let rows = count.saturating_mul(heads * length);
        ensure!(rows <= 1 << 30, "the parts may hold 2^30 answers; use fewer parts");
        Ok(Parts { split, answers: gpu.alloc(rows)?, normalizers: gpu.alloc(rows)? })
    }

    pub fn buffers(&mut self) -> (Split, DeviceMut<HeadRow>, DeviceMut<Normalizer>) {
        (self.split, self.answers.ptr_mut(), self.normalizers.ptr_mut())
    }
}
