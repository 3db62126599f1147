use std::process::ExitCode;

use day050::{Attention, Expected, Inputs, Split, kernels::HEAD_SIZE, masked_softmax, split_keys};
use gpu::Gpu;
use harness::{Ladder, Prepared, Result, Source, Step, Tolerance, ensure, expect_close, expect_equal};
use testkit::{each_step, on_emulator, trial};

type Launcher = <Attention as Ladder>::Launcher;

const H200_SMS: usize = 132;
const ROW_SECTORS: u64 = (HEAD_SIZE * size_of::<f32>() / 32) as u64;

fn main() -> ExitCode {
    let mut trials = testkit::ladder_trials::<Attention>();
    trials.extend(each_step::<Attention>("survives_scores_that_would_overflow_exp", survives_large_scores));
    trials.extend(each_step::<Attention>("the_future_changes_no_bit_of_the_past", ignores_the_future));
    // Parts that end inside a tile, inside a warp's queries, and past a block's.
    for (shape @ [_, length], keys) in [([3, 21_usize], 8), ([1, 67], 24), ([1, 97], 80)] {
        trials.push(trial(format!("split_keys/{length}_keys_in_parts_of_{keys}"), move |gpu| {
            let inputs = Inputs::random(shape, &mut Source::new(50));
            Expected::of(&inputs).check(&attend(
                gpu,
                split_keys,
                &inputs,
                Split { count: length.div_ceil(keys), keys },
            )?)
        }));
    }
    trials.push(trial("refuses_a_wrong_shape_or_split", refuses_a_wrong_shape_or_split));
    trials.push(trial("the_yardsticks_softmax_masks_and_normalizes", masks_and_normalizes));
    trials.push(on_emulator("only_few_blocks_are_split_and_their_scratch_is_bounded", |_| splits_are_bounded()));
    trials.push(on_emulator("no_score_is_stored_and_each_step_loads_less", stores_no_score));
    trials.push(on_emulator("a_part_that_is_wholly_masked_is_skipped", |gpu| {
        attend(gpu, split_keys, &Inputs::random([1, 65], &mut Source::new(50)), Split { count: 2, keys: 64 })?;
        // An answer for each query, one more for the last, and the merged rows. The normalizers come to four rows.
        let stored = gpu.take_profile().map(|profile| profile.totals().global_store_sectors / ROW_SECTORS);
        ensure!(stored == Some(65 + 1 + 65 + 4), "{stored:?} rows were stored");
        Ok(())
    }));
    testkit::run(trials)
}

fn attend(gpu: &Gpu, launcher: Launcher, inputs: &Inputs, split: Split) -> Result<Vec<f32>> {
    let mut attention = Attention::new(gpu, inputs, Some(split))?;
    launcher(gpu, &mut attention)?;
    attention.download()
}

fn stores_no_score(gpu: &Gpu) -> Result<()> {
    let (prepared, sectors) = (Prepared::<Attention>::at(gpu, [1, 64])?, 64 * ROW_SECTORS);
    let direct = prepared.counts(gpu, "query_per_thread")?;
    let [shared, tiled] = [prepared.counts(gpu, "shared_tiles")?, prepared.counts(gpu, "register_tiles")?];
    // k and v are read once. A lane takes half a sector of q at a time, so that counts twice.
    expect_equal(&[tiled.global_load_sectors, tiled.global_store_sectors], &[4 * sectors, sectors])?;
    // They also enter shared memory once, four sectors to a wavefront.
    ensure!(shared.shared_store_wavefronts == 2 * sectors / 4);
    ensure!(shared.global_load_requests * 10 < direct.global_load_requests);
    ensure!(tiled.shared_load_wavefronts * 3 < shared.shared_load_wavefronts && tiled.bank_conflicts == 0);
    Ok(())
}

/// Every score is exact, so that the usual tolerance holds however large they are.
fn survives_large_scores(gpu: &Gpu, step: Step<Launcher>) -> Result<()> {
    const LENGTH: usize = 40;
    // Creeping up through the slack, leaping up, and sinking from far below zero. Odd queries see them negated.
    let scores: [fn(f32) -> f32; 3] = [|key| key / 2.0, |key| key * 100.0, |key| -1e4 - key];
    let mut inputs = Inputs::random([scores.len(), LENGTH], &mut Source::new(50));
    for (row, (query, key)) in inputs.q.chunks_mut(HEAD_SIZE).zip(inputs.k.chunks_mut(HEAD_SIZE)).enumerate() {
        query.fill(0.0);
        query[0] = if row % 2 == 0 { 8.0 } else { -8.0 };
        key[0] = scores[row / LENGTH]((row % LENGTH) as f32);
    }
    Expected::of(&inputs).check(&attend(gpu, step.launcher, &inputs, Split { count: 2, keys: 24 })?)
}

fn ignores_the_future(gpu: &Gpu, step: Step<Launcher>) -> Result<()> {
    let (past, split) = (21 * HEAD_SIZE, Split { count: 2, keys: 16 });
    let inputs = Inputs::random([1, 32], &mut Source::new(50));
    let mut changed = inputs.clone();
    for rows in [&mut changed.q, &mut changed.k, &mut changed.v] {
        rows[past..].iter_mut().for_each(|value| *value *= -1000.0);
    }
    let [before, after] = [attend(gpu, step.launcher, &inputs, split)?, attend(gpu, step.launcher, &changed, split)?];
    expect_equal(&after[..past], &before[..past])
}

fn refuses_a_wrong_shape_or_split(gpu: &Gpu) -> Result<()> {
    let inputs = Inputs::random([2, 20], &mut Source::new(50));
    let says = |inputs: &Inputs, split, words| {
        Attention::new(gpu, inputs, split).is_err_and(|it| it.to_string().contains(words))
    };
    ensure!(says(&Inputs { v: vec![0.0; 64], ..inputs.clone() }, None, "must hold 2 × 20 × 64"));
    ensure!(says(&Inputs { shape: [usize::MAX, 2], ..inputs.clone() }, None, "fewer heads"));
    for (count, keys) in [(2, 8), (2, 12), (3, 0)] {
        ensure!(says(&inputs, Some(Split { count, keys }), "must cover 20"));
    }
    Ok(())
}

/// For teams within a warp, at a length that leaves loose floats at both ends of a row.
fn masks_and_normalizes(gpu: &Gpu) -> Result<()> {
    let shape @ [heads, length] = [2, 37];
    let scores = Source::new(50).floats(heads * length * length, -4.0..4.0);
    let mut weights = gpu.upload(&scores)?;
    masked_softmax(gpu, &mut weights, shape)?;
    let weights = weights.download()?;
    for (row, (scores, weights)) in scores.chunks(length).zip(weights.chunks(length)).enumerate() {
        let visible = &scores[..=row % length];
        let (maximum, sum) = day028::normalizer(visible);
        let mut expected: Vec<f64> = visible.iter().map(|&score| (f64::from(score) - maximum).exp() / sum).collect();
        expected.resize(length, 0.0);
        expect_close(weights, &expected, Tolerance::roundings(50, "a fast exp of up to 8, over a sum of them"))?;
    }
    Ok(())
}

fn splits_are_bounded() -> Result<()> {
    ensure!(Split::filling(H200_SMS, [96, 1024]).is_none() && Split::filling(H200_SMS, [1, 1024]).is_some());
    for shape in (0..100).flat_map(|heads| (0..100_000).step_by(97).map(move |length| [heads, length])) {
        let Some(split) = Split::filling(H200_SMS, shape) else { continue };
        ensure!(split.count * split.keys >= shape[1] && split.scratch_bytes(shape) < 100 << 20, "{shape:?}: {split:?}");
    }
    Ok(())
}
