//! A ladder's speeds as a bar chart.

use anyhow::Result;
use plotters::{
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};
use report::{LadderRun, units};

pub const WIDTH: i32 = 760;
pub const TITLE_HEIGHT: i32 = 48;
pub const ROW_HEIGHT: i32 = 30;
const BARS_LEFT: i32 = 210;
const LONGEST_BAR: f64 = 470.0;

pub const STEP: RGBColor = RGBColor(118, 185, 0);
pub const YARDSTICK: RGBColor = RGBColor(150, 156, 164);
const INK: RGBColor = RGBColor(36, 41, 47);

pub fn lettering(size: i32, side: HPos) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK).pos(Pos::new(side, VPos::Center))
}

pub fn bars(device: &str, run: &LadderRun) -> Result<String> {
    let rows = run.steps.iter().map(|row| (row, STEP)).chain(run.yardsticks.iter().map(|row| (row, YARDSTICK)));
    let bars: Vec<_> =
        rows.filter_map(|(row, colour)| Some((&row.name, run.work.rate(row.seconds()?), colour))).collect();
    let fastest = bars.iter().map(|&(_, rate, _)| rate).fold(f64::MIN_POSITIVE, f64::max);

    let mut svg = String::new();
    {
        let height = TITLE_HEIGHT + ROW_HEIGHT * bars.len() as i32 + 12;
        let canvas = SVGBackend::with_string(&mut svg, (WIDTH as u32, height as u32)).into_drawing_area();
        canvas.fill(&WHITE)?;
        let title = format!("{}, {} on {device}", run.case, run.work.unit());
        canvas.draw_text(&title, &lettering(19, HPos::Center), (WIDTH / 2, TITLE_HEIGHT / 2))?;
        for (index, (name, rate, colour)) in bars.into_iter().enumerate() {
            let middle = TITLE_HEIGHT + ROW_HEIGHT * index as i32 + ROW_HEIGHT / 2;
            let right = BARS_LEFT + (rate / fastest * LONGEST_BAR).ceil() as i32;
            canvas.draw_text(name, &lettering(17, HPos::Right), (BARS_LEFT - 10, middle))?;
            canvas.draw(&Rectangle::new([(BARS_LEFT, middle - 10), (right, middle + 10)], colour.filled()))?;
            canvas.draw_text(&units::figure(rate), &lettering(17, HPos::Left), (right + 8, middle))?;
        }
        canvas.present()?;
    }
    Ok(svg)
}
