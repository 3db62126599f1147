//! `nano`: says whether days will run on a Jetson Nano, from a dry run against a stand-in for its driver.

mod findings;
mod rehearsal;
mod watchdog;

use std::{io, num::NonZero, thread};

use anyhow::{Context, Result, ensure};
use hardware::Arch;
use kernel_build::nvcc::Nvcc;
use report::{say, warn};

use self::{findings::Findings, rehearsal::Stage};
use crate::{
    Verdict,
    remote::{self, Machine, Sources},
    workspace::{Day, Workspace},
};

const ELSEWHERE: &str = "so nothing was checked. Check on the Nano itself with `cargo xtask nano --on USER@HOST`";

/// Show what each kernel needs of a Jetson Nano, and fail on a launch or a size that it would refuse
#[derive(clap::Args)]
#[command(after_help = "Example: cargo xtask nano day001")]
pub struct Arguments {
    /// Such as day007 or 7 [default: all]
    days: Vec<String>,
    /// Check on that machine, with its nvcc
    #[arg(long, value_name = "USER@HOST")]
    on: Option<String>,
    #[command(flatten)]
    remote: remote::Options,
}

pub fn run(workspace: &Workspace, arguments: &Arguments) -> Result<Verdict> {
    let days = workspace.select(&arguments.days)?;
    ensure!(!days.is_empty(), "there are no days to check; start one with `cargo xtask new-day`");
    if let Some(host) = &arguments.on {
        let mut machine = Machine::open(workspace, &Sources::of(workspace)?, host, &arguments.remote, "cuda")?;
        let words: Vec<String> = ["check_nano".to_owned()].into_iter().chain(days.iter().map(Day::name)).collect();
        return crate::run::verdict(machine.session.request(&words, &[], &mut io::stdout())?.status);
    }
    let nvcc = Nvcc::find()?.with_context(|| format!("this machine has no nvcc, {ELSEWHERE}"))?;
    ensure!(nvcc.oldest_arch() == Arch::NANO, "nvcc {} cannot build for sm_53, {ELSEWHERE}", nvcc.version);
    let stage = Stage::build(workspace, &nvcc, &days, arguments.days.is_empty())?;

    let mut failed = Vec::new();
    let examine = |day: &Day| stage.rehearse(day).map(|rehearsal| Findings::of(day, &rehearsal));
    for batch in days.chunks(parallel_days()) {
        let examined: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> = batch.iter().map(|day| scope.spawn(move || examine(day))).collect();
            threads.into_iter().map(|thread| thread.join().expect("examining a day panicked")).collect()
        });
        for (day, findings) in batch.iter().zip(examined) {
            let problems = match findings {
                Ok(Findings { table, problems }) => {
                    say(table.to_text());
                    problems
                }
                Err(error) => vec![format!("not checked: {error:#}")],
            };
            problems.iter().for_each(|problem| warn(format!("error: {}: {problem}\n", day.name())));
            failed.extend((!problems.is_empty()).then(|| day.name()));
        }
    }
    if !failed.is_empty() {
        warn(format!("Not shown to fit a Nano: {}", failed.join(", ")));
        return Ok(Verdict::Fail);
    }
    say(format!("Days checked: {}. All fit a Nano, as nvcc {} compiles them.", days.len(), nvcc.version));
    Ok(Verdict::Pass)
}

/// A dry run takes as much memory as a real one, and a Nano, which has four cores, has room for only one.
fn parallel_days() -> usize {
    if cfg!(target_arch = "aarch64") { 1 } else { thread::available_parallelism().map_or(1, NonZero::get).min(4) }
}
