use std::process::ExitCode;

use day096::{
    Sampling,
    reference::{kept, winner},
};
use day097::Precision;
use day100::{Batches, Ending, Plan, Writer};
use gpt2::{
    Config, Model,
    reference::{Reference, Run},
};
use gpu::{Checking, Gpu};
use harness::{Prepared, Result, Steps, ensure};
use testkit::trial;

const VOCABULARY: usize = 23;
const PLAIN: Plan =
    Plan { precision: Precision::Fp32, is_persistent: false, has_tensor_cores: false, queues_ahead: false };
const WILD: Sampling = Sampling { seed: 1, temperature: 3.0, top_k: 12, top_p: 0.9 };

fn main() -> ExitCode {
    let mut trials = testkit::ladder_trials::<Batches>();
    for &step in &Batches::STEPS[1..] {
        trials.push(trial(format!("{}/one_text_past_a_tile", step.name), move |gpu| {
            Prepared::<Batches>::at(gpu, [17, 3, 64, 1, 9])?.check(gpu, step).map(drop)
        }));
    }
    trials.push(trial("tensor_cores/a_model_wider_than_a_strip", |gpu| {
        gpu.set_checking(Checking::Once);
        Prepared::<Batches>::at(gpu, [1, 1, 832, 1, 9])?.check(gpu, Batches::STEPS[2]).map(drop)
    }));
    trials.push(trial("the_program/writes_the_references_tokens_until_each_text_ends", |gpu| {
        let mut model = Model::seeded(Config::new([VOCABULARY, 6, 64, 1])?);
        let prompts = [vec![1, 2, 3, 4, 5], vec![7], vec![9, 8]];
        let mut expected = [(0, 2), (1, 1), (2, 4)].map(|(text, count)| drawn(&model, &prompts[text], text, count));
        // The second text ends at once, and the first soon after. So the third moves to another row twice.
        model.config.end_of_text = expected[1].pop();
        let (texts, endings) = write(gpu, &model, PLAIN, &prompts, 4, WILD)?;
        ensure!(texts == expected, "it wrote {texts:?}, and not {expected:?}");
        ensure!(endings == [Ending::ContextIsFull, Ending::EndOfText, Ending::Enough], "{endings:?}");
        Ok(())
    }));
    trials.push(trial("the_program/writes_the_same_when_it_queues_ahead_as_on_a_hopper", |gpu| {
        let (mut model, prompts) = (Model::seeded(Config::new([VOCABULARY, 24, 64, 1])?), [vec![5], vec![1, 2, 3]]);
        let mut expected = [(0, 2), (1, 18)].map(|(text, count)| drawn(&model, &prompts[text], text, count));
        // The first text ends in the middle of what was queued for it.
        model.config.end_of_text = expected[0].pop();
        let plan = Plan { is_persistent: true, has_tensor_cores: true, queues_ahead: true, ..PLAIN };
        let (texts, _) = write(gpu, &model, plan, &prompts, 18, WILD)?;
        ensure!(texts == expected, "it wrote {texts:?}, and not {expected:?}");
        Ok(())
    }));
    trials.push(trial("the_program/refuses_a_cache_that_is_too_large", |gpu| {
        let (model, prompts) = (Model::seeded(Config::new([VOCABULARY, 1024, 768, 12])?), vec![vec![1]; 64]);
        ensure!(write(gpu, &model, PLAIN, &prompts, 1000, WILD).is_err_and(|it| it.to_string().contains("--tokens")));
        Ok(())
    }));
    trials.push(trial("the_program/repeats_for_a_seed_and_differs_between_seeds_and_texts", |gpu| {
        let model = Model::seeded(Config::new([VOCABULARY, 8, 64, 1])?);
        let with_seed =
            |seed, texts| write(gpu, &model, PLAIN, &vec![vec![3]; texts], 3, Sampling { seed, ..WILD }).map(|it| it.0);
        let (pair, alone, other) = (with_seed(1, 2)?, with_seed(1, 1)?, with_seed(2, 1)?);
        ensure!(pair[0] == alone[0] && pair[0] != pair[1] && alone != other, "{pair:?}, {alone:?}, {other:?}");
        Ok(())
    }));
    testkit::run(trials)
}

fn write(
    gpu: &Gpu,
    model: &Model,
    plan: Plan,
    prompts: &[Vec<i32>],
    most: usize,
    sampling: Sampling,
) -> Result<(Vec<Vec<i32>>, Vec<Ending>)> {
    let mut texts = vec![Vec::new(); prompts.len()];
    let endings = Writer::new(gpu, model, plan, prompts, most)?.write(sampling, &mut |text, token| {
        texts[text].push(token);
        Ok(())
    })?;
    Ok((texts, endings))
}

/// With no cache: the whole text goes through the reference for each new token.
fn drawn(model: &Model, prompt: &[i32], text: usize, count: usize) -> Vec<i32> {
    let (reference, mut tokens) = (Reference { model, floats: &|tensor| model.floats(tensor) }, prompt.to_vec());
    let settings = WILD.settings(VOCABULARY).expect("they are valid");
    for position in (prompt.len() - 1..).take(count) {
        let logits = reference.logits(&[Run { first: 0, tokens: &tokens }], &|_| Vec::new(), &[position]);
        let kept = kept(&logits.iter().map(|&it| it as f32).collect::<Vec<_>>(), settings);
        tokens.push(winner(&kept, WILD.seed, [text as i32, position as i32]));
    }
    tokens.split_off(prompt.len())
}
