//! Derives a day's exercises from its source, and from what its trials launch.

use std::{collections::BTreeSet, path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use emulator::Counts;
use judge::{Allowance, Survey, Surveyed};
use module::Description;

use super::{
    blank,
    costs::Budget,
    examiner::Examiner,
    outline::{Function, Outline},
    reference::Reference,
};
use crate::{programs::Program, text_file, workspace::Day};

/// A block is taken for endless once it has done this many times the work of the reference's busiest.
const WORK_FACTOR: u64 = 16;
/// About a tenth of a second, so that a tiny trial does not hold a roundabout answer against anyone.
const LEAST_WORK_ALLOWED: u64 = 1 << 24;

/// A day, ready to be practised.
pub struct Course {
    pub day: Day,
    pub examiner: Examiner,
    /// Such as `vector_add.cu`.
    pub file: String,
    pub reference: Reference,
    pub lesson: String,
    pub description: Description,
    pub exercises: Vec<Exercise>,
    /// The day's steps, with or without an exercise.
    pub steps: Vec<String>,
}

/// A step that brings in kernels of its own, or a kernel with code of its own that no step launches.
pub struct Exercise {
    pub name: String,
    /// Only these are taken from the learner's file, so no exercise waits on another's kernels.
    pub kernels: Vec<String>,
    /// The shapes of their blocks.
    pub blocks: BTreeSet<String>,
    /// Cheapest first, so that the failure shown is the one easiest to follow.
    pub trials: Vec<Allowance>,
    /// How long the reference takes over each.
    durations: Vec<Duration>,
    pub budget: Budget,
}

impl Course {
    /// None when the day's trials launch no kernel that a learner could write.
    pub fn of(day: &Day, programs: &[Program]) -> Result<Option<Course>> {
        let examiner = Examiner::find(day, programs)?;
        let survey = examiner.survey(day)?;
        let Some((file, description)) = survey.file.clone() else { return Ok(None) };
        let description: Description = serde_json::from_str(&description)?;
        let (lesson, groups) = (text_file::read(&day.dir.join("README.md"))?, group_kernels(&survey, &description));
        let lines: Vec<u32> = groups.iter().flat_map(|(_, kernels)| lines_of(kernels, &description)).collect();
        let reference = Reference::read(&day.dir.join("src"), &file, &lesson, &lines)
            .context("practice needs a day's kernels to be in its `src` folder")?;
        let outline = Outline::of(&reference.text)?;
        let tasks_of = |kernels: &[String]| {
            reference.tasks(&outline, &lines_of(kernels, &description)).iter().map(|task| task.body.start).collect()
        };
        let groups = with_something_to_write(groups, &survey.steps, tasks_of);
        let exercises = groups.into_iter().filter_map(|(name, kernels)| exercise(&survey, &name, kernels)).collect();
        let (day, steps) = (day.clone(), survey.steps);
        let course = Course { day, examiner, file, reference, lesson, description, exercises, steps };
        Ok((!course.exercises.is_empty()).then_some(course))
    }

    pub fn source_folder(&self) -> PathBuf {
        self.day.dir.join("src")
    }

    /// The file that a learner starts from.
    pub fn blank_sheet(&self) -> Result<String> {
        let outline = Outline::of(&self.reference.text)?;
        let lines: Vec<u32> = self.exercises.iter().flat_map(|it| it.lines_in(&self.description)).collect();
        let tasks = self.reference.tasks(&outline, &lines);
        Ok(blank::sheet(&self.day.name(), &self.reference.text, &tasks))
    }

    /// The reference's functions that no earlier exercise has; if there are none, all that this one has.
    pub fn new_tasks<'o, 'a>(&self, exercise: &Exercise, outline: &'o Outline<'a>) -> Vec<&'o Function<'a>> {
        let tasks = |exercise: &Exercise| self.reference.tasks(outline, &exercise.lines_in(&self.description));
        let earlier = self.exercises.iter().take_while(|it| it.name != exercise.name);
        let known: BTreeSet<usize> = earlier.flat_map(tasks).map(|task| task.body.start).collect();
        let (old, new): (Vec<_>, Vec<_>) = tasks(exercise).into_iter().partition(|it| known.contains(&it.body.start));
        if new.is_empty() { old } else { new }
    }
}

impl Exercise {
    /// The first trials, as many as should fit in `time`, and at least one.
    pub fn trials_within(&self, time: Duration) -> &[Allowance] {
        let mut spent = Duration::ZERO;
        let fitting = self.durations.iter().take_while(|&&took| {
            spent += took;
            spent <= time
        });
        &self.trials[..fitting.count().max(1)]
    }

    /// Where its kernels are in a build of the file, whether the reference or the learner's.
    pub fn lines_in(&self, description: &Description) -> Vec<u32> {
        lines_of(&self.kernels, description)
    }
}

fn lines_of(kernels: &[String], description: &Description) -> Vec<u32> {
    let own = description.kernels.iter().filter(|it| it.location.file == 0 && kernels.contains(&it.name));
    own.map(|kernel| kernel.location.line).collect()
}

/// A name, and some kernels.
type Group = (String, Vec<String>);

/// Each step with the kernels that it is the first to launch, and then each other kernel that a trial launches.
fn group_kernels(survey: &Survey, description: &Description) -> Vec<Group> {
    let mut unclaimed: Vec<String> = description.kernels.iter().map(|kernel| kernel.name.clone()).collect();
    unclaimed.retain(|kernel| survey.trials.iter().any(|trial| trial.kernels.contains_key(kernel)));
    let mut groups = Vec::new();
    for step in &survey.steps {
        let is_launched = |kernel: &mut String| trials_of(survey, step).any(|(_, it)| it.kernels.contains_key(kernel));
        groups.push((step.clone(), unclaimed.extract_if(.., is_launched).collect()));
    }
    groups.extend(unclaimed.into_iter().map(|kernel| (kernel.clone(), vec![kernel])));
    groups
}

/// A kernel that is no step's, and is only another instance of an earlier group's code, joins that group.
fn with_something_to_write(
    groups: Vec<Group>,
    steps: &[String],
    tasks_of: impl Fn(&[String]) -> BTreeSet<usize>,
) -> Vec<Group> {
    let mut kept: Vec<Group> = Vec::new();
    for (name, kernels) in groups {
        let tasks = tasks_of(&kernels);
        match kept.iter_mut().rfind(|(_, earlier)| !steps.contains(&name) && tasks.is_subset(&tasks_of(earlier))) {
            _ if tasks.is_empty() => {}
            Some((_, earlier)) => earlier.extend(kernels),
            None => kept.push((name, kernels)),
        }
    }
    kept
}

/// None when no trial launches the kernels.
fn exercise(survey: &Survey, name: &str, kernels: Vec<String>) -> Option<Exercise> {
    let is_another_steps = |trial: &Surveyed| {
        trial.name.split_once('/').is_some_and(|(step, _)| step != name && survey.steps.iter().any(|it| it == step))
    };
    let launches_one = |trial: &Surveyed| kernels.iter().any(|kernel| trial.kernels.contains_key(kernel));
    let mut trials: Vec<&Surveyed> =
        survey.trials.iter().filter(|it| launches_one(it) && !is_another_steps(it)).collect();
    trials.sort_by_key(|trial| trial.counts.active_lanes);

    let uses = || trials.iter().flat_map(|trial| kernels.iter().filter_map(|kernel| trial.kernels.get(kernel)));
    let allow = |trial: &&Surveyed| Allowance {
        trial: trial.name.clone(),
        work_per_block: (trial.most_work * WORK_FACTOR).max(LEAST_WORK_ALLOWED),
    };
    (!trials.is_empty()).then(|| Exercise {
        name: name.to_owned(),
        blocks: uses().flat_map(|it| it.blocks.iter().cloned()).collect(),
        trials: trials.iter().map(allow).collect(),
        durations: trials.iter().map(|trial| trial.took).collect(),
        budget: Budget::new(uses().map(|it| it.counts).sum(), &beside_earlier_steps(survey, name)),
        kernels: kernels.clone(),
    })
}

/// For each step before this one, what the two cost on the trials that they share: the earlier one's first.
fn beside_earlier_steps(survey: &Survey, step: &str) -> Vec<[Counts; 2]> {
    let compare = |earlier: &String| {
        let twin = |(case, trial): (&str, &Surveyed)| {
            Some([trials_of(survey, earlier).find(|&(other, _)| other == case)?.1.counts, trial.counts])
        };
        let pairs: Vec<[Counts; 2]> = trials_of(survey, step).filter_map(twin).collect();
        [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum())
    };
    survey.steps.iter().take_while(|&earlier| earlier != step).map(compare).collect()
}

/// The trials named `<step>/<case>`, with their cases.
fn trials_of<'a>(survey: &'a Survey, step: &str) -> impl Iterator<Item = (&'a str, &'a Surveyed)> {
    survey.trials.iter().filter_map(move |trial| Some((trial.name.strip_prefix(step)?.strip_prefix('/')?, trial)))
}
