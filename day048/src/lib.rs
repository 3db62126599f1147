//! Day 48: `y = a * x`, with each weight of `a` in 8 or 4 bits. x and y are floats.

mod format;
mod trade;

use day010::{Expected, Operands};
use gpu::{Buffer, Gpu, Launch, WARP_SIZE};
use harness::{Ladder, Lesson, Result, Sizes, Source, Step, Tolerance, Work, Yardstick, ensure, steps};
use yardsticks::Cublas;

use self::kernels::{BLOCK_SIZE, GROUP_WIDTH, LARGEST_SHORT, SHARES_PER_GROUP, TILE_WORDS};
pub use self::{
    format::{Format, Quantised, Tiled},
    trade::relative_error,
};

gpu::kernels!("quantised");

/// What a step multiplied, which is what its result is checked against.
#[derive(Clone, Copy)]
pub enum Method {
    Fp32,
    InFloats(Format),
    InIntegers(Format),
}

pub fn int8_rows(gpu: &Gpu, Layer { levels, scales, x, y, .. }: &mut Layer) -> Result<Method> {
    let (rows, cols) = (y.len(), x.len());
    let launch = Launch::new(rows.div_ceil(BLOCK_SIZE / WARP_SIZE), BLOCK_SIZE);
    // SAFETY: there is a level for each row and column, and a scale for each group. The kernel guards both axes.
    unsafe { kernels::int8_rows(gpu, launch, &*levels, &*scales, &*x, y, rows, cols) }?;
    Ok(Method::InFloats(Format::Int8))
}

pub fn int8_tiles(gpu: &Gpu, Layer { int8: (tiles, scales), x, y, .. }: &mut Layer) -> Result<Method> {
    let shape @ [rows, cols] = [y.len(), x.len()];
    // SAFETY: the tiles and scales are padded to whole bands and groups, and the kernel guards x and y.
    unsafe { kernels::int8_tiles(gpu, per_band(Format::Int8, shape), &*tiles, &*scales, &*x, y, rows, cols) }?;
    Ok(Method::InFloats(Format::Int8))
}

pub fn int8_integers(gpu: &Gpu, Layer { int8: (tiles, scales), x, y, .. }: &mut Layer) -> Result<Method> {
    let shape @ [rows, cols] = [y.len(), x.len()];
    // SAFETY: as above.
    unsafe { kernels::int8_integers(gpu, per_band(Format::Int8, shape), &*tiles, &*scales, &*x, y, rows, cols) }?;
    Ok(Method::InIntegers(Format::Int8))
}

pub fn int4_integers(gpu: &Gpu, Layer { int4: (tiles, scales), x, y, .. }: &mut Layer) -> Result<Method> {
    let shape @ [rows, cols] = [y.len(), x.len()];
    // SAFETY: as above.
    unsafe { kernels::int4_integers(gpu, per_band(Format::Int4, shape), &*tiles, &*scales, &*x, y, rows, cols) }?;
    Ok(Method::InIntegers(Format::Int4))
}

/// A block for each band, with a thread for each share if it can have that many.
fn per_band(format: Format, [rows, cols]: [usize; 2]) -> Launch<'static> {
    let shares = cols.div_ceil(GROUP_WIDTH) * SHARES_PER_GROUP;
    Launch::new(rows.div_ceil(format.band_height()), shares.next_multiple_of(WARP_SIZE).clamp(WARP_SIZE, BLOCK_SIZE))
}

/// A matrix in every format, and the x that it multiplies.
pub struct Weights {
    fp32: Operands,
    quantised: [Quantised; 2],
    tiled: [Tiled; 2],
}

impl Weights {
    pub fn new([rows, cols]: [usize; 2], a: Vec<f32>, x: Vec<f32>) -> Result<Weights> {
        ensure!(x.len() == cols, "x needs an element for each of the {cols} columns, and has {}", x.len());
        ensure!(Layer::largest_buffer([rows, cols]) <= 1 << 30, "a matrix may hold 2^30 weights; multiply in parts");
        let quantised =
            [Quantised::new(Format::Int8, [rows, cols], &a)?, Quantised::new(Format::Int4, [rows, cols], &a)?];
        let tiled = quantised.each_ref().map(Quantised::tiled);
        Ok(Weights { fp32: Operands { shape: [rows, 1, cols], a, b: x }, quantised, tiled })
    }
}

/// The product of x and the weights as they were, and as each format has them.
pub struct Answers {
    fp32: Expected,
    quantised: [Expected; 2],
}

type TilesAndScales = (Buffer<[u32; TILE_WORDS]>, Buffer<f32>);

/// [`Weights`] on the device. A real model would keep one format, and the ladder compares them all.
pub struct Layer {
    fp32: Buffer<f32>,
    levels: Buffer<i8>,
    scales: Buffer<f32>,
    int8: TilesAndScales,
    int4: TilesAndScales,
    x: Buffer<f32>,
    y: Buffer<f32>,
    ran_last: Method,
}

impl Layer {
    pub fn result(&self) -> Result<Vec<f32>> {
        self.y.download()
    }

    fn multiply_with(&mut self, cublas: &Cublas) -> Result<()> {
        self.ran_last = Method::Fp32;
        cublas.sgemv([self.y.len(), self.x.len()], &self.fp32, &self.x, &mut self.y)
    }
}

impl Ladder for Layer {
    type Size = [usize; 2];
    type Launcher = fn(&Gpu, &mut Layer) -> Result<Method>;
    type Input = Weights;
    type Expected = Answers;

    const STEPS: &[Step<Self::Launcher>] = steps![int8_rows, int8_tiles, int8_integers, int4_integers];
    const SIZES: Sizes<[usize; 2]> = Sizes {
        emulator: [32, 4096],
        nano: [2048, 2048],
        card: [8192, 8192],
        sweep: &[[14_336, 4096], [4096, 14_336], [4096, 4096], [5003, 3001], [1024, 1024]],
        trials: &[[0, 5], [5, 0], [1, 1], [3, 5], [4, 127], [8, 128], [9, 129], [7, 1021], [33, 2049], [5, 4355]],
    };

    /// The operations are the same in every format, and the bytes are not. These are fp32's.
    fn work([rows, cols]: [usize; 2]) -> Work {
        Work::moving::<f32>(rows * cols + cols + rows).with_flops(2.0 * (rows * cols) as f64)
    }

    /// With its padding.
    fn largest_buffer([rows, cols]: [usize; 2]) -> usize {
        let padded = |extent: usize, unit| extent.max(1).div_ceil(unit).saturating_mul(unit);
        padded(rows, Format::Int4.band_height()).saturating_mul(padded(cols, GROUP_WIDTH))
    }

    fn generate([rows, cols]: [usize; 2], source: &mut Source) -> Result<Weights> {
        let Operands { a, b, .. } = Operands::random([rows, 1, cols], source);
        Weights::new([rows, cols], a, b)
    }

    fn reference(Weights { fp32, quantised, .. }: &Weights) -> Answers {
        let with =
            |matrix: &Quantised| Expected::of(&Operands { shape: fp32.shape, a: matrix.weights(), b: fp32.b.clone() });
        Answers { fp32: Expected::of(fp32), quantised: quantised.each_ref().map(with) }
    }

    /// The reference works out three products, so its time is no measure of one.
    fn reference_is_complete(_: [usize; 2]) -> bool {
        false
    }

    fn upload(gpu: &Gpu, Weights { fp32, quantised: [int8, _], tiled }: &Weights) -> Result<Self> {
        let upload = |Tiled { tiles, scales }: &Tiled| -> Result<_> { Ok((gpu.upload(tiles)?, gpu.upload(scales)?)) };
        Ok(Layer {
            fp32: gpu.upload(&fp32.a)?,
            levels: gpu.upload(&int8.levels)?,
            scales: gpu.upload(&int8.scales)?,
            int8: upload(&tiled[Format::Int8 as usize])?,
            int4: upload(&tiled[Format::Int4 as usize])?,
            x: gpu.upload(&fp32.b)?,
            y: gpu.alloc(fp32.shape[0])?,
            ran_last: Method::Fp32,
        })
    }

    fn run(&mut self, gpu: &Gpu, step: Self::Launcher) -> Result<()> {
        self.ran_last = step(gpu, self)?;
        Ok(())
    }

    fn verify(&self, Answers { fp32, quantised }: &Answers) -> Result<()> {
        // Rounding moves each x by up to half a step. With random signs, a sum moves by about a sixth of this.
        let rounded_x = (self.x.len() as f64).sqrt() / f64::from(LARGEST_SHORT);
        let (expected, tolerance) = match self.ran_last {
            Method::Fp32 => (fp32, fp32.tolerance()),
            Method::InFloats(format) => (&quantised[format as usize], fp32.tolerance()),
            Method::InIntegers(format) => (&quantised[format as usize], Tolerance::absolute(rounded_x, "x in 16 bits")),
        };
        expected.check_as("y", &self.result()?, tolerance)
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        vec![Yardstick::Library("cuBLAS", |gpu, _| {
            let cublas = Cublas::new(gpu)?;
            Ok(Box::new(move |_, layer: &mut Layer| layer.multiply_with(&cublas)))
        })]
    }

    fn demonstrate(lesson: &mut Lesson) -> Result<()> {
        lesson.table(trade::table(&lesson.gpu())?);
        Ok(())
    }
}
