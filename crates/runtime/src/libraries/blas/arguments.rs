//! Turns cuBLAS's sizes, strides and enumerations into operands, and refuses what cuBLAS does.

use super::matrix::Matrix;
use crate::{
    error::{Code, Result},
    libraries::{
        at_least,
        operand::{Axis, Element, Format, Operand, Triangle},
        routine::Work,
    },
};

pub const BY_COLUMNS: &str = "cuBLAS stores a matrix by columns, so its leading dimension is its number of rows as \
                              stored. For matrices stored by rows, see docs/libraries.md";

pub fn size(name: &str, value: i32) -> Result<usize> {
    at_least(name, value, 0, Code::InvalidValue)
}

/// An enumeration of 0 and 1.
pub fn flag(name: &str, value: u32) -> Result<bool> {
    let message = || format!("`{name}` is {value}, which is none of its constants");
    (value < 2)
        .then_some(value == 1)
        .ok_or_else(|| Code::InvalidValue.misuse(message(), "check the order of the arguments"))
}

/// For real numbers, CUBLAS_OP_C is CUBLAS_OP_T.
pub fn is_transposed(operation: u32) -> Result<bool> {
    flag("trans", if operation == 2 { 1 } else { operation })
}

/// The routines of level 1 take a negative length as 0, and any increment.
pub fn loose_vector<T: Element>(name: &'static str, address: u64, len: i32, increment: i32) -> Operand {
    let axis = Axis { count: len.max(0) as usize, stride: increment.unsigned_abs() as usize };
    Operand { is_reversed: increment < 0, ..Operand::new(name, address, T::FORMAT, vec![axis]) }
}

/// A matrix, or a vector as its one column, and how a routine sees it.
#[derive(Clone)]
pub struct View {
    pub operand: Operand,
    is_transposed: bool,
}

impl View {
    /// NVIDIA's manual refuses an increment of 0, though some releases let it pass.
    pub fn vector<T: Element>(name: &'static str, address: u64, len: usize, increment: i32) -> Result<View> {
        if increment == 0 {
            return Err(Code::InvalidValue.misuse(format!("`inc{name}` is 0"), "pass 1 for a vector with no gaps"));
        }
        Ok(View { operand: loose_vector::<T>(name, address, len as i32, increment), is_transposed: false })
    }

    /// `shape` is the rows and columns after `operation`.
    pub fn new(
        name: &'static str,
        (address, leading): (u64, i32),
        format: Format,
        shape: [usize; 2],
        operation: u32,
    ) -> Result<View> {
        let is_transposed = is_transposed(operation)?;
        let [rows, columns] = if is_transposed { [shape[1], shape[0]] } else { shape };
        let Some(stride) = usize::try_from(leading).ok().filter(|&stride| stride >= rows.max(1)) else {
            let message = format!("`ld{}` is {leading}, but `{name}` is stored with {rows} rows", name.to_lowercase());
            return Err(Code::InvalidValue.misuse(message, BY_COLUMNS));
        };
        let axes = vec![Axis { count: rows, stride: 1 }, Axis { count: columns, stride }];
        Ok(View { operand: Operand { cure: BY_COLUMNS, ..Operand::new(name, address, format, axes) }, is_transposed })
    }

    pub fn plain<T: Element>(name: &'static str, place: (u64, i32), shape: [usize; 2]) -> Result<View> {
        View::new(name, place, T::FORMAT, shape, 0)
    }

    /// Keeps to the triangle that a `cublasFillMode_t` and a `cublasDiagType_t` name.
    pub fn triangle(mut self, fill: u32, diagonal: u32) -> Result<View> {
        self.operand.triangle =
            Some(Triangle { is_upper: flag("uplo", fill)?, has_diagonal: !flag("diag", diagonal)? });
        Ok(self)
    }

    pub fn at(&self, address: u64) -> View {
        View { operand: self.operand.at(address), ..*self }
    }

    /// A diagonal that is left out is one of ones.
    pub fn read(&self, work: &mut Work<'_>) -> Result<Matrix> {
        let count = |axis: usize| self.operand.axes.get(axis).map_or(1, |it| it.count);
        let mut matrix = Matrix { shape: [count(0), count(1)], values: work.read(&self.operand)? };
        if self.operand.triangle.is_some_and(|it| !it.has_diagonal) {
            matrix.values.iter_mut().step_by(count(0) + 1).for_each(|value| *value = 1.0);
        }
        Ok(if self.is_transposed { matrix.transposed() } else { matrix })
    }

    /// Whether its triangle, as the routine sees it, is the upper one.
    pub fn is_upper(&self) -> bool {
        self.operand.triangle.is_some_and(|it| it.is_upper != self.is_transposed)
    }

    /// Sets it to `alpha * term + beta * itself`. What is scaled by 0 is never read.
    pub fn update(
        &self,
        work: &mut Work<'_>,
        [alpha, beta]: [f64; 2],
        term: impl FnOnce(&mut Work<'_>) -> Result<Matrix>,
    ) -> Result {
        if self.operand.len() == 0 {
            return Ok(());
        }
        work.admit(&self.operand)?;
        let mut values = if alpha == 0.0 { vec![0.0; self.operand.len()] } else { term(work)?.values };
        values.iter_mut().for_each(|value| *value *= alpha);
        if beta != 0.0 {
            values.iter_mut().zip(work.read(&self.operand)?).for_each(|(value, old)| *value += beta * old);
        }
        work.write(&self.operand, values)
    }

    /// Sets it to `alpha * left * right + beta * itself`.
    pub fn add_product(&self, work: &mut Work<'_>, scales: [f64; 2], left: &View, right: &View) -> Result {
        self.update(work, scales, |work| {
            [left, right].into_iter().for_each(|input| work.keep_apart(&self.operand, &input.operand));
            Ok(left.read(work)?.times(&right.read(work)?))
        })
    }
}
