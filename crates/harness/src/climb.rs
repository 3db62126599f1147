//! Runs a ladder's steps on one case: checks each, then counts it or times it.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use gpu::{Counts, DriverError, FaultKind, Faults, Gpu, Profile};
use report::{LadderRun, Row, Timing, Work, units};
use yardsticks::{DeviceCopy, FmaPeak, Unavailable};

use crate::{Ladder, Shape, Source, Step, Stopwatch, Yardstick};

/// Kernels index with `int`. This leaves room to round up to a tile, or to stride past the end.
const MOST_ELEMENTS: usize = 1 << 30;
/// The inputs, a reference in `f64` and the downloaded result together take at most about this many times the work.
const HOST_COPIES: f64 = 2.5;

/// A size and a kind of data.
#[derive(Clone, Copy)]
pub struct Case<S> {
    pub size: S,
    pub data: &'static str,
}

/// An input with its right answer.
pub struct Prepared<L: Ladder> {
    case: Case<L::Size>,
    input: L::Input,
    expected: L::Expected,
    reference_time: Duration,
}

/// What a step's run gave besides its row.
pub(crate) struct Detail {
    pub error: Option<anyhow::Error>,
    pub profile: Option<Profile>,
}

impl<L: Ladder> Prepared<L> {
    /// Refuses a size that would not fit before making any of it.
    pub fn new(gpu: &Gpu, case: Case<L::Size>) -> Result<Prepared<L>> {
        Self::admit(gpu, case.size)?;
        let seed = case.size.extents().iter().fold(100u64, |seed, &extent| seed.wrapping_mul(31) ^ extent as u64);
        let input = L::generate(case.size, &mut Source::new(seed).of_kind(case.data))?;
        Ok(Prepared::with_input(case, input))
    }

    /// [`new`](Self::new), with the default kind of data.
    pub fn at(gpu: &Gpu, size: L::Size) -> Result<Prepared<L>> {
        Prepared::new(gpu, Case { size, data: L::DATA[0] })
    }

    /// For an input made by hand, as a test of special values needs.
    pub fn with_input(case: Case<L::Size>, input: L::Input) -> Prepared<L> {
        let began = Instant::now();
        let expected = L::reference(&input);
        Prepared { case, input, expected, reference_time: began.elapsed() }
    }

    pub(crate) fn admit(gpu: &Gpu, size: L::Size) -> Result<()> {
        let fits =
            size.extents().iter().all(|&extent| extent <= MOST_ELEMENTS) && L::largest_buffer(size) <= MOST_ELEMENTS;
        ensure!(fits, "size {} is too large: a buffer may hold 2^30 elements. Use a smaller --size", size.label());
        check_memory(gpu, L::work(size)).with_context(|| format!("size {} is too large", size.label()))
    }

    /// Runs `step` on fresh buffers and verifies its result.
    pub fn check(&self, gpu: &Gpu, step: Step<L::Launcher>) -> Result<L> {
        let problem = self.run(gpu, step)?;
        self.verify(&problem)?;
        Ok(problem)
    }

    /// As [`check`](Self::check). The inner result is the verdict on the step; an outer error means that there is none.
    fn judge(&self, gpu: &Gpu, step: Step<L::Launcher>) -> Result<Result<L>> {
        let error = match self.run(gpu, step) {
            Ok(problem) => {
                return match self.verify(&problem) {
                    Err(error) if error.is::<DriverError>() => Err(error),
                    verdict => Ok(verdict.map(|()| problem)),
                };
            }
            Err(error) => error,
        };
        let Some(faults) = error.downcast_ref::<Faults>() else { return Err(error) };
        // Beyond the size that the day chose for the emulator, a sound kernel too can use up its allowance of work.
        let is_large = effort::<L>(self.case.size) > effort::<L>(L::SIZES.emulator);
        if is_large && faults.list.iter().all(|fault| fault.kind == FaultKind::Timeout) {
            bail!("a block of `{}` needs more work than the emulator allows. Use a smaller --size", faults.kernel);
        }
        Ok(Err(error))
    }

    fn run(&self, gpu: &Gpu, step: Step<L::Launcher>) -> Result<L> {
        let mut problem = L::upload(gpu, &self.input)?;
        gpu.wait_after_each_launch(true);
        problem.run(gpu, step.launcher)?;
        Ok(problem)
    }

    fn verify(&self, problem: &L) -> Result<()> {
        if crate::is_dry_run() { Ok(()) } else { problem.verify(&self.expected) }
    }

    /// Checks the step with this name on the emulator, and returns what it cost.
    pub fn counts(&self, gpu: &Gpu, name: &str) -> Result<Counts> {
        let step =
            L::STEPS.iter().find(|step| step.name == name).with_context(|| format!("no step is called `{name}`"))?;
        gpu.take_profile();
        self.check(gpu, *step)?;
        Ok(gpu.take_profile().context("only the emulator counts")?.totals())
    }

    pub fn time_yardstick(&self, gpu: &Gpu, yardstick: &Yardstick<L>, time: Timer<'_>) -> Result<Timing> {
        let Yardstick::Library(name, prepare) = yardstick else {
            return time_ceiling(gpu, matches!(yardstick, Yardstick::Peak), L::work(self.case.size), time);
        };
        let mut problem = L::upload(gpu, &self.input)?;
        let mut call = prepare(gpu, &problem)?;
        call(gpu, &mut problem)?;
        self.verify(&problem).with_context(|| format!("{name} disagrees with the reference"))?;
        time(&mut || call(gpu, &mut problem))
    }

    /// `keep` is given the last step's buffers, if that step was right.
    pub(crate) fn climb(
        &self,
        gpu: &Gpu,
        steps: &[Step<L::Launcher>],
        mut keep: impl FnMut(&L) -> Result<()>,
    ) -> Result<(LadderRun, Vec<Detail>)> {
        let Case { size, data } = self.case;
        let mut run = LadderRun {
            case: format!("Size {}", size.label())
                + &if L::DATA.len() > 1 { format!(", {data}") } else { String::new() },
            work: L::work(size),
            cpu_seconds: None,
            transfer_seconds: None,
            steps: Vec::new(),
            yardsticks: Vec::new(),
        };
        let mut stopwatch = (!gpu.is_emulated()).then(|| Stopwatch::new(gpu)).transpose()?;
        let mut details = Vec::new();
        for &step in steps {
            let transfers_before = gpu.transfer_time();
            let unjudged = || format!("step `{}` could not run at size {}", step.name, size.label());
            let checked = self.judge(gpu, step).with_context(unjudged)?;
            let (mut row, profile) = (Row { name: step.name.to_owned(), ..Row::default() }, gpu.take_profile());
            let transfers = (gpu.transfer_time() - transfers_before).as_secs_f64();
            if details.len() + 1 == steps.len() {
                checked.iter().try_for_each(&mut keep)?;
            }
            let error = match (checked, &mut stopwatch) {
                (Err(error), _) => Some(error),
                (Ok(mut problem), Some(stopwatch)) => {
                    run.transfer_seconds = Some(run.transfer_seconds.unwrap_or(transfers).min(transfers));
                    row.timing = Some(stopwatch.measure(&mut || problem.run(gpu, step.launcher))?);
                    None
                }
                (Ok(_), None) => None,
            };
            row.error = error.as_ref().map(|error| format!("{error:#}"));
            row.counts = profile.as_ref().map(counts).unwrap_or_default();
            run.steps.push(row);
            details.push(Detail { error, profile });
        }
        if let Some(stopwatch) = &mut stopwatch {
            run.cpu_seconds = L::reference_is_complete(size).then_some(self.reference_time.as_secs_f64());
            for yardstick in L::yardsticks() {
                let timed = self.time_yardstick(gpu, &yardstick, &mut |work| stopwatch.measure(work));
                run.yardsticks.push(yardstick_row(yardstick.name(), timed)?);
            }
        }
        Ok((run, details))
    }
}

/// For comparing two sizes of one job.
pub(crate) fn effort<L: Ladder>(size: L::Size) -> f64 {
    L::work(size).rate(1.0)
}

/// Times the work that it is given.
pub type Timer<'a> = &'a mut dyn FnMut(&mut dyn FnMut() -> Result<()>) -> Result<Timing>;

fn time_ceiling(gpu: &Gpu, is_peak: bool, work: Work, time: Timer<'_>) -> Result<Timing> {
    let (timing, share) = if is_peak {
        let flops = work.flops.context("the peak yardstick needs the job's operations; use `Work::with_flops`")?;
        let mut peak = FmaPeak::new(gpu)?;
        (time(&mut || peak.run(gpu))?, flops.max(1.0) / peak.flops())
    } else {
        let mut copy = DeviceCopy::moving(gpu, work.bytes as usize)?;
        (time(&mut || copy.run())?, (work.bytes / copy.bytes()).max(1.0))
    };
    Ok(Timing { seconds: timing.seconds * share, ..timing })
}

fn yardstick_row(name: &str, timed: Result<Timing>) -> Result<Row> {
    let row = Row { name: name.to_owned(), ..Row::default() };
    match timed {
        Ok(timing) => Ok(Row { timing: Some(timing), ..row }),
        Err(error) if error.is::<Unavailable>() => Ok(Row { error: Some(error.to_string()), ..row }),
        Err(error) => Err(error),
    }
}

fn counts(profile: &Profile) -> std::collections::BTreeMap<String, f64> {
    let totals = profile.totals().to_json();
    let numbers =
        totals.as_object().into_iter().flatten().filter_map(|(key, value)| Some((key.clone(), value.as_f64()?)));
    numbers.filter(|&(_, count)| count > 0.0).collect()
}

fn check_memory(gpu: &Gpu, work: Work) -> Result<()> {
    let info = gpu.info();
    let shared_with_host = if info.is_integrated { work.bytes } else { 0.0 };
    // A Jetson counts the file cache as used, though it would give that up.
    let on_device = if info.is_integrated { info.memory_bytes } else { gpu.free_bytes()? };
    // SAFETY: sysconf only reads.
    let on_host = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as f64 * libc::sysconf(libc::_SC_PAGESIZE) as f64 };
    let needs =
        [(work.bytes, on_device as f64, "device"), (work.bytes * HOST_COPIES + shared_with_host, on_host, "host")];
    for (needed, available, place) in needs {
        let [needs, has] = [needed, available].map(units::bytes);
        ensure!(needed <= available, "it needs {needs} of {place} memory, and there are {has}. Use a smaller --size");
    }
    Ok(())
}
