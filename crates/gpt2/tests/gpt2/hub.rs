use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use anyhow::Result;
use gpt2::{Chosen, Model};
use hf_hub::{HFClient, HFClientSync};
use tempfile::{TempDir, tempdir};

use crate::tiny;

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const WEIGHTS: &str = "model.safetensors";

/// What goes wrong with the weights' download.
#[derive(Clone, Copy, Default)]
enum Mishap {
    #[default]
    None,
    HangsUp,
    SendsAnErrorPage,
}

#[derive(Default)]
struct State {
    files: HashMap<&'static str, Vec<u8>>,
    mishap: Mishap,
    asked_for: Vec<String>,
}

/// A server on this machine that answers as Hugging Face does, and a client with an empty cache.
struct Hub {
    state: Arc<Mutex<State>>,
    client: HFClientSync,
    cache: TempDir,
    most_weights: usize,
}

impl Hub {
    fn start() -> Hub {
        let (listener, cache) = (TcpListener::bind("127.0.0.1:0").unwrap(), tempdir().unwrap());
        let client = HFClient::builder().endpoint(format!("http://{}", listener.local_addr().unwrap())).token("none");
        let client = client.cache_dir(cache.path()).retry_base_delay(Duration::ZERO).build_sync().unwrap();
        let state = Arc::new(Mutex::new(State { files: tiny::files().into(), ..State::default() }));
        let served = state.clone();
        thread::spawn(move || listener.incoming().for_each(|it| answer(it.unwrap(), &mut served.lock().unwrap())));
        Hub { state, client, cache, most_weights: usize::MAX }
    }

    /// Also gives the files that the server was asked about.
    fn fetch(&self, mishap: Mishap) -> (Result<Model>, Vec<String>) {
        self.state.lock().unwrap().mishap = mishap;
        let fetched = Chosen::fetch(&self.client, "someone/tiny", self.most_weights).and_then(|it| it.model());
        let mut asked_for = std::mem::take(&mut self.state.lock().unwrap().asked_for);
        asked_for.dedup();
        (fetched, asked_for)
    }
}

fn answer(mut stream: TcpStream, state: &mut State) {
    let lines: Vec<_> = BufReader::new(&stream).lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
    let words: Vec<&str> = lines[0].split(' ').collect();
    let (is_get, name) = (words[0] == "GET", words[1].trim_start_matches("/someone/tiny/resolve/main/"));
    state.asked_for.push(name.to_owned());
    let (status, body, sent): (u32, &[u8], usize) = match (state.files.get(name), state.mishap) {
        (None, _) => (404, b"", 0),
        (Some(file), Mishap::HangsUp) if is_get && name == WEIGHTS => (200, file, file.len() / 2),
        (Some(_), Mishap::SendsAnErrorPage) if is_get && name == WEIGHTS => (403, b"<html>", 6),
        (Some(file), _) => (200, file, if is_get { file.len() } else { 0 }),
    };
    let (etag, length) = (name.replace('.', "-"), body.len());
    let head = format!(
        "HTTP/1.1 {status} -\r\nETag: \"{etag}\"\r\nX-Repo-Commit: {COMMIT}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
    );
    stream.write_all(&[head.as_bytes(), &body[..sent]].concat()).unwrap();
}

fn message(fetched: Result<Model>) -> String {
    format!("{:#}", fetched.err().expect("it should have failed"))
}

#[test]
fn a_model_is_downloaded_once() {
    let hub = Hub::start();
    for files in [3, 0] {
        let (model, asked_for) = hub.fetch(Mishap::None);
        assert_eq!((tiny::gap(&model.unwrap()), asked_for.len()), (0.0, files));
    }
}

#[test]
fn a_download_that_goes_wrong_is_an_error_and_the_next_run_mends_it() {
    for mishap in [Mishap::HangsUp, Mishap::SendsAnErrorPage] {
        let hub = Hub::start();
        let message = message(hub.fetch(mishap).0);
        assert!(message.contains(WEIGHTS) && message.contains("run this again"), "{message}");
        let (model, asked_for) = hub.fetch(Mishap::None);
        assert_eq!((tiny::gap(&model.unwrap()), asked_for), (0.0, vec![WEIGHTS.to_owned()]));
    }
}

#[test]
fn a_file_that_was_cut_short_in_the_cache_is_downloaded_again() {
    let hub = Hub::start();
    hub.fetch(Mishap::None).0.unwrap();
    for (name, bytes) in tiny::files() {
        let path = hub.cache.path().join("models--someone--tiny/snapshots").join(COMMIT).join(name);
        fs::write(path, &bytes[..bytes.len() - 1]).unwrap();
        let (model, asked_for) = hub.fetch(Mishap::None);
        assert_eq!((tiny::gap(&model.unwrap()), asked_for), (0.0, vec![name.to_owned()]));
    }
}

#[test]
fn another_kind_of_model_is_refused_before_its_weights_are_downloaded() {
    let hub = Hub::start();
    hub.state.lock().unwrap().files.insert("config.json", br#"{"model_type": "llama"}"#.to_vec());
    let (model, asked_for) = hub.fetch(Mishap::None);
    assert!(message(model).contains("\"llama\"") && asked_for == ["config.json"]);
}

#[test]
fn a_model_that_is_too_large_is_refused_before_its_weights_are_downloaded() {
    let (model, asked_for) = Hub { most_weights: 1000, ..Hub::start() }.fetch(Mishap::None);
    assert!(message(model).contains("room for 1,000") && asked_for == ["config.json"]);
}

#[test]
fn a_prompt_that_is_too_long_is_refused_before_the_weights_are_downloaded() {
    let hub = Hub::start();
    let Chosen { config, tokenizer, .. } = Chosen::fetch(&hub.client, "someone/tiny", usize::MAX).unwrap();
    assert!(tokenizer.encode_prompt(&"x".repeat(config.context + 1), config).is_err());
    assert!(!hub.state.lock().unwrap().asked_for.contains(&WEIGHTS.to_owned()));
}

#[test]
fn a_missing_file_is_named() {
    let hub = Hub::start();
    hub.state.lock().unwrap().files.remove(WEIGHTS);
    assert!(message(hub.fetch(Mishap::None).0).contains("offers no `model.safetensors`"));
}
