//! How far results are from their references, for a lesson's tables.

use anyhow::Result;
use gpu::{Gpu, Unsupported};
use report::Table;

use crate::{Ladder, Shape};

/// The largest size of any error, or NaN if there is one. `f64::max` would skip it, and make a lost result look exact.
pub fn worst_error(errors: impl IntoIterator<Item = f64>) -> f64 {
    // With its sign cleared, NaN comes last in the total order.
    errors.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap_or(0.0)
}

/// A row for each step that this GPU can run. `error_of` judges what the step has left in the buffers.
pub fn error_table<L: Ladder>(
    gpu: &Gpu,
    size: L::Size,
    input: &L::Input,
    error_of: impl Fn(&L) -> Result<f64>,
) -> Result<Table> {
    let mut table = Table::new(format!("Error against f64, at size {}", size.label()), ["Step", "Largest error"]);
    for step in L::STEPS {
        let mut problem = L::upload_for(gpu, input, step.launcher)?;
        match problem.run(gpu, step.launcher) {
            Err(error) if error.is::<Unsupported>() => continue,
            launched => launched?,
        }
        table.row([step.name.to_owned(), format!("{:.1e}", error_of(&problem)?)]);
    }
    Ok(table)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_error_ignores_signs() {
        assert_eq!([worst_error([1.0, -3.0, 2.0]), worst_error([])], [3.0, 0.0]);
    }

    #[test]
    fn nan_is_the_worst_error_wherever_it_stands() {
        for errors in [[f64::NAN, 1.0], [f64::INFINITY, f64::NAN], [1.0, -f64::NAN]] {
            assert!(worst_error(errors).is_nan(), "{errors:?}");
        }
    }
}
