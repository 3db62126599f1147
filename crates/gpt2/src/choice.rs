//! `--model`: a name on Hugging Face, a folder that is laid out as one of those, or a checkpoint from day 85.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use hf_hub::HFClientSync;
use report::units;
use serde::de::IgnoredAny;

use crate::{Config, Model, Tokenizer, hub::Repository, stored::Stored};

const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";
/// GPT-2's tokenizer takes under 2 MB.
const MOST_JSON_BYTES: u64 = 64 << 20;

/// The flags that would do nothing beside a text for the model.
pub const FLAGS_OF_STEPS: [&str; 9] =
    ["size", "step", "data", "pytorch", "explain", "check", "sweep", "compare", "figures"];

/// It goes beside a flag whose id is `text`.
#[derive(Args)]
pub struct Choice {
    /// A GPT-2 on Hugging Face, which is downloaded once; a folder that holds one; or a checkpoint from day 85
    #[arg(long, value_name = "NAME_OR_PATH", default_value = "openai-community/gpt2", requires = "text")]
    pub model: String,
}

/// All of a model but its weights, so that a job that it cannot do is refused before they are downloaded.
pub struct Chosen {
    pub config: Config,
    pub tokenizer: Tokenizer,
    weights: Weights,
}

enum Weights {
    File(PathBuf),
    Hub(Repository),
}

impl Choice {
    /// Refuses a model that has more than `most_weights`.
    pub fn open(&self, most_weights: usize) -> Result<Chosen> {
        let path = Path::new(&self.model);
        if path.is_dir() {
            let config = read_config(&path.join(CONFIG), most_weights)?;
            let tokenizer = read_tokenizer(&path.join(TOKENIZER), config)?;
            Ok(Chosen { config, tokenizer, weights: Weights::File(path.join(WEIGHTS)) })
        } else if path.exists() {
            let config = read_checkpoint_config(path).map_err(refusal(path))?;
            Ok(Chosen { config, tokenizer: Tokenizer::Bytes, weights: Weights::File(path.to_owned()) })
        } else {
            ensure!(is_hub_name(&self.model), "there is no `{}`; give --model a folder, a file or a name", self.model);
            Chosen::fetch(&HFClientSync::new()?, &self.model, most_weights)
        }
    }
}

impl Chosen {
    pub fn fetch(client: &HFClientSync, name: &str, most_weights: usize) -> Result<Chosen> {
        let is_json = |path: &Path| Ok(serde_json::from_str::<IgnoredAny>(&read_json(path)?).map(drop)?);
        let repository = Repository::new(client, name);
        let config = repository.open(CONFIG, is_json, |path| read_config(path, most_weights))?;
        let tokenizer = repository.open(TOKENIZER, is_json, |path| read_tokenizer(path, config))?;
        Ok(Chosen { config, tokenizer, weights: Weights::Hub(repository) })
    }

    /// Opens the weights, and first downloads them if need be.
    pub fn model(&self) -> Result<Model> {
        let read = |path: &Path| Model::stored(self.config, path).map_err(refusal(path));
        match &self.weights {
            Weights::File(path) => read(path),
            Weights::Hub(repository) => repository.open(WEIGHTS, |path| Stored::open(path).map(drop), read),
        }
    }
}

/// `NAME` or `OWNER/NAME`. Anything else is a mistyped path, which is none of Hugging Face's business.
fn is_hub_name(name: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_alphanumeric())
            && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
    };
    name.splitn(2, '/').all(is_word) && !name.to_lowercase().ends_with(".safetensors")
}

fn read_json(path: &Path) -> Result<String> {
    let file = path.metadata()?;
    ensure!(file.is_file() && file.len() <= MOST_JSON_BYTES, "it is no file of at most {} MiB", MOST_JSON_BYTES >> 20);
    Ok(fs::read_to_string(path)?.trim_start_matches('\u{feff}').to_owned())
}

fn read_config(path: &Path, most_weights: usize) -> Result<Config> {
    let config = read_json(path).and_then(|text| Config::parse(&text)).map_err(refusal(path))?;
    let weights = Config::multiplied_weights(config.width, config.layers, config.vocabulary);
    let [has, most] = [weights, most_weights].map(|count| units::grouped(count as u64));
    ensure!(
        weights <= most_weights,
        "that model has {has} weights, and here there is room for {most}. Give --model a smaller one"
    );
    Ok(config)
}

fn read_tokenizer(path: &Path, config: Config) -> Result<Tokenizer> {
    read_json(path).and_then(|text| Tokenizer::parse(&text, config.vocabulary)).map_err(refusal(path))
}

fn read_checkpoint_config(path: &Path) -> Result<Config> {
    let stored = Stored::open(path)?;
    let config = Config::parse(stored.own_config().context("day 85 did not write it, so name its folder instead")?)?;
    ensure!(config.vocabulary == 256, "its tokens are not bytes, so it needs a folder with a tokenizer");
    Ok(config)
}

fn refusal(path: &Path) -> impl Fn(anyhow::Error) -> anyhow::Error {
    move |why| {
        anyhow!(
            "cannot use `{}`: {why:#}. Give --model a GPT-2 that has {CONFIG}, {TOKENIZER} and {WEIGHTS}, such as \
             distilbert/distilgpt2, or a checkpoint from day 85",
            path.display()
        )
    }
}
