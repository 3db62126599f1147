//! One chart of several days' steps on the same problem, with the yardsticks as lines across it.

use std::path::Path;

use anyhow::{Context, Result};
use plotters::{prelude::*, style::text_anchor::HPos};
use report::{
    LadderRun, escape_markdown,
    results::{self, Results, slug},
    units,
};

use super::chart::{ROW_HEIGHT, STEP, TITLE_HEIGHT, WIDTH, YARDSTICK, lettering};
use crate::text_file::Update;

const LABELS_HEIGHT: i32 = 44;
const DAY_LEFT: i32 = 16;
const BARS_LEFT: i32 = 226;
const LONGEST_BAR: f64 = 490.0;
const BAND: RGBColor = RGBColor(243, 245, 247);

struct Bar {
    /// Such as `Day 10`.
    day: String,
    step: String,
    rate: f64,
}

/// For each device that timed this day: the steps of the `days` beside it, in this day's main case.
pub fn section(day_dir: &Path, devices: &[Results], days: &str) -> Result<(String, Vec<Update>)> {
    let mut recorded = Vec::new();
    for day in days.split_whitespace() {
        let number = day.strip_prefix("day").and_then(|digits| digits.parse::<u32>().ok());
        let number = number.with_context(|| format!("`{day}` is no day; write `climb day010 day042`"))?;
        recorded.push((format!("Day {number}"), results::load_all(&day_dir.with_file_name(day))?));
    }

    let (mut pictures, mut charts) = (Vec::new(), Vec::new());
    for report in devices.iter().filter_map(|device| Some(&device.runs.first()?.report)) {
        let Some(main) = report.ladders().next().filter(|main| main.fastest().is_some()) else { continue };
        let (device, mut bars) = (&report.device.name, Vec::<Bar>::new());
        for (day, its_devices) in &recorded {
            let reports = its_devices.iter().filter_map(|device| Some(&device.runs.first()?.report));
            let runs = reports.filter(|it| it.device.name == *device).flat_map(|it| it.ladders());
            for row in runs.filter(|run| run.case == main.case).take(1).flat_map(|run| &run.steps) {
                // A day often starts from the step that the day before ended with.
                let is_repeat = bars.last().is_some_and(|last| last.step == row.name);
                let rate = row.seconds().filter(|_| !is_repeat).map(|seconds| main.work.rate(seconds));
                bars.extend(rate.map(|rate| Bar { day: day.clone(), step: row.name.clone(), rate }));
            }
        }
        let file = format!("results/climb-{}.svg", slug(device));
        pictures.push(format!("![{} of every step on {}]({file})\n", main.work.unit(), escape_markdown(device)));
        charts.push(Update { path: day_dir.join(file), text: draw(device, main, &bars)? });
    }
    if pictures.is_empty() {
        pictures.push("The chart appears once this day is recorded on a GPU.".to_owned());
    }
    Ok((pictures.join("\n"), charts))
}

fn draw(device: &str, main: &LadderRun, bars: &[Bar]) -> Result<String> {
    let lines: Vec<_> =
        main.yardsticks.iter().filter_map(|row| Some((&row.name, main.work.rate(row.seconds()?)))).collect();
    let rates = bars.iter().map(|bar| bar.rate).chain(lines.iter().map(|&(_, rate)| rate));
    let fastest = rates.fold(f64::MIN_POSITIVE, f64::max);
    let x_of = |rate: f64| BARS_LEFT + (rate / fastest * LONGEST_BAR).ceil() as i32;
    let top_of = |index: usize| TITLE_HEIGHT + LABELS_HEIGHT + ROW_HEIGHT * index as i32;

    let mut svg = String::new();
    {
        let bottom = top_of(bars.len());
        let canvas = SVGBackend::with_string(&mut svg, (WIDTH as u32, bottom as u32 + 12)).into_drawing_area();
        canvas.fill(&WHITE)?;
        let title = format!("{}, {} on {device}", main.case, main.work.unit());
        canvas.draw_text(&title, &lettering(19, HPos::Center), (WIDTH / 2, TITLE_HEIGHT / 2))?;

        let mut first = 0;
        for (index, day) in bars.chunk_by(|a, b| a.day == b.day).enumerate() {
            let corners = [(0, top_of(first)), (WIDTH, top_of(first + day.len()))];
            canvas.draw(&Rectangle::new(corners, [BAND, WHITE][index % 2].filled()))?;
            canvas.draw_text(&day[0].day, &lettering(17, HPos::Left), (DAY_LEFT, top_of(first) + ROW_HEIGHT / 2))?;
            first += day.len();
        }
        for (index, bar) in bars.iter().enumerate() {
            let (middle, right) = (top_of(index) + ROW_HEIGHT / 2, x_of(bar.rate));
            canvas.draw_text(&bar.step, &lettering(17, HPos::Right), (BARS_LEFT - 10, middle))?;
            canvas.draw(&Rectangle::new([(BARS_LEFT, middle - 10), (right, middle + 10)], STEP.filled()))?;
            // A long bar holds its figure, out of the way of the lines.
            let figure_left = if right - BARS_LEFT > 70 { BARS_LEFT + 8 } else { right + 8 };
            canvas.draw_text(&units::figure(bar.rate), &lettering(17, HPos::Left), (figure_left, middle))?;
        }
        for (name, rate) in lines {
            let (x, centred) = (x_of(rate), lettering(17, HPos::Center));
            canvas.draw_text(name, &centred, (x, TITLE_HEIGHT + 10))?;
            canvas.draw_text(&units::figure(rate), &centred, (x, TITLE_HEIGHT + 28))?;
            canvas.draw(&PathElement::new([(x, top_of(0) - 4), (x, bottom)], YARDSTICK.stroke_width(2)))?;
        }
        canvas.present()?;
    }
    Ok(svg)
}
