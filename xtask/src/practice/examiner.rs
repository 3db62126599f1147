//! A day's test program, which runs the trials and answers questions about them.

use std::{
    fmt, fs,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::{Command, ExitStatus, Stdio},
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
pub enum Silence {
    /// By this signal, of a kind that a kernel can cause.
    Crashed(i32),
    Hung,
    /// From outside, as a system that is short of memory does, or by itself.
    Stopped(ExitStatus),
}

impl Silence {
    fn after(status: ExitStatus) -> Silence {
        match status.signal() {
            Some(signal @ (libc::SIGSEGV | libc::SIGBUS | libc::SIGILL | libc::SIGFPE | libc::SIGTRAP)) => {
                Silence::Crashed(signal)
            }
            _ => Silence::Stopped(status),
        }
    }
}

impl fmt::Display for Silence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Silence::Crashed(signal) => write!(f, "crashed (signal {signal})"),
            Silence::Hung => write!(f, "was still running after {} s", PATIENCE.as_secs()),
            Silence::Stopped(status) => write!(f, "stopped early ({status}), perhaps for lack of memory"),
        }
    }
}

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
        self.ask(question)?.or_else(|how| bail!("{} {how}", self.program.display()))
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
                Some(status) => break Silence::after(status),
                None if Instant::now() > deadline => {
                    child.kill().and_then(|()| child.wait())?;
                    break Silence::Hung;
                }
                None => thread::sleep(Duration::from_millis(2)),
            }
        };
        Ok(judge::read_answer(folder.path())?.ok_or(how))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_is_killed_or_runs_out_of_memory_has_not_crashed() {
        let after = |signal| Silence::after(ExitStatus::from_raw(signal));
        assert!(matches!(after(libc::SIGSEGV), Silence::Crashed(_)));
        assert!(matches!([libc::SIGKILL, libc::SIGABRT].map(after), [Silence::Stopped(_), Silence::Stopped(_)]));
    }
}
