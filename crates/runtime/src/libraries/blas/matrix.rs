//! The arithmetic of matrices, stored by columns with no gaps.

pub struct Matrix {
    /// Rows and columns.
    pub shape: [usize; 2],
    pub values: Vec<f64>,
}

impl Matrix {
    pub fn from_fn(shape @ [rows, columns]: [usize; 2], value: impl Fn(usize, usize) -> f64) -> Matrix {
        let places = (0..columns).flat_map(|column| (0..rows).map(move |row| (row, column)));
        Matrix { shape, values: places.map(|(row, column)| value(row, column)).collect() }
    }

    pub fn at(&self, row: usize, column: usize) -> f64 {
        self.values[column * self.shape[0] + row]
    }

    pub fn transposed(&self) -> Matrix {
        Matrix::from_fn([self.shape[1], self.shape[0]], |row, column| self.at(column, row))
    }

    /// The symmetric matrix, given one triangle and zeros.
    pub fn mirrored(&self) -> Matrix {
        Matrix::from_fn(self.shape, |i, j| if i == j { self.at(i, j) } else { self.at(i, j) + self.at(j, i) })
    }

    pub fn times(&self, right: &Matrix) -> Matrix {
        let ([m, k], n) = (self.shape, right.shape[1]);
        assert_eq!((self.values.len(), right.values.len()), (m * k, k * n));
        let mut values = vec![0.0; m * n];
        let (a, b, c) = (self.values.as_ptr(), right.values.as_ptr(), values.as_mut_ptr());
        // SAFETY: each of the three has as many values as its shape says.
        unsafe { matrixmultiply::dgemm(m, k, n, 1.0, a, 1, m as isize, b, 1, k as isize, 0.0, c, 1, m as isize) };
        Matrix { shape: [m, n], values }
    }

    /// The `x` for which `self * x` is `right`, where `self` is triangular.
    pub fn solve(&self, is_upper: bool, mut right: Matrix) -> Matrix {
        let n = self.shape[0];
        for x in right.values.chunks_mut(n.max(1)) {
            for pivot in (0..n).map(|step| if is_upper { n - 1 - step } else { step }) {
                x[pivot] /= self.at(pivot, pivot);
                for row in if is_upper { 0..pivot } else { pivot + 1..n } {
                    x[row] -= x[pivot] * self.at(row, pivot);
                }
            }
        }
        right
    }
}
