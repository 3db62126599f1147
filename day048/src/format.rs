//! Quantises a matrix on the host, and lays it out as `quantised.cuh` describes. A model's weights go through this once.

use harness::{Result, ensure};

use crate::kernels::{GROUP_WIDTH, TILE_WIDTH, TILE_WORDS, TILES_PER_GROUP};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Format {
    Int8,
    Int4,
}

impl Format {
    pub fn bits(self) -> usize {
        match self {
            Format::Int8 => 8,
            Format::Int4 => 4,
        }
    }

    /// The rows of a tile.
    pub fn band_height(self) -> usize {
        TILE_WORDS * 8 / self.bits()
    }

    /// The lowest level is its negative, so that zero is exact and neither sign is favoured.
    pub fn highest_level(self) -> i8 {
        i8::MAX >> (8 - self.bits())
    }
}

/// A matrix as levels and scales, both row-major with no padding.
pub struct Quantised {
    pub format: Format,
    pub shape: [usize; 2],
    pub levels: Vec<i8>,
    pub scales: Vec<f32>,
}

/// The same, in the order in which blocks read it.
pub struct Tiled {
    pub tiles: Vec<[u32; TILE_WORDS]>,
    pub scales: Vec<f32>,
}

impl Quantised {
    /// A group's largest weight gets the highest level, and every weight the level nearest to it.
    pub fn new(format: Format, [rows, cols]: [usize; 2], weights: &[f32]) -> Result<Quantised> {
        let len = weights.len();
        ensure!(rows.checked_mul(cols) == Some(len), "{len} weights do not make a {rows} × {cols} matrix");
        let (mut levels, mut scales) = (Vec::with_capacity(len), Vec::new());
        for group in groups(weights, cols) {
            // Magnitudes are ordered as their bits are, with infinity and NaN above the rest.
            let largest = f32::from_bits(group.iter().map(|weight| weight.abs().to_bits()).max().unwrap_or(0));
            ensure!(largest.is_finite(), "no level can stand for a weight of {largest}; check the weights' source");
            let scale = (largest / f32::from(format.highest_level())).max(f32::MIN_POSITIVE);
            levels.extend(group.iter().map(|&weight| (weight / scale + 0.5f32.copysign(weight)) as i8));
            scales.push(scale);
        }
        Ok(Quantised { format, shape: [rows, cols], levels, scales })
    }

    /// The weights that the levels stand for.
    pub fn weights(&self) -> Vec<f32> {
        let mut weights = Vec::with_capacity(self.levels.len());
        for (group, scale) in groups(&self.levels, self.shape[1]).zip(&self.scales) {
            weights.extend(group.iter().map(|&level| f32::from(level) * scale));
        }
        weights
    }

    pub fn tiled(&self) -> Tiled {
        let ([rows, cols], height) = (self.shape, self.format.band_height());
        let (groups_in_row, mask) = (cols.div_ceil(GROUP_WIDTH), u8::MAX >> (8 - self.format.bits()));
        let places = rows.div_ceil(height) * groups_in_row;
        let mut tiled =
            Tiled { tiles: vec![[0; TILE_WORDS]; places * TILES_PER_GROUP], scales: vec![0.0; places * height] };
        for (index, (group, &scale)) in groups(&self.levels, cols).zip(&self.scales).enumerate() {
            let row = index / groups_in_row;
            let (place, r) = (row / height * groups_in_row + index % groups_in_row, row % height);
            tiled.scales[place * height + r] = scale;
            let mut bytes = [0; GROUP_WIDTH];
            bytes.iter_mut().zip(group).for_each(|(byte, &level)| *byte = level as u8 & mask);
            for (tile, &word) in
                tiled.tiles[place * TILES_PER_GROUP..].iter_mut().zip(bytes.as_chunks::<TILE_WIDTH>().0)
            {
                tile[r % TILE_WORDS] |= u32::from_le_bytes(word) << (r / TILE_WORDS * self.format.bits());
            }
        }
        tiled
    }
}

impl Tiled {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.tiles[..]) + size_of_val(&self.scales[..])
    }
}

/// Row by row. A row's last group may be short.
fn groups<T>(matrix: &[T], cols: usize) -> impl Iterator<Item = &[T]> {
    matrix.chunks(cols.max(1)).flat_map(|row| row.chunks(GROUP_WIDTH))
}
