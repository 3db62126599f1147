//! The trials that days share, and the ways to write one's own.

use anyhow::{Result, bail};
use gpu::{FaultKind, Faults, Gpu};
use harness::{Case, Ladder, Prepared, Shape, Source, Step, Stopwatch, Timing, Unavailable, Yardstick};

/// A grid that is sized for this chip is not even a power of two.
const THREE_SMS: Grid = Grid::ForSms(3);

pub struct Trial {
    pub(crate) name: String,
    pub(crate) kind: Kind,
}

pub(crate) type Body = Box<dyn FnOnce(&Gpu) -> Result<()> + Send>;
/// Checks a step at the device's default size and times it, and gives that size's label too.
pub(crate) type Clock = Box<dyn Fn(&Gpu) -> Result<(String, Timing)> + Send>;

pub(crate) enum Kind {
    Anywhere(Body),
    OnEmulator(Body),
    OnGpu(Body),
    /// Too slow for `cargo test`, or only needed for kernels that a learner wrote.
    InPractice(Body, Grid),
    /// No test: it is how practice learns of a step, and times it.
    Step(Clock),
}

/// How one of practice's trials varies the grid.
#[derive(Clone, Copy)]
pub(crate) enum Grid {
    /// The launchers are told that the chip has this many SMs, where the emulator has one.
    ForSms(usize),
    /// Every grid is cut to this many blocks along y.
    NoTallerThan(usize),
}

/// Every step, at every trial size and with every kind of data. On the emulator a fault fails the trial too.
pub fn ladder_trials<L: Ladder>() -> Vec<Trial> {
    let mut trials = Vec::new();
    for &data in L::DATA {
        let suffix = if L::DATA.len() > 1 { format!("/{data}") } else { String::new() };
        for &size in L::SIZES.trials {
            trials.extend(each_step::<L>(&format!("{}{suffix}", size.spelling()), move |gpu, step| {
                Prepared::<L>::new(gpu, Case { size, data })?.check(gpu, step).map(drop)
            }));
        }
        // Only a large grid has blocks that really run side by side.
        trials.push(on_gpu(format!("every_step/{}{suffix}", L::SIZES.nano.spelling()), move |gpu| {
            let prepared = Prepared::<L>::new(gpu, Case { size: L::SIZES.nano, data })?;
            L::STEPS
                .iter()
                .try_for_each(|&step| prepared.check(gpu, step).map(drop).map_err(|it| it.context(step.name)))
        }));
    }
    if let Some(size) = L::long_trial() {
        trials.extend(in_practice::<L>(size, "on_3_sms", THREE_SMS));
    }
    trials.extend(L::yardsticks().into_iter().filter_map(library_trial));
    trials.extend(L::STEPS.iter().map(|&step| clock::<L>(step)));
    trials
}

/// For a ladder whose kernels must stride along y. Practice runs each step in a grid that is too short for `size`.
pub fn short_grid_trials<L: Ladder>(size: L::Size) -> Vec<Trial> {
    in_practice::<L>(size, "in_a_short_grid", Grid::NoTallerThan(2))
}

/// For a day that is no ladder: a trial past 65,536 elements, which only practice runs.
pub fn long_trial(name: impl Into<String>, body: impl FnOnce(&Gpu) -> Result<()> + Send + 'static) -> Trial {
    Trial { name: name.into(), kind: Kind::InPractice(Box::new(body), THREE_SMS) }
}

fn in_practice<L: Ladder>(size: L::Size, how: &str, grid: Grid) -> Vec<Trial> {
    let for_step = |&step: &Step<L::Launcher>| {
        let body = move |gpu: &Gpu| Prepared::<L>::at(gpu, size)?.check(gpu, step).map(drop);
        Trial { name: format!("{}/{}_{how}", step.name, size.spelling()), kind: Kind::InPractice(Box::new(body), grid) }
    };
    L::STEPS.iter().map(for_step).collect()
}

fn clock<L: Ladder>(step: Step<L::Launcher>) -> Trial {
    let time = move |gpu: &Gpu| {
        let size = L::SIZES.default_for(gpu);
        let mut problem = Prepared::<L>::at(gpu, size)?.check(gpu, step)?;
        Ok((size.label(), Stopwatch::new(gpu)?.measure(&mut || problem.run(gpu, step.launcher))?))
    };
    Trial { name: step.name.to_owned(), kind: Kind::Step(Box::new(time)) }
}

/// Finds a wrong name or argument in a library's call without waiting for a GPU.
fn library_trial<L: Ladder>(yardstick: Yardstick<L>) -> Option<Trial> {
    let Yardstick::Library(name, prepare) = yardstick else { return None };
    Some(on_emulator(format!("{name}/binds_or_is_unavailable"), move |gpu| {
        let input = L::generate(L::SIZES.emulator, &mut Source::new(0).of_kind(L::DATA[0]))?;
        match prepare(gpu, &L::upload(gpu, &input)?) {
            Err(error) if !error.is::<Unavailable>() => Err(error),
            _ => Ok(()),
        }
    }))
}

/// One trial per step, named `<step>/<name>`.
pub fn each_step<L: Ladder>(
    name: &str,
    body: impl Fn(&Gpu, Step<L::Launcher>) -> Result<()> + Clone + Send + 'static,
) -> Vec<Trial> {
    let for_step = |&step: &Step<L::Launcher>| {
        let body = body.clone();
        trial(format!("{}/{name}", step.name), move |gpu| body(gpu, step))
    };
    L::STEPS.iter().map(for_step).collect()
}

/// A trial on the GPU if there is one, and otherwise on the emulator. `CUDA100_BACKEND` overrides that.
pub fn trial(name: impl Into<String>, body: impl FnOnce(&Gpu) -> Result<()> + Send + 'static) -> Trial {
    Trial { name: name.into(), kind: Kind::Anywhere(Box::new(body)) }
}

/// A trial that always runs on the emulator, as one about counts or faults must.
pub fn on_emulator(name: impl Into<String>, body: impl FnOnce(&Gpu) -> Result<()> + Send + 'static) -> Trial {
    Trial { name: name.into(), kind: Kind::OnEmulator(Box::new(body)) }
}

/// A trial that is ignored, with the reason, where there is no real GPU.
pub fn on_gpu(name: impl Into<String>, body: impl FnOnce(&Gpu) -> Result<()> + Send + 'static) -> Trial {
    Trial { name: name.into(), kind: Kind::OnGpu(Box::new(body)) }
}

/// Passes when a launch on the emulator failed with this kind of fault.
pub fn expect_fault<T>(launched: Result<T>, kind: FaultKind) -> Result<()> {
    match launched {
        Ok(_) => bail!("expected a fault of kind `{}`, and the launch was clean", kind.name()),
        Err(error) if error.downcast_ref::<Faults>().is_some_and(|faults| faults.contains(kind)) => Ok(()),
        Err(error) => Err(error.context(format!("expected a fault of kind `{}`", kind.name()))),
    }
}
