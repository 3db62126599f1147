use std::process::ExitCode;

use day097::Precision;
use day098::{Decoder, Decoding, Room, Token, passes};
use gpt2::{
    Config, Model,
    reference::{Reference, Run},
};
use gpu::{Checking, Graph};
use harness::{Ladder, Output, Prepared, Tolerance, ensure};
use testkit::{each_step, on_emulator, trial};

fn main() -> ExitCode {
    let mut trials = testkit::ladder_trials::<Decoding>();
    trials.extend(each_step::<Decoding>("a_cache_in_parts_of_several_turns", |gpu, step| {
        Prepared::<Decoding>::at(gpu, [1, 300, 64, 1, 5])?.check(gpu, step).map(drop)
    }));
    trials.push(trial("overlapped/several_texts_heads_and_layers", |gpu| {
        Prepared::<Decoding>::at(gpu, [2, 65, 128, 2, 67])?.check(gpu, Decoding::STEPS[3]).map(drop)
    }));
    trials.push(on_emulator("prologues/a_model_wider_than_a_block_of_float4s", |gpu| {
        gpu.set_checking(Checking::Once);
        Prepared::<Decoding>::at(gpu, [1, 3, 1088, 1, 5])?.counts(gpu, "prologues").map(drop)
    }));
    trials.push(trial("prologues/token_by_token_is_the_same_as_all_at_once", |gpu| {
        let (model, tokens) = (&Model::seeded(Config::new([11, 5, 64, 2])?), [3, 10, 0, 3]);
        let reference = Reference { model, floats: &|tensor| model.floats(tensor) };
        let expected = reference.logits(&[Run { first: 0, tokens: &tokens }], &|_| Vec::new(), &[0, 1, 2, 3]);
        let mut decoder = Decoder::new(gpu, model, Precision::Fp32, Room { texts: 2, capacity: 4, rows: 1 })?;
        let mut logits = Vec::new();
        for (position, id) in tokens.into_iter().enumerate() {
            decoder.set_tokens(&[Token { id, text: 1, position }])?;
            passes::prologues(&mut decoder)?;
            logits.extend(decoder.download_logits()?);
        }
        Output::matrix("logits", 11).expect_close(&logits, &expected, Tolerance::absolute(1e-4, "sums in fp32"))
    }));
    trials.push(trial("a_layer_takes_five_launches_and_tokens_are_checked", |gpu| {
        let model = Model::seeded(Config::new([11, 5, 64, 3])?);
        let mut decoder = Decoder::new(gpu, &model, Precision::Fp16, Room { texts: 1, capacity: 4, rows: 1 })?;
        let good = Token { id: 10, text: 0, position: 3 };
        for bad in [
            Token { id: 11, ..good },
            Token { id: -1, ..good },
            Token { text: 1, ..good },
            Token { position: 4, ..good },
        ] {
            ensure!(decoder.set_tokens(&[bad]).is_err());
        }
        ensure!(decoder.set_tokens(&[good; 2]).is_err());
        decoder.set_tokens(&[good])?;
        ensure!(Graph::capture(gpu, || passes::prologues(&mut decoder))?.nodes() == 3 * 5 + 2);
        Ok(())
    }));
    testkit::run(trials)
}
