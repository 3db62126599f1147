//! The command line of a ladder.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Args, Parser};
use gpu::{Checking, Gpu};
use report::{Section, choose, warn};

use crate::{
    Case, Files, Ladder, Lesson, Prepared, Shape,
    climb::{Detail, effort},
    dry_run,
    files::NoFiles,
    lesson::{Options, complain, example},
};

/// The emulator takes some seconds to check this many.
const MANY_OPERATIONS: f64 = 1e9;

/// Checks each of the day's steps, then times it on a GPU or counts its memory traffic on the emulator.
#[derive(Parser)]
#[command(after_help = example("--backend emulator --explain"))]
struct Arguments<F: Args> {
    /// N, or MxN or MxNxK where the day has those axes; 2^20 works too [default: to suit the device]
    #[arg(long)]
    size: Option<String>,
    /// Run only this step; may be repeated
    #[arg(long)]
    step: Vec<String>,
    /// The kind of input, where the day has several
    #[arg(long)]
    data: Option<String>,
    /// On the emulator, show each step's source with its counts in the margin
    #[arg(long)]
    explain: bool,
    /// On the emulator, `all` checks every block of a large launch [default: `sample` above the day's own size]
    #[arg(long, value_name = "WHAT")]
    check: Option<Checking>,
    #[command(flatten)]
    files: F,
    #[command(flatten)]
    options: Options,
}

/// The `main` of a day that is a ladder.
pub fn run<L: Ladder>() -> ExitCode {
    run_with::<L, NoFiles>()
}

/// As [`run`], with the flags of `F` too.
pub fn run_with<L: Ladder, F: Files<L>>() -> ExitCode {
    let arguments = Arguments::<F>::parse();
    Lesson::run(&arguments.options, |lesson| climb::<L>(lesson, &arguments))
}

fn climb<L: Ladder>(lesson: &mut Lesson, arguments: &Arguments<impl Files<L>>) -> Result<()> {
    let gpu = lesson.gpu();
    ensure!(!arguments.explain || gpu.is_emulated(), "--explain shows the emulator's counts; add `--backend emulator`");
    let names: Vec<&str> = L::STEPS.iter().map(|step| step.name).collect();
    let chosen = arguments.step.iter().map(|name| choose("step", name, &names)).collect::<Result<Vec<_>>>()?;
    let steps: Vec<_> = L::STEPS.iter().copied().filter(|it| chosen.is_empty() || chosen.contains(&it.name)).collect();

    let files = &arguments.files;
    let given_size = arguments.size.as_deref().map(L::Size::parse).transpose()?.or(files.inspect()?);
    let (mut all_correct, mut saved) = (true, None);
    for (index, case) in cases::<L>(&gpu, given_size, arguments)?.into_iter().enumerate() {
        let is_main = index == 0;
        Prepared::<L>::admit(&gpu, case.size)?;
        let is_large = effort::<L>(case.size) > effort::<L>(L::SIZES.emulator);
        let checking = arguments.check.unwrap_or(if is_large { Checking::Sampled } else { Checking::All });
        gpu.set_checking(checking);
        if gpu.is_emulated()
            && checking == Checking::All
            && L::work(case.size).flops.is_some_and(|flops| flops > MANY_OPERATIONS)
        {
            warn(format!(
                "note: size {} may take the emulator minutes or hours; a smaller --size is quicker",
                case.size.label()
            ));
        }
        let prepared = match if is_main { files.load(case.size, case.data)? } else { None } {
            Some(input) => Prepared::with_input(case, input),
            None => Prepared::<L>::new(&gpu, case)?,
        };
        let (run, details) = prepared.climb(&gpu, &steps, |problem| {
            if is_main {
                saved = files.save(problem, arguments.options.sweep)?;
            }
            Ok(())
        })?;
        lesson.show(Section::Ladder(run));
        if let Some(coverage) = gpu.take_coverage().filter(|coverage| !coverage.is_complete()) {
            lesson.listing("Only a sample was checked", coverage.to_string());
        }
        for (step, detail) in steps.iter().zip(details) {
            all_correct &= detail.error.is_none();
            show_detail(lesson, step.name, detail, arguments.explain);
        }
    }
    if dry_run::is_dry_run() {
        dry_run::launch_trials::<L>(&gpu)?;
    }
    if all_correct && !arguments.explain && given_size.is_none() && arguments.step.is_empty() {
        L::demonstrate(lesson)?;
        lesson.show_recorded();
    }
    saved.into_iter().for_each(|line| lesson.remark(line));
    Ok(())
}

fn cases<L: Ladder>(gpu: &Gpu, size: Option<L::Size>, arguments: &Arguments<impl Args>) -> Result<Vec<Case<L::Size>>> {
    let size = size.unwrap_or(L::SIZES.default_for(gpu));
    let data = arguments.data.as_deref().map_or(Ok(L::DATA[0]), |name| choose("kind of data", name, L::DATA))?;
    let mut cases = vec![Case { size, data }];
    if arguments.options.sweep {
        cases.extend(L::DATA.iter().filter(|&&other| other != data).map(|&data| Case { size, data }));
        // A device that takes a smaller default than a card cannot afford the sizes beyond it either.
        let is_card = L::SIZES.default_for(gpu) == L::SIZES.card;
        let is_affordable = |other: L::Size| {
            (is_card || effort::<L>(other) <= effort::<L>(L::SIZES.default_for(gpu)))
                && Prepared::<L>::admit(gpu, other).is_ok()
        };
        let others = L::SIZES.sweep.iter().filter(|&&other| other != size && is_affordable(other));
        cases.extend(others.map(|&size| Case { size, data }));
    }
    Ok(cases)
}

fn show_detail(lesson: &mut Lesson, step: &str, detail: Detail, explains: bool) {
    if let Some(error) = &detail.error {
        warn(format!("Step `{step}` is wrong.\n"));
        complain(error);
    }
    if let Some(profile) = detail.profile.filter(|_| explains) {
        lesson.listing(format!("Step {step}"), profile.explain());
    }
}
