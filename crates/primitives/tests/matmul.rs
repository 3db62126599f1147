use std::process::ExitCode;

use cuda100_primitives::{
    Epilogue,
    gemm::{Kernel, Limits, Plan, TILES, add_slices},
    linear,
};
use gpu::{BlockOrder, Buffer, Gpu, Matrix, MatrixMut, Scratch};
use harness::{Result, Source, Tolerance, ensure, expect_close, expect_equal};

/// Where a matrix lies in a wider one: the columns to its left and to its right. There is a row above and one below.
type Margins = [usize; 2];

const DENSE: [Margins; 3] = [[0, 0]; 3];
const ALIGNED: [Margins; 3] = [[1, 2], [4, 8], [8, 4]];
const ODD: [Margins; 3] = [[3, 0], [1, 2], [2, 1]];

/// A matrix amid NaN, which spoils any sum that strays into it.
struct Framed {
    buffer: Buffer<f32>,
    shape: [usize; 2],
    margins: Margins,
}

impl Framed {
    fn new(gpu: &Gpu, values: &[f32], shape @ [rows, cols]: [usize; 2], margins: Margins) -> Result<Framed> {
        let pitch = margins[0] + cols + margins[1];
        let mut all = vec![f32::NAN; (rows + 2) * pitch];
        (0..rows).for_each(|row| {
            all[(row + 1) * pitch + margins[0]..][..cols].copy_from_slice(&values[row * cols..][..cols])
        });
        Ok(Framed { buffer: gpu.upload(&all)?, shape, margins })
    }

    fn view(&mut self) -> Result<MatrixMut<'_, f32>> {
        let ([rows, cols], [left, right]) = (self.shape, self.margins);
        self.buffer.matrix_mut([rows + 2, left + cols + right])?.rows(1..1 + rows)?.columns(left..left + cols)
    }

    /// The matrix, if its frame is untouched.
    fn download(&self) -> Result<Vec<f32>> {
        let ([rows, cols], [left, right], all) = (self.shape, self.margins, self.buffer.download()?);
        let inside: Vec<f32> =
            (1..=rows).flat_map(|row| &all[row * (left + cols + right) + left..][..cols]).copied().collect();
        let written = |values: &[f32]| values.iter().filter(|value| !value.is_nan()).count();
        ensure!(written(&all) == written(&inside), "something was written outside c");
        Ok(inside)
    }
}

/// Multiplies by this plan, or by the chosen one, and checks the result. A layer has a bias and GELU.
fn multiply(
    gpu: &Gpu,
    plan: Option<Plan<Kernel>>,
    shape @ [m, n, k]: [usize; 3],
    margins: [Margins; 3],
    [has_bias, gelu]: [bool; 2],
) -> Result<Vec<f32>> {
    let mut source = Source::new(45);
    let [a, b, bias] = [m * k, k * n, 1 + n].map(|len| source.floats(len, -1.0..1.0));
    let answer = |at: usize| {
        let terms = (0..k).map(|i| f64::from(a[at / n * k + i]) * f64::from(b[i * n + at % n]));
        let x = terms.sum::<f64>() + if has_bias { f64::from(bias[1 + at % n]) } else { 0.0 };
        if gelu {
            0.5 * x * (1.0 + (std::f64::consts::FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh())
        } else {
            x
        }
    };
    let expected: Vec<f64> = (0..m * n).map(answer).collect();

    let (mut a, mut b) = (Framed::new(gpu, &a, [m, k], margins[0])?, Framed::new(gpu, &b, [k, n], margins[1])?);
    let (mut c, bias) = (Framed::new(gpu, &vec![f32::NAN; m * n], [m, n], margins[2])?, gpu.upload(&bias)?);
    let epilogue = Epilogue { bias: has_bias.then_some(bias.slice(1..)?), gelu };
    let (a, b, scratch) = (a.view()?, b.view()?, &mut Scratch::new(gpu));
    match plan {
        Some(plan) => plan.run(gpu, a.view(), b.view(), epilogue, c.view()?, scratch),
        None => linear(gpu, a.view(), b.view(), epilogue, c.view()?, scratch),
    }?;
    let tolerance = Tolerance::absolute(
        4.0 * (k + 2) as f64 * Tolerance::F32_ROUNDING,
        "4 roundings for each term, the bias and GELU",
    );
    let c = c.download()?;
    expect_close(&c, &expected, tolerance).map_err(|error| error.context(format!("{shape:?} amid {margins:?}")))?;
    Ok(c)
}

fn plans_suit_their_shapes() -> Result<()> {
    let plan = |shape, limits| Plan::choose(&TILES, shape, limits, |_| true);
    let names = [[16, 50_257, 768], [1, 3072, 768], [900, 1, 40_960], [4000, 4001, 2]]
        .map(|it| plan(it, Limits::H200).tile.name);
    ensure!(names == ["flat", "one_row_big", "dots", "shallow"], "{names:?}");
    // The two largest tiles cost nearly the same, so a fresh fit may prefer either.
    let square = plan([8192; 3], Limits::H200);
    ensure!(["large", "wide"].contains(&square.tile.name) && square.slices == 1, "{square}");
    let (deep, decoding) = (plan([128, 128, 65_536], Limits::H200), plan([1, 768, 3072], Limits::H200));
    ensure!(deep.slices >= 32 && decoding.slices == 1, "{deep}; {decoding}");
    let on_a_nano = plan([1024; 3], Limits::NANO);
    ensure!(on_a_nano.slices == 1 && on_a_nano.tile.shape[0] >= 64, "{on_a_nano}");
    for shape in
        [[1, 1, 1 << 30], [1 << 30, 1, 1], [1, 1 << 30, 1], [1 << 15; 3], [1000, 1000, 1 << 20], [0, 1 << 40, 0]]
    {
        Plan::candidates(&TILES, shape, 1000).try_for_each(|plan| plan.launch(shape).map(drop))?;
        plan(shape, Limits::NANO).launch(shape)?;
    }
    Ok(())
}

fn shapes_that_disagree_are_refused(gpu: &Gpu) -> Result<()> {
    let (input, mut output, mut scratch) = (gpu.zeros::<f32>(36)?, gpu.zeros::<f32>(36)?, Scratch::new(gpu));
    let part =
        |[rows, cols]: [usize; 2]| -> Result<Matrix<f32>> { input.matrix([6, 6])?.rows(..rows)?.columns(..cols) };
    for (b, rows, biases, complaint) in
        [([4, 5], 2, 5, "must have 3 rows"), ([3, 5], 3, 5, "must be 2 × 5"), ([3, 5], 2, 4, "each of 5 columns")]
    {
        let c = output.matrix_mut([6, 6])?.rows(..rows)?.columns(..5)?;
        let epilogue = Epilogue { bias: Some(input.slice(..biases)?), gelu: false };
        let launched = linear(gpu, part([2, 3])?, part(b)?, epilogue, c, &mut scratch);
        ensure!(launched.is_err_and(|error| error.to_string().contains(complaint)), "{complaint}");
    }
    Ok(())
}

fn main() -> ExitCode {
    let mut trials = Vec::new();
    // The emulator has one SM, so few of the plans are ever chosen there. These force every tile, and splits.
    for tile in TILES.iter() {
        let ([rows, cols, depth], plan) = (tile.shape, move |slices| Some(Plan { tile, slices }));
        let name = format!("{}/{rows}x{cols}", tile.name);
        trials.push(testkit::trial(format!("{name}/ragged_in_every_axis"), move |gpu| {
            multiply(gpu, plan(1), [rows + 1, 4, 3], ALIGNED, [true, true])?;
            multiply(gpu, plan(1), [1, cols.next_multiple_of(4) + 4, 2], ALIGNED, [true, false])?;
            multiply(gpu, plan(1), [rows.max(2) - 1, cols + 1, depth + 1], ODD, [true, true])?;
            multiply(gpu, plan(1), [2, 3, 0], DENSE, [false, false]).map(drop)
        }));
        trials.push(testkit::trial(format!("{name}/with_a_short_last_slice"), move |gpu| {
            multiply(gpu, plan(2), [1, 4, 2 * depth + 1], ALIGNED, [true, true])?;
            multiply(gpu, plan(9), [2, 3, depth + 5], ODD, [false, false]).map(drop)
        }));
    }
    let named = |name, slices| TILES.iter().find(|tile| tile.name == name).map(|tile| Plan { tile, slices });
    trials.push(testkit::trial("one_view_out_of_line_is_enough_to_forgo_vectors", move |gpu| {
        // A pitch that suits, at an offset that does not, and then the reverse.
        [[[0, 0], [1, 3], [0, 0]], [[0, 0], [0, 0], [2, 2]], [[0, 0], [3, 2], [0, 0]], [[0, 0], [0, 0], [3, 2]]]
            .into_iter()
            .try_for_each(|margins| multiply(gpu, named("square", 1), [3, 8, 5], margins, [false, true]).map(drop))
    }));
    trials.push(testkit::trial("many_slices_give_the_same_bits_in_any_order_of_blocks", move |gpu| {
        let bits = |order| -> Result<Vec<u32>> {
            gpu.set_block_order(order);
            Ok(multiply(gpu, named("shallow", 35), [61, 7, 140], ODD, [true, true])?
                .into_iter()
                .map(f32::to_bits)
                .collect())
        };
        expect_equal(&bits(BlockOrder::Ascending)?, &bits(BlockOrder::Descending)?)
    }));
    trials.push(testkit::trial("more_slices_than_the_adding_threads_load_at_once", move |gpu| {
        multiply(gpu, named("shallow", 600), [1, 2, 2400], DENSE, [true, false]).map(drop)
    }));
    trials.push(testkit::trial("too_many_slices_are_refused", move |gpu| {
        let launched = multiply(gpu, named("shallow", 5000), [1, 1, 20_000], DENSE, [false; 2]);
        ensure!(launched.is_err_and(|error| error.to_string().contains("use fewer")));
        Ok(())
    }));
    trials.push(testkit::trial("very_many_short_rows", |gpu| {
        gpu.pretend_to_have_sms(1);
        multiply(gpu, None, [1031, 2, 5], ODD, [true, true])?;
        multiply(gpu, None, [131, 47, 16], ALIGNED, [true, false])?;
        multiply(gpu, None, [128, 3, 0], DENSE, [false, false]).map(drop)
    }));
    trials.push(testkit::trial("chosen_plans_on_random_views", |gpu| {
        let (mut source, doublings) = (Source::new(7), if gpu.is_emulated() { 6.5 } else { 9.5 });
        (0..40).try_for_each(|_| {
            let shape = [(); 3].map(|_| source.float(-0.5..doublings).exp2() as usize);
            let margins = [DENSE, ALIGNED, ODD][source.below(3) as usize];
            multiply(gpu, None, shape, margins, [(); 2].map(|_| source.below(2) == 0)).map(drop)
        })
    }));
    trials.push(testkit::on_gpu("a_split_of_a_large_c", move |gpu| {
        multiply(gpu, named("wide", 3), [700, 701, 50], ODD, [true, true]).map(drop)
    }));
    trials.push(testkit::trial("only_whole_slices_are_added", |gpu| {
        let (sums, mut c) = (gpu.upload(&[1.0, 2.0, 10.0, 20.0, 100.0, 200.0])?, gpu.alloc(2)?);
        add_slices(gpu, &sums, &mut c)?;
        expect_equal(&c.download()?, &[111.0, 222.0])?;
        let refused = add_slices(gpu, &sums, &mut gpu.alloc(4)?);
        ensure!(refused.is_err_and(|error| error.to_string().contains("whole slices of 4 floats")));
        Ok(())
    }));
    trials.push(testkit::trial("shapes_that_disagree_are_refused", shapes_that_disagree_are_refused));
    trials.push(testkit::on_emulator("plans_suit_their_shapes", |_| plans_suit_their_shapes()));
    testkit::run(trials)
}
