//! Limits of NVIDIA chips, and the arithmetic of sectors, banks, occupancy, textures and halves.

mod chip;
mod dim3;
pub mod features;
pub mod half;
mod occupancy;
pub mod texture;
pub mod traffic;

pub use chip::{Arch, Chip};
pub use dim3::Dim3;
pub use occupancy::{Limiter, Occupancy, Resources};

/// Threads in a warp, on every NVIDIA chip.
pub const WARP_SIZE: usize = 32;

/// The indices of the set bits of `mask`, lowest first.
#[inline]
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}
