//! The counts by which an answer is set beside the reference.

use emulator::Counts;
use hardware::traffic::SECTOR_BYTES;

/// What a count says about an answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// How much memory the method moves, whoever wrote the helpers.
    Traffic,
    /// How finely the code is tuned. Where the reference leaves that to a library, it is not what the step teaches.
    Tuning,
    /// As tuning, except in a step that is about moving the same memory in fewer requests.
    Requests,
    Atomics,
}

pub struct Measure {
    pub name: &'static str,
    pub kind: Kind,
    pub count: fn(&Counts) -> u64,
    /// The limit where the step is about it.
    pub tight: f64,
    /// What the count would be if no request wasted anything.
    pub ideal: Option<fn(&Counts) -> u64>,
    pub advice: &'static str,
}

pub const MEASURES: [Measure; 7] = [
    Measure {
        name: "global sectors",
        kind: Kind::Traffic,
        count: Counts::global_sectors,
        tight: 1.25,
        ideal: Some(|counts| counts.global_used_bytes.div_ceil(SECTOR_BYTES)),
        advice: "Coalesce: give neighbouring lanes neighbouring addresses, and fetch nothing twice.",
    },
    Measure {
        name: "shared wavefronts",
        kind: Kind::Tuning,
        count: Counts::shared_wavefronts,
        tight: 1.5,
        ideal: Some(|counts| counts.shared_wavefronts() - counts.bank_conflicts),
        advice: "Avoid bank conflicts, keep the working lanes together, and hold in registers what a thread reuses.",
    },
    Measure {
        name: "global requests",
        kind: Kind::Requests,
        count: Counts::global_requests,
        tight: 1.5,
        ideal: None,
        advice: "Make each request do more: use every lane, move wider values, and keep what is loaded.",
    },
    Measure {
        name: "constant reads",
        kind: Kind::Traffic,
        count: |counts| counts.constant_addresses,
        tight: 1.5,
        ideal: Some(|counts| counts.constant_requests),
        advice: "Have all the lanes of a warp read the same constant at once.",
    },
    Measure {
        name: "global atomics",
        kind: Kind::Atomics,
        count: |counts| counts.global_atomics,
        tight: 2.0,
        ideal: None,
        advice: "Combine values within the warp or the block, and let one thread make the atomic.",
    },
    Measure {
        name: "shared atomics",
        kind: Kind::Atomics,
        count: |counts| counts.shared_atomics,
        tight: 2.0,
        ideal: None,
        advice: "Combine values within the thread or the warp first.",
    },
    Measure {
        name: "barriers",
        kind: Kind::Tuning,
        count: |counts| counts.barriers,
        tight: 2.0,
        ideal: None,
        advice: "Keep only the barriers that prevent a hazard, and do more between them.",
    },
];
