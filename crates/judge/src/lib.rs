//! What `cargo xtask practice` asks of a day's test program, and what that answers.
//!
//! The test program holds the day's launchers and trials, so a learner's kernels are judged with no Rust to rebuild. It
//! is a process of its own, which those kernels may crash. A question and its answer pass through files in one folder.

use std::{
    collections::BTreeMap,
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
    /// The package's `.cu` files, in the order that the trials launch them: each one's name, and its description as JSON.
    pub files: Vec<(String, String)>,
    /// Empty for a day that is no ladder.
    pub steps: Vec<String>,
    /// The trials of correctness. Those that assert the reference's own counts or faults are left out.
    pub trials: Vec<Surveyed>,
    /// The extra trials that the day's own kernels or launchers do not pass, each with the reason.
    pub dropped: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
pub struct Surveyed {
    pub name: String,
    /// Only practice runs it.
    pub is_extra: bool,
    /// Over all its launches, whichever package they came from.
    pub counts: Counts,
    pub most_work: u64,
    /// On this machine's emulator.
    pub took: Duration,
    /// The package's own kernels that it launched.
    pub uses: Vec<Use>,
}

/// What one kernel did, over its launches in one trial.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Use {
    pub file: String,
    pub kernel: String,
    /// By the index of the source, in the file's description, whose lines made them.
    pub by_source: BTreeMap<usize, Counts>,
    pub warps: u64,
    /// To global and shared memory, by all threads.
    pub accesses: u64,
    pub busiest_thread_accesses: u64,
    /// The launch with the most warps.
    pub largest: Geometry,
}

/// How a kernel was launched.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Geometry {
    pub grid: [usize; 3],
    pub block: [usize; 3],
    pub shared_bytes: usize,
    /// The kernel's `int` arguments, by name.
    pub sizes: Vec<(String, i32)>,
}

#[derive(Serialize, Deserialize)]
pub enum Tried {
    /// What the learner's kernels did in each trial, and their counts beside their source.
    Passed { uses: Vec<Vec<Use>>, explanation: String },
    /// The first trial to fail, and what the learner's kernels did and printed in it.
    Failed { trial: String, complaint: String, printed: String, launches: Vec<(String, Geometry)> },
    /// The emulator could not run this trial, which says nothing about the kernels.
    NotRun { trial: String, why: String },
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

impl Surveyed {
    pub fn use_of(&self, file: &str, kernel: &str) -> Option<&Use> {
        self.uses.iter().find(|it| it.file == file && it.kernel == kernel)
    }
}

impl Use {
    pub fn counts(&self) -> Counts {
        self.by_source.values().copied().sum()
    }
}

impl Geometry {
    pub fn warps(&self) -> u64 {
        let [blocks, threads] = [self.grid, self.block].map(|extents| extents.iter().product::<usize>());
        (blocks * threads.div_ceil(hardware::WARP_SIZE)) as u64
    }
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
