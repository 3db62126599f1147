//! Tables of the plans that are chosen, and of how good the choices are.

use day010::{Operands, Product};
use gpu::Gpu;
use harness::{Result, Shape, Source, Stopwatch, Table, units};

use crate::{Limits, Plan, SHAPES, TILES};

/// Small enough for a Nano to run every plan.
const TIMED_SHAPES: [[usize; 3]; 6] =
    [[320; 3], [700; 3], [2048, 60, 1500], [128, 128, 20_000], [8, 3000, 2000], [3000, 1, 2000]];

pub fn choices() -> Table {
    let mut table = Table::new("The plan for each shape", ["Shape", "On a Nano", "On an H200"]);
    for &shape in SHAPES {
        let plan = |limits| Plan::choose(shape, limits, |_| true).to_string();
        table.row([shape.label(), plan(Limits::NANO), plan(Limits::H200)]);
    }
    table
}

/// Times every candidate, and sets each tile's best beside the plan that the estimates chose.
pub fn timings(gpu: &Gpu) -> Result<Table> {
    let header = ["Shape"].into_iter().chain(TILES.iter().map(|tile| tile.name)).chain(["Chosen", "Its time"]);
    let mut table = Table::new("Each tile's best time, with its number of slices", header);
    let (mut stopwatch, limits) = (Stopwatch::new(gpu)?, Limits::of(gpu));
    for shape in TIMED_SHAPES {
        let mut product = Product::upload(gpu, &Operands::random(shape, &mut Source::new(45)))?;
        let mut time = |plan: Plan| -> Result<f64> {
            // The least of three, since the first may allocate.
            let mut sample = || stopwatch.sample(&mut || plan.run(gpu, &mut product));
            Ok(sample()?.min(sample()?).min(sample()?).as_secs_f64())
        };
        let timed =
            Plan::candidates(shape, limits.sms).map(|plan| Ok((time(plan)?, plan))).collect::<Result<Vec<_>>>()?;
        let best_of_each = TILES.iter().map(|tile| {
            let best = timed.iter().filter(|(_, plan)| plan.tile.name == tile.name).min_by(|a, b| a.0.total_cmp(&b.0));
            best.map(|(seconds, plan)| format!("{} ({})", units::duration(*seconds), plan.slices)).unwrap_or_default()
        });
        let chosen = Plan::choose(shape, limits, |_| true);
        let choice = [chosen.to_string(), units::duration(time(chosen)?)];
        table.row([shape.label()].into_iter().chain(best_of_each).chain(choice));
    }
    Ok(table)
}
