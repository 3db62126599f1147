//! All that decoding keeps on the device: the weights, the texts' cache, and a batch of new tokens.

use day097::Precision;
use gpt2::{Config, Model};
use gpu::{Buffer, Gpu, Scratch, Slice};
use harness::{Result, ensure};
use primitives::HEAD_SIZE;

use crate::{
    kernels::{Batch, KEYS_PER_TURN},
    passes::Pass,
    weights::Weights,
};

/// Into which attention may cut a cache.
const MOST_PARTS: usize = 16;
/// Even a chip of one SM, as the emulator's is, gets its work in this many shares.
const FEWEST_SHARES: usize = 4;
/// Texts differ in length. With this many of attention's blocks to a share, the longest does not keep the rest waiting.
const RAGGED_BLOCKS: usize = 12;

#[derive(Clone, Copy)]
pub struct Room {
    pub texts: usize,
    /// The most tokens in each text.
    pub capacity: usize,
    /// The most new tokens in one pass.
    pub rows: usize,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub id: i32,
    pub text: usize,
    pub position: usize,
}

type Rows<'a> = (&'a Slice<f32>, &'a mut Slice<i32>, &'a mut Slice<[i32; 2]>);

pub struct Decoder {
    pub(crate) gpu: Gpu,
    pub(crate) config: Config,
    pub(crate) precision: Precision,
    pub(crate) room: Room,
    pub(crate) weights: Weights,
    pub(crate) cache: Buffer<u32>,
    pub(crate) tokens: Buffer<i32>,
    pub(crate) places: Buffer<[i32; 2]>,
    pub(crate) logits: Buffer<f32>,
    /// The stream, the queries, the hidden layer, the answers, their normalizers, and a product's inputs.
    activations: [Buffer<f32>; 6],
    pub(crate) rows: usize,
    scratch: Scratch,
    /// A prompt's tokens need none, but for its last.
    pub wants_logits: bool,
}

impl Decoder {
    pub fn new(gpu: &Gpu, model: &Model, precision: Precision, room: Room) -> Result<Decoder> {
        let (config, Room { texts, capacity, rows }) = (model.config, room);
        ensure!(capacity <= config.context, "this model can read only {} tokens, not {capacity}", config.context);
        ensure!(texts <= 1024 && rows <= 1024, "a batch may have at most 1,024 texts or tokens");
        let (floats, parts) = (rows * config.width, MOST_PARTS * rows * config.heads());
        let activations = [floats, floats, 4 * floats, parts * HEAD_SIZE, parts * 2, floats].map(|len| gpu.alloc(len));
        let [stream, queries, hidden, answers, normalizers, inputs] = activations;
        Ok(Decoder {
            cache: gpu.alloc(Decoder::cache_bytes(config, precision, texts * capacity) / size_of::<u32>())?,
            weights: Weights::upload(gpu, model, precision)?,
            tokens: gpu.zeros(rows)?,
            places: gpu.zeros(rows)?,
            logits: gpu.alloc(rows * config.vocabulary)?,
            activations: [stream?, queries?, hidden?, answers?, normalizers?, inputs?],
            rows: 0,
            scratch: Scratch::new(gpu),
            wants_logits: true,
            gpu: gpu.clone(),
            config,
            precision,
            room,
        })
    }

    pub fn cache_bytes(config: Config, precision: Precision, tokens: usize) -> usize {
        tokens * config.layers * 2 * config.width * precision.bytes().max(2)
    }

    /// Chooses the tokens of the next passes. Each one's text must have had all its earlier tokens, or have them here.
    pub fn set_tokens(&mut self, tokens: &[Token]) -> Result<()> {
        let (Room { texts, capacity, rows }, count) = (self.room, tokens.len());
        ensure!(count <= rows, "there is room for {rows} tokens in a pass, not {count}");
        for &Token { id, text, position } in tokens {
            ensure!((0..self.config.vocabulary as i32).contains(&id), "token {id} is not in the vocabulary");
            ensure!(
                text < texts && position < capacity,
                "the cache has no room for position {position} of text {text}"
            );
        }
        let (ids, places): (Vec<_>, Vec<_>) =
            tokens.iter().map(|it| (it.id, [it.text as i32, it.position as i32])).unzip();
        self.gpu.write(self.tokens.slice_mut(..count)?, &ids)?;
        self.gpu.write(self.places.slice_mut(..count)?, &places)?;
        self.rows = count;
        Ok(())
    }

    /// A row for each of those tokens.
    pub fn download_logits(&self) -> Result<Vec<f32>> {
        self.gpu.download(self.logits.slice(..self.rows * self.config.vocabulary)?)
    }

    pub fn precision(&self) -> Precision {
        self.precision
    }

    pub fn room(&self) -> Room {
        self.room
    }

    /// The batch's logits, tokens and places, for kernels that choose the next tokens with no trip to the host.
    ///
    /// # Safety
    /// They write only tokens and places that [`set_tokens`](Self::set_tokens) would accept.
    pub unsafe fn rows_mut(&mut self) -> Result<Rows<'_>> {
        let logits = self.logits.slice(..self.rows * self.config.vocabulary)?;
        Ok((logits, self.tokens.slice_mut(..self.rows)?, self.places.slice_mut(..self.rows)?))
    }

    /// Lends the kernels their arguments, for a pass over those tokens.
    pub fn pass(&mut self) -> Pass<'_> {
        let [stream, queries, hidden, answers, normalizers, inputs] =
            self.activations.each_mut().map(|it| it.ptr_mut());
        let batch = Batch {
            tokens: self.tokens.ptr().address(),
            places: self.places.ptr().address(),
            stream: stream.address(),
            queries: queries.address(),
            hidden: hidden.address(),
            logits: self.logits.ptr_mut().address(),
            answers: answers.address(),
            normalizers: normalizers.address(),
            cache: self.cache.ptr_mut().address(),
            rows: self.rows as i32,
            most_parts: most_parts(&self.gpu, self.rows, self.config.heads(), self.room.capacity),
            texts: self.room.texts as i32,
            capacity: self.room.capacity as i32,
        };
        let (gpu, scratch) = (&self.gpu, &mut self.scratch);
        Pass {
            gpu,
            model: self.weights.model,
            batch,
            inputs,
            wants_logits: self.wants_logits,
            overlaps: false,
            scratch,
        }
    }
}

/// About as many blocks as the chip can start at once.
pub fn shares(gpu: &Gpu) -> usize {
    gpu.info().sm_count.max(FEWEST_SHARES)
}

pub(crate) fn most_parts(gpu: &Gpu, rows: usize, heads: usize, capacity: usize) -> i32 {
    let blocks = shares(gpu) * if rows > 1 { RAGGED_BLOCKS } else { 1 };
    (blocks / (rows * heads).max(1)).min(capacity.div_ceil(KEYS_PER_TURN)).clamp(1, MOST_PARTS) as i32
}
