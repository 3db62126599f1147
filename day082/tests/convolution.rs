use std::process::ExitCode;

use day082::{Extents, Inputs, Layer, any_shape};
use gpu::Gpu;
use harness::{Case, Ladder, Prepared, Result, Source, ensure, expect_equal};
use testkit::{each_step, on_emulator, trial};

fn main() -> ExitCode {
    let mut trials = testkit::ladder_trials::<Layer>();
    trials.extend(each_step::<Layer>("an_image_that_is_not_square", |gpu, step| {
        let size = [2, 3, 2, 4, 3, 1];
        let inputs = Inputs::random(Extents { width: 10, ..Extents::of_squares(size) }, &mut Source::new(82))?;
        Prepared::<Layer>::with_input(Case { size, data: "wide" }, inputs).check(gpu, step).map(drop)
    }));
    trials.push(on_emulator("implicit_gemm_stores_no_patch", stores_no_patch));
    for (sms, size, kernel, slices) in [
        (2, [1, 4, 30, 8, 3, 2], "small_tiles", 6),
        (2, [1, 4, 30, 6, 3, 2], "small_tiles_unaligned", 6),
        (1, [1, 9, 16, 36, 5, 1], "implicit_gemm", 3),
        (1, [1, 9, 16, 34, 5, 1], "implicit_gemm_unaligned", 3),
    ] {
        trials.push(on_emulator(format!("any_shape_slices_long_sums/{kernel}"), move |gpu| {
            gpu.pretend_to_have_sms(sms);
            let inputs = Layer::generate(size, &mut Source::new(82))?;
            let mut layer = Layer::new(gpu, &inputs)?;
            gpu.keep_launches();
            any_shape(gpu, &mut layer)?;
            let product = &gpu.keep_launches()[0];
            expect_equal(&[(product.kernel, product.grid.y)], &[(kernel, slices)])?;
            layer.verify(&Layer::reference(&inputs))
        }));
    }
    trials.push(trial("refuses_a_window_or_a_stride_that_it_cannot_use", |_| {
        for (window, stride) in [(0, 1), (2, 1), (17, 1), (3, 0)] {
            let made = Layer::generate([1, 4, 1, 1, window, stride], &mut Source::new(82));
            ensure!(made.is_err_and(|error| error.to_string().contains("must be odd and at most 15")));
        }
        Ok(())
    }));
    testkit::run(trials)
}

fn stores_no_patch(gpu: &Gpu) -> Result<()> {
    let prepared = Prepared::<Layer>::at(gpu, [1, 4, 8, 64, 3, 1])?;
    let [explicit, implicit] = [prepared.counts(gpu, "im2col")?, prepared.counts(gpu, "implicit_gemm")?];
    let [out, patches] = [16 * 64 / 8, 16 * 72 / 8];
    expect_equal(&[explicit.global_store_sectors, implicit.global_store_sectors], &[out + patches, out])
}
