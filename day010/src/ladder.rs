//! The ladder of any day whose steps multiply two `f32` matrices.

use std::marker::PhantomData;

use gpu::Gpu;
use harness::{Ladder, Lesson, Result, Sizes, Source, Step, Work, Yardstick};
use yardsticks::Cublas;

use crate::{Expected, Operands, Product};

/// `[m, n, k]`: each axis empty, and each on either side of 4, 8, 32 and 128 while the others differ from it.
pub const TRIAL_SHAPES: &[[usize; 3]] = &[
    [0, 3, 5],
    [3, 0, 5],
    [3, 5, 0],
    [1, 1, 1],
    [3, 5, 7],
    [5, 9, 3],
    [7, 31, 33],
    [9, 33, 31],
    [31, 7, 9],
    [33, 3, 129],
    [32, 32, 32],
    [127, 129, 5],
    [129, 127, 8],
    [67, 41, 127],
];

pub type Launcher = fn(&Gpu, &mut Product) -> Result<()>;

/// All that such a day has to say for itself.
pub trait Steps: 'static {
    const STEPS: &[Step<Launcher>];
    const SIZES: Sizes<[usize; 3]>;

    /// As [`Ladder::demonstrate`].
    fn demonstrate(_lesson: &mut Lesson) -> Result<()> {
        Ok(())
    }
}

/// The steps of `S`, beside cuBLAS and the chip's peak. BLAS calls the product GEMM: general matrix multiply.
pub struct Gemm<S>(Product, PhantomData<S>);

impl<S: Steps> Ladder for Gemm<S> {
    type Size = [usize; 3];
    type Launcher = Launcher;
    type Input = Operands;
    type Expected = Expected;

    const STEPS: &[Step<Launcher>] = S::STEPS;
    const SIZES: Sizes<[usize; 3]> = S::SIZES;

    fn work(shape: [usize; 3]) -> Work {
        Product::work(shape)
    }

    fn largest_buffer(shape: [usize; 3]) -> usize {
        Product::largest_matrix(shape)
    }

    fn generate(shape: [usize; 3], source: &mut Source) -> Result<Operands> {
        Ok(Operands::random(shape, source))
    }

    fn reference(operands: &Operands) -> Expected {
        Expected::of(operands)
    }

    fn reference_is_complete(shape: [usize; 3]) -> bool {
        Expected::is_complete(shape)
    }

    fn upload(gpu: &Gpu, operands: &Operands) -> Result<Self> {
        Ok(Gemm(Product::upload(gpu, operands)?, PhantomData))
    }

    fn run(&mut self, gpu: &Gpu, step: Launcher) -> Result<()> {
        step(gpu, &mut self.0)
    }

    fn verify(&self, expected: &Expected) -> Result<()> {
        self.0.verify(expected)
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        let cublas = Yardstick::Library("cuBLAS", |gpu, _| {
            let cublas = Cublas::new(gpu)?;
            Ok(Box::new(move |_, Gemm(product, _): &mut Self| product.multiply_with(&cublas)))
        });
        vec![cublas, Yardstick::Peak]
    }

    fn demonstrate(lesson: &mut Lesson) -> Result<()> {
        S::demonstrate(lesson)
    }
}
