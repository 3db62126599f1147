//! What went wrong in a launch.

use std::{fmt, sync::Arc};

use module::{Description, Location};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FaultKind {
    LaunchLimit,
    OutOfBounds,
    Misaligned,
    DivisionByZero,
    OutOfRange,
    StackOverflow,
    Assertion,
    BarrierDivergence,
    BadMask,
    WarpSpin,
    Race,
    Uninitialized,
    Timeout,
}

impl FaultKind {
    pub fn name(self) -> &'static str {
        match self {
            FaultKind::LaunchLimit => "launch-limit",
            FaultKind::OutOfBounds => "out-of-bounds",
            FaultKind::Misaligned => "misaligned",
            FaultKind::DivisionByZero => "division-by-zero",
            FaultKind::OutOfRange => "out-of-range",
            FaultKind::StackOverflow => "stack-overflow",
            FaultKind::Assertion => "assertion",
            FaultKind::BarrierDivergence => "barrier-divergence",
            FaultKind::BadMask => "bad-mask",
            FaultKind::WarpSpin => "warp-spin",
            FaultKind::Race => "race",
            FaultKind::Uninitialized => "uninitialized",
            FaultKind::Timeout => "timeout",
        }
    }
}

impl Serialize for FaultKind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// Every fault of one kind on one line, told through the first of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub kind: FaultKind,
    pub location: Location,
    /// Names the block, the thread and the memory.
    pub message: String,
    /// Other lines that take part: the other access of a race, the call that led here.
    pub notes: Vec<Note>,
    pub cure: &'static str,
    pub count: u64,
    /// The memory that it is about, if any.
    pub address: Option<u64>,
}

impl Fault {
    pub fn new(kind: FaultKind, location: Location, message: String, cure: &'static str) -> Fault {
        Fault { kind, location, message, notes: Vec::new(), cure, count: 1, address: None }
    }
}

/// A race that a comment allows.
#[derive(Clone, Debug, PartialEq)]
pub struct Allowed {
    pub fault: Fault,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub location: Location,
    pub text: String,
}

/// The faults of one launch. As an error, it displays them as a compiler would.
#[derive(Clone)]
pub struct Faults {
    pub kernel: String,
    pub list: Vec<Fault>,
    /// These do not fail the launch.
    pub allowed: Vec<Allowed>,
    pub(crate) description: Arc<Description>,
}

impl Faults {
    pub fn contains(&self, kind: FaultKind) -> bool {
        self.list.iter().any(|fault| fault.kind == kind)
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl fmt::Debug for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Faults {}
