//! The same turn on the CPU, and how near to it a kernel must come.

use harness::{Output, Result, Tolerance, ensure};
use pictures::{Picture, Rgba};

/// Blends in `f64`, and rounds to whole levels.
pub fn rotate(picture: &Picture, degrees: f64) -> Vec<Rgba> {
    let ([width, height], (sine, cosine)) = (picture.size(), degrees.to_radians().sin_cos());
    let (centre_x, centre_y) = (width as f64 / 2.0, height as f64 / 2.0);
    let pixel_or_zero = |x: isize, y: isize| {
        let is_inside = (0..width as isize).contains(&x) && (0..height as isize).contains(&y);
        if is_inside { picture.pixels()[y as usize * width + x as usize].map(f64::from) } else { [0.0; 4] }
    };
    let blend = |a: [f64; 4], b: [f64; 4], t: f64| std::array::from_fn(|it| a[it] + t * (b[it] - a[it]));
    let pixel = |index: usize| {
        let (dx, dy) = ((index % width) as f64 + 0.5 - centre_x, (index / width) as f64 + 0.5 - centre_y);
        let (x, y) = (centre_x + cosine * dx - sine * dy - 0.5, centre_y + sine * dx + cosine * dy - 0.5);
        let (left, top) = (x.floor() as isize, y.floor() as isize);
        let row = |top: isize| blend(pixel_or_zero(left, top), pixel_or_zero(left + 1, top), x - left as f64);
        blend(row(top), row(top + 1), y - top as f64).map(|level| (level + 0.5) as u8)
    };
    (0..width * height).map(pixel).collect()
}

/// The levels by which a channel may differ, where neighbours go from 0 to 255 and weights have this step.
pub fn tolerance([width, height]: [usize; 2], weight_step: f64) -> Tolerance {
    // Each axis has its weight rounded, and their product is rounded too, which moves all four weights.
    let weights = 4.0 * weight_step / 2.0;
    let coordinates = 2.0 * 3.0 * (width + height) as f64 * Tolerance::F32_ROUNDING;
    Tolerance::absolute(1.0 + 255.0 * (weights + coordinates), "rounded weights, f32 coordinates and whole levels")
}

pub fn expect_near(actual: &[Rgba], expected: &[Rgba], width: usize, tolerance: Tolerance) -> Result<()> {
    ensure!(actual.len() == expected.len(), "there are {} pixels, and should be {}", actual.len(), expected.len());
    for (channel, name) in ["out.x", "out.y", "out.z", "out.w"].into_iter().enumerate() {
        let levels = |pixels: &[Rgba]| pixels.iter().map(|pixel| f64::from(pixel[channel])).collect::<Vec<_>>();
        Output::matrix(name, width).expect_close(&levels(actual), &levels(expected), tolerance)?;
    }
    Ok(())
}
