mod framed;

use std::process::ExitCode;

use cuda100_primitives::top_k;
use framed::{DENSE, Frame, Framed, PADDED, RAGGED, SHIFTED};
use gpu::{Gpu, Scratch};
use harness::{Output, Result, Source, ensure};
use problems::rows::{Rows, best_of, bits};
use testkit::{on_emulator, on_gpu, trial};

/// With the highest and the lowest of all keys.
const SPECIAL: [f32; 8] =
    [f32::from_bits(0x7fff_ffff), f32::INFINITY, 1e-42, 0.0, -0.0, -1.0, f32::NEG_INFINITY, f32::from_bits(!0)];

/// A value, from its column and a random number from 0 to 1.
type Data = fn(usize, f32) -> f32;
const DATA: [(&str, Data); 7] = [
    ("uniform", |_, random| random - 0.5),
    ("rising", |col, _| col as f32),
    ("special", |_, random| SPECIAL[(random * 8.0) as usize % 8]),
    ("all_the_lowest_key", |_, _| f32::from_bits(!0)),
    ("mostly_masked", |col, random| if col % 97 == 96 { random } else { f32::NEG_INFINITY }),
    // These two crowd the best into a few groups, so that the shortlist overflows.
    ("sawtooth", |col, _| (col % 256) as f32),
    ("crowded", |col, random| random + f32::from(col % 256 < 20)),
];

/// On a chip of one SM: a thread for each value, a warp that sorts, one that selects, a block, and several. Each has its k.
const CASES: [([usize; 2], usize); 15] = [
    ([1, 1], 1),
    ([53, 10], 5),
    ([2, 32], 32),
    ([9, 57], 57),
    ([2, 128], 128),
    ([3, 129], 1),
    ([1, 256], 128),
    ([6, 129], 1),
    ([7, 257], 128),
    ([6, 500], 61),
    ([33, 3072], 50),
    ([2, 1025], 128),
    ([1, 9001], 50),
    ([1, 16_385], 128),
    ([1, 16_385], 64),
];

const LARGE: [([usize; 2], usize); 8] = [
    ([10_007, 100], 100),
    ([2003, 1000], 128),
    ([30_011, 30], 4),
    ([2003, 1000], 50),
    ([300, 4099], 128),
    ([8, 50_257], 50),
    ([2, 128_256], 64),
    ([1, 2_000_003], 100),
];

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for (name, data) in DATA {
        trials.push(trial(name, move |gpu| {
            gpu.pretend_to_have_sms(1);
            CASES.into_iter().try_for_each(|case| check(gpu, case, data, [DENSE; 3]))
        }));
        trials.push(on_gpu(format!("{name}/large"), move |gpu| {
            LARGE.into_iter().try_for_each(|case| check(gpu, case, data, [DENSE; 3]))
        }));
    }
    trials.push(trial("views_at_any_offset_and_pitch", |gpu| {
        gpu.pretend_to_have_sms(3);
        let cases =
            [([30, 11], 3), ([19, 100], 7), ([19, 130], 40), ([2, 300], 7), ([2, 16_400], 7), ([0, 9], 2), ([3, 9], 0)];
        cases.into_iter().try_for_each(|case| check(gpu, case, DATA[0].1, [RAGGED, PADDED, SHIFTED]))
    }));
    trials.push(on_emulator("the_merging_of_parts_takes_one_round_at_any_k", |gpu| {
        gpu.pretend_to_have_sms(132);
        let barriers = |k| {
            check(gpu, ([1, 50_257], k), DATA[0].1, [DENSE; 3])
                .map(|()| gpu.take_profile().map(|it| it.totals().barriers))
        };
        let fewest = barriers(50)?;
        for k in [64, 96, 128] {
            ensure!(fewest.is_some() && barriers(k)? == fewest, "k = {k}");
        }
        Ok(())
    }));
    trials.push(trial("too_large_a_k_is_refused", |gpu| {
        for case in [([1, 10], 11), ([1, 1000], 129)] {
            ensure!(
                check(gpu, case, DATA[0].1, [DENSE; 3]).is_err_and(|error| error.to_string().contains("ask for fewer"))
            );
        }
        Ok(())
    }));
    testkit::run(trials)
}

fn check(gpu: &Gpu, (shape, k): ([usize; 2], usize), data: Data, frames: [Frame; 3]) -> Result<()> {
    let mut source = Source::new(39);
    let rows = Rows::from_fn(shape, |_, col| data(col, source.float(0.0..1.0)));
    let input = Framed::new(gpu, shape, frames[0], f32::MAX, &rows.values)?;
    let mut values = Framed::new(gpu, [shape[0], k], frames[1], f32::MAX, &[])?;
    let mut columns = Framed::new(gpu, [shape[0], k], frames[2], -1, &[])?;
    top_k(gpu, input.view()?, values.view_mut()?, columns.view_mut()?, &mut Scratch::new(gpu))?;
    let entries: Vec<_> = bits(&values.download()?).into_iter().zip(columns.download()?).collect();
    let expected = rows.answers(|_, row| best_of(row, k));
    let checked = expected.check(&entries, k, |row, answer| Output::row("(values, columns)").expect_equal(row, answer));
    checked.map_err(|error| error.context(format!("the best {k} of {shape:?}")))
}
