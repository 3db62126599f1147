//! What the texture unit computes.

/// Blending weights are whole numbers of this part of a texel.
const STEPS: i64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// The texel in which the point lies.
    Nearest,
    /// A blend of the four texels whose centres surround the point.
    Linear,
}

/// What lies beyond a texture's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressMode {
    /// The nearest texel on the edge.
    Clamp,
    /// Zero.
    Border,
    /// The texture again. Needs normalized coordinates.
    Wrap,
    /// The texture's reflection. Needs normalized coordinates.
    Mirror,
}

/// How a texture is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    pub filter: Filter,
    pub address_mode: AddressMode,
    /// Coordinates run from 0 to 1 across the texture, where otherwise they count texels.
    pub is_normalized: bool,
}

impl Sampler {
    /// The texels that a read at `[x, y]` blends, as row-major indices with their weights. The border is left out.
    pub fn footprint(self, [width, height]: [usize; 2], [x, y]: [f32; 2]) -> impl Iterator<Item = (usize, f64)> {
        let ((left, across), (top, down)) = (self.locate(x, width), self.locate(y, height));
        // The product is rounded to 8 bits too, and the other three weights make up the difference.
        let both = (across * down + STEPS / 2) / STEPS;
        let corners = [(0, 0, STEPS - across - down + both), (1, 0, across - both), (0, 1, down - both), (1, 1, both)];
        let mode = self.address_mode;
        corners.into_iter().filter(|&(.., weight)| weight != 0).filter_map(move |(dx, dy, weight)| {
            let index = mode.resolve(top + dy, height)? * width + mode.resolve(left + dx, width)?;
            Some((index, weight as f64 / STEPS as f64))
        })
    }

    /// The texel in which a coordinate lies along one axis. None in the border.
    #[inline]
    pub fn nearest(self, coordinate: f32, extent: usize) -> Option<usize> {
        self.address_mode.resolve(self.locate(coordinate, extent).0, extent)
    }

    /// As [`Sampler::nearest`], if that texel has all the weight, as one that is read at its centre does.
    #[inline(always)]
    pub fn sole(self, coordinate: f32, extent: usize) -> Option<usize> {
        let whole = coordinate as i32;
        let is_plainly_inside = !self.is_normalized && coordinate >= 0.0 && (whole as usize) < extent;
        if is_plainly_inside && (self.filter == Filter::Nearest || coordinate - whole as f32 == 0.5) {
            return Some(whole as usize);
        }
        let (texel, next_weight) = self.locate(coordinate, extent);
        self.address_mode.resolve(texel, extent).filter(|_| next_weight == 0)
    }

    /// Along one axis: the first texel, and the weight of the one after it.
    #[inline]
    fn locate(&self, coordinate: f32, extent: usize) -> (i64, i64) {
        let texels = f64::from(coordinate) * if self.is_normalized { extent as f64 } else { 1.0 };
        let texels = texels.clamp(-1e15, 1e15);
        match self.filter {
            Filter::Nearest => (floor(texels), 0),
            Filter::Linear => {
                let steps = floor(texels * STEPS as f64 + 0.5) - STEPS / 2;
                (steps.div_euclid(STEPS), steps.rem_euclid(STEPS))
            }
        }
    }
}

/// On plain x86-64, `f64::floor` is a call into the C library.
#[inline]
fn floor(value: f64) -> i64 {
    let truncated = value as i64;
    truncated - i64::from(truncated as f64 > value)
}

impl AddressMode {
    #[inline]
    fn resolve(self, texel: i64, extent: usize) -> Option<usize> {
        let extent = extent as i64;
        let inside = match self {
            _ if (0..extent).contains(&texel) => texel,
            AddressMode::Clamp => texel.clamp(0, extent - 1),
            AddressMode::Border => return None,
            AddressMode::Wrap => texel.rem_euclid(extent),
            AddressMode::Mirror => texel.rem_euclid(2 * extent).min((-1 - texel).rem_euclid(2 * extent)),
        };
        Some(inside as usize)
    }
}
