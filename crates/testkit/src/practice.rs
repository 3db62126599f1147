//! Answers `cargo xtask practice`, by running the day's trials on a learner's kernels.

use std::{
    collections::BTreeMap,
    fs,
    num::NonZero,
    panic::{self, AssertUnwindSafe},
    path::Path,
    process::ExitCode,
    ptr,
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use gpu::{Backend, Dim3, Fatbin, Faults, Gpu, Launched, Module, Profile, Substitute};
use judge::{Allowance, Attempt, Question, Survey, Surveyed, Timed, Tried, Use, write_answer};

use crate::{
    run::open,
    trials::{Body, Kind, Trial},
};

/// A trial to run on the emulator.
struct Job {
    name: String,
    body: Body,
    work_per_block: u64,
}

struct Ran {
    name: String,
    outcome: Result<()>,
    launches: Vec<Launched>,
    took: Duration,
}

pub(crate) fn answer(folder: &Path, trials: Vec<Trial>) -> ExitCode {
    let answered = Question::read(folder).and_then(|question| match question {
        Question::Presence => write_answer(folder, Ok(())),
        Question::Survey { package } => write_answer(folder, survey(&package, trials)),
        Question::Try { attempt, trials: allowances } => write_answer(folder, try_out(attempt, &allowances, trials)),
        Question::Build => write_answer(folder, build_for_this_gpu()),
        Question::Time { attempt, arch, step } => write_answer(folder, time(attempt, arch, &step, trials)),
    });
    answered.inspect_err(|error| eprintln!("error: {error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn survey(package: &str, trials: Vec<Trial>) -> Result<Survey> {
    let steps = trials.iter().filter(|it| matches!(it.kind, Kind::Step(_))).map(|it| it.name.clone()).collect();
    let runs = run_until_one_fails(jobs(trials), None);
    let mut modules = runs.iter().flat_map(|ran| &ran.launches).map(|launch| launch.module);
    let module = modules.find(|module| module.package == package);
    let describe = |Ran { name, outcome, launches, took }: Ran| {
        outcome.with_context(|| format!("the day's own trial `{name}` fails; see `cargo test -p {package}`"))?;
        let mut kernels: BTreeMap<String, Use> = BTreeMap::new();
        for launch in launches.iter().filter(|launch| module.is_some_and(|module| ptr::eq(module, launch.module))) {
            let kernel = kernels.entry(launch.kernel.to_owned()).or_default();
            kernel.counts += launch.profile.totals();
            kernel.blocks.insert(extents(launch.block));
        }
        let counts = launches.iter().map(|launch| launch.profile.totals()).sum();
        let most_work = launches.iter().map(|launch| launch.most_work).max().unwrap_or(0);
        Ok(Surveyed { name, counts, most_work, took, kernels })
    };
    let file = module.map(|module| (module.name.to_owned(), module.description.to_owned()));
    Ok(Survey { file, steps, trials: runs.into_iter().map(describe).collect::<Result<_>>()? })
}

/// Such as `256`, or `32 × 8`.
fn extents(block: Dim3) -> String {
    let axes = if block.z > 1 { 3 } else { 1 + usize::from(block.y > 1) };
    block.to_array().map(|extent| extent.to_string())[..axes].join(" × ")
}

fn try_out(attempt: Attempt, allowances: &[Allowance], trials: Vec<Trial>) -> Result<Tried> {
    let (substitute, mut unused) = (load(attempt, None)?, jobs(trials));
    let take = |&Allowance { ref trial, work_per_block }: &Allowance| {
        let at = unused.iter().position(|job| job.name == *trial).with_context(|| format!("no trial is `{trial}`"))?;
        Ok(Job { work_per_block, ..unused.remove(at) })
    };
    let chosen = allowances.iter().map(take).collect::<Result<_>>()?;
    let mut profile = Profile::default();
    for Ran { name, outcome, launches, .. } in run_until_one_fails(chosen, Some(&substitute)) {
        let learners = launches.into_iter().filter(|launch| ptr::eq(launch.module, substitute.module));
        if let Err(error) = outcome {
            let complaint = error.downcast_ref::<Faults>().map_or_else(|| format!("{error:#}"), |it| it.render(true));
            return Ok(Tried::Failed { trial: name, complaint, printed: learners.map(|it| it.printed).collect() });
        }
        learners.for_each(|launch| profile.merge(launch.profile));
    }
    Ok(Tried::Passed { counts: profile.totals(), explanation: profile.explain() })
}

fn build_for_this_gpu() -> Result<Option<u32>> {
    // The yardsticks are built by the same nvcc, for the same architectures, as the day.
    Ok(open()?.build_of(&yardsticks::MODULE)?.map(|arch| arch.0))
}

fn time(attempt: Attempt, arch: u32, step: &str, trials: Vec<Trial>) -> Result<Timed> {
    let clock = trials.into_iter().find_map(|trial| match trial.kind {
        Kind::Step(clock) if trial.name == step => Some(clock),
        _ => None,
    });
    let (clock, gpu) = (clock.with_context(|| format!("no step is called `{step}`"))?, open()?);
    // The reference goes first, since a kernel that fails leaves the GPU unusable to this process.
    let (size, reference) = clock(&gpu)?;
    // SAFETY: the parameters were compared, and the kernels have passed the emulator's checks of every access.
    unsafe { gpu.substitute(Some(load(attempt, Some(arch))?)) };
    Ok(match clock(&gpu) {
        Ok((_, learner)) => Timed::Right { size, learner, reference },
        Err(error) => Timed::Wrong { complaint: format!("fails at size {size}: {error:#}") },
    })
}

/// The attempt's binary is a fatbin for `arch`, or with None the emulator's library.
fn load(attempt: Attempt, arch: Option<u32>) -> Result<Substitute> {
    let bytes: &[u8] = fs::read(&attempt.binary).context("could not read the compiled kernels")?.leak();
    let module = Module {
        package: attempt.package.leak(),
        name: attempt.file.leak(),
        fatbins: Vec::from_iter(arch.map(|arch| Fatbin { arch, bytes })).leak(),
        toolkit: None,
        library: if arch.is_some() { &[] } else { bytes },
        description: attempt.description.leak(),
    };
    Ok(Substitute { module: Box::leak(Box::new(module)), kernels: attempt.kernels })
}

/// The trials that any right kernel passes.
fn jobs(trials: Vec<Trial>) -> Vec<Job> {
    let as_job = |Trial { name, kind }| match kind {
        Kind::Anywhere(body) => Some(Job { name, body, work_per_block: u64::MAX }),
        _ => None,
    };
    trials.into_iter().filter_map(as_job).collect()
}

/// Uses every core. The runs come back in order, and none is missing before the first that failed.
fn run_until_one_fails(jobs: Vec<Job>, substitute: Option<&Substitute>) -> Vec<Ran> {
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let work = || {
        let mut runs = Vec::new();
        while let Some((index, job)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
            let ran = run(job, substitute);
            if let (Err(_), Ok(mut queue)) = (&ran.outcome, queue.lock()) {
                queue.by_ref().for_each(drop);
            }
            runs.push((index, ran));
        }
        runs
    };
    let mut runs: Vec<(usize, Ran)> = thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| panic::resume_unwind(panic))).collect()
    });
    runs.sort_by_key(|&(index, _)| index);
    runs.into_iter().map(|(_, ran)| ran).collect()
}

fn run(Job { name, body, work_per_block }: Job, substitute: Option<&Substitute>) -> Ran {
    let (began, mut launches) = (Instant::now(), Vec::new());
    let outcome = Gpu::open(Backend::Emulator).and_then(|gpu| {
        gpu.keep_launches();
        gpu.limit_work_per_block(work_per_block);
        // SAFETY: the parameters were compared, and the emulator checks every access.
        unsafe { gpu.substitute(substitute.cloned()) };
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| body(&gpu)));
        launches = gpu.keep_launches();
        outcome.unwrap_or_else(|_| Err(anyhow!("the result is so far from right that the trial could not read it")))
    });
    Ran { name, outcome, launches, took: began.elapsed() }
}
