//! `--prompt`: what the real model expects to come next.

use std::{fs::File, io::Write, path::PathBuf};

use anyhow::Context;
use clap::Args;
use gpt2::Choice;
use gpu::Checking;
use harness::{Files, Lesson, Result, Table};
use training::reference::softmax;

use crate::{Method, Network, Pass};

const SHOWN: usize = 10;

#[derive(Args)]
pub struct Prompt {
    /// Show which tokens the real GPT-2 expects after this text, in place of the steps
    #[arg(long = "prompt", id = "text", value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = gpt2::FLAGS_OF_STEPS)]
    text: Option<String>,
    /// Also write every logit of the next token to this new file, one to a line
    #[arg(long, value_name = "FILE", requires = "text")]
    logits: Option<PathBuf>,
    #[command(flatten)]
    choice: Choice,
}

impl Files<Pass> for Prompt {
    fn run_instead(&self, lesson: &mut Lesson, _: Option<&str>) -> Result<bool> {
        let Some(text) = &self.text else { return Ok(false) };
        let gpu = &lesson.gpu();
        let chosen = self.choice.open(Network::most_weights(gpu))?;
        let tokens = chosen.tokenizer.encode_prompt(text, chosen.config)?;
        let model = chosen.model()?;
        gpu.set_checking(Checking::Once);
        let mut network = Network::upload(gpu, &model, &|it| model.floats(it), Method::BEST)?;
        let mut activations = network.activations(&tokens, 1)?;
        network.forward(&mut activations)?;

        let logits = activations.download(gpu)?.concat();
        if let Some(path) = &self.logits {
            let lines: String = logits.iter().map(|logit| format!("{logit}\n")).collect();
            let written = File::create_new(path).and_then(|mut file| file.write_all(lines.as_bytes()));
            written.with_context(|| format!("could not make `{}`; give --logits another name", path.display()))?;
        }
        let mut shares: Vec<f64> = logits.iter().copied().map(f64::from).collect();
        softmax(&mut shares);
        let mut ranking: Vec<usize> = (0..logits.len()).collect();
        ranking.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
        let mut table = Table::new("The likeliest next tokens", ["Text", "Token", "Logit", "Probability"]);
        for token in ranking.into_iter().take(SHOWN) {
            let (text, percent) = (chosen.tokenizer.decode(&[token as i32])?, 100.0 * shares[token]);
            table.row([
                format!("{text:?}"),
                token.to_string(),
                format!("{:.4}", logits[token]),
                format!("{percent:.1}%"),
            ]);
        }
        table.note(format!("The prompt's {} tokens are {tokens:?}.", tokens.len()));
        lesson.table(table);
        Ok(true)
    }
}
