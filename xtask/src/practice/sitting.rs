//! A learner at work on one day: hands out the sheet, and the hints.

use std::path::PathBuf;

use anyhow::{Result, bail};
use report::{Table, say};
use sha2::{Digest, Sha256};

use super::{
    Arguments,
    exercises::{Course, Exercise},
    folder::Folder,
    hints,
    outline::Outline,
};
use crate::{text_file, workspace::Workspace};

pub struct Sitting<'a> {
    pub workspace: &'a Workspace,
    pub arguments: &'a Arguments,
    pub course: &'a Course,
    pub folder: Folder,
    pub file: PathBuf,
    /// Every exercise, or the one that `--step` names.
    pub chosen: Vec<&'a Exercise>,
}

impl<'a> Sitting<'a> {
    pub fn new(workspace: &'a Workspace, arguments: &'a Arguments, course: &'a Course) -> Result<Sitting<'a>> {
        let folder = Folder::of(workspace, &course.day);
        let (file, chosen) = (folder.path.join(&course.file), choose(course, arguments.step.as_deref())?);
        Ok(Sitting { workspace, arguments, course, folder, file, chosen })
    }

    /// Writes the blank sheet, unless the learner has one and did not ask for a reset. True if it did.
    pub fn hand_out(&self) -> Result<bool> {
        // A record that cannot be kept stops everything before a file is touched.
        let started_from = self.folder.progress()?.started_from;
        let (course, sheet) = (self.course, self.course.blank_sheet()?);
        let (hash, mut is_new) =
            (format!("{:x}", Sha256::digest(&sheet)), text_file::create(&self.file, sheet.as_bytes())?);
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

    /// What the learner types to have the file judged.
    pub fn command(&self) -> String {
        let step = self.arguments.step.as_ref().map(|_| format!(" --step {}", self.chosen[0].name));
        format!("cargo xtask practice {}{}", self.course.day.name(), step.unwrap_or_default())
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
