//! Halves from their definition: a result is found by searching a list of them all, with exact comparisons.

use std::{cmp::Ordering, sync::LazyLock};

pub const NAN: u16 = 0x7fff;
pub const INFINITY: u16 = 0x7c00;
const SIGN: u16 = 0x8000;

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    Nearest,
    TowardZero,
    Down,
    Up,
}

/// The halves from zero up, by their bits. The last, 65,536, is where infinity stands.
static SIZES: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let next = |&size: &f64| Some(size + 2f64.powi((size.log2().floor() as i32).max(-14) - 10));
    std::iter::successors(Some(0.0), next).take(usize::from(INFINITY) + 1).collect()
});

pub fn value(half: u16) -> f64 {
    let size = match half & !SIGN {
        finite @ ..INFINITY => SIZES[usize::from(finite)],
        INFINITY => f64::INFINITY,
        _ => f64::NAN,
    };
    if half & SIGN == 0 { size } else { -size }
}

/// `roughly` gives the sign, and settles NaN and infinity. `against` compares the true size with a half or a tie.
fn search(roughly: f64, rounding: Rounding, against: impl Fn(f64) -> Ordering) -> u16 {
    let (sign, outward) = if roughly.is_sign_negative() { (SIGN, Rounding::Down) } else { (0, Rounding::Up) };
    if !roughly.is_finite() {
        return if roughly.is_nan() { NAN } else { sign | INFINITY };
    }
    let below = SIZES[1..usize::from(INFINITY)].partition_point(|&size| against(size).is_ge());
    let goes_up = match rounding {
        Rounding::Nearest => against((SIZES[below] + SIZES[below + 1]) / 2.0).then((below % 2).cmp(&0)).is_gt(),
        _ => rounding == outward && against(SIZES[below]).is_gt(),
    };
    sign | (below as u16 + u16::from(goes_up))
}

pub fn round(value: f64, rounding: Rounding) -> u16 {
    search(value, rounding, |size| value.abs().total_cmp(&size))
}

pub fn nearest(value: f64) -> u16 {
    round(value, Rounding::Nearest)
}

/// In integers, which count in units of 2^-48.
pub fn multiply_add(x: f64, y: f64, z: f64) -> u16 {
    let units = |value: f64| (value * (1u64 << 48) as f64) as i128;
    search(x * y + z, Rounding::Nearest, |size| (units(x * y) + units(z)).abs().cmp(&units(size)))
}

pub fn divide(x: f64, y: f64) -> u16 {
    search(x / y, Rounding::Nearest, |size| match y.is_finite() {
        true => x.abs().total_cmp(&(size * y.abs())),
        false => 0f64.total_cmp(&size),
    })
}

pub fn root(x: f64) -> u16 {
    search(x.sqrt(), Rounding::Nearest, |size| x.abs().total_cmp(&(size * size)))
}
