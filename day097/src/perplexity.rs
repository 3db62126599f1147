//! `--input`: how well the model predicts a text, with its weights in each precision.

use std::path::PathBuf;

use anyhow::Context;
use clap::{Args, value_parser};
use day094::{Method, Network};
use gpt2::{Choice, Config, Model};
use gpu::{Checking, Gpu, Scratch};
use harness::{Files, Lesson, Result, Table, ensure, units};
use indicatif::{ProgressBar, ProgressStyle};

use crate::{Precision, Product};

/// No token of GPT-2's is longer, so a long text need not be encoded whole.
const MOST_BYTES_IN_A_TOKEN: usize = 128;

#[derive(Args)]
pub struct Perplexity {
    /// Measure the real GPT-2's perplexity on this UTF-8 text, in place of the steps
    #[arg(long = "input", id = "text", value_name = "FILE", conflicts_with_all = gpt2::FLAGS_OF_STEPS)]
    text: Option<PathBuf>,
    /// How many of its tokens to predict, from the start [default: 256 with no GPU, and otherwise 16,384]
    #[arg(long, requires = "text", value_parser = value_parser!(u32).range(1..))]
    tokens: Option<u32>,
    #[command(flatten)]
    choice: Choice,
}

impl Files<Product> for Perplexity {
    fn run_instead(&self, lesson: &mut Lesson, _: Option<&str>) -> Result<bool> {
        let Some(path) = &self.text else { return Ok(false) };
        let (gpu, text) = (&lesson.gpu(), String::from_utf8(training::text::read(path)?)?);
        let chosen = self.choice.open(Network::most_weights(gpu))?;
        let wanted = 1 + self.tokens.map_or(if gpu.is_emulated() { 256 } else { 16_384 }, |count| count as usize);
        let mut tokens =
            chosen.tokenizer.encode(&text[..text.floor_char_boundary((wanted + 1) * MOST_BYTES_IN_A_TOKEN)])?;
        tokens.truncate(wanted);
        ensure!(tokens.len() > 1, "`{}` has under two tokens, so there is nothing to predict", path.display());

        let model = chosen.model()?;
        gpu.set_checking(Checking::Once);
        let Config { vocabulary, width, layers, context, .. } = model.config;
        let bar = ProgressBar::new(3 * (tokens.len() as u64 - 1));
        bar.set_style(ProgressStyle::with_template("{wide_bar} {msg}")?);
        let (mut table, mut exact) = (Table::new("Perplexity", ["Weights", "Memory", "Perplexity", "Change"]), None);
        for precision in Precision::ALL {
            bar.set_message(precision.name());
            let perplexity = perplexity(gpu, &model, precision, &tokens, &bar).context(precision.name())?;
            let bytes = Config::multiplied_weights(width, layers, vocabulary) * precision.bytes();
            let change = format!("{:+.2}%", 100.0 * (perplexity / *exact.get_or_insert(perplexity) - 1.0));
            table.row([precision.name().to_owned(), units::bytes(bytes as f64), format!("{perplexity:.3}"), change]);
        }
        bar.finish_and_clear();
        table.note(format!(
            "{} tokens were predicted, in windows of up to {context}.",
            units::grouped(tokens.len() as u64 - 1)
        ));
        lesson.table(table);
        Ok(true)
    }
}

/// Every token but the first is predicted, from those before it in its window.
pub fn perplexity(gpu: &Gpu, model: &Model, precision: Precision, tokens: &[i32], bar: &ProgressBar) -> Result<f64> {
    let mut network = Network::upload(gpu, model, &|tensor| precision.floats(model, tensor), Method::BEST)?;
    let (context, mut scratch, mut total) = (model.config.context, Scratch::new(gpu), 0.0);
    let (given, targets) = (&tokens[..tokens.len() - 1], &tokens[1..]);
    for (window, targets) in given.chunks(context).zip(targets.chunks(context)) {
        let (mut activations, mut losses) = (network.activations(window, window.len())?, gpu.alloc(window.len())?);
        network.forward(&mut activations)?;
        primitives::cross_entropy(gpu, activations.logits()?, &gpu.upload(targets)?, &mut losses, &mut scratch)?;
        total += losses.download()?.into_iter().map(f64::from).sum::<f64>();
        bar.inc(window.len() as u64);
    }
    Ok((total / targets.len() as f64).exp())
}
