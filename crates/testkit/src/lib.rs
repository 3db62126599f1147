//! A day's shared trials and its benchmark. They live apart from the harness so that running a day builds neither.

mod bench;
mod practice;
mod run;
mod trials;

pub use bench::bench;
pub use run::run;
pub use trials::{Trial, each_step, expect_fault, ladder_trials, on_emulator, on_gpu, trial};
