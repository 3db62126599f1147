//! What a launch gives back.

use std::{fmt, ops::AddAssign};

use serde::Serialize;

use crate::{Faults, Footprint, Profile};

/// As on a GPU, where printf writes to a buffer of 1 MiB.
const MOST_PRINTED_BYTES: usize = 1 << 20;

/// All but `printed` comes from the checked blocks alone. The profile is scaled up from them.
pub struct Outcome {
    /// Empty when the launch was clean.
    pub faults: Faults,
    pub profile: Profile,
    /// What the kernel passed to `printf`, block by block.
    pub printed: String,
    pub work: Work,
    pub coverage: Coverage,
    /// Empty without [`Settings::keeps_footprint`](crate::Settings::keeps_footprint).
    pub footprint: Footprint,
    /// Where each buffer starts that a checked block wrote.
    pub(crate) changed: Vec<u64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// In the units of [`Settings::work_per_block`](crate::Settings::work_per_block).
    pub total: u64,
    pub busiest_block: u64,
    /// To memory other than a thread's own.
    pub accesses: u64,
    pub busiest_thread_accesses: u64,
    pub loop_turns: u64,
}

impl Work {
    pub(crate) fn merge(&mut self, other: Work) {
        self.total += other.total;
        self.accesses += other.accesses;
        self.loop_turns += other.loop_turns;
        self.busiest_block = self.busiest_block.max(other.busiest_block);
        self.busiest_thread_accesses = self.busiest_thread_accesses.max(other.busiest_thread_accesses);
    }
}

/// How many blocks were checked, of one launch or of several added together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Coverage {
    pub checked_blocks: u64,
    pub blocks: u64,
}

impl Coverage {
    pub fn is_complete(self) -> bool {
        self.checked_blocks == self.blocks
    }
}

impl AddAssign for Coverage {
    fn add_assign(&mut self, other: Coverage) {
        self.checked_blocks += other.checked_blocks;
        self.blocks += other.blocks;
    }
}

/// The sentence that goes with a verdict on a sample.
impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Coverage { checked_blocks, blocks } = self;
        write!(
            f,
            "To save time, {checked_blocks} of {blocks} blocks were checked, and any counts are estimates from them. `--check all` checks the rest."
        )
    }
}

/// What blocks have printed, each piece with its block.
#[derive(Default)]
pub(crate) struct Printed {
    pieces: Vec<(usize, String)>,
    bytes: usize,
}

impl Printed {
    pub fn add(&mut self, block: usize, text: &str) {
        self.bytes += text.len();
        if self.bytes <= MOST_PRINTED_BYTES {
            // An x86 gives the NaNs that it makes a sign, and a GPU does not.
            self.pieces.push((block, text.replace("-nan", "nan")));
        }
    }

    pub fn merge(&mut self, other: Printed) {
        self.pieces.extend(other.pieces);
    }

    pub fn into_text(mut self) -> String {
        self.pieces.sort_by_key(|&(block, _)| block);
        self.pieces.into_iter().map(|(_, text)| text).collect()
    }
}

/// The error of a launch that reached a part of CUDA which a GPU has and the emulator lacks. It names the line.
#[derive(Debug)]
pub struct Lacking(pub String);

impl std::fmt::Display for Lacking {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Lacking {}
