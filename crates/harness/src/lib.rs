//! Inputs, comparison, timing and the command line of a day.
//!
//! A new day implements [`SimpleLadder`] and calls [`run`]. [`Ladder`] gives it more say, and [`Steps`] lets it share a
//! problem with other days. A day that has no steps calls [`run_lesson`], and uses the parts directly.

mod accuracy;
mod attempt;
mod cli;
mod climb;
mod compare;
mod convergence;
mod dry_run;
mod elsewhere;
pub mod erased;
mod figures;
mod files;
mod ladder;
mod lesson;
mod prepared;
mod pytorch;
mod random_shapes;
mod sample;
mod shape;
mod simple;
mod sizes;
mod source;
mod steps;
mod timing;
mod turns;
mod yardstick;
mod yardstick_rows;

pub use accuracy::{error_table, worst_error};
pub use anyhow::{Result, bail, ensure};
pub use cli::{run, run_with};
pub use compare::{Output, Tolerance, expect_close, expect_equal};
pub use convergence::until_done;
pub use dry_run::is_dry_run;
pub use elsewhere::run_on;
pub use files::Files;
pub use ladder::Ladder;
pub use lesson::{Lesson, run_lesson};
pub use prepared::{Case, Prepared};
pub use report::{Table, Timing, Work, units};
pub use sample::{Sampled, is_answered_whole, sample_indices};
pub use shape::Shape;
pub use simple::{SimpleLadder, SimpleStep};
pub use sizes::{Sizes, UsualSizes};
pub use source::Source;
pub use steps::{SizeOf, Step, StepOf, Steps};
pub use timing::{CpuClock, Job, Stopwatch, Timer};
pub use yardstick::{LibraryCall, Yardstick};
pub use yardsticks::{Cub, Peer, Unavailable, cub};
