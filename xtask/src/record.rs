//! `record`: keeps a run in the day's `results/`, and regenerates what is made from it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use report::{Report, results, results::Recorded};
use xshell::cmd;

use crate::{
    Verdict, generated,
    text_file::{self, Update},
    workspace::{self, Day, Workspace},
};

/// Run days here, or read a bundle's run, and keep the results in each day's README
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cargo xtask record day001\n  cargo xtask record --from results")]
pub struct Arguments {
    /// Such as day007 or 7 [default: all]
    days: Vec<String>,
    /// The folder that a bundle's run.sh wrote
    #[arg(long, conflicts_with = "backend", value_name = "FOLDER")]
    from: Option<PathBuf>,
    /// Where to run: auto, cuda or emulator
    #[arg(long)]
    backend: Option<String>,
}

pub fn run(workspace: &Workspace, arguments: &Arguments) -> Result<Verdict> {
    let (mut verdict, mut recorded) = (Verdict::Pass, 0);
    for day in workspace.select(&arguments.days)? {
        let runs = match &arguments.from {
            Some(folder) => read_runs(folder, &day),
            None => run_here(workspace, &day, arguments.backend.as_deref()).map(|run| vec![run]),
        };
        match runs.and_then(|runs| keep(workspace, &day, runs)) {
            Ok(count) => recorded += count,
            Err(error) => {
                report::warn(format!("error: {} was not recorded: {error:#}", day.name()));
                verdict = Verdict::Fail;
            }
        }
    }
    ensure!(recorded > 0, "nothing was recorded; --from takes the folder that a bundle's run.sh wrote");
    generated::front_page(workspace)?.apply()?;
    Ok(verdict)
}

/// Returns how many runs there were.
pub fn keep(workspace: &Workspace, day: &Day, runs: Vec<Recorded>) -> Result<usize> {
    ensure!(!runs.iter().any(|run| run.report.has_wrong_step()), "a step gave a wrong result; fix it and run again");
    let count = runs.len();
    for run in runs {
        let (path, text) = results::with_run(&day.dir, run)?;
        report::say(format!("Recorded {}", workspace.relative(&path)));
        Update { path, text }.apply()?;
    }
    if count > 0 {
        generated::lesson(&day.dir)?.iter().try_for_each(Update::apply)?;
    }
    Ok(count)
}

fn run_here(workspace: &Workspace, day: &Day, backend: Option<&str>) -> Result<Recorded> {
    let (shell, cargo, package) = (workspace.shell()?, workspace::cargo(), day.name());
    let backend = backend.map(|backend| format!("--backend={backend}"));
    let command = cmd!(shell, "{cargo} run --package {package} -- --sweep --format json {backend...}");
    let report = parse(&command.quiet().read().context("its run failed")?)?;
    Ok(Recorded { date: workspace::today(), commit: workspace.commit()?, report })
}

/// The day's reports in a folder of `dayNNN.<arch>.json` files, beside `date` and `commit`.
pub fn read_runs(folder: &Path, day: &Day) -> Result<Vec<Recorded>> {
    let mut runs = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("could not read {}", folder.display()))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(&(day.name() + ".")) && name.ends_with(".json") {
            let [date, commit] = ["date", "commit"].map(|file| text_file::read(&folder.join(file)));
            let report = parse(&text_file::read(&entry.path())?).context(name)?;
            runs.push(Recorded { date: date?.trim().to_owned(), commit: commit?.trim().to_owned(), report });
        }
    }
    let has_failed = runs.is_empty() && folder.join(day.name() + ".log").exists();
    ensure!(!has_failed, "it failed on the GPU; see {}.log in {}", day.name(), folder.display());
    Ok(runs)
}

pub fn parse(json: &str) -> Result<Report> {
    serde_json::from_str(json).context("the output is not a day's `--format json` report")
}
