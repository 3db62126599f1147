//! The problem of days 98 to 100: the logits of one new token for each text, on seeded weights and a seeded cache.

use day097::Precision;
use gpt2::{
    Config, Model, VOCABULARY,
    reference::{Reference, Run},
};
use gpu::{Gpu, Graph, Half};
use harness::{Ladder, Lesson, Output, Peer, Result, Sizes, Source, Step, Tolerance, Work, Yardstick, ensure, steps};
use primitives::HEAD_SIZE;

use crate::{Decoder, Room, Token, passes};

/// `[texts, length, width, layers, vocabulary]`. The first text has that length with its new token, and the rest less.
pub type Size = [usize; 5];

#[derive(Clone, Copy)]
pub struct Method {
    pub queue: fn(&mut Decoder) -> Result<()>,
    pub is_graph: bool,
    /// It rounds the inputs of its products to halves.
    pub is_rough: bool,
}

impl Method {
    pub const fn launches(queue: fn(&mut Decoder) -> Result<()>) -> Method {
        Method { queue, is_graph: false, is_rough: false }
    }

    pub const fn graph(queue: fn(&mut Decoder) -> Result<()>) -> Method {
        Method { is_graph: true, ..Method::launches(queue) }
    }
}

pub struct Input {
    model: Model,
    precision: Precision,
    tokens: Vec<Token>,
    /// Laid out as on the device.
    cache: Vec<Half>,
}

pub struct Decoding {
    graph: Option<Graph>,
    pub decoder: Decoder,
}

impl Ladder for Decoding {
    type Size = Size;
    type Launcher = Method;
    type Input = Input;
    type Expected = Vec<f64>;

    const STEPS: &[Step<Method>] = steps![
        epilogues = Method::launches(passes::epilogues),
        graph = Method::graph(passes::epilogues),
        prologues = Method::graph(passes::prologues),
        overlapped = Method::graph(passes::overlapped)
    ];
    const DATA: &[&str] = &["fp16", "int8", "fp32"];
    const SIZES: Sizes<Size> = Sizes {
        emulator: [1, 100, 128, 2, 301],
        nano: [1, 128, 768, 1, 4001],
        card: [1, 512, 768, 12, VOCABULARY],
        sweep: &[[1, 8, 768, 12, VOCABULARY], [1, 1024, 768, 12, VOCABULARY], [1, 301, 1280, 4, VOCABULARY]],
        trials: &[[1, 1, 64, 1, 1], [2, 65, 64, 2, 67]],
    };

    /// In fp16, for texts that all have the full length.
    fn work(size @ [texts, _, width, _, vocabulary]: Size) -> Work {
        let [weights, cached] = weights_and_cached(size);
        let halves = weights.saturating_add(cached);
        // Besides its logits, a row's activations and attention's parts are some 25 times as wide as the model.
        let floats = halves.saturating_add(texts.saturating_mul(vocabulary.saturating_add(width.saturating_mul(25))));
        Work::moving::<Half>(halves).occupying::<f32>(floats).counting(texts as f64, "tokens")
    }

    fn work_done(&self, Input { model, precision, tokens, .. }: &Input) -> Option<Work> {
        let Config { vocabulary, width, layers, .. } = model.config;
        let cached = Decoder::cache_bytes(model.config, *precision, tokens.iter().map(|it| it.position + 1).sum());
        let bytes = Config::multiplied_weights(width, layers, vocabulary) * precision.bytes() + cached;
        Some(Work::moving::<u8>(bytes).counting(tokens.len() as f64, "tokens"))
    }

    fn largest_buffer(size: Size) -> usize {
        let [weights, cached] = weights_and_cached(size);
        (weights / 3).max(cached)
    }

    fn long_trial() -> Option<Size> {
        None
    }

    fn generate(size @ [texts, length, width, layers, vocabulary]: Size, source: &mut Source) -> Result<Input> {
        ensure!((1..=1024).contains(&texts), "there must be from 1 to 1,024 texts, and there are {texts}");
        let model = Model::seeded(Config::new([vocabulary, length, width, layers])?);
        let precision = Precision::ALL.into_iter().find(|it| it.name() == source.data()).unwrap_or(Precision::Fp16);
        let token = |text| Token {
            id: source.below(vocabulary as u32) as i32,
            text,
            position: length - 1 - if text == 0 { 0 } else { source.below(length as u32) as usize },
        };
        let tokens = (0..texts).map(token).collect();
        let cache = (0..weights_and_cached(size)[1]).map(|_| Half::nearest(source.float(-2.0..2.0))).collect();
        Ok(Input { model, precision, tokens, cache })
    }

    fn reference(Input { model, precision, tokens, cache }: &Input) -> Vec<f64> {
        let (heads, capacity) = (2 * model.config.heads(), model.config.context);
        let past = |[layer, text, position]: [usize; 3]| {
            let row = |head| ((layer * tokens.len() + text) * heads + head) * capacity + position;
            (0..heads).flat_map(|head| &cache[row(head) * HEAD_SIZE..][..HEAD_SIZE]).map(|&it| it.into()).collect()
        };
        let runs: Vec<_> =
            tokens.iter().map(|it| Run { first: it.position, tokens: std::slice::from_ref(&it.id) }).collect();
        let reference = Reference { model, floats: &|tensor| precision.floats(model, tensor) };
        reference.logits(&runs, &past, &Vec::from_iter(0..tokens.len()))
    }

    fn upload(gpu: &Gpu, Input { model, precision, tokens, cache }: &Input) -> Result<Self> {
        let room = Room { texts: tokens.len(), capacity: model.config.context, rows: tokens.len() };
        let mut decoder = Decoder::new(gpu, model, *precision, room)?;
        let words: Vec<u32> = match precision {
            Precision::Fp32 => cache.iter().map(|&it| f32::from(it).to_bits()).collect(),
            _ => bytemuck::pod_collect_to_vec(cache),
        };
        decoder.cache.write(&words)?;
        decoder.set_tokens(tokens)?;
        Ok(Decoding { graph: None, decoder })
    }

    fn upload_for(gpu: &Gpu, input: &Input, method: Method) -> Result<Self> {
        let Decoding { mut decoder, .. } = Self::upload(gpu, input)?;
        let graph = method.is_graph.then(|| Graph::capture(gpu, || (method.queue)(&mut decoder))).transpose()?;
        Ok(Decoding { graph, decoder })
    }

    /// Each run writes the same rows of the cache.
    fn reset(&mut self, _: &Gpu, _: &dyn Fn() -> Result<Self>) -> Result<()> {
        Ok(())
    }

    fn run(&mut self, _: &Gpu, method: Method) -> Result<()> {
        self.graph.as_ref().map_or_else(|| (method.queue)(&mut self.decoder), Graph::launch)
    }

    /// For PyTorch, all of whose activations are halves.
    fn verify(&self, expected: &Vec<f64>) -> Result<()> {
        self.expect_logits(
            expected,
            Tolerance::absolute(0.06, "the residual stream is rounded to halves in every layer"),
        )
    }

    fn verify_for(&self, expected: &Vec<f64>, method: Method) -> Result<()> {
        let tolerance = match self.decoder.precision {
            _ if method.is_rough => Tolerance::absolute(0.01, "the inputs of every product are rounded to halves"),
            Precision::Fp32 => Tolerance::absolute(1e-4, "some hundreds of roundings of logits that are below 10"),
            _ => Tolerance::absolute(4e-3, "the new keys and values are rounded to halves"),
        };
        self.expect_logits(expected, tolerance)
    }

    fn yardsticks() -> Vec<Yardstick<Self>> {
        vec![Yardstick::Copy, Self::pytorch().on_shapes([1, 1, 64, 1, 256]..=[1, 1024, 1024, 2, VOCABULARY])]
    }

    fn demonstrate(lesson: &mut Lesson) -> Result<()> {
        Self::profile(lesson, Self::SIZES, passes::prologues)
    }
}

impl Decoding {
    pub fn pytorch() -> Yardstick<Self> {
        let call = Yardstick::PyTorch(|Decoding { decoder, .. }: &Self| {
            let (weights, Config { width, layers, .. }) = (&decoder.weights, decoder.config);
            let mut peer = Peer::new(include_str!("peer.py")).in_a_graph().value(decoder.precision.name());
            peer =
                peer.value(width).value(layers).vector(&decoder.tokens).vector(&decoder.places).vector(&decoder.cache);
            peer = weights.norms.iter().fold(peer.vector(&weights.positions), |peer, norm| peer.vector(norm));
            let with_stack =
                |peer: Peer, it: &day097::Stack| peer.vector(&it.words).vector(&it.scales).vector(&it.biases);
            weights.stacks.iter().fold(peer, with_stack).output(&decoder.logits)
        });
        let whole_heads = |mut size: Size| {
            size[2] = size[2].next_multiple_of(HEAD_SIZE);
            size
        };
        call.noting("fp16, in a graph").fitting(whole_heads)
    }

    /// The problem at the device's default size, where launches can be timed.
    pub fn on_a_real_gpu(gpu: &Gpu, sizes: Sizes<Size>) -> Result<Option<Decoder>> {
        if gpu.is_emulated() || gpu.is_dry_run() {
            return Ok(None);
        }
        Ok(Some(Self::upload(gpu, &Self::generate(sizes.default_for(gpu), &mut Source::new(98))?)?.decoder))
    }

    /// Shows where a pass's time goes.
    pub fn profile(lesson: &mut Lesson, sizes: Sizes<Size>, queue: fn(&mut Decoder) -> Result<()>) -> Result<()> {
        let gpu = &lesson.gpu();
        if let Some(mut decoder) = Self::on_a_real_gpu(gpu, sizes)? {
            lesson.table(training::profile(gpu, "One pass", &mut || queue(&mut decoder))?);
        }
        Ok(())
    }

    fn expect_logits(&self, expected: &[f64], tolerance: Tolerance) -> Result<()> {
        let logits = Output::matrix("logits", self.decoder.config.vocabulary);
        logits.expect_close(&self.decoder.download_logits()?, expected, tolerance)
    }
}

/// The numbers in the matrices, and in a full cache.
fn weights_and_cached([texts, length, width, layers, vocabulary]: Size) -> [usize; 2] {
    let cached = [texts, length, width, layers].into_iter().fold(2, usize::saturating_mul);
    [Config::multiplied_weights(width, layers, vocabulary), cached]
}
