//! Inputs, comparison, timing and the command line of a day.
//!
//! Most days implement [`Ladder`] and call [`run`]. The rest call [`run_lesson`], and use the parts directly.

mod cli;
mod climb;
mod compare;
mod dry_run;
mod elsewhere;
mod files;
mod ladder;
mod lesson;
mod sample;
mod shape;
mod source;
mod timing;

pub use anyhow::{Result, bail, ensure};
pub use cli::{run, run_with};
pub use climb::{Case, Prepared, Timer};
pub use compare::{Output, Tolerance, expect_close, expect_equal};
pub use dry_run::is_dry_run;
pub use elsewhere::run_on;
pub use files::Files;
pub use ladder::{Ladder, LibraryCall, Sizes, Step, Yardstick};
pub use lesson::{Lesson, run_lesson};
pub use report::{Table, Timing, Work, units};
pub use sample::sample_indices;
pub use shape::Shape;
pub use source::Source;
pub use timing::Stopwatch;
pub use yardsticks::{Cub, Unavailable, cub};
