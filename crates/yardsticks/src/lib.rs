//! What a day's kernels are measured against, run in the same process as the day.

mod ceilings;
mod cub;
mod cublas;

use std::fmt;

pub use ceilings::{CacheFlush, DeviceCopy, FmaPeak, kernels::MODULE};
pub use cub::{Cub, CubArgument};
pub use cublas::{Batch, Cublas};

/// A yardstick that this machine cannot provide. The day runs without its row, and shows the reason.
#[derive(Debug)]
pub struct Unavailable(pub String);

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unavailable {}
