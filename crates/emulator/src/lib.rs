//! Runs CUDA kernels on the CPU, and reports faults and memory traffic by line.
//!
//! `kernel-build` compiles a `.cu` file so that it calls this crate before every memory access. Each thread of a block
//! is a fiber; barriers and warp operations switch between them. `docs/emulator.md` says what is checked and counted.

mod abi;
mod block;
mod copies;
mod counters;
mod device;
mod diagnostic;
mod explain;
mod fault;
mod fibers;
mod hooks;
mod launch;
mod library;
mod memory;
mod profile;
mod program;
mod race;
mod region;
mod sites;
mod texture;
mod words;

pub use device::Device;
pub use fault::{Fault, FaultKind, Faults, Note};
pub use launch::{BlockOrder, Launch, Outcome, Settings};
pub use library::load_library;
pub use profile::{Counts, LineProfile, Profile};
pub use program::Program;
pub use texture::Texture;
