//! A batch on the host, and its right answers.

use day010::{Expected, Operands};
use harness::{Result, Source, bail, ensure, sample_indices};

use crate::kernels::LARGEST_SIDE;

/// A larger batch is checked at a sample of this many products.
const MOST_CHECKED: usize = 512;

/// The operands of `count` products. Their side is one that the kernels take, and an `int` can index them.
pub struct Batch {
    count: usize,
    side: usize,
    a: Vec<f32>,
    b: Vec<f32>,
}

impl Batch {
    pub fn new([count, side]: [usize; 2], a: Vec<f32>, b: Vec<f32>) -> Result<Batch> {
        let len = checked_len([count, side])?;
        ensure!([a.len(), b.len()] == [len; 2], "a and b must each hold {count} matrices of {side} × {side}");
        Ok(Batch { count, side, a, b })
    }

    pub fn random(size: [usize; 2], source: &mut Source) -> Result<Batch> {
        let len = checked_len(size)?;
        Batch::new(size, source.floats(len, -1.0..1.0), source.floats(len, -1.0..1.0))
    }

    /// The same values, as however many whole matrices of another side they make.
    pub fn with_side(mut self, side: usize) -> Result<Batch> {
        let count = self.a.len() / checked_len([1, side])?;
        self.a.truncate(count * side * side);
        self.b.truncate(count * side * side);
        Batch::new([count, side], self.a, self.b)
    }

    /// `[count, side]` and `[a, b]`.
    pub fn parts(&self) -> ([usize; 2], [&[f32]; 2]) {
        ([self.count, self.side], [&self.a, &self.b])
    }
}

fn checked_len([count, side]: [usize; 2]) -> Result<usize> {
    ensure!(
        (1..=LARGEST_SIDE).contains(&side),
        "a size is count x side, such as 1000x8, and the side must be 1 to {LARGEST_SIDE}. Day 45 takes larger matrices"
    );
    let len = count.saturating_mul(side * side);
    ensure!(len <= 1 << 30, "a batch may hold 2^30 elements; multiply in parts");
    Ok(len)
}

/// Day 10's answer for every product, or for a sample that includes the first and the last.
pub struct Answers {
    matrix_len: usize,
    by_index: Vec<(usize, Expected)>,
}

impl Answers {
    pub fn are_complete(count: usize) -> bool {
        count <= MOST_CHECKED
    }

    pub fn of(&Batch { count, side, ref a, ref b }: &Batch) -> Answers {
        let matrix_len = side * side;
        let answer = |index: usize| {
            let [a, b] = [a, b].map(|all| all[index * matrix_len..][..matrix_len].to_vec());
            (index, Expected::of(&Operands { shape: [side; 3], a, b }))
        };
        Answers { matrix_len, by_index: sample_indices(count, MOST_CHECKED).into_iter().map(answer).collect() }
    }

    pub fn check(&self, c: &[f32]) -> Result<()> {
        for (index, expected) in &self.by_index {
            let matrix = &c[index * self.matrix_len..][..self.matrix_len];
            expected.check(matrix, expected.tolerance()).map_err(|it| it.context(format!("product {index}")))?;
        }
        match c.iter().position(|value| value.is_nan()) {
            Some(at) => bail!("product {} has a NaN, so it may never have been written", at / self.matrix_len),
            None => Ok(()),
        }
    }
}
