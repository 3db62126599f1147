//! `--prompt`: the finished program.

use std::time::Instant;

use clap::{Args, value_parser};
use day096::Sampling;
use day097::Precision;
use day098::Decoding;
use gpt2::{Choice, TextStream};
use gpu::Checking;
use harness::{Files, Lesson, Result, ensure};
use report::warn;

use crate::{Ending, MOST_PROMPTS, Plan, Writer};

#[derive(Args)]
pub struct Prompts {
    /// Have the real GPT-2 continue this text, in place of the steps; may be repeated
    #[arg(long = "prompt", id = "text", value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = gpt2::FLAGS_OF_STEPS)]
    texts: Vec<String>,
    #[command(flatten)]
    choice: Choice,
    /// The most tokens to add to each prompt
    #[arg(long, requires = "text", default_value_t = 50, value_parser = value_parser!(u32).range(1..))]
    tokens: u32,
    /// How the weights are kept
    #[arg(long, requires = "text", value_enum, ignore_case = true, default_value = "fp16")]
    precision: Precision,
    /// Higher is wilder, and 0 always takes the likeliest token
    #[arg(long, requires = "text", default_value_t = 0.8, allow_negative_numbers = true)]
    temperature: f32,
    /// Draw among only this many of the likeliest tokens; 0 sets no limit
    #[arg(long, requires = "text", default_value_t = 40)]
    top_k: usize,
    /// Of those, keep the fewest whose probabilities reach this share
    #[arg(long, requires = "text", default_value_t = 0.95, allow_negative_numbers = true)]
    top_p: f32,
    /// The same seed writes the same text
    #[arg(long, requires = "text", default_value_t = 0)]
    seed: u64,
}

impl Files<Decoding> for Prompts {
    fn run_instead(&self, lesson: &mut Lesson, _: Option<&str>) -> Result<bool> {
        if self.texts.is_empty() {
            return Ok(false);
        }
        let Prompts { ref texts, precision, temperature, top_k, top_p, seed, .. } = *self;
        let sampling = Sampling { seed, temperature, top_k, top_p };
        sampling.check()?;
        ensure!(texts.len() <= MOST_PROMPTS, "give at most {MOST_PROMPTS} prompts at a time, not {}", texts.len());
        let gpu = &lesson.gpu();
        let chosen = self.choice.open(gpu.info().memory_bytes / precision.bytes())?;
        let (config, tokenizer) = (chosen.config, &chosen.tokenizer);
        let prompts = texts.iter().map(|text| tokenizer.encode_prompt(text, config)).collect::<Result<Vec<_>>>()?;
        // A job that is too large is refused before the weights are downloaded.
        Writer::room(config, precision, &prompts, self.tokens as usize)?;
        let model = chosen.model()?;
        gpu.set_checking(Checking::Once);

        let mut whole: Vec<String> = texts.iter().map(|text| training::text::printable(text.as_bytes())).collect();
        let mut streams: Vec<_> = texts.iter().map(|_| TextStream::new(tokenizer)).collect();
        let mut writer = Writer::new(gpu, &model, Plan::best_for(gpu, precision), &prompts, self.tokens as usize)?;
        // The first text is shown as it grows, and the others once they are done.
        lesson.remark_in_part(&whole[0]);
        let (began, mut count) = (Instant::now(), 0);
        let endings = writer.write(sampling, &mut |text, token| {
            let piece = streams[text].push(token)?;
            if text == 0 {
                lesson.remark_in_part(&piece);
            }
            whole[text] += &piece;
            count += 1;
            Ok(())
        })?;
        let seconds = began.elapsed().as_secs_f64();

        for (index, ((stream, text), ending)) in streams.into_iter().zip(whole).zip(endings).enumerate() {
            let (rest, title) = (stream.finish()?, format!("Text {}", index + 1));
            lesson.remark(if index == 0 { rest.clone() } else { format!("\n{title}:\n{text}{rest}") });
            lesson.keep_listing(title, text + &rest);
            match ending {
                Ending::ContextIsFull => warn(format!("[The model can read only {} tokens.]", config.context)),
                Ending::EndOfText => warn("[The model ended the text.]"),
                Ending::Enough => {}
            }
        }
        let (rate, device) = (f64::from(count) / seconds, &gpu.info().name);
        warn(format!("\n{device}, {}: {count} tokens in {seconds:.2} s, or {rate:.1} a second", precision.name()));
        Ok(true)
    }
}
