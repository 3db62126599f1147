//! A day's test program, which runs the trials and answers questions about them.

use std::{
    fs,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use judge::{Question, Survey};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::{programs::Program, spinner, text_file, workspace::Day};

/// The emulator finds an endless loop far sooner. This is for a kernel that hangs a GPU or stops the whole process.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Examiner {
    program: PathBuf,
}

/// How a program ended without answering.
pub struct Silence(pub String);

impl Examiner {
    /// The first of the day's test programs that is built on `testkit`.
    pub fn find(day: &Day, programs: &[Program]) -> Result<Examiner> {
        let tests = programs.iter().filter(|program| program.belongs_to(day) && program.is_test());
        let mut examiners = tests.map(|program| Examiner { program: program.executable.clone() });
        let found = examiners.find(|it| matches!(it.ask::<()>(&Question::Presence), Ok(Ok(()))));
        found.with_context(|| format!("{} has no trials to judge by; call `testkit::run` in its tests", day.name()))
    }

    /// Kept beside the program, for as long as that is not rebuilt.
    pub fn survey(&self, day: &Day) -> Result<Survey> {
        let kept = self.program.with_extension("survey.json");
        let modified = |path: &Path| fs::metadata(path).and_then(|it| it.modified()).ok();
        let is_current = modified(&kept) > modified(&self.program);
        if is_current && let Ok(survey) = serde_json::from_slice(&fs::read(&kept)?) {
            return Ok(survey);
        }
        let survey =
            spinner::during("Running the day's own trials", || self.insist(&Question::Survey { package: day.name() }))?;
        text_file::replace(&kept, &serde_json::to_vec(&survey)?)?;
        Ok(survey)
    }

    /// A folder under `target`, so that nothing is left anywhere else when the user interrupts.
    pub fn scratch(&self) -> Result<TempDir> {
        let beside = self.program.parent().context("the test program is in no folder")?;
        tempfile::Builder::new().prefix("practice-").tempdir_in(beside).context("could not make a folder in target")
    }

    /// For a question that runs none of the learner's code.
    pub fn insist<T: DeserializeOwned>(&self, question: &Question) -> Result<T> {
        self.ask(question)?.or_else(|Silence(how)| bail!("{} {how}", self.program.display()))
    }

    pub fn ask<T: DeserializeOwned>(&self, question: &Question) -> Result<Result<T, Silence>> {
        let folder = self.scratch()?;
        question.write(folder.path())?;
        let mut command = Command::new(&self.program);
        // A program that is not built on testkit then only lists its tests.
        command.arg("--list").env(judge::FOLDER_VARIABLE, folder.path());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = command.spawn().with_context(|| format!("could not start {}", self.program.display()))?;
        let deadline = Instant::now() + PATIENCE;
        let how = loop {
            match child.try_wait()? {
                Some(status) => {
                    break status.signal().map_or("stopped early".to_owned(), |it| format!("crashed (signal {it})"));
                }
                None if Instant::now() > deadline => {
                    child.kill().and_then(|()| child.wait())?;
                    break format!("was still running after {} s", PATIENCE.as_secs());
                }
                None => thread::sleep(Duration::from_millis(2)),
            }
        };
        Ok(judge::read_answer(folder.path())?.ok_or(Silence(how)))
    }
}
