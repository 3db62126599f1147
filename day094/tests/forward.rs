use std::process::ExitCode;

use clap::Parser;
use day094::{Method, Network, Pass};
use gpt2::{Choice, Config, Model};
use harness::{Result, Tolerance, ensure, expect_close};
use testkit::{on_emulator, trial};

fn main() -> ExitCode {
    let mut trials = testkit::ladder_trials::<Pass>();
    trials.push(trial("the_last_tokens_logits_are_the_same_alone", |gpu| {
        let model = Model::seeded(Config::new([67, 9, 64, 1])?);
        let mut network = Network::upload(gpu, &model, &|it| model.floats(it), Method::BEST)?;
        let mut logits_of_last = |wanted| {
            let mut activations = network.activations(&[66, 0, 5, 5], wanted)?;
            network.forward(&mut activations).and_then(|()| activations.download(gpu))
        };
        let among_all: Vec<f64> = logits_of_last(4)?[3].iter().map(|&it| it.into()).collect();
        expect_close(&logits_of_last(1)?.concat(), &among_all, Tolerance::absolute(1e-5, "sums in another order"))
    }));
    trials.push(trial("a_layer_norm_takes_away_a_mean_that_dwarfs_the_spread", |gpu| {
        let model = Model::seeded(Config::new([67, 2, 64, 1])?);
        let logits_after_adding = |offset: f32| {
            let added = |tensor| if model.tensors.layout.name(tensor) == "wpe.weight" { offset } else { 0.0 };
            let floats = |tensor| model.floats(tensor).iter().map(|it| it + added(tensor)).collect();
            let mut network = Network::upload(gpu, &model, &floats, Method::BEST)?;
            let mut activations = network.activations(&[66, 5], 2)?;
            network.forward(&mut activations).and_then(|()| activations.download(gpu)).map(|rows| rows.concat())
        };
        let centred: Vec<f64> = logits_after_adding(0.0)?.into_iter().map(f64::from).collect();
        expect_close(
            &logits_after_adding(1000.0)?,
            &centred,
            Tolerance::absolute(3e-3, "floats near 1,000 are coarser"),
        )
    }));
    trials.push(trial("tokens_that_the_model_cannot_read_are_refused", |gpu| {
        let model = Model::seeded(Config::new([67, 2, 64, 1])?);
        let network = Network::upload(gpu, &model, &|it| model.floats(it), Method::BEST)?;
        for (tokens, why) in [(&[][..], "1 to 2"), (&[1, 2, 3], "1 to 2"), (&[67], "vocabulary"), (&[-1], "vocabulary")]
        {
            ensure!(network.activations(tokens, 1).is_err_and(|error| error.to_string().contains(why)), "{tokens:?}");
        }
        Ok(())
    }));
    trials.push(on_emulator("a_checkpoint_from_day_85_opens_with_bytes_for_tokens", |_| opens_a_checkpoint()));
    testkit::run(trials)
}

fn opens_a_checkpoint() -> Result<()> {
    #[derive(Parser)]
    struct Arguments {
        #[command(flatten)]
        train: day085::Train,
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("my run.safetensors").display().to_string();
    let flags = "train --until 0 --context 2 --width 64 --layers 1 --checkpoint".split(' ');
    Arguments::try_parse_from(flags.chain([path.as_str()]))?.train.run(&mut drop)?;

    let chosen = Choice { model: path }.open(usize::MAX)?;
    let (model, tokenizer) = (chosen.model()?, &chosen.tokenizer);
    let (layout, last) = (&model.tensors.layout, model.tensors.blocks[0].contract.weight);
    ensure!(model.floats(last) == layout.untrained().parameters[layout.range(last)]);
    ensure!(tokenizer.encode_prompt("é", model.config)? == [0xc3, 0xa9]);
    ensure!(tokenizer.encode_prompt("", model.config)? == [i32::from(b'\n')]);
    Ok(())
}
