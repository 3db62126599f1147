//! Day 82: a convolution layer, as a matrix product whose left operand is never stored.

mod launchers;
mod layer;
mod tables;
mod tiles;

use gpu::Gpu;
use harness::{Ladder, Lesson, Peer, Result, Sampled, Sizes, Source, Step, Work, Yardstick, is_answered_whole, steps};

pub use self::{
    launchers::{any_shape, direct, im2col, implicit_gemm, winograd},
    layer::{Extents, Inputs, Layer},
};

gpu::kernels!("convolution");
gpu::kernels!(winograd = "winograd");

/// The 3 × 3 layers of a ResNet's four stages, for a batch of 64. All have the same number of multiply-adds.
const RESNET: [[usize; 6]; 4] =
    [[64, 56, 64, 64, 3, 1], [64, 28, 128, 128, 3, 1], [64, 14, 256, 256, 3, 1], [64, 7, 512, 512, 3, 1]];

/// Beside those: a strided layer, the first layer, a window of 1, one image at either end, and odd extents.
const OTHER_LAYERS: [[usize; 6]; 6] = [
    [16, 56, 64, 128, 3, 2],
    [4, 224, 3, 64, 7, 2],
    [16, 14, 1024, 256, 1, 1],
    [1, 56, 64, 64, 3, 1],
    [1, 7, 512, 512, 3, 1],
    [13, 37, 45, 67, 5, 1],
];

impl Ladder for Layer {
    /// `[images, side, channels, filters, window, stride]`
    type Size = [usize; 6];
    type Launcher = fn(&Gpu, &mut Layer) -> Result<()>;
    type Input = Inputs;
    type Expected = Sampled<Vec<f64>>;

    const STEPS: &[Step<Self::Launcher>] = steps![direct, im2col, implicit_gemm, winograd, any_shape];
    const SIZES: Sizes<[usize; 6]> = Sizes {
        emulator: [2, 8, 8, 32, 3, 1],
        nano: [2, 56, 64, 64, 3, 1],
        card: RESNET[0],
        sweep: &[RESNET[1], RESNET[2], RESNET[3]],
        trials: &[
            [0, 5, 3, 4, 3, 1],
            [1, 5, 0, 4, 3, 1],
            [1, 5, 3, 0, 3, 1],
            [1, 1, 1, 1, 1, 1],
            [1, 2, 17, 4, 3, 1],
            [2, 9, 3, 4, 3, 1],
            [1, 5, 2, 68, 3, 1],
            [2, 7, 1, 65, 5, 2],
            [2, 6, 5, 3, 1, 3],
            [1, 9, 1, 4, 15, 4],
        ],
    };

    /// The multiply-adds of the definition, however few a step gets by with.
    fn work(size: [usize; 6]) -> Work {
        let extents = Extents::of_squares(size);
        let flops = extents.product().iter().fold(2.0, |product, &extent| product * extent as f64);
        Work::moving::<f32>(extents.lens().iter().sum()).with_flops(flops)
    }

    fn long_trial() -> Option<[usize; 6]> {
        Some([2, 23, 1, 64, 3, 1])
    }

    fn largest_buffer(size: [usize; 6]) -> usize {
        let extents = Extents::of_squares(size);
        let [pixels, ..] = extents.product();
        extents.lens().into_iter().fold(pixels, usize::max)
    }

    fn generate(size: [usize; 6], source: &mut Source) -> Result<Inputs> {
        Inputs::random(Extents::of_squares(size), source)
    }

    fn reference(inputs: &Inputs) -> Self::Expected {
        inputs.convolve()
    }

    fn reference_is_complete(size: [usize; 6]) -> bool {
        let [pixels, filters, terms] = Extents::of_squares(size).product();
        is_answered_whole(pixels, terms * filters)
    }

    fn upload(gpu: &Gpu, inputs: &Inputs) -> Result<Layer> {
        Layer::new(gpu, inputs)
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        step(gpu, self)
    }

    fn verify(&self, expected: &Self::Expected) -> Result<()> {
        self.check(expected)
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        vec![cudnn(), Yardstick::Peak]
    }

    fn demonstrate(lesson: &mut Lesson) -> Result<()> {
        let gpu = lesson.gpu();
        // A dry run computes nothing.
        if !gpu.is_dry_run() {
            lesson.table(tables::errors(&gpu)?);
        }
        // Loading PyTorch takes seconds, so it waits to be asked for here too.
        if !gpu.is_emulated() && std::env::args().any(|flag| flag == "--pytorch" || flag == "--sweep") {
            tables::beside_cudnn(&gpu)?.into_iter().for_each(|table| lesson.table(table));
        }
        Ok(())
    }
}

fn cudnn() -> Yardstick<Layer> {
    let pytorch = Yardstick::PyTorch(|Layer { extents, input, weights, out, .. }| {
        let Extents { images, height, width, channels, filters, window, stride } = *extents;
        let peer = Peer::new(include_str!("peer.py")).tensor(input, [images, height, width, channels]);
        peer.tensor(weights, [window, window, channels, filters]).value(stride).output(out)
    });
    let with_an_odd_window = |mut size: [usize; 6]| {
        size[4] |= 1;
        size
    };
    pytorch.noting("cuDNN, NCHW").on_shapes([1, 7, 3, 16, 1, 1]..=[32, 56, 256, 256, 5, 2]).fitting(with_an_odd_window)
}
