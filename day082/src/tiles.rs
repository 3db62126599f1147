//! How the implicit GEMM shares a layer among the SMs. The limits come from timings on an H100.

use primitives::gemm::count_tiles;

use crate::kernels::{FILTERS_PER_TILE, PIXELS_PER_TILE, STAGE_TERMS};

/// Sums this short are done before a second launch could start.
const FEW_TERMS: usize = 256;
/// A slice this long takes far longer to compute than to start and to add up.
const MANY_TERMS: usize = 800;
/// With fewer terms than this for each SM, counted over all the tall tiles, the small ones finish sooner.
const BRIEF_WORK: usize = 384;

#[derive(Clone, Copy)]
pub enum Tile {
    Tall,
    Small,
}

impl Tile {
    pub fn count(self, rows: usize, filters: usize) -> usize {
        let tall = [PIXELS_PER_TILE, FILTERS_PER_TILE];
        count_tiles([rows, filters], if matches!(self, Tile::Tall) { tall } else { tall.map(|side| side / 2) })
    }
}

pub fn tile_and_slices([pixels, filters, terms]: [usize; 3], sms: usize) -> (Tile, usize) {
    // A small tile does a quarter of a tall one's work, in about 5/16 of its time.
    let [tall, small] = [Tile::Tall, Tile::Small].map(|tile| tile.count(pixels, filters));
    let is_brief = tall * terms < BRIEF_WORK * sms;
    let (tile, blocks) = if is_brief || 5 * small < 16 * tall { (Tile::Small, small) } else { (Tile::Tall, tall) };
    if terms <= FEW_TERMS {
        return (tile, 1);
    }
    // Short slices give every SM work. More and longer ones let the SMs finish together.
    let slices = |blocks_per_sm: usize, slice_terms| (blocks_per_sm * sms / blocks.max(1)).min(terms / slice_terms);
    (tile, slices(3, 2 * STAGE_TERMS).max(slices(10, MANY_TERMS)).max(1))
}
