//! Day 98's problem, with many texts.

use std::time::Instant;

use day096::Sampling;
use day097::Precision;
use day098::{Decoding, Method, Size, passes};
use gpt2::{Config, Model, VOCABULARY};
use harness::{Lesson, Result, Sizes, Step, Steps, Table, Yardstick, steps, units};

use crate::{Plan, Writer, products};

const PROMPT_TOKENS: usize = 16;
const NEW_TOKENS: usize = 256;

pub struct Batches;

impl Steps for Batches {
    type Problem = Decoding;

    const STEPS: &[Step<Method>] = steps![
        one_by_one = Method::graph(passes::overlapped),
        eight_tokens = Method::graph(products::eight_tokens),
        tensor_cores = Method { is_rough: true, ..Method::graph(products::tensor_cores) }
    ];
    const SIZES: Sizes<Size> = Sizes {
        emulator: [8, 20, 64, 1, 101],
        nano: [8, 128, 768, 1, 4001],
        card: [16, 512, 768, 12, VOCABULARY],
        sweep: &[[2, 1024, 768, 12, VOCABULARY], [16, 32, 768, 12, VOCABULARY], [53, 201, 1024, 4, VOCABULARY]],
        trials: &[[1, 1, 64, 1, 1], [2, 65, 64, 2, 67]],
    };

    fn yardsticks() -> Vec<Yardstick<Decoding>> {
        vec![Yardstick::Copy, Decoding::pytorch().on_shapes([2, 1, 64, 1, 256]..=[64, 1024, 1024, 2, VOCABULARY])]
    }

    fn demonstrate(lesson: &mut Lesson) -> Result<()> {
        let gpu = &lesson.gpu();
        if !gpu.is_emulated() {
            Decoding::profile(lesson, Self::SIZES, Plan::best_for(gpu, Precision::Fp16).for_many_tokens())?;
            time_the_program(lesson)?;
        }
        lesson
            .remark("Those weights were random. For real ones: cargo run -p day100 -- --prompt \"Once upon a time\"\n");
        Ok(())
    }
}

/// With a model of GPT-2's own size, so a Nano's dry run sees the memory and the launches of a real prompt too.
fn time_the_program(lesson: &mut Lesson) -> Result<()> {
    let (gpu, model) = (&lesson.gpu(), Model::seeded(Config::new([VOCABULARY, 1024, 768, 12])?));
    let sampling = Sampling { seed: 100, temperature: 0.8, top_k: 40, top_p: 0.95 };
    let new_tokens = if gpu.is_dry_run() { 2 } else { NEW_TOKENS };
    let mut table = Table::new("The whole program", ["Prompts", "Weights", "Each pass", "Tokens/s"]);
    for (texts, precision) in [(1, Precision::Fp16), (1, Precision::Int8), (16, Precision::Fp16)] {
        let prompts = vec![Vec::from_iter(0..PROMPT_TOKENS as i32); texts];
        let mut writer = Writer::new(gpu, &model, Plan::best_for(gpu, precision), &prompts, new_tokens)?;
        let mut time = || {
            let began = Instant::now();
            writer.write(sampling, &mut |_, _| Ok(())).map(|_| began.elapsed().as_secs_f64() / new_tokens as f64)
        };
        let seconds = time()?.min(time()?);
        let rate = units::grouped((texts as f64 / seconds) as u64);
        table.row([texts.to_string(), precision.name().to_owned(), units::duration(seconds), rate]);
    }
    table.note(format!(
        "Each prompt of {PROMPT_TOKENS} tokens gets {NEW_TOKENS} more, from seeded weights. The times are by the host's \
         clock, with the draws and the copies."
    ));
    lesson.table(table);
    Ok(())
}
