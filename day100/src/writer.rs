//! Continues some prompts, all at once.

use day096::{Rows, Sampling};
use day097::Precision;
use day098::{Decoder, Room, Token};
use gpt2::{Config, Model};
use gpu::{Buffer, Gpu, Graph, Launch, MOST_ELEMENTS, Scratch};
use harness::{Result, ensure, units};

use crate::{
    Plan,
    kernels::{self, RECENT_TOKENS},
    plan::Queue,
};

pub const MOST_PROMPTS: usize = 64;
/// The most tokens in one pass.
const ROWS: usize = MOST_PROMPTS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// It has as many new tokens as were asked for.
    Enough,
    /// The model ended the text itself.
    EndOfText,
    ContextIsFull,
}

pub struct Writer {
    gpu: Gpu,
    config: Config,
    plan: Plan,
    decoder: Decoder,
    /// Each text's last token, which the model has yet to read.
    last_tokens: Vec<Token>,
    most_tokens: usize,
    recent: Buffer<i32>,
    scratch: Scratch,
}

impl Writer {
    /// What the decoder needs for these prompts, if each gets up to `most_tokens` more.
    pub fn room(config: Config, precision: Precision, prompts: &[Vec<i32>], most_tokens: usize) -> Result<Room> {
        let texts = prompts.len();
        ensure!((1..=MOST_PROMPTS).contains(&texts), "give from 1 to {MOST_PROMPTS} prompts, not {texts}");
        ensure!(
            most_tokens > 0 && prompts.iter().all(|it| !it.is_empty()),
            "a text needs a token to start from, and one to add"
        );
        let longest = prompts.iter().map(Vec::len).max().unwrap_or(0);
        let capacity = longest.saturating_add(most_tokens - 1).min(config.context);
        let cache_bytes = Decoder::cache_bytes(config, precision, texts * capacity);
        ensure!(
            cache_bytes <= MOST_ELEMENTS * size_of::<u32>(),
            "the texts' cache would take {}, which is more than one buffer can hold; give fewer prompts or --tokens",
            units::bytes(cache_bytes as f64)
        );
        Ok(Room { texts, capacity, rows: ROWS })
    }

    /// Uploads the model, and has it read the prompts. Each will get up to `most_tokens` more.
    pub fn new(gpu: &Gpu, model: &Model, plan: Plan, prompts: &[Vec<i32>], most_tokens: usize) -> Result<Writer> {
        let config = model.config;
        let room = Writer::room(config, plan.precision, prompts, most_tokens)?;
        let mut decoder = Decoder::new(gpu, model, plan.precision, room)?;

        let (mut earlier, mut last_tokens) = (Vec::new(), Vec::new());
        for (text, prompt) in prompts.iter().enumerate() {
            earlier.extend(prompt.iter().enumerate().map(|(position, &id)| Token { id, text, position }));
            last_tokens.extend(earlier.pop());
        }
        decoder.wants_logits = false;
        for tokens in earlier.chunks(ROWS) {
            decoder.set_tokens(tokens)?;
            plan.for_many_tokens()(&mut decoder)?;
        }
        decoder.wants_logits = true;
        gpu.synchronize()?;
        let (recent, scratch) = (gpu.zeros(ROWS * RECENT_TOKENS)?, Scratch::new(gpu));
        Ok(Writer { gpu: gpu.clone(), config, plan, decoder, last_tokens, most_tokens, recent, scratch })
    }

    /// Hands each new token to `take`, with its text's number, and says why each text ended.
    pub fn write(&mut self, sampling: Sampling, take: &mut dyn FnMut(usize, i32) -> Result<()>) -> Result<Vec<Ending>> {
        let (mut active, mut written) = (self.last_tokens.clone(), 0);
        let mut endings = vec![None; active.len()];
        while !active.is_empty() {
            self.decoder.set_tokens(&active)?;
            let mut graph = None;
            // The batch stays as it is until one of its texts ends.
            while active.iter().all(|it| endings[it.text].is_none()) {
                let room = active.iter().map(|it| self.config.context - it.position).min().unwrap_or(0);
                let passes = room.min(self.most_tokens - written).min(self.plan.passes_at_a_time());
                (0..passes).try_for_each(|_| self.queue_token(active.len(), sampling, &mut graph))?;
                let (recent, rows) = (self.recent.download()?, active.len());
                written += passes;
                for (row, last) in active.iter_mut().enumerate() {
                    let drawn =
                        (last.position..last.position + passes).map(|at| recent[at % RECENT_TOKENS * rows + row]);
                    endings[last.text] =
                        self.follow(last, drawn, take)?.or((written == self.most_tokens).then_some(Ending::Enough));
                }
            }
            active.retain(|it| endings[it.text].is_none());
        }
        Ok(endings.into_iter().flatten().collect())
    }

    /// Moves one text on by the tokens that were drawn for it.
    fn follow(
        &self,
        last: &mut Token,
        drawn: impl Iterator<Item = i32>,
        take: &mut dyn FnMut(usize, i32) -> Result<()>,
    ) -> Result<Option<Ending>> {
        for id in drawn {
            if Some(id) == self.config.end_of_text {
                return Ok(Some(Ending::EndOfText));
            }
            *last = Token { id, position: last.position + 1, ..*last };
            take(last.text, id)?;
        }
        let count = last.position - self.last_tokens[last.text].position;
        Ok((last.position == self.config.context && count < self.most_tokens).then_some(Ending::ContextIsFull))
    }

    /// The first call for a batch lets the scratch memory grow, and captures the graph that the later ones replay.
    fn queue_token(&mut self, rows: usize, sampling: Sampling, graph: &mut Option<Graph>) -> Result<()> {
        if let Some(graph) = graph {
            return graph.launch();
        }
        let gpu = &self.gpu.clone();
        let pass = match rows {
            1 if self.plan.is_persistent => return self.pass_and_draw(day099::turns, sampling),
            1 => day098::passes::overlapped,
            _ => self.plan.for_many_tokens(),
        };
        self.pass_and_draw(pass, sampling)?;
        *graph = Some(Graph::capture(gpu, || self.pass_and_draw(pass, sampling))?);
        Ok(())
    }

    fn pass_and_draw(&mut self, pass: Queue, sampling: Sampling) -> Result<()> {
        pass(&mut self.decoder)?;
        let (gpu, vocabulary, capacity) = (&self.gpu, self.config.vocabulary, self.decoder.room().capacity);
        // SAFETY: a drawn token is in the vocabulary, `advance` stays below the capacity, and `recent` suits any batch.
        unsafe {
            let (logits, tokens, places) = self.decoder.rows_mut()?;
            day096::shortlist(gpu, Rows { logits, places, vocabulary, sampling }, tokens, &mut self.scratch)?;
            kernels::advance(gpu, Launch::new(1, tokens.len()), &*tokens, places, &mut self.recent, capacity)
        }
    }
}
