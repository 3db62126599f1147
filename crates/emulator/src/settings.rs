//! How the emulator runs launches.

use std::{num::NonZero, str::FromStr, thread};

use hardware::Chip;

use crate::{Followed, memory::RARE_POISON};

/// A GPU promises no order. Running a kernel both ways shows that it assumes none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockOrder {
    Ascending,
    Descending,
}

impl BlockOrder {
    /// Which of `count` has this turn.
    pub(crate) fn nth(self, turn: usize, count: usize) -> usize {
        match self {
            BlockOrder::Ascending => turn,
            BlockOrder::Descending => count - 1 - turn,
        }
    }
}

/// Which blocks are checked. Every block computes, except in a sketch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checking {
    All,
    /// All of a launch that is quick to check, and a sample of one that is not.
    Sampled,
    /// A few blocks of each kernel's first launch, for a loop that repeats the same launches thousands of times.
    Once,
    /// A few blocks of any but a tiny launch, to learn what it costs. The rest of a slow one never run.
    Sketched,
}

impl FromStr for Checking {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "all" => Ok(Checking::All),
            "sample" => Ok(Checking::Sampled),
            _ => Err("write `all` or `sample`".to_owned()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub chip: Chip,
    /// It limits the grid of a cooperative launch, and nothing else.
    pub sm_count: usize,
    pub cores: usize,
    /// With none, a launch whose blocks act on each other's results runs in both, and keeps the descending result.
    pub block_order: Option<BlockOrder>,
    pub checking: Checking,
    pub keeps_footprint: bool,
    /// A launch may start before those ahead of it have ended, back to the last one that did not have this.
    pub overlaps: bool,
    /// The warp whose accesses are kept, for [`Device::take_traces`](crate::Device::take_traces).
    pub follows: Option<Followed>,
    /// What each word of a new buffer holds.
    pub poison: u32,
    /// The work that one block may do, in units of a few nanoseconds. Counting work, not time, gives every machine the
    /// same verdict.
    pub work_per_block: u64,
    /// When sampling, a block that needs more than that is computed unchecked before it counts as endless.
    pub finishes_long_blocks: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            chip: Chip::NANO,
            sm_count: 1,
            cores: thread::available_parallelism().map_or(1, NonZero::get),
            block_order: None,
            checking: Checking::All,
            keeps_footprint: false,
            overlaps: false,
            follows: None,
            poison: RARE_POISON,
            work_per_block: 1 << 29,
            finishes_long_blocks: false,
        }
    }
}
