use std::{fs, path::Path};

use anyhow::Result;
use gpt2::{Choice, Model, Tokenizer};
use gpu::Half;
use safetensors::Dtype;
use serde_json::json;
use tempfile::{Builder, tempdir};

use crate::tiny::{self, Saved};

fn open(path: &Path) -> Result<(Model, Tokenizer)> {
    let chosen = Choice { model: path.to_str().unwrap().to_owned() }.open(usize::MAX)?;
    Ok((chosen.model()?, chosen.tokenizer))
}

/// The tiny model's folder, with one file replaced.
fn open_with(name: &str, bytes: &[u8]) -> Result<Model> {
    let folder = Builder::new().prefix("My Model ").tempdir()?;
    tiny::files().iter().try_for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes))?;
    fs::write(folder.path().join(name), bytes)?;
    Ok(open(folder.path())?.0)
}

fn assert_refused<T>(opened: Result<T>, why: &str) {
    let message = format!("{:#}", opened.err().expect(why));
    assert!(message.contains(why) && message.contains("--model"), "{message}");
}

#[test]
fn a_folder_opens_however_it_was_saved() {
    for (name, bytes) in &tiny::files()[..2] {
        let from_windows = format!("\u{feff}{}", str::from_utf8(bytes).unwrap().replace('\n', "\r\n"));
        assert_eq!(tiny::gap(&open_with(name, from_windows.as_bytes()).unwrap()), 0.0);
    }
    let prefixed = tiny::weights(|it| it.name.insert_str(0, "transformer."));
    assert_eq!(tiny::gap(&open_with("model.safetensors", &prefixed).unwrap()), 0.0);

    for (dtype, most) in [(Dtype::F16, 0.001), (Dtype::BF16, 0.008)] {
        let narrow = |x: f32| if dtype == Dtype::F16 { Half::nearest(x).to_bits() } else { (x.to_bits() >> 16) as u16 };
        let narrowed = tiny::weights(|it| {
            let floats: Vec<f32> = bytemuck::pod_collect_to_vec(&it.bytes);
            (it.dtype, it.bytes) = (dtype, floats.into_iter().flat_map(|x| narrow(x).to_le_bytes()).collect());
        });
        assert!(tiny::gap(&open_with("model.safetensors", &narrowed).unwrap()) < most, "{dtype}");
    }
}

#[test]
fn a_model_that_computes_something_else_is_refused() {
    for (key, value, why) in [
        ("model_type", json!("bert"), "\"bert\""),
        ("activation_function", json!("relu"), "\"relu\""),
        ("n_head", json!(2), "2 heads"),
        ("n_inner", json!(100), "n_inner"),
        ("tie_word_embeddings", json!(false), "tie_word_embeddings"),
        ("scale_attn_by_inverse_layer_idx", json!(true), "inverse_layer"),
        ("n_layer", json!(1u64 << 40), "from 1 to 64"),
        ("n_embd", json!("wide"), "n_embd"),
        ("layer_norm_epsilon", json!(0), "epsilon"),
        ("vocab_size", json!(100), "259 tokens"),
        ("n_layer", json!(2), "no tensor `h.1."),
        ("n_positions", json!(9), "[9, 64]"),
    ] {
        let mut config = tiny::config();
        config[key] = value;
        assert_refused(open_with("config.json", config.to_string().as_bytes()), why);
    }
}

#[test]
fn broken_files_are_refused() {
    for (name, bytes) in tiny::files() {
        [0, 5, bytes.len() - 1].into_iter().for_each(|len| assert_refused(open_with(name, &bytes[..len]), name));
    }
    let spoiled = |change: fn(&mut Saved)| open_with("model.safetensors", &tiny::weights(change));
    assert_refused(spoiled(|it| it.bytes[..4].fill(0xff)), "NaN");
    assert_refused(spoiled(|it| it.dtype = Dtype::I32), "I32");
    assert_refused(open(tempdir().unwrap().path()), "config.json");
    for mistyped in ["./model", "/no/such", "a/b/c", "model.safetensors", "my model", ""] {
        assert_refused(open(Path::new(mistyped)), "there is no");
    }
}

#[test]
fn weights_with_no_configuration_are_refused() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("model.safetensors");
    fs::write(&path, tiny::weights(|_| {})).unwrap();
    assert_refused(open(&path), "name its folder");
}
