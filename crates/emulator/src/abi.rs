//! The Rust half of `cuda100_abi.h` and `runtime.cpp`. The order of variants and fields matches theirs.
#![allow(dead_code, reason = "C++ constructs these values")]

use std::ffi::c_char;

/// The address that a call will return to.
pub type Caller = u64;
pub type Update = extern "C" fn(old: u64, first: u64, second: u64) -> u64;
pub type Entry = unsafe extern "C" fn(arguments: *const u64);

pub const LOCAL_MARGIN: u64 = 256;
pub const VARIABLE_MARGIN: usize = 1 << 16;

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
    VolatileLoad,
    VolatileStore,
    /// A whole struct, or a `memcpy`: its size does not tell its alignment.
    CopyFrom,
    CopyTo,
    /// Never passed by C++, which has a separate call for these two.
    Atomic,
    /// Such as `atomicAdd_block`: atomic only among the threads of one block.
    BlockAtomic,
}

impl Access {
    pub fn writes(self) -> bool {
        !matches!(self, Access::Load | Access::VolatileLoad | Access::CopyFrom)
    }

    pub fn reads(self) -> bool {
        !self.writes() || self.is_atomic()
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Access::Atomic | Access::BlockAtomic)
    }

    pub fn is_volatile(self) -> bool {
        matches!(self, Access::VolatileLoad | Access::VolatileStore)
    }

    /// Meant to be seen by other threads, so it may carry a flag.
    pub fn is_strong(self) -> bool {
        self.is_volatile() || self.is_atomic()
    }

    pub fn verb(self) -> &'static str {
        match self {
            _ if self.is_atomic() => "atomically updates",
            _ if self.writes() => "writes",
            _ => "reads",
        }
    }
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    ThreadIdx,
    BlockIdx,
    BlockDim,
    GridDim,
    /// Its x is 1 in a cooperative launch.
    Cooperation,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Update,
    CompareAndSwap,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Barrier {
    Plain,
    Count,
    And,
    Or,
    Grid,
}

impl Barrier {
    /// What the call returns when `yes` of the `waiting` threads passed a true predicate.
    pub fn answer(self, yes: u64, waiting: u64) -> u64 {
        match self {
            Barrier::Plain | Barrier::Count | Barrier::Grid => yes,
            Barrier::And => u64::from(yes == waiting),
            Barrier::Or => u64::from(yes > 0),
        }
    }
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    Element,
    Line,
    Plane,
    Volume,
    Cube,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Block,
    Device,
    /// Only of a fence, which then waits for the launches that this one overlaps.
    EarlierLaunches,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableSpace {
    Global,
    Constant,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarpOp {
    Sync,
    Index,
    Up,
    Down,
    Xor,
    Ballot,
    Any,
    All,
    ActiveMask,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    BadIndex,
    Misaligned,
    DivideByZero,
    DivideOverflow,
    Assertion,
    Trap,
    Unsupported,
    Shift,
    Cast,
    WarpRule,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Async {
    Start,
    Commit,
    Wait,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hopper {
    InitBarrier,
    Arrive,
    WaitForParity,
    ArriveNamed,
    ArriveInCluster,
    WaitForTicket,
    ClusterDims,
    ClusterPlace,
    MapShared,
    FenceProxy,
    LoadBox,
    StoreBox,
    LoadBytes,
    StoreBytes,
    CommitStores,
    WaitForStores,
    FenceProducts,
    HoldSums,
    ReadOperand,
    CommitProducts,
    WaitForProducts,
}

#[repr(C)]
pub struct Variable {
    pub name: *const c_char,
    pub address: u64,
    pub bytes: usize,
    pub element_bytes: usize,
    pub space: VariableSpace,
    pub next: *const Variable,
}

#[repr(C)]
pub struct Hooks {
    pub access: extern "C" fn(u64, usize, Access, Caller),
    pub enter: extern "C" fn(Caller, u64, Caller),
    pub exit: extern "C" fn(),
    pub builtin: extern "C" fn(Builtin) -> *const [u32; 3],
    pub barrier: extern "C" fn(Barrier, bool, Caller) -> u32,
    pub warp: extern "C" fn(WarpOp, u32, u64, i32, i32, Caller) -> u64,
    pub atomic: extern "C" fn(u64, usize, Atomic, Scope, Update, u64, u64, Caller) -> u64,
    pub fence: extern "C" fn(Scope),
    pub shared: unsafe extern "C" fn(u64, usize, usize, usize, *const c_char, Caller) -> u64,
    pub fetch: extern "C" fn(u64, Lookup, f32, f32, f32, i32, Caller) -> *const [u32; 4],
    pub local: unsafe extern "C" fn(*mut u8, *const u8, usize, usize, *const c_char),
    pub unset: unsafe extern "C" fn(*mut u8, usize, *const c_char),
    pub loop_turn: extern "C" fn(u32, u32, Caller),
    pub leave_kernel: extern "C" fn(Caller),
    pub limit_block: extern "C" fn(u32, Caller),
    pub print: unsafe extern "C" fn(*const c_char),
    pub stop: unsafe extern "C" fn(Stop, *const c_char, u64, u64, Caller),
    pub async_copy: extern "C" fn(Async, u64, usize, Caller),
    pub hopper: unsafe extern "C" fn(Hopper, *const [u64; 5], Caller) -> u64,
}
