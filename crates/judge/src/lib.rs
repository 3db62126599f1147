//! What `cargo xtask practice` asks of a day's test program, and what that answers.
//!
//! The test program holds the day's launchers and trials, so a learner's kernels are judged with no Rust to rebuild. It
//! is a process of its own, which those kernels may crash. A question and its answer pass through files in one folder.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use emulator::Counts;
use report::Timing;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// Names the folder. A test program that finds it set answers the question there, and runs no tests.
pub const FOLDER_VARIABLE: &str = "CUDA100_JUDGE";
const QUESTION: &str = "question.json";
const ANSWER: &str = "answer.json";

#[derive(Serialize, Deserialize)]
pub enum Question {
    /// Does this program answer questions at all? The answer is `()`.
    Presence,
    /// What does each trial do with the package's own kernels? The answer is a [`Survey`].
    Survey { package: String },
    /// Do these kernels pass these trials on the emulator? The answer is [`Tried`].
    Try { attempt: Attempt, trials: Vec<Allowance> },
    /// Which build would run on this machine's GPU? The answer is such as `Some(53)`, and None with no GPU.
    Build,
    /// How long does a step take on the GPU, with kernels built for `arch`? The answer is [`Timed`].
    Time { attempt: Attempt, arch: u32, step: String },
}

/// A learner's build of one of a day's `.cu` files.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    pub package: String,
    pub file: String,
    /// The kernels to take from it. The rest are the day's own.
    pub kernels: Vec<String>,
    /// The emulator's library, or a fatbin.
    pub binary: PathBuf,
    /// Of the library, as JSON.
    pub description: String,
}

/// A trial, and the work after which one of its blocks counts as endless.
#[derive(Clone, Serialize, Deserialize)]
pub struct Allowance {
    pub trial: String,
    pub work_per_block: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Survey {
    /// The first of the package's `.cu` files that a trial launched: its name, and its description as JSON.
    pub file: Option<(String, String)>,
    /// Empty for a day that is no ladder.
    pub steps: Vec<String>,
    /// The trials of correctness. Those that assert the reference's own counts or faults are left out.
    pub trials: Vec<Surveyed>,
}

#[derive(Serialize, Deserialize)]
pub struct Surveyed {
    pub name: String,
    /// Over all its launches, whichever file they came from.
    pub counts: Counts,
    pub most_work: u64,
    /// On this machine's emulator.
    pub took: Duration,
    /// The kernels of the survey's file that it launched.
    pub kernels: BTreeMap<String, Use>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Use {
    pub counts: Counts,
    pub blocks: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Tried {
    /// What the learner's kernels cost over all the trials: in total, and beside their source.
    Passed { counts: Counts, explanation: String },
    /// The first trial to fail, and what its kernels printed.
    Failed { trial: String, complaint: String, printed: String },
}

#[derive(Serialize, Deserialize)]
pub enum Timed {
    Right {
        size: String,
        learner: Timing,
        reference: Timing,
    },
    /// The complaint completes "it ...".
    Wrong {
        complaint: String,
    },
}

impl Question {
    pub fn write(&self, folder: &Path) -> Result<()> {
        fs::write(folder.join(QUESTION), serde_json::to_vec(self)?).context("could not write the question")
    }

    pub fn read(folder: &Path) -> Result<Question> {
        Ok(serde_json::from_slice(&fs::read(folder.join(QUESTION)).context("could not read the question")?)?)
    }
}

pub fn write_answer(folder: &Path, answer: Result<impl Serialize>) -> Result<()> {
    let answer = answer.map_err(|error| format!("{error:#}"));
    fs::write(folder.join(ANSWER), serde_json::to_vec(&answer)?).context("could not write the answer")
}

/// None when the program gave no answer.
pub fn read_answer<T: DeserializeOwned>(folder: &Path) -> Result<Option<T>> {
    let Ok(bytes) = fs::read(folder.join(ANSWER)) else { return Ok(None) };
    serde_json::from_slice::<Result<T, String>>(&bytes)?.map(Some).map_err(|why| anyhow!(why))
}
