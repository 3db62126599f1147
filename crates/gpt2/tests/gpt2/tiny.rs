//! The three files of a tiny GPT-2.

use gpt2::{Config, Model};
use harness::worst_error;
use safetensors::{Dtype, tensor::TensorView};
use serde_json::{Map, Value, json};

/// Every byte, two merged tokens, and the end of a text.
pub const VOCABULARY: usize = 259;
pub const HI: i32 = 256;
pub const END: i32 = 258;

pub fn config() -> Value {
    json!({
        "model_type": "gpt2", "vocab_size": VOCABULARY, "n_positions": 8, "n_embd": 64, "n_layer": 1, "n_head": 1,
        "n_inner": null, "eos_token_id": END,
    })
}

pub fn model() -> Model {
    Model::seeded(Config::parse(&config().to_string()).unwrap())
}

/// Token n is byte n. GPT-2's files spell each byte as a character that can be seen.
pub fn tokenizer() -> Value {
    let mut stand_ins = '\u{100}'..;
    let mut spell = |byte: u8| match byte {
        b'!'..=b'~' | 0xa1..=0xac | 0xae..=0xff => char::from(byte),
        _ => stand_ins.next().unwrap(),
    };
    let mut tokens: Vec<String> = (0..=u8::MAX).map(|byte| spell(byte).to_string()).collect();
    // The second is a space and the first byte of an "é".
    let merges = [["h", "i"].map(str::to_owned), [0x20, 0xc3].map(|byte| tokens[byte].clone())];
    tokens.extend(merges.iter().map(|pair| pair.concat()).chain(["<|endoftext|>".to_owned()]));
    let vocab: Map<String, Value> = tokens.into_iter().zip((0..).map(Value::from)).collect();
    let byte_level = json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true });
    json!({
        "version": "1.0", "pre_tokenizer": byte_level, "decoder": byte_level,
        "added_tokens": [{
            "id": END, "content": "<|endoftext|>", "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": true,
        }],
        "model": { "vocab": vocab, "merges": merges.map(|pair| pair.join(" ")) },
    })
}

pub struct Saved {
    pub name: String,
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

/// The model's tensors, after `change` has been at each.
pub fn weights(change: impl Fn(&mut Saved)) -> Vec<u8> {
    let model = model();
    let layout = &model.tensors.layout;
    let saved = |tensor| {
        let (name, shape) = (layout.name(tensor).to_owned(), layout.shape(tensor).to_vec());
        let mut saved =
            Saved { name, dtype: Dtype::F32, shape, bytes: bytemuck::pod_collect_to_vec(&model.floats(tensor)) };
        change(&mut saved);
        saved
    };
    let all: Vec<Saved> = layout.tensors().map(saved).collect();
    let views = all.iter().map(|it| (&it.name, TensorView::new(it.dtype, it.shape.clone(), &it.bytes).unwrap()));
    safetensors::serialize(views, None).unwrap()
}

pub fn files() -> [(&'static str, Vec<u8>); 3] {
    let text = |value: Value| format!("{value:#}").into_bytes();
    [("config.json", text(config())), ("tokenizer.json", text(tokenizer())), ("model.safetensors", weights(|_| {}))]
}

/// The furthest that any of its weights is from the tiny model's.
pub fn gap(other: &Model) -> f64 {
    let model = model();
    let pairs = model.tensors.layout.tensors().flat_map(|it| model.floats(it).into_iter().zip(other.floats(it)));
    worst_error(pairs.map(|(ours, theirs)| f64::from(ours - theirs)))
}
