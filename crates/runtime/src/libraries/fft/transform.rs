//! The arithmetic of cuFFT, on signals with no gaps. A complex number is two neighbouring values.

use rustfft::{FftDirection, FftPlanner, num_complex::Complex64};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    ComplexToComplex,
    RealToComplex,
    ComplexToReal,
}

/// How many numbers of a real row's spectrum are stored. The rest mirror them.
pub fn stored(len: usize) -> usize {
    len / 2 + 1
}

/// Transforms each signal of a batch, and does not scale it. `sizes` has the fastest dimension first.
pub fn transform(kind: Kind, sizes: &[usize], direction: FftDirection, values: &[f64]) -> Vec<f64> {
    let (mut planner, width) = (FftPlanner::new(), sizes[0]);
    let rows = planner.plan_fft(width, direction);
    let mut other_dimensions = |numbers: &mut [Complex64], mut stride: usize| {
        for &size in &sizes[1..] {
            let fft = planner.plan_fft(size, direction);
            for block in numbers.chunks_mut(stride * size) {
                let mut lines = transposed(block, stride);
                fft.process(&mut lines);
                block.copy_from_slice(&transposed(&lines, size));
            }
            stride *= size;
        }
    };
    let mut numbers: Vec<Complex64> = match kind {
        Kind::RealToComplex => values.iter().map(Complex64::from).collect(),
        _ => values.as_chunks().0.iter().map(|&[real, imaginary]| Complex64::new(real, imaginary)).collect(),
    };
    match kind {
        Kind::ComplexToComplex => {
            rows.process(&mut numbers);
            other_dimensions(&mut numbers, width);
        }
        Kind::RealToComplex => {
            rows.process(&mut numbers);
            numbers = numbers.chunks(width).flat_map(|row| &row[..stored(width)]).copied().collect();
            other_dimensions(&mut numbers, stored(width));
        }
        Kind::ComplexToReal => {
            other_dimensions(&mut numbers, stored(width));
            let whole = |row: &[Complex64], at: usize| row.get(at).copied().unwrap_or_else(|| row[width - at].conj());
            numbers = numbers.chunks(stored(width)).flat_map(|row| (0..width).map(move |at| whole(row, at))).collect();
            rows.process(&mut numbers);
            return numbers.iter().map(|number| number.re).collect();
        }
    }
    numbers.iter().flat_map(|number| [number.re, number.im]).collect()
}

fn transposed(rows: &[Complex64], width: usize) -> Vec<Complex64> {
    (0..width).flat_map(|column| rows[column..].iter().step_by(width)).copied().collect()
}
