//! A learner at work on one day: hands out the sheet, and reports on each version of it.

use std::{collections::HashSet, path::PathBuf};

use anyhow::{Result, bail};
use clap::builder::styling::AnsiColor;
use hardware::Arch;
use report::{Table, say};
use sha2::{Digest, Sha256};

use super::{
    Arguments,
    exercises::{Course, Exercise},
    folder::{Folder, Progress},
    hints,
    marking::{Mark, Reason, Submission},
    outline::Outline,
    timing,
};
use crate::{Verdict, text_file, workspace::Workspace};

pub struct Sitting<'a> {
    workspace: &'a Workspace,
    arguments: &'a Arguments,
    course: &'a Course,
    folder: Folder,
    pub file: PathBuf,
    /// Every exercise, or the one that `--step` names.
    chosen: Vec<&'a Exercise>,
    /// The fingerprints that have passed, and need not be judged again.
    pub passed: HashSet<String>,
    local_build: Option<Option<Arch>>,
}

impl<'a> Sitting<'a> {
    pub fn new(workspace: &'a Workspace, arguments: &'a Arguments, course: &'a Course) -> Result<Sitting<'a>> {
        let folder = Folder::of(workspace, &course.day);
        let (file, chosen) = (folder.path.join(&course.file), choose(course, arguments.step.as_deref())?);
        Ok(Sitting { workspace, arguments, course, folder, file, chosen, passed: HashSet::new(), local_build: None })
    }

    /// Writes the blank sheet, unless the learner has one and did not ask for a reset. True if it did.
    pub fn hand_out(&self) -> Result<bool> {
        // A record that cannot be kept stops everything before a file is touched.
        let started_from = self.folder.progress()?.started_from;
        let (course, sheet) = (self.course, self.course.blank_sheet()?);
        let (hash, mut is_new) =
            (format!("{:x}", Sha256::digest(&sheet)), self.folder.create(&course.file, sheet.as_bytes())?);
        if !is_new && self.arguments.reset {
            say(format!("Kept your work as {}.", self.workspace.relative(&self.folder.keep_a_copy(&course.file)?)));
            text_file::replace(&self.file, sheet.as_bytes())?;
            is_new = true;
        }
        if is_new {
            self.folder.update(|progress| (progress.started_from, progress.exercises) = (hash, Vec::new()))?;
            self.introduce()?;
        } else if !started_from.is_empty() && started_from != hash {
            say(
                "The day has changed since you began. Your file is as you left it; --reset starts again, and keeps a copy.\n",
            );
        }
        self.folder.update(|progress| progress.follow(course.exercises.iter().map(|it| it.name.as_str())))?;
        Ok(is_new)
    }

    fn introduce(&self) -> Result<()> {
        let (day, outline) = (self.course.day.name(), Outline::of(&self.course.reference.text)?);
        let title = format!("Wrote {}. Fill in its blanks:", self.workspace.relative(&self.file));
        let mut table = Table::new(title, ["Step", "Functions"]);
        for exercise in &self.chosen {
            let names: Vec<&str> =
                self.course.new_tasks(exercise, &outline).iter().map(|it| it.name.as_str()).collect();
            table.row([exercise.name.clone(), names.join(", ")]);
        }
        table.note(format!("The lesson is {day}/README.md. `{}` judges your file.", self.command()));
        table.note("Add --watch to have each save judged, or --hint for help.");
        say(table.to_text());
        Ok(())
    }

    /// The next hint for the first exercise that has not passed.
    pub fn hint(&self) -> Result<()> {
        let mut progress = self.folder.progress()?;
        let unsolved = self.chosen.iter().find(|exercise| !progress.standing(&exercise.name).passes);
        let Some(exercise) = unsolved.or(self.arguments.step.as_ref().and(self.chosen.first())) else {
            say("Every step passed when last judged. To read one's hints all the same, name it with --step.");
            return Ok(());
        };
        let hints = hints::all(self.course, exercise)?;
        let number = self.folder.update(|progress| {
            let given = &mut progress.standing(&exercise.name).hints_given;
            *given = given.saturating_add(1).min(hints.len());
            *given
        })?;
        say(format!("Hint {number} of {} for `{}`\n\n{}", hints.len(), exercise.name, hints[number - 1]));
        say(match number < hints.len() {
            true => "Ask again for more.".to_owned(),
            false => format!("The whole answer is in {}/src.", self.course.day.name()),
        });
        Ok(())
    }

    pub fn judge(&mut self) -> Result<Verdict> {
        say(format!("Judging {}\n", self.workspace.relative(&self.file)));
        let submission = match Submission::compile(self.course, &self.file)? {
            Ok(submission) => submission,
            Err(complaint) => {
                say(format!("{}\n\nYour file does not compile.", self.shorten(&format!("{complaint:#}"))));
                return self.record(&[]).map(|_| Verdict::Fail);
            }
        };
        if !submission.warnings().is_empty() {
            say(format!("{}\n", self.shorten(submission.warnings())));
        }
        let (mut passing, mut newly_passing, mut first_fault) = (Vec::new(), Vec::new(), None);
        for &exercise in &self.chosen {
            let fingerprint = submission.fingerprint(exercise)?;
            let mark = if self.passed.contains(&fingerprint) { Mark::Passes } else { submission.mark(exercise)? };
            say(self.row(exercise, &mark));
            match mark {
                Mark::Passes => {
                    passing.push(exercise);
                    newly_passing.extend(self.passed.insert(fingerprint).then_some(exercise));
                }
                Mark::Wrong(reason) | Mark::Costly(reason) => first_fault = first_fault.or(Some((exercise, reason))),
                Mark::ToWrite(_) => {}
            }
        }
        say("");
        if let Some((exercise, Reason { summary, detail })) = &first_fault {
            say(format!("`{}`: {summary}\n\n{}", exercise.name, self.shorten(detail)));
        }
        let progress = self.record(&passing)?;
        if matches!(self.time(&newly_passing, &submission)?, Verdict::Fail) {
            self.passed.clear();
            return self.record(&[]).map(|_| Verdict::Fail);
        }
        Ok(self.conclude(passing.len(), &progress))
    }

    fn row(&self, exercise: &Exercise, mark: &Mark) -> String {
        let (word, colour, remark) = match mark {
            Mark::Passes => ("passes", AnsiColor::Green, format!("{} trials", exercise.trials.len())),
            Mark::ToWrite(blanks) => ("to write", AnsiColor::Cyan, blanks.join(", ")),
            Mark::Wrong(reason) => ("wrong", AnsiColor::Red, reason.summary.clone()),
            Mark::Costly(reason) => ("costly", AnsiColor::Yellow, format!("right, but it takes {}", reason.summary)),
        };
        let (style, width) =
            (colour.on_default().bold(), self.chosen.iter().map(|it| it.name.len()).max().unwrap_or(0));
        format!("  {style}{word:<8}{style:#}  {:<width$}  {remark}", exercise.name)
    }

    fn record(&self, passing: &[&Exercise]) -> Result<Progress> {
        self.folder.update(|progress| {
            for exercise in &self.chosen {
                progress.standing(&exercise.name).passes = passing.iter().any(|it| it.name == exercise.name);
            }
        })?;
        self.folder.progress()
    }

    fn time(&mut self, exercises: &[&Exercise], submission: &Submission<'_>) -> Result<Verdict> {
        let course = self.course;
        // The emulator launches no variant that is meant for a large GPU, so such a kernel is in no exercise.
        let kernels_of = |exercise: &Exercise| {
            let is_anothers =
                |name: &String| course.exercises.iter().any(|it| it.name != exercise.name && it.kernels.contains(name));
            let names = course.description.kernels.iter().map(|kernel| kernel.name.clone());
            names.filter(|name| !is_anothers(name) && submission.unfit_to_launch(name).is_none()).collect()
        };
        let steps = exercises.iter().filter(|it| course.steps.contains(&it.name));
        let request = timing::Request {
            file: course.file.clone(),
            steps: steps.map(|it| (it.name.clone(), kernels_of(it))).collect(),
        };
        if request.steps.is_empty() {
            if self.arguments.on.is_some() {
                say("Nothing to time: only a ladder's step that has just passed is timed.");
            }
            return Ok(Verdict::Pass);
        }
        if let Some(host) = &self.arguments.on {
            return timing::on(self.workspace, &course.day, host, &self.arguments.remote, &request);
        }
        let arch = self.local_build.map_or_else(|| timing::local_build(&course.examiner), Ok)?;
        self.local_build = Some(arch);
        arch.map_or(Ok(Verdict::Pass), |arch| {
            timing::here(self.workspace, &course.day, &course.examiner, arch, &request)
        })
    }

    fn conclude(&self, passing: usize, progress: &Progress) -> Verdict {
        if passing < self.chosen.len() {
            say(format!("Passing: {passing} of {}. For help, `{} --hint`.", self.chosen.len(), self.command()));
            return Verdict::Fail;
        }
        say(match progress.next() {
            Some(step) => format!("Next: `cargo xtask practice {} --step {step}`", self.course.day.name()),
            None => format!("Day {} is done. `cargo xtask practice` shows what is next.", self.course.day.number),
        });
        Verdict::Pass
    }

    fn command(&self) -> String {
        let step = self.arguments.step.as_ref().map(|_| format!(" --step {}", self.chosen[0].name));
        format!("cargo xtask practice {}{}", self.course.day.name(), step.unwrap_or_default())
    }

    /// Gives paths from the workspace's root.
    fn shorten(&self, messages: &str) -> String {
        messages.replace(&format!("{}/", self.workspace.root.display()), "")
    }
}

fn choose<'a>(course: &'a Course, step: Option<&str>) -> Result<Vec<&'a Exercise>> {
    let Some(wanted) = step else { return Ok(course.exercises.iter().collect()) };
    let names: Vec<&str> = course.exercises.iter().map(|exercise| exercise.name.as_str()).collect();
    let steps: Vec<&str> = course.steps.iter().map(String::as_str).collect();
    match (report::choose("step", wanted, &names), report::choose("step", wanted, &steps)) {
        (Err(_), Ok(step)) => bail!("`{step}` brings no new kernel to write; choose from {}", names.join(", ")),
        (name, _) => name.map(|name| course.exercises.iter().filter(|exercise| exercise.name == name).collect()),
    }
}
